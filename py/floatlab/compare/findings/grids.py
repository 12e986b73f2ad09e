"""Quantised values: a tiny change of an input can move one by a whole step of its grid."""

import numpy as np

from floatlab.compare.findings import Finding, Weight, cause
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.precision import scale_to_fit
from floatlab.compare.measure.scan import Offender, Scan
from floatlab.floats.arrays import Array
from floatlab.floats.formats import E4M3

BLOCKS = (16, 32)  # values that share a scale
MOST_LEVELS = 255


def on_grid(pair: Pair, scan: Scan) -> Finding | None:
    """Most of the worst gaps are about one step of a grid that the values around them lie on."""
    if pair.is_complex or not scan.largest:
        return None
    worst = [each for each in scan.largest if each.gap > scan.errors.max_abs / 10]
    steps = [each for each in worst if each.gap <= 1.5 * _step_around(pair, each)]
    return cause("grid", Weight.EXCUSE, step=steps[0].gap) if 2 * len(steps) > len(worst) else None


def _step_around(pair: Pair, worst: Offender) -> float:
    """The widest step of any grid that holds its block, along the row or column, or the tensor."""
    row, column = divmod(worst.place, pair.width)
    blocks = []
    for length in BLOCKS:
        along = np.arange(length, dtype=np.intp) + column - column % length
        down = np.arange(length, dtype=np.intp) + row - row % length
        blocks += [row * pair.width + along[along < pair.width]]
        blocks += [down[down < pair.height] * pair.width + column]
    grids = [pair.expected.at(places) for places in blocks]
    grids += [pair.actual.at(places[places != worst.place]) for places in blocks if len(places) > 1]
    grids += [
        side[pair.sample.places != worst.place][:2048]
        for side in (pair.sample.actual, pair.sample.expected)
    ]
    return max(_step_of(grid[abs(grid) < pair.cap], abs(worst.expected)) for grid in grids)


def _step_of(block: Array, size: float) -> float:
    """Its step at that size, or 0 if the values lie on no coarse grid."""
    used = abs(block[block != 0])
    levels = np.unique(used)
    if len(used) < 6 or len(levels) < 2:
        return 0.0
    if len(levels) <= min(0.6 * len(used), 20):  # four bits or fewer, spaced in any way
        return float(np.diff(levels, prepend=0.0).max())
    if len(levels) < 5:
        return 0.0
    counts = np.arange(2, MOST_LEVELS + 1)  # integers with a scale and a zero point
    steps = (block - block.min()) / np.ptp(block) * counts[:, None]
    are_apart = np.diff(np.unique(block)).min() * counts > np.ptp(block) / 2
    fitting = counts[(abs(steps - np.rint(steps)) < 0.01).all(axis=1) & are_apart]
    is_fp8 = scale_to_fit(levels, E4M3.fraction_bits)
    return max(np.ptp(block) / fitting[0] if len(fitting) else 0.0, size / 4 if is_fp8 else 0.0)
