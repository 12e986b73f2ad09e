"""Simulated machines on which the cache saves nothing, so any speedup is a measuring error."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from floatlab.floats import seeded
from floatlab.i18n import for_later
from floatlab.stats.timing import take_turns
from floatlab.timing import PAIRS, WARM_UPS
from floatlab.timing.conclusion import SIDES, Conclusion, PairedRun
from floatlab.translated import Messages

TRUE_SECONDS = 0.010
_STALLED_PAIR = 6
# Each sin does harm only under some hazard. This is the machine that shows it.
HAZARDS = Messages(
    {
        "no-warm-up": for_later(
            "On this machine the first calls are slow, while code and caches load."
        ),
        "fixed-order": for_later(
            "On this machine whoever runs second finds warm caches, and gains 10%."
        ),
        "minimum": for_later("On this machine the cached side is far noisier, though no faster."),
        "loading": for_later("On this machine loading the weights takes 4 ms."),
        "drop-slow": for_later("On this machine the cached side stalls now and then."),
        "wrong-cache": for_later("On this machine a cache that skips its updates saves 30%."),
    }
)


def simulate(hazard: str, sinning: bool, seed: int = 0) -> Conclusion:
    """The conclusion on the machine with that hazard, with or without the matching sin."""
    noise, calls = seeded.bell(2 * (WARM_UPS + PAIRS), seed), count()
    sins = frozenset([hazard] * sinning)

    def run(side: str) -> float:
        call, cached = next(calls), side == "cached"
        factor = {
            "no-warm-up": 1 + 4 * 0.25**call,
            "fixed-order": 0.9 if call % 2 else 1,
            "minimum": 1 + 0.15 * noise[call] * cached,
            "loading": 1.4 if sinning and not cached else 1,
            "drop-slow": 4 if cached and call // 2 == _STALLED_PAIR else 1,
            "wrong-cache": 0.7 if sinning and cached else 1,
        }[hazard]
        return float(TRUE_SECONDS * (factor + 0.01 * noise[call]))

    rivals = {side: partial(run, side) for side in SIDES}
    turns = take_turns(rivals, WARM_UPS + PAIRS, alternate="fixed-order" not in sins)
    gap = float("wrong-cache" in sins)
    pairs = [
        PairedRun(place < WARM_UPS, next(iter(turn)), [turn["uncached"]], [turn["cached"]], gap)
        for place, turn in enumerate(turns)
    ]
    return Conclusion.of(pairs, sins)


class RunSummary(NamedTuple):
    """Three fair summaries of the same runs, which need not agree."""

    median: float
    mean: float
    missed: int

    @classmethod
    def of(cls, times: Sequence[float], goal: float) -> "RunSummary":
        missed = sum(time > goal for time in times)
        return cls(float(np.median(times)), float(np.mean(times)), missed)
