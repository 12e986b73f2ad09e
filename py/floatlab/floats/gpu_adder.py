"""Ordered additions on the GPU."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TypeVar

import numpy as np

from floatlab.floats.addition import addition_for
from floatlab.floats.arrays import Array, namespace_of
from floatlab.floats.cuda.kernels import fold_kernel, formula_kernel
from floatlab.floats.cuda.tracing import Symbol, Trace
from floatlab.floats.elementwise import Formula, apply
from floatlab.floats.formats import FP64, Format
from floatlab.floats.orders import Adder, FoldStep, pairwise
from floatlab.floats.rounding import nearest

GROUP = 8  # terms a thread: three levels of the tree for one pass over memory
_T = TypeVar("_T")


class GpuAdder(Adder):
    def __init__(self, format: Format, accumulator: Format) -> None:
        self.format, self.accumulator = format, accumulator
        self.addition = addition_for(format, accumulator)
        super().__init__(partial(apply, self.addition, accumulator))

    def chain(self, terms: Array) -> Array:
        return self.fold(plain_step, [terms[0]], terms[1:])[0]

    def fold(self, step: FoldStep, state: Sequence[Array], terms: Array) -> Sequence[Array]:
        """One thread for each column. CuPy's own scan is parallel, so it adds in another order."""
        if len(terms) == 0:
            return state
        run = fold_kernel(step, self.addition, self.accumulator, len(state))
        after = run(*state, namespace_of(terms).ascontiguousarray(terms), *terms.shape)
        return list(after) if len(state) > 1 else [after]

    def round_and_pair_up(self, rows: Array) -> Array:
        """The pairwise sum of each row of unrounded values.

        An aligned group of 2**k terms is a whole subtree, so groups can be summed first.
        """
        rounding = self.format
        while True:
            whole = rows.shape[1] // GROUP * GROUP
            formula = group_sum(self.addition, rounding)
            parts = [
                formula_kernel(formula, self.accumulator, size)(
                    *(part[:, member::size] for member in range(size))
                )
                for part in (rows[:, :whole], rows[:, whole:])
                if (size := min(part.shape[1], GROUP))
            ]
            rows = parts[0] if len(parts) == 1 else namespace_of(rows).concatenate(parts, axis=1)
            if rows.shape[1] == 1:
                return rows[:, 0]
            rounding = FP64


def plain_step(add: Callable[[_T, _T], _T], state: Sequence[_T], term: _T) -> Sequence[_T]:
    return [add(state[0], term)]


@cache
def group_sum(addition: Formula, rounding: Format) -> Formula:
    """A formula: round the operands, then add them with the shared `pairwise`."""

    round_symbol: Formula = nearest  # symbols stand in for its arrays

    def formula(trace: Trace, accumulator: Format, *values: Symbol) -> Array:
        terms = [
            value if rounding is FP64 else round_symbol(trace, rounding, value) for value in values
        ]
        add = np.frompyfunc(partial(addition, trace, accumulator), 2, 1)
        return pairwise(Adder(add), np.array(terms, dtype=object))

    return formula
