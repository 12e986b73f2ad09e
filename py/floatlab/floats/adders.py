"""CPU adders. All give the same bits, and `cpu_adder` picks the fastest that applies."""

import math
import operator
from collections.abc import Sequence
from functools import cache, partial, reduce

import numpy as np

from floatlab.floats.addition import add_in_range, addition_for, chain_in_range, scalar_addition
from floatlab.floats.arrays import Array
from floatlab.floats.elementwise import BLOCK, Formula, apply
from floatlab.floats.formats import FP16, FP32, FP64, Format
from floatlab.floats.orders import Adder, FoldStep, fold


def cpu_adder(terms: Array, format: Format, accumulator: Format) -> tuple[Adder, Array]:
    """An adder for these terms, and the terms in the dtype that it works in."""
    formula = addition_for(format, accumulator)
    if accumulator.holds(format):
        if accumulator is FP64 or accumulator is FP32:
            return NativeAdder(), terms.astype(accumulator.dtype, copy=False)
        # No partial sum exceeds count² times the largest term, nor Kahan's a few times that.
        if max(terms.max(), -terms.min()) * 16 * len(terms) ** 2 < accumulator.largest:
            formula = add_in_range
        elif accumulator is FP16:
            return NativeAdder(), terms.astype(np.float16)
    return _rounding_adder(formula, format, accumulator), terms


def _is_narrow(terms: Array) -> bool:
    """Whether a loop over each column beats a NumPy call for each row."""
    count, width = terms.shape
    return bool(width == 1 or (width <= 32 and count >= 8 * width))


class NativeAdder(Adder):
    """Adds in the terms' own dtype, for accumulators that NumPy has."""

    def __init__(self) -> None:
        super().__init__(operator.add)

    def chain(self, terms: Array) -> Array:
        if terms.shape[1] > 1 and terms.flags.c_contiguous and terms.dtype != np.float16:
            # NumPy reorders a sum only along the axis that is contiguous in memory.
            return np.add.reduce(terms, axis=0, initial=-0.0)
        if terms.shape[1] > 256:
            return super().chain(terms)
        return np.add.accumulate(terms)[-1]

    def fold(self, step: FoldStep, state: Sequence[Array], terms: Array) -> Sequence[Array]:
        if terms.shape[1] > 1:
            return super().fold(step, state, terms)
        return list(np.array(super().fold(step, [part[0] for part in state], terms[:, 0]))[:, None])


class _RoundingAdder(Adder):
    """Adds in float64 and rounds each sum, for accumulators that NumPy lacks."""

    STRETCH = 384  # terms taken one at a time, after a wrong guess

    def __init__(self, formula: Formula, format: Format, accumulator: Format) -> None:
        def add(a: Array, b: Array) -> Array:
            if a.size <= BLOCK:
                return formula(np, accumulator, a, b)
            return apply(formula, accumulator, a, b)

        super().__init__(add)
        self.accumulator, self.add_floats = accumulator, scalar_addition(format, accumulator)
        self.in_range = formula is add_in_range

    def fold(self, step: FoldStep, state: Sequence[Array], terms: Array) -> Sequence[Array]:
        if not _is_narrow(terms):
            return super().fold(step, state, terms)
        columns = zip(np.transpose(state).tolist(), terms.T, strict=True)
        states = [fold(self.add_floats, step, start, column.data) for start, column in columns]
        return list(np.array(states).T)

    def chain(self, terms: Array) -> Array:
        if not _is_narrow(terms):
            return super().chain(terms)
        return np.array([self.chain_column(column) for column in np.ascontiguousarray(terms.T)])

    def chain_column(self, terms: Array) -> float:
        """Sum one column forward, alternating scalar additions with `guess_ahead`."""
        total, rest = float(terms[0]), terms[1:]
        one_by_one = partial(reduce, self.add_floats)
        if self.in_range:
            one_by_one = partial(chain_in_range, self.accumulator)
        while len(rest) and not math.isnan(total):
            total, rest = one_by_one(rest[: self.STRETCH].data, total), rest[self.STRETCH :]
            reach = 4 * self.STRETCH
            while len(rest) > 4 * self.STRETCH:
                total, taken = self.guess_ahead(total, rest[:reach])
                rest = rest[taken:]
                if taken < reach:
                    break
                reach = min(2 * reach, 16 * self.STRETCH)
        return total

    def guess_ahead(self, total: float, terms: Array) -> tuple[float, int]:
        """Add many terms at once. Returns the new total, and how many terms it took.

        While the total stays between two powers of two, every addition rounds to the same step.
        Offset so that float64's step is that step, NumPy's own running sum rounds alike. The real
        addition then checks each guess, and only those up to the first miss are used.
        """
        offset = math.ldexp(0.75 * self.accumulator.epsilon / FP64.epsilon, math.frexp(total)[1])
        guesses = np.add.accumulate(np.concatenate([[total + offset], terms]))
        guesses -= offset
        guesses[0] = total
        checked = self.add(guesses[:-1], terms)
        missed = checked.view(np.int64) != guesses[1:].view(np.int64)
        missed[-1] = True
        last = int(missed.argmax())
        return float(checked[last]), last + 1


_rounding_adder = cache(_RoundingAdder)
