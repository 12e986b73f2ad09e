"""Detects quantised values, which a tiny change of the input can move by a whole grid step."""

from collections.abc import Iterator

import numpy as np

from floatlab.compare.findings import Finding, Weight, cause
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.precision import scale_to_fit
from floatlab.compare.measure.scan import ElementError, Scan
from floatlab.floats.arrays import Array
from floatlab.floats.formats import E4M3

_BLOCK = 32  # values that share a scale, or half as many
_FEW_LEVELS, _MAX_LEVELS = 20, 255


def grid_finding(pair: Pair, scan: Scan) -> Finding | None:
    """Detect that most of the largest errors are one step of a grid that nearby values lie on."""
    if pair.is_complex or not scan.largest:
        return None
    worst = [each for each in scan.largest if each.gap > scan.errors.max_abs / 10]
    # A wrong value must not widen the grid that would excuse it.
    others = (pair.sample.places.ravel()[:2048, None] != [each.place for each in worst]).all(axis=1)
    wholes = [side.ravel()[:2048][others] for side in (pair.sample.actual, pair.sample.expected)]
    overall = max(_step_of(side[abs(side) < pair.cap], 0.0) for side in wholes)

    def is_one_step(element: ElementError) -> bool:
        gap, size = element.gap, abs(element.expected)
        return gap <= 1.5 * overall or any(
            gap <= 1.5 * _step_of(block, size) or _is_sparse_multiple(block, gap)
            for block in _blocks(pair, element.place)
        )

    steps = list(filter(is_one_step, worst))
    return cause("grid", Weight.EXCUSE, step=steps[0].gap) if 2 * len(steps) > len(worst) else None


def _blocks(pair: Pair, place: int) -> Iterator[Array]:
    """The values of each side that may share a scale with this one, in its row or its column."""
    for stride, length in ((1, pair.width), (pair.width, pair.height)):
        at = place // stride % length
        along = np.arange(at - at % _BLOCK, min(at - at % _BLOCK + _BLOCK, length), dtype=np.intp)
        same_half = along // (_BLOCK // 2) == at // (_BLOCK // 2)
        for side in (pair.expected, pair.actual):
            values = side.at(place + (along - at) * stride)
            kept = (abs(values) < pair.cap) & ((along != at) | (side is pair.expected))
            yield from (values[kept], values[kept & same_half])


def _is_sparse_multiple(block: Array, gap: float) -> bool:
    """Whether it is a 4-bit block with one outlier: mostly 0, and else small multiples of `gap`."""
    counts = abs(block) / gap
    is_integer = (abs(counts - np.rint(counts)) <= counts / 100).all()
    return bool(
        is_integer
        and 0 < counts.max(initial=0) < 16
        and len(block) > 15
        and np.mean(counts == 0) >= 0.5
    )


def _step_of(block: Array, size: float) -> float:
    """The grid's step at that magnitude, or 0 if the values lie on no coarse grid."""
    used = abs(block[block != 0])
    levels = np.unique(used)
    is_a_range = len(np.unique(np.sign(np.diff(block)))) == 1  # as `arange` and `linspace` make
    if len(used) < 6 or not 2 <= len(levels) <= _MAX_LEVELS or is_a_range:
        return 0.0
    if len(levels) <= min(0.6 * len(used), _FEW_LEVELS):  # four bits or fewer, spaced in any way
        return float(np.diff(levels, prepend=0.0).max())
    if len(levels) < 5:
        return 0.0
    if size and scale_to_fit(levels, E4M3.fraction_bits):
        return size / 4
    # Integers with a scale and a zero point: the least gap is a few steps at most.
    values = np.unique(block) - block.min()
    counts = np.rint(values[-1] / np.diff(values).min() * np.arange(1, 9))
    steps = values / values[-1] * counts[:, None]
    fitting = counts[(abs(steps - np.rint(steps)) < 0.01).all(axis=1) & (counts <= _MAX_LEVELS)]
    return float(values[-1] / fitting[0]) if len(fitting) else 0.0
