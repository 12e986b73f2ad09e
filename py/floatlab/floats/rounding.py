"""Rounding to a format: once, to nearest, ties to even."""

from functools import cache

import numpy as np

from floatlab.floats.arrays import Array, Namespace, as_float64, as_numbers
from floatlab.floats.elementwise import apply
from floatlab.floats.formats import FP64, Format, format_named

EXPONENT_FIELD = np.array(0x7FF << 52, np.int64)


def round_to(values: object, format: str | Format) -> Array:
    """The format's nearest values, as float64, on the device that `values` is on.

    Ties go to the even neighbour. Subnormals and the sign of zero are kept, and NaN stays NaN.
    A value too large becomes infinite, or NaN in `e4m3`, which has no infinity.
    """
    format = format_named(format)
    with np.errstate(all="ignore"):
        if format is FP64:
            return as_float64(values).copy()[()]
        return apply(nearest, format, as_numbers(values))


@cache
def _constants(format: Format) -> tuple[Array, ...]:
    """The constants as 0-d arrays, since converting a float costs as much as a small operation."""
    lift = FP64.top_binade / format.top_binade
    numbers = format.smallest_normal, format.top_binade, format.epsilon, lift, 1 / lift
    return tuple(map(np.array, numbers))


def step_at(format: Format, x: Array) -> Array:
    """The distance between the format's values around x: one unit in the last place, or ULP."""
    lowest, highest, epsilon, _lift, _drop = _constants(format)
    step = (x.view(np.int64) & EXPONENT_FIELD).view(np.float64)  # the power of two below |x|
    step = step.clip(lowest, highest, step)
    step *= epsilon
    return step


def nearest(xp: Namespace, format: Format, x: Array, out: Array | None = None) -> Array:
    """Round to nearest even: divide by the ULP, round to an integer, and multiply back.

    The ULP is a power of two, so the division and the multiplication are exact.
    """
    step = step_at(format, x)
    rounded = xp.divide(x, step, out)
    rounded = xp.rint(rounded, rounded)
    rounded *= step
    if format.has_infinity:
        # Lift the format's top to float64's, where whatever is too large overflows by itself.
        lift, drop = _constants(format)[3:]
        rounded *= lift
        rounded *= drop
    else:
        rounded[xp.absolute(rounded, step) > format.largest] = np.nan
    return rounded
