"""Statistics and other functions that are made of simulated steps, in the order NumPy takes."""

import math
from typing import Any

import numpy as np

from floatlab.floats.arrays import to_host
from floatlab.i18n import _
from floatlab.simulation.operands import (
    as_index,
    as_written,
    cast,
    common_precision,
    floats,
    lifted,
    wrapped,
)
from floatlab.simulation.reductions import Axis, running_precision, sum_rows, to_last_axis
from floatlab.simulation.run import unsupported
from floatlab.simulation.ufuncs import with_unrounded
from floatlab.simulation.values import Operand, Simulated, call, handles


def _averaged(a: Simulated, axis: Axis, keepdims: bool, where: Operand, ddof: float = 0) -> Operand:
    """The total stays in the accumulator until it has been divided, by the exact count."""
    rows, kept = to_last_axis(a if where is True else call(np.where, where, a, 0), axis)
    count = rows.shape[-1]
    if where is not True:
        count = call(np.sum, call(np.broadcast_to, where, a.shape), axis)
    total = sum_rows(rows, running_precision(a))
    mean = with_unrounded(
        "divide", total, count - ddof if where is not True else max(count - ddof, 0)
    )
    mean = cast(mean, common_precision([a]))
    return call(np.reshape, mean, kept) if keepdims else mean


@handles(np.mean)
def _mean(
    a: Operand,
    axis: Axis = None,
    dtype: object = None,
    *,
    keepdims: bool = False,
    where: Operand = True,
) -> Operand:
    return _averaged(floats(a, dtype), axis, keepdims, where)


@handles(np.var)
def _var(
    a: Operand,
    axis: Axis = None,
    dtype: object = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Operand = True,
    correction: float = 0,
) -> Operand:
    a = floats(a, dtype)
    deviations = a - _averaged(a, axis, True, where)
    return _averaged(deviations * deviations, axis, keepdims, where, ddof or correction)


@handles(np.std)
def _std(a: Operand, *args: Any, **options: Any) -> Operand:
    return call(np.sqrt, call(np.var, a, *args, **options))


def _add_ignoring_nan(function: object, plain_function: object) -> None:
    @handles(function)
    def handler(a: Operand, *args: Any, **options: Any) -> Operand:
        a = floats(a)
        return call(plain_function, a, *args, where=a == a, **options)


for _name in ("sum", "prod", "mean", "var", "std"):
    _add_ignoring_nan(getattr(np, f"nan{_name}"), getattr(np, _name))


@handles(np.average)
def _average(
    a: Operand, axis: Axis = None, weights: Operand = None, *, keepdims: bool = False
) -> Operand:
    if weights is None:
        return _mean(a, axis, keepdims=keepdims)
    a, weights = floats(a), floats(weights)
    if weights.shape != a.shape and isinstance(axis, int):
        weights = weights.reshape((-1,) + (1,) * (a.ndim - 1 - axis % a.ndim))
    total = (a * weights).sum(axis, keepdims=keepdims)
    return total / call(np.broadcast_to, weights, a.shape).sum(axis, keepdims=keepdims)


@handles(np.median)
def _median(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Operand:
    rows, kept = to_last_axis(floats(a), axis)
    rows, count = call(np.sort, rows), rows.shape[-1]
    middle = _mean(rows[..., (count - 1) // 2 : count // 2 + 1], -1)
    middle = call(np.where, call(np.isnan, rows[..., -1]), math.nan, middle)
    return middle.reshape(kept) if keepdims else middle


@handles(np.ptp)
def _ptp(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Operand:
    return call(np.max, a, axis, keepdims=keepdims) - call(np.min, a, axis, keepdims=keepdims)


@handles(np.clip)
def _clip(
    a: Operand,
    a_min: Operand = None,
    a_max: Operand = None,
    *,
    min: Operand = None,
    max: Operand = None,
) -> Operand:
    a = call(np.copy, floats(a))
    for limit, bound in [
        (np.maximum, a_min),
        (np.maximum, min),
        (np.minimum, a_max),
        (np.minimum, max),
    ]:
        a = a if bound is None else call(limit, a, bound)
    return a


@handles(np.nan_to_num)
def _nan_to_num(
    x: Operand, *, nan: float = 0.0, posinf: Operand = None, neginf: Operand = None
) -> Operand:
    x = floats(x)
    largest = x.dtype.format.largest
    x = call(np.where, x == math.inf, largest if posinf is None else posinf, x)
    x = call(np.where, x == -math.inf, -largest if neginf is None else neginf, x)
    return call(np.where, x != x, nan, x)


@handles(np.diff)
def _diff(a: Operand, n: int = 1, axis: int = -1) -> Operand:
    a = floats(a).swapaxes(axis, -1)
    for _step in range(n):
        a = a[..., 1:] - a[..., :-1]
    return a.swapaxes(axis, -1)


@handles(np.trapezoid)
def _trapezoid(y: Operand, x: Operand = None, dx: Operand = 1.0, axis: int = -1) -> Operand:
    y = call(np.moveaxis, floats(y), axis, -1)
    if x is not None:
        x = floats(x)
        dx = _diff(call(np.moveaxis, x, axis, -1) if x.ndim > 1 else x)
    return (dx * (y[..., 1:] + y[..., :-1]) / 2).sum(-1)


@handles(np.polyval)
def _polyval(p: Operand, x: Operand) -> Operand:
    _precision, (p, x) = lifted([p, x])
    x = floats(x)
    total = call(np.zeros_like, x)
    for coefficient in floats(p):
        total = total * x + coefficient
    return total


@handles(np.linalg.norm)
def _norm(x: Operand, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> Operand:
    x = floats(x)
    axes = tuple(range(x.ndim)) if axis is None else np.atleast_1d(axis).tolist()
    if ord in (None, "fro") or len(axes) == 1:
        return _vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if ord in (None, "fro") else ord)
    if len(axes) != 2 or ord not in (1, -1, math.inf, -math.inf):
        raise unsupported(f"numpy.linalg.norm(ord={ord})")
    sums = abs(x).sum(axes[abs(ord) != 1], keepdims=True)
    return call(np.max if ord > 0 else np.min, sums, tuple(axes), keepdims=keepdims)


@handles(np.linalg.vector_norm)
def _vector_norm(x: Operand, *, axis: Axis = None, keepdims: bool = False, ord: Any = 2) -> Operand:
    x = floats(x)
    if abs(ord) == math.inf:
        return call(np.max if ord > 0 else np.min, abs(x), axis, keepdims=keepdims)
    if ord in (0, 1):
        return floats(abs(x) if ord else x != 0).sum(axis, keepdims=keepdims)
    return ((x if ord == 2 else abs(x)) ** ord).sum(axis, keepdims=keepdims) ** (1 / ord)


@handles(np.interp)
def _interp(x: Operand, xp: Operand, fp: Operand) -> Operand:
    xp, fp = floats(xp), floats(fp)
    x = floats(x).clip(xp[0], xp[-1])
    left = call(np.clip, xp.searchsorted(x, side="right") - 1, 0, len(xp) - 2)
    line = (fp[left + 1] - fp[left]) / (xp[left + 1] - xp[left]) * (x - xp[left]) + fp[left]
    return call(np.where, x == xp[-1], fp[-1], line)


@handles(np.quantile)
def _quantile(a: Operand, q: Operand, axis: Axis = None) -> Operand:
    rows, _kept = to_last_axis(floats(a), axis)
    rows = call(np.moveaxis, call(np.sort, rows), -1, 0)
    place = np.asarray(as_written(q)) * (len(rows) - 1)
    if not np.all((place >= 0) & (place <= len(rows) - 1)):
        raise ValueError(_("a quantile is from 0 to 1, and a percentile from 0 to 100"))
    low, high = rows[np.floor(place).astype(int)], rows[np.ceil(place).astype(int)]
    between = low + (high - low) * np.reshape(place % 1, place.shape + (1,) * (rows.ndim - 1))
    return call(np.where, call(np.isnan, rows[-1]), math.nan, between)


@handles(np.percentile)
def _percentile(a: Operand, q: Operand, axis: Axis = None) -> Operand:
    return _quantile(a, np.divide(as_written(q), 100), axis)


@handles(np.bincount)
def _bincount(x: Operand, weights: Operand = None, minlength: int = 0) -> Operand:
    bins = to_host(as_index(x))
    counts = np.bincount(bins, minlength=minlength)
    if weights is None:
        return wrapped(counts)
    return call(np.array, [floats(weights)[bins == each].sum() for each in range(len(counts))])


@handles(np.sinc)
def _sinc(x: Operand) -> Operand:
    angle = math.pi * floats(x)
    return call(np.where, angle == 0, 1.0, call(np.sin, angle) / angle)
