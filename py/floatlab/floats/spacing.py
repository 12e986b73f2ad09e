"""The spacing of a format's values: ULP distances, neighbours and bit patterns."""

import math
from fractions import Fraction

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arrays import Array, as_float64, namespace_of
from floatlab.floats.formats import FP64, Format, format_named
from floatlab.floats.rounding import round_to, step_at
from floatlab.i18n import _

NO_DISTANCE = 2**64 - 1  # to or from NaN: further than any two numbers, so no bound accepts it


def ulp_distance(a: object, b: object, format: str | Format) -> Array:
    """How many of the format's steps lie between a and b, once both are rounded to it.

    The result is uint64, so it is exact in FP64 too. The two zeros are one value, and infinity is
    one step past the largest number. If either side is NaN the distance is 2**64 - 1.
    """
    format, xp = format_named(format), namespace_of(a, b)
    x, y = (round_to(as_float64(values, xp), format) for values in (a, b))
    check_broadcastable(x, y)
    with np.errstate(all="ignore"):
        first, second = ulp_index(format, x), ulp_index(format, y)
        distance = (xp.maximum(first, second) - xp.minimum(first, second)).astype(np.uint64)
    return xp.where(xp.isnan(x) | xp.isnan(y), np.uint64(NO_DISTANCE), distance)[()]


def check_broadcastable(a: Array, b: Array) -> None:
    """Raise InputError unless the two shapes broadcast together."""
    try:
        np.broadcast_shapes(a.shape, b.shape)
    except ValueError:
        message = _("cannot compare shape {a} with shape {b}")
        raise InputError(message.format(a=a.shape, b=b.shape)) from None


def ulp_index(format: Format, x: Array | np.float64) -> Array:
    """The signed number of ULPs from zero to x, which must be a value of the format."""
    xp = namespace_of(x)
    size = xp.minimum(abs(x), format.largest)
    # Scaled so that the smallest normals coincide, float64's own bits do the counting.
    scaled = size * (FP64.smallest_normal / format.smallest_normal)
    count = (scaled.view(np.int64) >> (FP64.fraction_bits - format.fraction_bits)) + xp.isinf(x)
    return xp.where(x < 0, -count, count)


def step_near(value: float, format: Format) -> float:
    """The ULP at one value."""
    return float(step_at(format, np.array([value], np.float64))[0])


def to_bits(value: float, format: Format) -> int:
    """The bit pattern of a value of the format."""
    sign = 1 << (format.bits - 1)
    if math.isnan(value):
        return sign - 1
    return int(ulp_index(format, np.float64(abs(value)))) | (
        sign if math.copysign(1, value) < 0 else 0
    )


def bit_fields(pattern: int, format: Format) -> tuple[int, int, int]:
    """The sign, exponent and fraction fields of a bit pattern."""
    upper, fraction = divmod(pattern, 1 << format.fraction_bits)
    return *divmod(upper, 1 << format.exponent_bits), fraction


def from_bits(pattern: int, format: Format) -> float:
    """The value of a bit pattern."""
    sign, exponent, fraction = bit_fields(pattern, format)
    significand = bool(exponent) + fraction * format.epsilon
    size = 2 * significand * 2.0 ** (max(exponent, 1) - format.bias - 1)  # 2.0**1024 would raise
    if size > format.largest:
        size = math.nan if fraction else math.inf
    return -size if sign else size


def neighbour(value: float, steps: int, format: Format) -> float:
    """The value that many ULPs up or down. Past the largest, it is the format's overflow value."""
    target = int(ulp_index(format, np.float64(value))) + steps
    beyond = abs(target) > to_bits(format.largest, format)
    size = format.overflow if beyond else from_bits(abs(target), format)
    return math.copysign(size, target or value)


def round_exact(number: Fraction, format: Format) -> float:
    """Round an exact number to the format, without double rounding through float64."""
    try:
        guess = float(number)
    except OverflowError:
        guess = math.inf if number > 0 else -math.inf
    if format is not FP64 and math.isfinite(guess) and guess != number:
        # An inexact guess must not look like a tie, and no tie has an odd last bit.
        other = math.nextafter(guess, math.inf if number > guess else -math.inf)
        guess = guess if to_bits(guess, FP64) & 1 else other
    return float(round_to(guess, format))
