"""The results of +, ×, ÷ and √ before any rounding, and their one rounding to a format.

float64's own result is already rounded, and rounding that again can go wrong. So each operation
also finds what float64 dropped, and keeps its exponent apart, where it cannot overflow.
"""

from typing import NamedTuple

import numpy as np

from floatlab.floats.arrays import Array, FloatOrArray, Namespace
from floatlab.floats.elementwise import apply
from floatlab.floats.formats import Format
from floatlab.floats.modes import Mode
from floatlab.floats.rounding import nearest

_HALF_SPLITTER = 2.0**27 + 1
_FAR_BELOW_A_STEP = -100  # as a power of two. Smaller values all round alike.


class Unrounded(NamedTuple):
    """(head + tail) × 2**exponent, where `head` is the float64 nearest to head + tail."""

    head: Array
    tail: Array
    exponent: Array


def addition_error(a: FloatOrArray, b: FloatOrArray, total: FloatOrArray) -> FloatOrArray:
    """The exact rounding error of float64's `total = a + b` (Knuth's two-sum)."""
    b_kept = total - a
    return (a - (total - b_kept)) + (b - b_kept)


def add_to_odd(xp: Namespace, a: Array, b: Array) -> Array:
    """a + b. An inexact sum gets an odd last bit, so that it is no tie of a narrower format."""
    total = a + b
    error = addition_error(a, b, total)
    truncated = total.view(np.int64) - ((error < 0) != (total < 0))
    return xp.where(abs(error) > 0, (truncated | 1).view(np.float64), total)


def _product_error(a: Array, b: Array, product: Array) -> Array:
    """The exact rounding error of float64's `product = a * b`, for factors near 1 (Dekker)."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _halves(x: Array) -> tuple[Array, Array]:
    spread = x * _HALF_SPLITTER
    high = spread - (spread - x)
    return high, x - high


def unrounded_sum(xp: Namespace, a: Array, b: Array) -> Unrounded:
    halved = ((abs(a) > 1) & (abs(b) > 1)).astype(np.int32)  # two large terms could overflow
    a, b = xp.ldexp(a, -halved), xp.ldexp(b, -halved)
    head = a + b
    return Unrounded(head, addition_error(a, b, head), halved)


def unrounded_product(xp: Namespace, a: Array, b: Array) -> Unrounded:
    (a, a_exponent), (b, b_exponent) = xp.frexp(a), xp.frexp(b)
    head = a * b
    return Unrounded(head, _product_error(a, b, head), a_exponent + b_exponent)


def unrounded_quotient(xp: Namespace, a: Array, b: Array) -> Unrounded:
    (a, a_exponent), (b, b_exponent) = xp.frexp(a), xp.frexp(b)
    head = a / b
    return Unrounded(head, _remainder(a, head, b) / b, a_exponent - b_exponent)


def unrounded_root(xp: Namespace, x: Array) -> Unrounded:
    x, exponent = xp.frexp(x)
    x = xp.ldexp(x, exponent & 1)
    head = xp.sqrt(x)
    # Newton's step can be exactly half a ULP, which the true tail never is: shrink it a little.
    return Unrounded(head, _remainder(x, head, head) / head * (0.5 - 2.0**-50), exponent >> 1)


def _remainder(x: Array, a: Array, b: Array) -> Array:
    """x - a × b exactly, where a × b is within a rounding of x."""
    product = a * b
    return (x - product) - _product_error(a, b, product)


def round_once(xp: Namespace, x: Unrounded, format: Format, mode: Mode, *draws: Array) -> Array:
    """Count the format's steps in x, make that count whole, and multiply back."""
    significand, head_exponent = xp.frexp(x.head)
    exponent = head_exponent + x.exponent
    has_tail = abs(x.tail) > 0  # beside an infinite head it is NaN
    is_below_power = (abs(significand) == 0.5) & has_tail & ((x.tail < 0) != (x.head < 0))
    binade = xp.maximum(exponent - 1 - is_below_power.astype(np.int32), 1 - format.bias)
    step_exponent = binade - format.fraction_bits
    shift = xp.maximum(exponent - step_exponent, _FAR_BELOW_A_STEP)
    steps = xp.ldexp(significand, shift)
    tail = xp.maximum(abs(xp.ldexp(x.tail, shift - head_exponent)), 2.0 ** (3 * _FAR_BELOW_A_STEP))
    tail = xp.where(has_tail, xp.copysign(tail, x.tail), 0.0)

    # Set aside an even number of steps. The few that are left have digits to spare for the tail.
    aside = xp.copysign(xp.maximum(2 * xp.floor(abs(steps) / 2) - 2, 0.0), steps)
    whole = aside + mode.to_whole(xp, add_to_odd(xp, steps - aside, tail), *draws)

    rounded = xp.ldexp(whole, step_exponent).clip(*mode.limits(format))
    rounded = xp.where(xp.isfinite(x.head), xp.copysign(rounded, x.head), x.head)
    return apply(nearest, format, rounded)  # which only applies the format's overflow
