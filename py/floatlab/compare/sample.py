"""A grid of values from all over a pair, and the precision that the values turn out to have."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from floatlab.floats import seeded
from floatlab.floats.arrays import Array, as_float64
from floatlab.floats.formats import BF16, E4M3, E5M2, FP16, FP32, FP64, TF32, Format
from floatlab.floats.rounding import round_to, step_at
from floatlab.readers.tensors import Tensor

SAMPLED = 16_384
SAMPLED_ROWS = 64  # more, if they are short
RUNS = 16  # neighbours are read together, so that a mapped file is touched in few places
NARROWEST_FIRST = (E5M2, E4M3, BF16, FP16, TF32, FP32)
MASK = 9000  # masks are -1e4 or below, which BF16 holds as -9984
FP32_DIGITS = 9  # enough to print any FP32 value


def spread(count: int, most: int, runs: int) -> Array:
    """At most `most` positions below `count`, in runs, each somewhere in its own stretch."""
    if count <= most:
        return np.arange(count, dtype=np.intp)
    run, stretch = most // runs, count // runs
    starts = np.arange(runs) * stretch + seeded.integers(runs, stretch - run + 1, seed=count)
    return (starts[:, None] + np.arange(run)).ravel().astype(np.intp)


def median(values: Array) -> float:
    """The lower middle value, and 0 of none."""
    return float(np.sort(values, axis=None)[(values.size - 1) // 2]) if values.size else 0.0


def root_mean_square(values: Array) -> float:
    with np.errstate(all="ignore"):
        return float(np.sqrt(np.mean(values * values))) if values.size else 0.0


@dataclass(frozen=True)
class Sample:
    rows: Array
    columns: Array
    places: Array  # rows × columns, as are the values
    actual: Array
    expected: Array

    @classmethod
    def of(cls, actual: Tensor, expected: Tensor) -> "Sample":
        height, width = expected.layout.height, expected.layout.width
        columns = spread(width, SAMPLED // min(height, SAMPLED_ROWS), RUNS)
        rows = spread(height, max(SAMPLED_ROWS, SAMPLED // len(columns)), SAMPLED_ROWS)
        places = rows[:, None] * width + columns
        return cls(rows, columns, places, actual.at(places), expected.at(places))

    @cached_property
    def mask(self) -> float | None:
        """The huge negative number, if any, that stands for "never" in scores and logits."""
        finite = self.expected[np.isfinite(self.expected)]
        lowest = float(finite.min(initial=0.0))
        others = abs(finite[finite != lowest])
        is_mask = len(finite) - 1 > len(others) > 0 and -lowest >= max(MASK, 50 * median(others))
        return lowest if is_mask else None

    @cached_property
    def telling(self) -> Array:
        """The finite pairs, less the masked ones, which say nothing about the arithmetic."""
        return (
            np.isfinite(self.actual)
            & np.isfinite(self.expected)
            & (self.expected != (self.mask or np.nan))
        )


@dataclass(frozen=True)
class Precision:
    """The format that a side was computed in, as far as can be known."""

    format: Format
    known_from: str  # "user", "dtype", "values" or "digits"

    @property
    def noise(self) -> float:
        """The relative error that is plainly rounding: a third of the digits may be noise.

        That is 1 step of BF16, 2 of FP16 and 40 of FP32. Narrow formats get less room because
        their sums are done in a wider one, and because their bugs begin where their noise ends.
        """
        return float(self.format.epsilon ** (2 / 3) / 5)

    @property
    def room(self) -> float:
        """How much further than `noise` the wide formats can afford to give rounding its due."""
        return math.sqrt(max(self.noise / self.format.epsilon, 1))

    @property
    def ceiling(self) -> float:
        """The relative error that rounding does not reach in a well-conditioned computation."""
        return min(200 * self.noise, 0.5)


def precision_of(tensor: Tensor, sampled: Array) -> Precision | None:
    """BF16 results that were saved as FP32 are still BF16 results. Integers have no precision."""
    if tensor.format is None:
        return None
    values = sampled[np.isfinite(sampled) & (sampled != 0)]
    blur = tensor.printing.blur(abs(values)) if tensor.printing else np.zeros_like(values)
    for format in NARROWEST_FIRST:
        if format.fraction_bits < tensor.format.fraction_bits and fills(format, values, blur):
            return Precision(format, "values")
    if tensor.untyped_text and (not tensor.printing or tensor.printing.digits <= FP32_DIGITS):
        return Precision(FP32, "digits")
    return Precision(tensor.format, "dtype")


def fills(format: Format, values: Array, blur: Array) -> bool:
    """Whether the values fit the format and need its digits. Small whole numbers fit anything."""
    rounded = round_to(values, format)
    with np.errstate(all="ignore"):
        if not (
            abs(rounded - values) <= 1.01 * blur + (blur > 0) * FP32.epsilon * abs(values)
        ).all():
            return False
    step = step_at(format, rounded)
    legible = (step > 8 * blur) & (abs(rounded) >= format.smallest_normal)
    rounded, step = rounded[legible], step[legible]
    needed = 12 if format.bits == 8 or blur.any() else 1  # a few values can fit those by chance
    if len(set(rounded[:1000].tolist())) < needed or (rounded == np.rint(rounded)).all():
        return False
    return bool(np.mean(rounded / step / 4 != np.rint(rounded / step / 4)) >= 0.6)


def column_sizes(expected: Tensor, cap: float) -> Array | None:
    """How many times the usual size each column's values are, where some stand out."""
    height, width = expected.layout.height, expected.layout.width
    count = min(height, SAMPLED_ROWS, 16 * SAMPLED // width)
    if count < 8 or width == 1:
        return None
    leading = expected.shape[: len(expected.shape) - expected.shape[::-1].index(width) - 1]
    rows = zip(*np.unravel_index(spread(height, count, count), leading), strict=True)
    sizes = abs(as_float64(np.stack([expected.native(tuple(map(int, row))) for row in rows])))
    sizes = np.where(sizes < cap, sizes, 0.0)
    with np.errstate(all="ignore"):
        shares = (sizes / sizes.mean(axis=1, keepdims=True).clip(FP64.smallest_normal)).mean(axis=0)
    return np.maximum(shares, 1.0) if shares.max() > 2 else None
