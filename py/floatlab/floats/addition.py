"""One addition, rounded to nearest in a format that `is_ordinary`.

The first two are formulas for `elementwise`. `operations` adds in every other format and mode.
"""

import math
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from floatlab.floats.arrays import Array, Namespace
from floatlab.floats.elementwise import Formula
from floatlab.floats.formats import FP64, Format
from floatlab.floats.rounding import nearest
from floatlab.floats.unrounded import add_to_odd, addition_error


def add_members(
    xp: Namespace, format: Format, a: Array, b: Array, out: Array | None = None
) -> Array:
    """a + b for values of the format.

    float64 has over twice the format's digits, so rounding first to float64 never changes the
    result.
    """
    total = xp.add(a, b, out)
    return total if format is FP64 else nearest(xp, format, total, total)


def add_any(xp: Namespace, format: Format, a: Array, b: Array, out: Array | None = None) -> Array:
    """a + b for any float64 values.

    An inexact float64 sum could look like a tie, so it is first rounded to odd, which is never one.
    """
    if format is FP64:
        return add_members(xp, format, a, b, out)
    return nearest(xp, format, add_to_odd(xp, a, b), out)


def addition_in_range(format: Format, dtype: type = np.float64) -> Callable[..., Array]:
    """`add_members` in four operations (Veltkamp's split), for sums that cannot overflow.

    A subnormal sum of two values of the format is exact, so underflow needs no special case.
    The arrays' dtype must have over twice the format's digits.
    """
    # A 0-d array, since converting a float costs as much as a small operation.
    splitter: Array = np.array(format.epsilon / np.finfo(dtype).eps + 1, dtype)

    def add(a: Array, b: Array, out: Array | None = None) -> Array:
        total = a + b
        spread = total * splitter
        return np.subtract(spread, np.subtract(spread, total, total), total if out is None else out)

    return add


def stays_in_range(format: Format, peak: float, count: int) -> bool:
    """Whether no order can overflow the format, with `count` terms of magnitude up to `peak`."""
    # Rounding enlarges a sum by under ε at each addition, and by under `count` times in all.
    growth = math.exp(min(count * format.epsilon, math.log(count)))
    return peak * count * growth * 16 < format.largest  # 16 leaves room for Kahan's corrections


def chain_in_range(format: Format, terms: Iterable[float], total: float) -> float:
    """Add the terms to `total` one by one, as `addition_in_range` would, on Python floats."""
    split = format.splitter
    for term in terms:
        total += term
        spread = total * split
        total = spread - (spread - total)
    return total


@cache
def addition_for(format: Format, accumulator: Format) -> Formula:
    """The formula that adds values of `format` in `accumulator`."""
    return add_members if accumulator.holds(format) else add_any


@cache
def scalar_addition(format: Format, accumulator: Format) -> Callable[[float, float], float]:
    """The same addition as `addition_for`, on Python floats, for serial sums."""
    split, overflow, largest = accumulator.splitter, accumulator.overflow, accumulator.largest
    normal, tiny = accumulator.smallest_normal, accumulator.smallest_subnormal

    def add_members(a: float, b: float) -> float:
        total = a + b
        spread = total * split
        rounded = spread - (spread - total)
        return rounded if -largest <= rounded <= largest else total * overflow

    def add_any(a: float, b: float) -> float:
        total = a + b
        error = addition_error(a, b, total)
        if abs(error) > 0 and total / math.ulp(total) % 2 == 0:
            total = math.nextafter(total, error * math.inf)
        if abs(total) < normal:
            return math.copysign(round(total / tiny) * tiny, total)
        return add_members(total, 0.0)

    if accumulator is FP64:
        return float.__add__
    return add_members if accumulator.holds(format) else add_any
