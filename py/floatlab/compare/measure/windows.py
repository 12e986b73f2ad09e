"""A rectangle of a pair's rows and columns, which is read without touching the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from floatlab.compare.measure.metrics import scalar
from floatlab.compare.measure.pair import PAIR_BLOCK, Block, Pair
from floatlab.compare.measure.tolerance import Tolerance
from floatlab.compare.work import Work
from floatlab.floats.arrays import Array, Namespace, namespace_of
from floatlab.readers.tensors import Layout, Tensor


@dataclass(frozen=True)
class Window:
    layout: Layout  # of the whole tensor
    rows: range
    columns: range

    @classmethod
    def whole(cls, layout: Layout) -> "Window":
        return cls(layout, range(layout.height), range(layout.width))

    @classmethod
    def between(cls, layout: Layout, *places: int) -> "Window":
        """The smallest window that holds these flat positions."""
        rows, columns = zip(*(divmod(place, layout.width) for place in places), strict=True)
        return cls(layout, range(min(rows), max(rows) + 1), range(min(columns), max(columns) + 1))

    @classmethod
    def inside(cls, layout: Layout, rows: range, columns: range) -> "Window":
        """The part of these rows and columns that exists. Where none does, the whole axis."""
        all_rows, all_columns = range(layout.height), range(layout.width)
        return cls(
            layout,
            all_rows[rows.start : rows.stop] or all_rows,
            all_columns[columns.start : columns.stop] or all_columns,
        )

    @classmethod
    def around(cls, layout: Layout, place: int, height: int, width: int) -> "Window":
        """A window of at most that size, with a flat position as near its middle as can be."""

        def span(middle: int, count: int, length: int) -> range:
            return range(length)[max(0, min(middle - count // 2, length - count)) :][:count]

        row, column = divmod(place, layout.width)
        return cls(layout, span(row, height, layout.height), span(column, width, layout.width))

    @property
    def is_whole(self) -> bool:
        return self.size == self.layout.size

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.columns)

    def place(self, offset: int) -> int:
        """The flat position in the tensor of the window's element at that flat offset."""
        row, column = divmod(offset, len(self.columns))
        return self.rows[row] * self.layout.width + self.columns[column]

    def blocks(self, pair: Pair) -> Iterator[tuple["Window", Block]]:
        """Its values in row-major order, each block with the part of the window that it holds."""
        height = max(1, PAIR_BLOCK // len(self.columns))
        for top in range(0, len(self.rows), height):
            for left in range(0, len(self.columns), PAIR_BLOCK):
                rows, columns = self.rows[top:][:height], self.columns[left:][:PAIR_BLOCK]
                part = Window(self.layout, rows, columns)
                yield part, part._block(pair)
        pair.release()

    def _block(self, pair: Pair) -> Block:
        sides = (self._values(side, pair.xp) for side in (pair.actual, pair.expected))
        block = replace(pair.block(self.place(0), *sides), width=len(self.columns))
        if block.integers is not None:
            block.integers = pair.integers_at(self.places())
        return block

    def places(self) -> Array:
        rows, columns = (np.arange(each.start, each.stop) for each in (self.rows, self.columns))
        return (rows[:, None] * self.layout.width + columns).ravel()

    def _values(self, tensor: Tensor, xp: Namespace) -> Array:
        if self.layout.size == 1:
            return tensor.native(..., xp)
        leading, rows = self.layout.leading_shape, np.arange(self.rows.start, self.rows.stop)
        index = np.unravel_index(rows, leading) if leading else ()
        columns = slice(self.columns.start, self.columns.stop)
        return tensor.native((*map(namespace_of(tensor.stored).asarray, index), columns), xp)


def worst_place(pair: Pair, tolerance: Tolerance, window: Window) -> Work[int]:
    """The flat position of the largest gap, among the mismatches if the window has any.

    An unmatched NaN or infinity counts as the largest. Of equal gaps, the first is taken.
    """
    place, worst, done = 0, (False, -1.0), 0
    for part, block in window.blocks(pair):
        failing, gaps = tolerance.failing(block), block.gaps
        if has_mismatch := bool(scalar(failing.any())):
            gaps = gaps if block.special is None else pair.xp.where(block.special, np.inf, gaps)
            gaps = pair.xp.where(failing, gaps, -1.0)
        if (found := (has_mismatch, scalar(gaps.max()))) > worst:
            place, worst = part.place(int(scalar(gaps.argmax()))), found
        if (done := done + part.size) < window.size:
            yield done / window.size
    return place
