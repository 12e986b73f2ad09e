"""Runs a formula over whole arrays: in cache-sized blocks, or as one GPU kernel.

A formula is a function `formula(xp, format, *arrays, out=None)` with no branch on the values.
It works in place where it can, since a fresh temporary costs more than a pass over one.
"""

from collections.abc import Callable

import numpy as np

from floatlab.floats.arrays import Array, as_float64, namespace_of
from floatlab.floats.cuda.kernels import formula_kernel
from floatlab.floats.formats import Format

Formula = Callable[..., Array]

BLOCK = 32_768  # elements: a block's input, output and one temporary stay in the cache


def apply(formula: Formula, format: Format, *arrays: Array) -> Array:
    """Evaluate the formula on arrays of one shape, giving float64."""
    if namespace_of(arrays[0]) is not np:
        return formula_kernel(formula, format, len(arrays))(*map(as_float64, arrays))
    if arrays[0].ndim == 0:  # NumPy makes scalars of these, which cannot be worked on in place
        return apply(formula, format, *(array.reshape(1) for array in arrays))[0]
    if arrays[0].size <= BLOCK:
        return formula(np, format, *(array.astype(np.float64, copy=False) for array in arrays))
    with np.nditer(
        [*arrays, None],
        flags=["external_loop", "buffered"],
        op_dtypes=[np.float64] * (len(arrays) + 1),
        casting="same_kind",
        buffersize=BLOCK,
    ) as blocks:
        for *inputs, out in blocks:
            formula(np, format, *inputs, out=out)
        return blocks.operands[-1]
