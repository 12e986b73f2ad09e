"""One pass over every value of a pair, which counts mismatches and outliers."""

import math
from dataclasses import dataclass

import numpy as np

from floatlab.compare.measure.metrics import Errors, safe_ratio, scalar
from floatlab.compare.measure.pair import Block, Pair
from floatlab.compare.measure.precision import HIDDEN_NOISE
from floatlab.compare.measure.tolerance import Tolerance
from floatlab.floats.arrays import Array, namespace_of, to_host
from floatlab.floats.formats import FP16

_WORST = 5
_SPARSE, _MAX_KEPT = 512, 4096  # where so few sampled values differ, the first of them are kept


@dataclass
class Locations:
    """A count of values, and the bounds of their positions."""

    count: int = 0
    first: int = 0  # flat positions
    last: int = 0
    left: float = math.inf  # columns
    right: int = 0

    def add(self, found: Array, block: Block, width: int) -> int:
        xp = namespace_of(found)
        if count := int(scalar(xp.count_nonzero(found))):
            grid = found.reshape(-1, block.width)
            ends = [int(scalar(side.argmax())) for side in (found, found[::-1])]
            self.first = self.first if self.count else block.start + ends[0]
            self.last = block.start + len(found) - 1 - ends[1]
            self.count += count
            if self.right - self.left < width - 1:
                columns = to_host(xp.flatnonzero(grid.any(axis=0))) + block.start % width
                self.left, self.right = (
                    min(self.left, int(columns[0])),
                    max(self.right, int(columns[-1])),
                )
        return count


@dataclass(frozen=True)
class ElementError:
    """One element's position, its two values and their difference."""

    gap: float  # NaN where a side is not finite
    place: int
    actual: complex  # or a float, or an int if the tensor holds them, which a float64 may not
    expected: complex


class Scan:
    def __init__(self, pair: Pair, tolerance: Tolerance, thorough: bool) -> None:
        self.layout, self.tolerance, self.thorough = pair.layout, tolerance, thorough
        self.errors, self.mismatches = Errors(), Locations()
        self.failing_worst: list[ElementError] = []
        self.largest: list[ElementError] = []  # gaps, whether they fail or not

        self.unmatched = Locations()  # NaN or infinite on one side only, or infinite both ways
        self.first_unmatched: list[ElementError] = []
        self.nan_mismatches = self.both_nan = self.overflows = 0

        # On scaled errors. An outlier rules out the verdict "rounding"; an extreme suggests a bug.
        precision = pair.precision
        self.outlier_threshold = max(
            2.5 * precision.noise * precision.room, 15 * pair.background_error
        )
        hidden = 0 if pair.is_format_declared else HIDDEN_NOISE
        self.extreme_threshold = max(precision.ceiling, hidden, 10 * self.outlier_threshold)
        self.outliers, self.extremes = Locations(), Locations()
        self.peak = self.squares = 0.0

        # The sample would see too few of the differences: their places, and the two sides' values.
        self.is_sparse = np.count_nonzero(pair.sample.actual != pair.sample.expected) < _SPARSE
        self.differing = np.empty((3, 0))

    @property
    def worst(self) -> list[ElementError]:
        """The largest gaps among the mismatches, after the first few NaNs and infinities."""
        finite = self.failing_worst if self.mismatches.count else self.largest
        return [*self.first_unmatched[: max(2, _WORST - len(finite))], *finite][:_WORST]

    @property
    def inf_mismatches(self) -> int:
        return self.unmatched.count - self.nan_mismatches

    @property
    def spread(self) -> float:
        """The root mean square of the scaled errors."""
        return math.sqrt(safe_ratio(self.squares, self.errors.count))

    def add(self, pair: Pair, block: Block) -> tuple[Array, Array]:
        """Add a block. Returns which of its values fail the rule, and their scaled errors."""
        failing = self.tolerance.failing(block)
        if self.mismatches.add(failing, block, pair.width):
            _keep_worst(self.failing_worst, block, failing)
        _keep_worst(self.largest, block, None)
        if self.thorough:
            self.errors.add_gaps(block.gaps, block.sizes)
        else:
            self.errors.add_lengths(block.gaps, block.sizes, block.largest_gap, block.largest_size)
        if block.special is not None:
            self.add_special(pair, block, block.special)
        if self.is_sparse and block.largest_gap:
            self.add_differing(pair, block)
        with np.errstate(all="ignore"):
            return failing, self.add_scaled(pair, block)

    def add_differing(self, pair: Pair, block: Block) -> None:
        if room := _MAX_KEPT - self.differing.shape[1]:
            at = pair.xp.flatnonzero(block.gaps)[:room]
            places, a, b = map(to_host, (at, block.actual[at], block.expected[at]))
            found = [places + float(block.start), a, b]
            self.differing = np.concatenate([self.differing, found], axis=1)

    def add_special(self, pair: Pair, block: Block, special: Array) -> None:
        xp, a, b = pair.xp, block.actual, block.expected

        def count(found: Array) -> int:
            return int(scalar(xp.count_nonzero(found)))

        both_nan = (a != a) & (b != b)
        unmatched = special & (a != b) & ~both_nan
        self.errors.count -= count(special)
        self.both_nan += count(both_nan)
        if self.unmatched.add(unmatched, block, pair.width):
            self.nan_mismatches += count(unmatched & ((a != a) | (b != b)))
            format = pair.precision.format
            top = 0.9 * min(format.largest, FP16.largest)
            if format.has_infinity:
                beyond = (xp.minimum(a, b) > top) | (xp.maximum(a, b) < -top)
            else:
                beyond = xp.fmin(abs(a), abs(b)) > top
            self.overflows += count(unmatched & beyond)
            for place in to_host(xp.flatnonzero(unmatched)[: _WORST - len(self.first_unmatched)]):
                self.first_unmatched.append(_element_error(block, int(place), math.nan))

    def add_scaled(self, pair: Pair, block: Block) -> Array:
        if not block.largest_gap:
            return block.gaps
        scaled = scaled_errors(pair, block)
        peak = scalar(scaled.max())
        self.peak = max(self.peak, peak)
        self.squares += scalar(scaled.dot(scaled))
        if peak > self.outlier_threshold:
            self.outliers.add(scaled > self.outlier_threshold, block, pair.width)
        if (
            peak > self.extreme_threshold
        ):  # a whole row can cancel, so the tensor's own size counts too
            may_underflow = (
                not pair.is_format_declared and block.largest_size > FP16.smallest_normal
            )
            least = max(
                self.extreme_threshold * pair.typical, 2 * FP16.smallest_subnormal * may_underflow
            )
            gaps = pair.without_printing_error(block.gaps, block.sizes)
            extremes = (scaled > self.extreme_threshold) & (gaps > least)
            self.extremes.add(extremes, block, pair.width)
        return scaled


@np.errstate(all="ignore")
def scaled_errors(pair: Pair, block: Block) -> Array:
    """Each gap, less what printing explains, as a share of the values around it."""
    rows, columns = block.sizes.reshape(-1, block.width), pair.column_sizes_on_device
    if columns is not None:
        columns = columns[block.start % pair.width :][: block.width]
    scales = pair.scales(rows, block.largest_size, columns).ravel()
    gaps = pair.without_printing_error(block.gaps, block.sizes)
    scaled: Array = pair.xp.divide(gaps, scales, scales)
    return scaled


def _element_error(block: Block, place: int, gap: float) -> ElementError:
    values = (
        to_host(own[place : place + 1]).item() if own.dtype.kind in "iuc" else scalar(wide[place])
        for own, wide in zip(block.native, (block.actual, block.expected), strict=True)
    )
    return ElementError(gap, block.start + place, *values)


def _keep_worst(worst: list[ElementError], block: Block, among: Array | None) -> None:
    """Merge this block's largest gaps into `worst`. Of equal gaps, the first is kept."""
    xp = namespace_of(block.gaps)
    bar = worst[-1].gap if len(worst) == _WORST else 0.0
    if block.largest_gap <= bar:
        return
    beating = block.gaps > bar
    places = xp.flatnonzero(beating if among is None else beating & among)
    gaps = block.gaps[places]
    for _turn in range(min(_WORST, len(places))):
        top = int(scalar(gaps.argmax()))
        worst.append(_element_error(block, int(scalar(places[top])), scalar(gaps[top])))
        gaps[top] = -1.0
    worst.sort(key=lambda each: -each.gap)
    del worst[_WORST:]
