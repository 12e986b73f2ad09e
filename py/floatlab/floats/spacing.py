"""The spacing of a format's values: ULP distances, neighbours and bit patterns."""

import math
from fractions import Fraction

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arrays import Array, as_float64, namespace_of
from floatlab.floats.formats import FP64, Format, format_named
from floatlab.floats.modes import Mode, mode_named
from floatlab.floats.rounding import round_to, step_at
from floatlab.floats.seeded import Draws
from floatlab.floats.unrounded import Unrounded, round_once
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
    """The bit pattern of a value of the format. Raises InputError for a NaN that it lacks."""
    sign = 1 << (format.bits - 1)
    if math.isnan(value):
        if not format.has_nan:
            raise InputError(_("{format} has no NaN").format(format=format.label))
        return sign - 1 if format.has_negative_zero else sign
    is_negative = math.copysign(1, value) < 0 and (value != 0 or format.has_negative_zero)
    return int(ulp_index(format, np.float64(abs(value)))) | sign * is_negative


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
    if sign and size == 0 and not format.has_negative_zero:
        return math.nan
    return -size if sign else size


def neighbour(value: float, steps: int, format: Format) -> float:
    """The value that many ULPs up or down. Past the largest, it is the format's overflow value."""
    target = int(ulp_index(format, np.float64(value))) + steps
    beyond = abs(target) > to_bits(format.largest, format)
    size = format.overflow if beyond else from_bits(abs(target), format)
    return math.copysign(size, target or (value if format.has_negative_zero else 1))


def round_exact(
    number: Fraction, format: Format, mode: str | Mode = "nearest", seed: int = 0
) -> float:
    """Round an exact number to the format, without double rounding through float64."""
    mode = mode_named(mode)
    exponent = number.numerator.bit_length() - number.denominator.bit_length()
    near_one = number / Fraction(2) ** exponent
    head = float(near_one)
    rest = (near_one - Fraction(head)) / Fraction(math.ulp(head))
    # To odd, in ULPs of the head: neither 0 nor a tie unless the rest is exactly that.
    whole, more = divmod(rest * 2**50, 1)
    tail = math.ldexp(whole | bool(more), -50) * math.ulp(head)
    exact = Unrounded(np.array([head]), np.array([tail]), np.array([exponent], np.int32))
    draws = [Draws(seed).take(1)] if mode.is_random else []
    with np.errstate(all="ignore"):
        return float(round_once(np, exact, format, mode, *draws)[0])
