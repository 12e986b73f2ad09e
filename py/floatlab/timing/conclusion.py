"""The speedup that paired timings support, by the protocol or with violations of it ("sins")."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from floatlab.floats.arrays import Array
from floatlab.stats.speedup import Speedup

SIDES = ("uncached", "cached")
LOGIT_TOLERANCE = 1e-9  # the two sides differ by about 1e-15, and a stale cache by about 1


@dataclass(frozen=True)
class PairedRun:
    """One run of each side, back to back."""

    warm_up: bool
    first: str  # the side that ran first
    uncached: list[float]  # seconds for the prefill, then for each step
    cached: list[float]
    logit_gap: float  # the largest difference between the two sides' logits

    def laps(self, side: str) -> list[float]:
        return self.uncached if side == "uncached" else self.cached

    def total(self, side: str) -> float:
        return math.fsum(self.laps(side))

    @property
    def ratio(self) -> float:
        return self.total("uncached") / self.total("cached")

    @property
    def agrees(self) -> bool:
        return self.logit_gap <= LOGIT_TOLERANCE


@dataclass(frozen=True)
class Conclusion:
    """The speedup of the cached side, from the pairs that count under the given sins."""

    pairs: Sequence[PairedRun]  # all that ran
    places: list[int]  # of those that count
    sins: frozenset[str]
    slack: float  # the largest clock error in a total
    speedup: Speedup

    @classmethod
    def of(cls, pairs: Sequence[PairedRun], sins: frozenset[str], slack: float = 0) -> "Conclusion":
        places = [place for place, pair in enumerate(pairs) if not pair.warm_up]
        if "no-warm-up" in sins:  # the same number of pairs, from the very first
            places = list(range(len(places)))
        if "drop-slow" in sins:
            places.remove(max(places, key=lambda place: pairs[place].total("cached")))
        before, after = ([pairs[place].total(side) for place in places] for side in SIDES)
        return cls(pairs, places, sins, slack, Speedup.of(before, after, slack=slack))

    @property
    def counted(self) -> list[PairedRun]:
        return [self.pairs[place] for place in self.places]

    @property
    def void(self) -> bool:
        """Whether the logits disagree in any pair, even one that does not count."""
        return not all(pair.agrees for pair in self.pairs)

    @property
    def ratio(self) -> float:
        """The claimed speedup."""
        if "minimum" in self.sins:
            return float(self.speedup.before.min() / self.speedup.after.min())
        return self.speedup.median_ratio

    @property
    def ratio_range(self) -> tuple[float, float]:
        ratios = [pair.ratio for pair in self.counted]
        return min(ratios), max(ratios)

    @property
    def summary(self) -> dict[str, object]:
        """The figures that a record stores. A void run has times, but no ratio."""
        return {
            "void": self.void,
            "median_ratio": None if self.void else self.speedup.median_ratio,
            "ratio_range": None if self.void else list(self.ratio_range),
            "beyond_noise": self.speedup.beyond_noise and not self.void,
        } | {
            side: {
                "min": min(self.totals(side)),
                "median": self.median(side),
                "max": max(self.totals(side)),
            }
            for side in SIDES
        }

    def totals(self, side: str) -> list[float]:
        return [pair.total(side) for pair in self.counted]

    def median(self, side: str) -> float:
        return float(np.median(self.totals(side)))

    def by_step(self, side: str) -> Array:
        """Rows of the least, median and most seconds; a column for the prefill and each step."""
        times = np.array([pair.laps(side) for pair in self.counted])
        return np.array([times.min(axis=0), np.median(times, axis=0), times.max(axis=0)])

    def by_order(self, side: str) -> tuple[list[float], list[float]]:
        """That side's totals when it ran first, and when it ran second."""
        return (
            [pair.total(side) for pair in self.counted if pair.first == side],
            [pair.total(side) for pair in self.counted if pair.first != side],
        )

    def order_effect(self, side: str) -> Speedup | None:
        """That side's speedup from running second. None if the order never changed."""
        first, second = self.by_order(side)
        return Speedup.of(first, second, slack=self.slack) if first and second else None
