"""The data behind a comparison's plots, accumulated over every value."""

import math
from decimal import ROUND_CEILING, Context

import numpy as np

from floatlab.compare.measure.elements import Elements
from floatlab.compare.measure.error_map import ErrorMap
from floatlab.compare.measure.metrics import scalar
from floatlab.compare.measure.pair import Block, Pair
from floatlab.compare.measure.tolerance import Tolerance
from floatlab.compare.measure.windows import Window
from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace, namespace_of, to_host
from floatlab.floats.formats import Format
from floatlab.floats.spacing import ulp_distance

_DOTS = 600  # pairs kept for the plot of error against size
_RTOLS = (0.0, *(float(f"{mark}e{power}") for power in range(-16, 0) for mark in (1, 3)), 1.0)
_SIZE_SHIFT = 50  # of a float64's bits, to leave its exponent and two bits of its fraction


def rounded_up(value: float, digits: int = 2) -> float:
    """Round up to a few digits, with a margin for evaluating the comparison in another order."""
    if not 0 < value < math.inf:
        return value
    return float(Context(digits, ROUND_CEILING).create_decimal(value * (1 + 2**-40)))


def steps_apart(a: Array, b: Array, format: Format) -> Array:
    """`ulp_distance` as float64, with a fast path for pairs in the same binade."""
    xp, a_bits, b_bits = namespace_of(a), a.view(np.int64), b.view(np.int64)
    power = (abs(b).view(np.int64) >> 52 << 52).view(np.float64)
    step = xp.maximum(power, format.smallest_normal) * format.epsilon
    with np.errstate(all="ignore"):
        steps = abs(xp.rint(a / step) - xp.rint(b / step))
    others = xp.flatnonzero((a_bits >> 52 != b_bits >> 52) | (power >= format.top_binade))
    if len(others):
        steps[others] = ulp_distance(a[others], b[others], format).astype(np.float64)
    return steps


class UlpHistogram:
    """Counts finite pairs that are 0, 1, 2 to 3, 4 to 7, ... steps apart. Integers step by 1."""

    def __init__(self, pair: Pair) -> None:
        self.xp, self.format = pair.xp, None if pair.is_integer else pair.precision.format
        self.counts = np.zeros(66, np.int64)

    def add(self, block: Block) -> None:
        sides = block.actual, block.expected, block.gaps
        a, b, gaps = (side if block.special is None else side[~block.special] for side in sides)
        if block.largest_gap:
            steps = steps_apart(a, b, self.format) if self.format else gaps
            bit_lengths = self.xp.maximum((steps.view(np.int64) >> 52) - 1022, 0)
            self.counts += to_host(self.xp.bincount(bit_lengths.astype(np.intp), minlength=66))
        else:
            self.counts[0] += len(gaps)

    @property
    def bins(self) -> list[tuple[int, int, int]]:
        """The least and the most steps of each bin, and its count, up to the last one used."""
        used = int(np.flatnonzero(self.counts).max(initial=0)) + 1
        return [((1 << n) >> 1, (1 << n) - 1, int(self.counts[n])) for n in range(used)]


class Frontier:
    """For each of `_RTOLS`, the least atol at which every finite pair passes."""

    def __init__(self, tolerance: Tolerance) -> None:
        self.tolerance, self.rule = tolerance, tolerance.rule
        self.atols = np.zeros(len(_RTOLS))
        self.rtol_alone = 0.0  # the least that passes with no atol
        self.harmless: Array | None = None  # by size, a gap that moves no point of the frontier

    def add(self, block: Block, xp: Namespace) -> None:
        gaps, sizes = block.gaps, self.tolerance.sizes(block)
        with np.errstate(all="ignore"):
            if block.start:  # most values cannot move it, and are weeded out with one look-up
                classes = (sizes.view(np.int64) >> _SIZE_SHIFT).astype(np.intp, copy=False)
                moving = xp.flatnonzero(gaps > self.harmless_gaps(xp).take(classes))
                gaps, sizes = gaps[moving], sizes[moving]
            if not (largest := len(gaps) and scalar(gaps.max())):
                return
            before = self.rtol_alone, *self.atols
            needed = xp.where(gaps > 0, gaps / sizes, 0.0)
            self.rtol_alone = max(self.rtol_alone, scalar(needed.max()))
            for at, rtol in enumerate(_RTOLS):
                if largest <= self.atols[at]:
                    continue
                beyond = gaps - rtol * sizes
                least = scalar(
                    (beyond if self.rule.adds else xp.where(beyond > 0, gaps, 0.0)).max()
                )
                if least <= 0:
                    break
                self.atols[at] = max(self.atols[at], least)
        if before != (self.rtol_alone, *self.atols):
            self.harmless = None

    def harmless_gaps(self, xp: Namespace) -> Array:
        if self.harmless is None:
            edges = (np.arange(2 ** (63 - _SIZE_SHIFT), dtype=np.int64) << _SIZE_SHIFT).view(
                np.float64
            )
            points = [*zip(_RTOLS, self.atols, strict=True), (self.rtol_alone, 0.0)]
            allowed = [self.rule.allowed(np, edges, edges, rtol, atol) for rtol, atol in points]
            self.harmless = xp.asarray(np.fmin.reduce(allowed))
        return self.harmless

    @property
    def points(self) -> list[tuple[float, float]]:
        """The (rtol, atol) points, rounded up, without those that another point dominates."""
        exact = [*zip(_RTOLS, self.atols.tolist(), strict=True), (rounded_up(self.rtol_alone), 0.0)]
        points: list[tuple[float, float]] = []
        for rtol, atol in sorted((rtol, rounded_up(atol)) for rtol, atol in exact):
            if rtol < math.inf and (not points or atol < 0.9 * points[-1][1]):
                points.append((rtol, atol))
        return points


class Charts:
    """The ULP histogram, the error map, the tolerance frontier and a sample of pairs."""

    def __init__(self, pair: Pair, tolerance: Tolerance) -> None:
        self.xp, self.tolerance = pair.xp, tolerance
        self.ulps, self.frontier = UlpHistogram(pair), Frontier(tolerance)
        self.map = ErrorMap(pair, tolerance, Window.whole(pair.layout))
        self.dots: Elements  # for the plot of gap against size, once `keep_dots` has run

    def keep_dots(self, pair: Pair, worst: list[int]) -> None:
        """Keep all of a small tensor, or else the `worst` flat positions and a finite sample."""
        if self.map.elements:
            self.dots = self.map.elements
            return
        places = pair.sample.places[pair.sample.valid]
        if len(places) > _DOTS:
            places = places[seeded.integers(_DOTS, len(places), seed=0)]
        chosen = sorted({*places.tolist(), *worst}) or [0]
        self.dots = Elements.at(pair, self.tolerance, np.array(chosen, np.intp))

    def add(self, block: Block, failing: Array, scaled: Array) -> None:
        self.ulps.add(block)
        self.map.add(block, failing, scaled)
        self.frontier.add(block, self.xp)

    def to_json(self) -> dict[str, object]:
        bins = [dict(zip(("from", "to", "count"), each, strict=True)) for each in self.ulps.bins]
        return {
            "ulps": {"format": self.ulps.format and self.ulps.format.name, "bins": bins},
            "frontier": [{"rtol": rtol, "atol": atol} for rtol, atol in self.frontier.points],
            "map": self.map.mismatches.tolist(),
        }
