"""The kernel of a matrix product: a thread for each output walks the whole inner axis.

No product is ever written to memory.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache, reduce

import numpy as np

from floatlab.floats.arrays import Array, namespace_of
from floatlab.floats.cuda.kernels import doubles, elementwise_kernel
from floatlab.floats.cuda.tracing import Symbol, Trace, source_of

Step = Callable[..., Sequence[object]]  # from (xp, settings, state, *operands) to the next state


def fold_products(
    step: Step, settings: Hashable, state: Sequence[Array], operands: list[Array], group: int = 1
) -> Sequence[Array]:
    """Update `state` with `step` for each group along the operands' first axis.

    Their other axes broadcast to the state's shape. Zeros fill up a short last group.
    """
    xp, length = namespace_of(*state), len(operands[0])
    if length == 0:
        return state
    arguments: list[object] = []
    for operand in operands:
        width = math.prod(operand.shape[1:])
        places = xp.arange(width, dtype=np.int64).reshape(operand.shape[1:])
        arguments += [xp.ascontiguousarray(operand).ravel(), places, width]
    run = product_kernel(step, settings, len(state), len(operands), group)
    after = run(*state, *arguments, length)
    return list(after) if len(state) > 1 else [after]


@cache
def product_kernel(
    step: Step, settings: Hashable, parts: int, operands: int, group: int
) -> Callable[..., Array]:
    """It takes the state's parts; each operand's values, places and width; and the length."""
    trace = _GroupTrace()

    def group_of(n: int) -> Array:
        reads = (
            f"k + {j} < count ? values{n}[(k + {j}) * width{n} + place{n}] : 0.0"
            for j in range(group)
        )
        return np.array([trace.read(read) for read in reads], dtype=object)

    state = [trace.read(f"state{part}") for part in range(parts)]
    after = step(trace, settings, state, *map(group_of, range(operands)))
    lines = [
        *(f"double state{part} = in{part};" for part in range(parts)),
        f"for (long long k = 0; k < count; k += {group}) {{",
        str(trace),
        *(f"state{part} = {source_of(symbol)};" for part, symbol in enumerate(after)),
        "}",
        *(f"out{part} = state{part};" for part in range(parts)),
    ]
    each = (f"raw float64 values{n}, int64 place{n}, int64 width{n}" for n in range(operands))
    inputs = [*doubles("in", parts), *each, "int64 count"]
    return elementwise_kernel(inputs, doubles("out", parts), "\n".join(lines), "product")


class _GroupTrace(Trace):
    """A group is a NumPy array of symbols, which multiplies and sums by itself."""

    def maximum(self, a: Symbol, b: object) -> Symbol:
        return self.emit("double", "fmax({}, {})", a, b)

    def max(self, group: Array, axis: int) -> Symbol:
        largest: Symbol = reduce(self.maximum, group)
        return largest

    def trunc(self, x: Symbol, out: object = None) -> Symbol:
        trunc_each: Callable[..., Symbol] = np.frompyfunc(super().trunc, 1, 1)
        return trunc_each(x)
