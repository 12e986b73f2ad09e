"""Two tensors of one shape, read in blocks, and the scale by which their errors are measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap

import numpy as np

from floatlab.compare.measure.metrics import as_real, safe_ratio, scalar
from floatlab.compare.measure.precision import Precision, precision_of
from floatlab.compare.measure.sample import (
    MASK_MAGNITUDE,
    Sample,
    column_sizes,
    lower_median,
    root_mean_square,
)
from floatlab.floats.arrays import Array, Namespace, as_float64, namespace_of
from floatlab.floats.blocks import BlockFormat
from floatlab.floats.formats import FP64, Format
from floatlab.readers.alignment import aligned
from floatlab.readers.tensors import COMPLEX, Layout, Tensor, blocks

PAIR_BLOCK, GPU_BLOCK = 2**16, 2**22  # elements; on the CPU a block's temporaries stay in the cache
_RELEASE_EVERY = 2**21  # elements
_SHORT_ROW = 16  # too few values to estimate a scale from


@dataclass
class Block:
    """Part of a pair, as flat float64 arrays. Where a side is not finite, gap and size are 0."""

    start: int
    width: int  # of its rows
    actual: Array
    expected: Array
    gaps: Array  # |actual - expected|
    sizes: Array  # |expected|
    special: Array | None  # where a side is NaN or infinite; None if nowhere
    largest_gap: float
    largest_size: float
    native: tuple[Array, Array]  # the two sides in their own dtypes
    integers: Array | None  # where both sides have integers, in columns beside floats


@dataclass(frozen=True)
class ShownLayout(Layout):
    """The layout of a printout with `...`. An index after the gap is negative, as in Python."""

    gaps: tuple[int | None, ...]

    def index(self, place: int) -> list[int]:
        axes = zip(super().index(place), self.shape, self.gaps, strict=True)
        return [at if gap is None or at < gap else at - length for at, length, gap in axes]

    def place(self, index: Sequence[int]) -> int | None:
        if (place := super().place(index)) is None:
            return None
        axes = zip(index, self.index(place), self.gaps, strict=True)
        return place if all(gap is None or at == shown for at, shown, gap in axes) else None


class Pair:
    """An actual and an expected tensor, aligned in shape and labels."""

    def __init__(
        self,
        actual: Tensor,
        expected: Tensor,
        format: Format | None = None,
        xp: Namespace | None = None,
        block_format: BlockFormat | None = None,
    ) -> None:
        """`format` is the narrowest one that the computation uses, if the user knows it."""
        self.actual, self.expected = aligned(actual, expected)
        self.declared, self.block_format = format, block_format
        self.xp = xp or namespace_of(actual.stored, expected.stored)
        layout, gaps = self.expected.layout, self.expected.gaps
        self.layout = ShownLayout(layout.shape, gaps) if self.expected.is_partial else layout
        self.shape, self.size = layout.shape, layout.size
        self.height, self.width = layout.height, layout.width

    def native_blocks(self, least: int = 0) -> Iterator[tuple[int, Array, Array]]:
        """Each block's first position, and the two sides in their own dtypes."""
        xp, released = self.xp, 0
        # Once it has freed an array this large, glibc stops returning each block's temporaries to
        # the system, only to fault them in again. That would take as long as the arithmetic.
        np.empty(min(self.size, _RELEASE_EVERY))
        for start, index in blocks(self.shape, max(least, PAIR_BLOCK if xp is np else GPU_BLOCK)):
            yield start, self.actual.native(index, xp), self.expected.native(index, xp)
            if start - released >= _RELEASE_EVERY:
                released = start
                self.release()

    def block(self, start: int, actual: Array, expected: Array) -> Block:
        xp, (a, b) = self.xp, as_real(actual, expected)
        with np.errstate(all="ignore"):
            gaps = _integer_differences(actual, expected) if self.is_integer else xp.subtract(a, b)
        gaps, sizes, special = xp.absolute(gaps, gaps), abs(b), None
        if not (largest := scalar(gaps.max())) < np.inf:
            special = ~(xp.isfinite(a) & xp.isfinite(b))
            gaps[special], sizes[special] = 0.0, 0.0
            largest = scalar(gaps.max())
        width = min(self.width, len(a))
        return Block(
            start,
            width,
            a,
            b,
            gaps,
            sizes,
            special,
            largest,
            scalar(sizes.max()),
            (actual, expected),
            self.integers_at(np.arange(start, start + len(a))) if self.integers.ndim else None,
        )

    def blocks(self) -> Iterator[Block]:
        return starmap(self.block, self.native_blocks())

    def release(self) -> None:
        self.actual.release()
        self.expected.release()

    @cached_property
    def is_integer(self) -> bool:
        return self.actual.format is None and self.expected.format is None

    @cached_property
    def integers(self) -> Array | np.bool_:
        """Whether both sides hold integers, or a text's whole numbers: all, or in each column."""
        a, e = (side.integers | (side.format is None) for side in (self.actual, self.expected))
        return a & e if (a & e).any() else np.False_

    def integers_at(self, places: Array) -> Array:
        """Of `integers` by column, the entry for each of these flat positions."""
        by_column = np.atleast_1d(self.integers)
        found: Array = self.xp.asarray(by_column[places % len(by_column)])
        return found

    @property
    def has_unequal_integers(self) -> bool:
        return bool(self.integers.any()) and any(
            (block.gaps if block.integers is None else block.gaps[block.integers]).any()
            for block in self.blocks()
        )

    @property
    def is_complex(self) -> bool:
        return any(side.dtype in COMPLEX for side in (self.actual, self.expected))

    @cached_property
    def stored_format(self) -> Format | None:
        """The narrower dtype, which picks the default tolerances."""
        formats = filter(None, (self.actual.format, self.expected.format))
        return min(formats, key=lambda format: format.fraction_bits, default=None)

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.actual, self.expected)

    @cached_property
    def precisions(self) -> tuple[Precision | None, Precision | None]:
        return (
            precision_of(self.actual, self.sample.actual, self.declared),
            precision_of(self.expected, self.sample.expected, self.declared),
        )

    @cached_property
    def precision(self) -> Precision:
        """The narrowest precision of the two sides and the declared format."""
        declared = Precision(self.declared, "user") if self.declared else None
        return min(
            filter(None, (declared, *self.precisions)),
            key=lambda each: (each.format.fraction_bits, each.known_from == "digits"),
            default=Precision(FP64, "dtype"),
        )

    @property
    def is_format_declared(self) -> bool:
        """Whether the format is the user's, which rules out a step in a narrower one."""
        return self.precision.known_from == "user"

    def printing_error(self, sizes: Array) -> Array:
        """The most that printing alone can make equal numbers of these sizes differ by."""
        printings = (self.actual.printing, self.expected.printing)
        errors = (printing.printing_error(sizes) for printing in printings if printing)
        return sum(errors, namespace_of(sizes).zeros(()))

    @cached_property
    def printing_error_share(self) -> float:
        """The error of printing, relative to the size of the values."""
        sizes = abs(self.sample.expected[self.sample.valid])
        top = float(sizes.max(initial=0.0)) or 1.0
        return safe_ratio(
            root_mean_square(self.printing_error(sizes) / top), root_mean_square(sizes / top)
        )

    @property
    def is_printed(self) -> bool:
        return bool(self.actual.printing or self.expected.printing)

    @cached_property
    def typical(self) -> float:
        """The median magnitude of the nonzero values."""
        sample = self.sample
        sides = (abs(side[sample.valid]) for side in (sample.expected, sample.actual))
        return next(filter(None, (lower_median(sizes[sizes > 0]) for sizes in sides)), 0.0)

    @cached_property
    def cap(self) -> float:
        """The magnitude above which a value is a mask or an outlier, and is no scale for others."""
        return -self.sample.mask if self.sample.mask else max(MASK_MAGNITUDE, 1e6 * self.typical)

    @cached_property
    def column_sizes(self) -> Array | None:
        return column_sizes(self.expected, self.cap)

    @cached_property
    def column_sizes_on_device(self) -> Array | None:
        return None if self.column_sizes is None else self.xp.asarray(self.column_sizes)

    def scales(self, sizes: Array, largest: float, column_sizes: Array | None) -> Array:
        """For a matrix of |expected|, the size by which each value's error is measured.

        A sum that cancels to nearly 0 keeps the error of its terms, so a value counts as no
        smaller than the mean of its row, and than that of its column where columns differ.
        That allowance is not made where the sample shows no such cancelling.
        """
        if self.is_proportional:
            return namespace_of(sizes).maximum(sizes, self.precision.format.smallest_normal)
        return self.floored(sizes, largest, column_sizes)

    def floored(self, sizes: Array, largest: float, column_sizes: Array | None) -> Array:
        xp, width = namespace_of(sizes), sizes.shape[1]
        ordinary = sizes if largest < self.cap else xp.where(sizes < self.cap, sizes, 0)
        has_few = width < _SHORT_ROW or self.is_mostly_zero
        least = max(self.precision.format.smallest_normal, self.typical * has_few)
        floor = xp.maximum(ordinary.dot(xp.full(width, 1 / width)), least)[:, None]
        return xp.maximum(sizes, floor if column_sizes is None else floor * column_sizes)

    def without_printing_error(self, gaps: Array, sizes: Array) -> Array:
        """The gaps, minus the part that printing explains."""
        if not self.is_printed:
            return gaps
        return namespace_of(gaps).maximum(
            gaps - self.printing_error(sizes + gaps) * (1 + 1e-6), 0.0
        )

    @cached_property
    def is_mostly_zero(self) -> bool:
        return bool(np.mean(self.sample.expected == 0) > 0.9)

    @cached_property
    def is_proportional(self) -> bool:
        """Whether many values are far below their row's mean, and as precise as the others."""
        sample = self.sample
        sizes = np.where(sample.valid, abs(sample.expected), 0.0)
        normal = sizes >= self.precision.format.smallest_normal
        small = normal & (sizes < self.floored(sizes, sizes.max(), None) / 32)
        if small.sum() < max(4, normal.sum() / 4):
            return False
        with np.errstate(all="ignore"):
            errors = (
                self.without_printing_error(abs(sample.actual - sample.expected), sizes) / sizes
            )
        return bool((errors[small] > self.precision.noise).sum() <= 1 + small.sum() / 20)

    @cached_property
    def sample_scales(self) -> Array:
        sample, columns = self.sample, self.column_sizes
        sizes = np.where(sample.valid, abs(sample.expected), 0.0)
        return self.scales(sizes, sizes.max(), None if columns is None else columns[sample.columns])

    @cached_property
    def sample_errors(self) -> Array:
        """The sample's signed errors over their scales, and 0 where a pair is not `valid`."""
        sample = self.sample
        with np.errstate(all="ignore"):
            errors = np.where(sample.valid, sample.actual - sample.expected, 0.0)
            gaps = self.without_printing_error(
                abs(errors), np.where(sample.valid, abs(sample.expected), 0.0)
            )
            return np.copysign(gaps, errors) / self.sample_scales

    @cached_property
    def sample_values(self) -> Array:
        """The sample's expected values over their scales, and 0 where a pair is not `valid`."""
        return np.where(self.sample.valid, self.sample.expected, 0.0) / self.sample_scales

    @cached_property
    def shown_errors(self) -> Array:
        """The scaled errors of the values that are large enough to show one, smallest first."""
        sample = self.sample
        sizes = np.maximum(abs(sample.expected), abs(sample.actual))
        return np.sort(abs(self.sample_errors[sample.valid & (sizes >= self.sample_scales / 2)]))

    @cached_property
    def usual_error(self) -> float:
        return lower_median(self.shown_errors)

    @property
    def background_error(self) -> float:
        """The median error, or the lower quartile if that is rounding and the median is not."""
        errors, noise = self.shown_errors, self.precision.noise
        lower = lower_median(errors[: len(errors) // 2])
        return (
            lower
            if len(errors) >= 64 and lower <= noise < self.usual_error / 10
            else self.usual_error
        )


def _integer_differences(a: Array, b: Array) -> Array:
    """a - b for integers, in two halves, since float64 cannot tell 2**60 from 2**60 + 1."""
    (a_high, a_low), (b_high, b_low) = (
        (as_float64(x >> 32), as_float64(x & 0xFFFFFFFF)) if x.itemsize == 8 else (0, as_float64(x))
        for x in (a, b)
    )
    return (a_high - b_high) * 2.0**32 + (a_low - b_low)
