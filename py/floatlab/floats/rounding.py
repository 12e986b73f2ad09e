"""Rounding to a format: once, in any mode."""

from collections.abc import Callable
from functools import cache

import numpy as np

from floatlab.floats.arrays import Array, Namespace, as_float64, as_numbers, namespace_of
from floatlab.floats.blocks import BlockFormat, any_format_named
from floatlab.floats.elementwise import BLOCK, Formula, apply
from floatlab.floats.formats import FP64, Format
from floatlab.floats.modes import MODES, NEAREST, Mode, mode_named
from floatlab.floats.seeded import Draws

EXPONENT_FIELD = np.array(0x7FF << 52, np.int64)
_LARGEST_MX_SCALE = 2.0**127
_RANDOM_BLOCK = BLOCK // 2  # a random mode has twice as many temporaries


@np.errstate(all="ignore")
def round_to(
    values: object,
    format: str | Format | BlockFormat,
    *,
    mode: str | Mode = "nearest",
    saturate: bool = False,
    seed: int = 0,
) -> Array:
    """The values rounded to the format, as float64, on the device that `values` is on.

    `mode` is "nearest" (ties to even), "away" (ties away), "zero", "up", "down" or "stochastic",
    whose choice for a value depends only on `seed` and on its position in the flattened array.

    Subnormals are kept, and the sign of zero if the format has one. NaN stays NaN. A value too
    large becomes infinite, or NaN if the format has no infinity, or the largest if it has neither.
    It also stops at the largest where the mode rounds toward zero. With `saturate` it always does,
    and so does infinity.

    A block format's elements always saturate, and a block with infinity or NaN in it is all NaN.
    """
    format, mode, draws = any_format_named(format), mode_named(mode), Draws(seed)
    if isinstance(format, BlockFormat):
        return _round_blocks(as_float64(values), format, mode, draws)
    if format is FP64 and not saturate:
        return as_float64(values).copy()[()]
    return round_array(as_numbers(values), format, mode, draws, bool(saturate))


def round_array(
    x: Array, format: Format, mode: Mode, draws: Draws, saturate: bool = False
) -> Array:
    """`round_to` without its checks. A random mode takes the next draw for each value."""
    formula = rounding_formula(mode, saturate)
    if not mode.is_random:
        return apply(formula, format, x)
    xp = namespace_of(x)
    if xp is not np or x.size <= _RANDOM_BLOCK:
        return apply(formula, format, x, draws.take(x.size, xp).reshape(x.shape))
    flat, rounded = x.reshape(-1), np.empty(x.size)
    for start in range(0, x.size, _RANDOM_BLOCK):  # the draws too are made a block at a time
        block = slice(start, start + _RANDOM_BLOCK)
        part = flat[block].astype(np.float64, copy=False)
        formula(np, format, part, draws.take(len(part)), out=rounded[block])
    return rounded.reshape(x.shape)


@cache
def _constants(format: Format) -> tuple[Array, ...]:
    """The constants as 0-d arrays, since converting a float costs as much as a small operation."""
    lift = FP64.top_binade / format.top_binade
    numbers = format.smallest_normal, format.top_binade, format.epsilon, lift, 1 / lift
    return tuple(map(np.array, numbers))


@cache
def _limits(format: Format, mode: Mode) -> tuple[Array, Array]:
    low, high = mode.limits(format)
    return np.array(low), np.array(high)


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
    rounded = _division(xp, format)(x, step, out)
    rounded = xp.rint(rounded, rounded)
    rounded *= step
    return _fit_range(xp, format, rounded, step)


@cache
def rounding_formula(mode: Mode, saturate: bool = False) -> Formula:
    """`nearest` for any mode. A random mode's formula takes the draws after x. `out` is not x."""

    def formula(
        xp: Namespace, format: Format, x: Array, *draws: Array, out: Array | None = None
    ) -> Array:
        step = step_at(format, x)
        rounded = mode.to_whole(xp, _division(xp, format)(x, step, out), *draws)
        rounded *= step
        if mode.never_overflows and not saturate:
            rounded = rounded.clip(*_limits(format, mode), rounded)
            xp.copyto(rounded, x, where=xp.isinf(x))
        return _fit_range(xp, format, rounded, step, saturate)

    return nearest if mode is NEAREST and not saturate else formula


def _division(xp: Namespace, format: Format) -> Callable[..., Array]:
    """In a GPU kernel, `divide` multiplies by a reciprocal, which a subnormal step lacks."""
    return xp.divide if format.exponent_bits < FP64.exponent_bits else xp.true_divide


def _fit_range(
    xp: Namespace, format: Format, rounded: Array, scratch: Array, saturate: bool = False
) -> Array:
    """Replace in place what the format lacks: values beyond its largest, and perhaps -0."""
    if saturate or not format.has_nan:
        rounded = rounded.clip(*_limits(format, MODES["zero"]), rounded)
    elif format.has_infinity:
        # Lift the format's top to float64's, where whatever is too large overflows by itself.
        lift, drop = _constants(format)[3:]
        rounded *= lift
        rounded *= drop
    else:
        rounded[xp.absolute(rounded, scratch) > format.largest] = np.nan
    if not format.has_negative_zero:
        rounded += 0.0  # -0 + 0 is 0
    return rounded


def block_scales(values: Array, format: BlockFormat, peak: float | None = None) -> Array:
    """The scale of each block of a float64 array, as (..., blocks). NaN if it is not all finite.

    If the values are part of a tensor, `peak` is the largest magnitude in the whole.
    """
    xp, element = namespace_of(values), format.element
    peaks = abs(format.split(values)).max(axis=-1)
    is_finite = xp.isfinite(peaks)
    peaks = xp.where(is_finite, peaks, 0.0)
    if format.scale is None:  # the peak lands in the element's top binade
        scales = xp.ldexp(xp.sign(peaks), xp.frexp(peaks)[1] - 1) / element.top_binade
        scales = scales.clip(1 / _LARGEST_MX_SCALE, _LARGEST_MX_SCALE)
    elif format.tensor_scale is None:  # the peak lands on the element's largest value
        scales = _nearest_scale(peaks / element.largest, format.scale)
    else:  # and the largest block scale on the largest value of its format
        top = element.largest * format.scale.largest
        largest = peaks.max() if peak is None else xp.asarray(peak)
        shared = _nearest_scale(largest / top, format.tensor_scale)
        scales = _nearest_scale(peaks / (element.largest * shared), format.scale) * shared
    return xp.where(is_finite, scales, np.nan)


def _nearest_scale(ideal: Array, format: Format) -> Array:
    """The format's nearest value that is positive and finite."""
    return apply(nearest, format, ideal.clip(format.smallest_subnormal, format.largest))


def _round_blocks(values: Array, format: BlockFormat, mode: Mode, draws: Draws) -> Array:
    if values.size == 0:
        return values.copy()
    rows = values.reshape(-1, values.shape[-1] if values.ndim else 1)
    scales = block_scales(rows, format).repeat(format.size, axis=1)[:, : rows.shape[1]]
    # A value too small to survive the division must still round up, or down, to a whole step.
    scaled = rows / scales
    scaled = namespace_of(rows).where((scaled == 0) & (rows != 0), rows, scaled)
    rounded = round_array(scaled, format.element, mode, draws, saturate=True)
    rounded *= scales
    return rounded.reshape(values.shape)[()]
