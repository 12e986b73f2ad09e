"""Where a pair's errors sit: the whole tensor or a window of it, as a grid of cells."""

import numpy as np

from floatlab.compare.measure.elements import Elements
from floatlab.compare.measure.metrics import scalar
from floatlab.compare.measure.pair import Block, Pair
from floatlab.compare.measure.scan import scaled_errors
from floatlab.compare.measure.tolerance import Tolerance
from floatlab.compare.measure.windows import Window
from floatlab.compare.work import Work
from floatlab.floats.arrays import Array, namespace_of, to_host

MAP_ROWS, MAP_COLUMNS = 24, 48  # of cells


class ErrorMap:
    """Each cell's largest scaled error, and its count of mismatches."""

    def __init__(self, pair: Pair, tolerance: Tolerance, window: Window) -> None:
        self.window = window
        self.shape = min(len(window.rows), MAP_ROWS), min(len(window.columns), MAP_COLUMNS)
        self.peaks = np.zeros(self.shape)
        self.mismatches = np.zeros(self.shape, np.int64)
        is_detailed = self.peaks.size == window.size  # every cell is one element
        self.elements = Elements.at(pair, tolerance, window.places()) if is_detailed else None

    @property
    def edges(self) -> tuple[list[int], list[int]]:
        """The tensor's rows, and its columns, at which the cells begin; and where the last ends."""
        rows, columns = (
            [span.start + _edge(cell, len(span), cells) for cell in range(cells + 1)]
            for span, cells in zip((self.window.rows, self.window.columns), self.shape, strict=True)
        )
        return rows, columns

    def add(self, block: Block, failing: Array, scaled: Array) -> None:
        window = self.window
        if block.special is not None:
            scaled = namespace_of(scaled).where(block.special & failing, np.inf, scaled)
        top, left = divmod(block.start, window.layout.width)
        failing, scaled = failing.reshape(-1, block.width), scaled.reshape(-1, block.width)
        rows = _stretches(window.rows, self.shape[0], top, len(scaled))
        columns = _stretches(window.columns, self.shape[1], left, block.width)
        starts, cells = [part.start for _cell, part in columns], [cell for cell, _part in columns]
        for row, part in rows:
            peaks = np.maximum.reduceat(_column_maxima(scaled[part]), starts)
            self.peaks[row, cells] = np.maximum(self.peaks[row, cells], peaks)
            if scalar(failing[part].any()):
                counts = to_host(failing[part].sum(axis=0, dtype=np.int32))
                self.mismatches[row, cells] += np.add.reduceat(counts, starts)


def map_window(pair: Pair, tolerance: Tolerance, window: Window) -> Work[ErrorMap]:
    """Map a window. Only it is read, so an error is scaled by the part of its row inside it."""
    found, done = ErrorMap(pair, tolerance, window), 0
    for part, block in window.blocks(pair):
        found.add(block, tolerance.failing(block), scaled_errors(pair, block))
        if (done := done + part.size) < window.size:
            yield done / window.size
    return found


def _column_maxima(values: Array) -> Array:
    return to_host(values[0] if len(values) == 1 else values.max(axis=0))


def _edge(cell: int, length: int, cells: int) -> int:
    return -(-cell * length // cells)


def _stretches(span: range, cells: int, start: int, count: int) -> list[tuple[int, slice]]:
    """`span` is shared among `cells`. Which of `count` positions from `start` does each one get?"""
    first, length = start - span.start, len(span)
    reached = range(first * cells // length, (first + count - 1) * cells // length + 1)
    edges = [max(0, _edge(cell, length, cells) - first) for cell in reached] + [count]
    return [(cell, slice(edges[at], edges[at + 1])) for at, cell in enumerate(reached)]
