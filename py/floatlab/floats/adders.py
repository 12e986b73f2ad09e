"""CPU adders. All give the same bits, and `cpu_adder` picks the fastest that applies."""

import importlib
import math
import operator
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial, reduce

import numpy as np

from floatlab.floats.addition import (
    add_members,
    addition_for,
    addition_in_range,
    chain_in_range,
    scalar_addition,
    stays_in_range,
)
from floatlab.floats.arrays import Array
from floatlab.floats.elementwise import BLOCK, apply
from floatlab.floats.formats import FP16, FP32, FP64, TF32, Format
from floatlab.floats.orders import Adder, FoldStep, fold

FEW = 2048  # terms: up to here, one call of a slow dtype beats several of float64
_WORTH_AN_IMPORT = 2**23  # terms: ml_dtypes saves on these about what it takes to load
_NUMPY_DTYPES: dict[Format, type] = {FP64: np.float64, FP32: np.float32, FP16: np.float16}


def cpu_adder(terms: Array, format: Format, accumulator: Format) -> tuple[Adder, Array]:
    """An adder for these terms, and the terms in the dtype that it works in."""
    dtype = _real_dtype(format, accumulator)
    if terms.dtype.type is dtype:
        return NATIVE_ADDER, terms
    if dtype and (accumulator is FP64 or accumulator is FP32 or terms.size <= FEW):
        return NATIVE_ADDER, _cast(terms, dtype)
    in_range = addition_for(format, accumulator) is add_members and stays_in_range(
        accumulator, float(max(terms.max(), -terms.min())), len(terms)
    )
    return _rounding_adder(format, accumulator, in_range), terms


def _real_dtype(format: Format, accumulator: Format) -> type | None:
    """A dtype that holds the format's values and adds them as the accumulator does.

    Those narrower than FP32 add in FP32 and round again, which is harmless, since FP32 has over
    twice their digits. ml_dtypes is used only if it is loaded: the browser has no build of it.
    """
    if format is not accumulator and not (accumulator.holds(format) and accumulator.has_infinity):
        return None
    return _NUMPY_DTYPES.get(accumulator) or getattr(
        sys.modules.get("ml_dtypes"), accumulator.dtype or "", None
    )


def _cast(terms: Array, dtype: type) -> Array:
    """Convert values that the dtype holds. ml_dtypes reads FP32 several times faster."""
    is_numpys = dtype in _NUMPY_DTYPES.values()
    return terms.astype(dtype) if is_numpys else terms.astype(np.float32).astype(dtype)


def _is_narrow(terms: Array) -> bool:
    """Whether a loop over each column beats a NumPy call for each row."""
    count, width = terms.shape
    return bool(width == 1 or (width <= 32 and count >= 8 * width))


class _NativeAdder(Adder):
    """Adds in the terms' own dtype."""

    def __init__(self) -> None:
        super().__init__(operator.add)

    def chain(self, terms: Array) -> Array:
        if terms.shape[1] > 1 and terms.flags.c_contiguous:
            # NumPy reorders a sum only along the axis that is contiguous in memory.
            return np.add.reduce(terms, axis=0, initial=-0.0)
        if terms.shape[1] > 256:
            return super().chain(terms)
        if terms.itemsize >= 4:
            # It never reorders a subtraction, but it would widen FP16's total.
            return np.subtract.reduce(-terms, axis=0, initial=-0.0)
        return np.add.accumulate(terms)[-1]

    def fold(self, step: FoldStep, state: Sequence[Array], terms: Array) -> Sequence[Array]:
        if terms.shape[1] > 1:
            return super().fold(step, state, terms)
        return list(np.array(super().fold(step, [part[0] for part in state], terms[:, 0]))[:, None])


NATIVE_ADDER = _NativeAdder()


class _RoundingAdder(Adder):
    """Adds in float64 and rounds each sum, where a real dtype is slower or lacking."""

    STRETCH = 384  # terms taken one at a time, after a wrong guess

    def __init__(self, format: Format, accumulator: Format, in_range: bool) -> None:
        formula = addition_for(format, accumulator)
        add_block = (
            addition_in_range(accumulator) if in_range else partial(formula, np, accumulator)
        )

        def add(a: Array, b: Array) -> Array:
            if a.size <= BLOCK:
                return add_block(a, b)
            return apply(lambda _xp, _format, a, b, out: add_block(a, b, out), accumulator, a, b)

        super().__init__(add)
        self.format, self.accumulator = format, accumulator
        self.add_floats = scalar_addition(format, accumulator)
        self.in_range = in_range

    def fold(self, step: FoldStep, state: Sequence[Array], terms: Array) -> Sequence[Array]:
        if not _is_narrow(terms):
            return super().fold(step, state, terms)
        columns = zip(np.transpose(state).tolist(), terms.T, strict=True)
        states = [fold(self.add_floats, step, start, column.data) for start, column in columns]
        return list(np.array(states).T)

    def chain(self, terms: Array) -> Array:
        if terms.shape[1] <= 64:  # too few columns to hide the cost of our calls for each row
            if terms.size >= _WORTH_AN_IMPORT and self.accumulator not in (FP16, TF32):
                with suppress(ImportError):
                    importlib.import_module("ml_dtypes")
            if dtype := _real_dtype(self.format, self.accumulator):
                return NATIVE_ADDER.chain(_cast(terms, dtype)).astype(np.float64)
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
