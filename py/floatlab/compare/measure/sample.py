"""A sample of a pair: a grid of rows and columns spread over the whole tensor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from floatlab.compare.measure.metrics import as_real
from floatlab.floats import seeded
from floatlab.floats.arrays import Array
from floatlab.floats.formats import FP64
from floatlab.readers.tensors import Tensor

_SAMPLED = 16_384
_SAMPLED_ROWS = 64  # more, if they are short
_RUNS = 16  # neighbours are read together, so that a mapped file is touched in few places
_TABLE_WIDTH = 64  # columns; wider arrays are not tables of several quantities
_TINY = 1 / 100  # of the mean size in a row
MASK_MAGNITUDE = 9000  # masks are -1e4 or below, which BF16 holds as -9984


def _spaced_indices(count: int, most: int, runs: int) -> Array:
    """At most `most` indices below `count`, in contiguous runs that are spread evenly."""
    if count <= most:
        return np.arange(count, dtype=np.intp)
    run, stretch = most // runs, count // runs
    starts = np.arange(runs) * stretch + seeded.integers(runs, stretch - run + 1, seed=count)
    return (starts[:, None] + np.arange(run)).ravel().astype(np.intp)


def lower_median(values: Array) -> float:
    """The lower of the middle values, or 0 if there are no values."""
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
        columns = _spaced_indices(width, _SAMPLED // min(height, _SAMPLED_ROWS), _RUNS)
        rows = _spaced_indices(height, max(_SAMPLED_ROWS, _SAMPLED // len(columns)), _SAMPLED_ROWS)
        places = rows[:, None] * width + columns
        return cls(rows, columns, places, *as_real(actual.at(places), expected.at(places)))

    @cached_property
    def mask(self) -> float | None:
        """The huge negative number, if any, that masks attention scores or logits."""
        finite = self.expected[np.isfinite(self.expected)]
        lowest = float(finite.min(initial=0.0))
        others = abs(finite[finite != lowest])
        is_mask = len(finite) - 1 > len(others) > 0 and -lowest >= max(
            MASK_MAGNITUDE, 50 * lower_median(others)
        )
        return lowest if is_mask else None

    @cached_property
    def valid(self) -> Array:
        """Which pairs are finite and not masked."""
        return (
            np.isfinite(self.actual)
            & np.isfinite(self.expected)
            & (self.expected != (self.mask or np.nan))
        )


def column_sizes(expected: Tensor, cap: float) -> Array | None:
    """Each column's magnitude relative to the mean, or None if none stands out.

    In a table, a column that is tiny in every row holds another quantity. It is not the result of
    cancellation, so it is measured by its own magnitude.
    """
    height, width = expected.layout.height, expected.layout.width
    count = min(height, _SAMPLED_ROWS, 16 * _SAMPLED // width)
    if count < 8 or width == 1:
        return None
    leading = expected.layout.leading_shape
    rows = zip(*np.unravel_index(_spaced_indices(height, count, count), leading), strict=True)
    values = np.stack([expected.native(tuple(map(int, row))) for row in rows])
    sizes = abs(as_real(values, values)[1])
    sizes = np.where(sizes < cap, sizes, 0.0)
    with np.errstate(all="ignore"):
        shares = (sizes / sizes.mean(axis=1, keepdims=True).clip(FP64.smallest_normal)).mean(axis=0)
    is_tiny = (shares > 0) & (shares < _TINY) & (width <= _TABLE_WIDTH)
    if shares.max() <= 2 and not is_tiny.any():
        return None
    return np.where(is_tiny, shares / _TINY, np.maximum(shares, 1.0))
