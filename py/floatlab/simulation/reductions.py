"""Sums in the chosen order and accumulator, and the other reductions of ufuncs."""

import functools
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from floatlab.floats.formats import FP16, FP32, FP64
from floatlab.i18n import _
from floatlab.simulation import exactly
from floatlab.simulation.events import sum_events
from floatlab.simulation.operands import cast, common_precision, computed, floats, moved
from floatlab.simulation.run import BASIC, Precision
from floatlab.simulation.values import Operand, Simulated, call, handles

Axis: TypeAlias = int | tuple[int, ...] | None


def to_last_axis(x: Simulated, axis: Axis) -> tuple[Simulated, tuple[int, ...]]:
    """x with the axes to reduce merged into a last one, and the shape that keeps them as ones."""
    axes = sorted(range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim))
    others = [each for each in range(x.ndim) if each not in axes]
    shape = (*(x.shape[each] for each in others), math.prod(x.shape[each] for each in axes))
    kept = tuple(1 if each in axes else size for each, size in enumerate(x.shape))
    return moved(x, lambda array: array.transpose((*others, *axes)).reshape(shape)), kept


def running_precision(x: Simulated) -> Precision:
    """Where a total of x is kept: in the accumulator, unless that could not hold the terms."""
    precision = common_precision([x])
    is_wider = precision.accumulator.holds(precision.format)
    return precision.run.precision(precision.accumulator) if is_wider else precision


def sum_rows(rows: Simulated, output: Precision) -> Simulated:
    """The sum over the last axis, rounded to `output`."""
    precision = common_precision([rows])
    run = precision.run
    value = precision.summation(output.format)(rows.value, run.draws)
    total = computed(output, value, lambda terms: terms.sum(-1, initial=exactly.ZERO), rows)
    if run.recorder:
        sizes = np.abs(rows.value)
        small, large = sizes.min(-1, initial=np.inf, where=sizes > 0), sizes.max(-1, initial=0)
        run.recorder.line.events.update(sum_events(total.shadow, small, large, precision.format))
    return total


def reduce(
    ufunc: np.ufunc,
    a: Operand,
    axis: Axis = 0,
    dtype: object = None,
    keepdims: bool = False,
    initial: Operand = None,
    where: Operand = True,
) -> Operand:
    a = floats(a, dtype)
    if where is not True:
        if ufunc.identity is None and initial is None:
            raise ValueError(_("a reduction with `where` needs `initial`"))
        a = call(np.where, where, a, initial if ufunc.identity is None else ufunc.identity)
    rows, kept = to_last_axis(a, axis)
    precision = common_precision([rows])
    if initial is None and not rows.shape[-1] and ufunc.identity is not None:
        initial = ufunc.identity
    if initial is not None:
        first = call(np.full, (*rows.shape[:-1], 1), initial, rows.dtype)
        rows = call(np.concatenate, [first, rows], -1)
    if ufunc is np.add:
        result = sum_rows(rows, precision)
    elif ufunc in (np.maximum, np.minimum):
        value = rows.value.max(axis=-1) if ufunc is np.maximum else rows.value.min(axis=-1)
        extreme = exactly.FUNCTIONS[ufunc.__name__].reduce
        result = computed(precision, value, lambda x: extreme(x, axis=-1), rows)
    else:
        steps = call(np.moveaxis, cast(rows, running_precision(rows)), -1, 0)
        result = cast(functools.reduce(functools.partial(call, ufunc), steps), precision, True)
    return call(np.reshape, result, kept) if keepdims else result


def accumulate(ufunc: np.ufunc, a: Operand, axis: int = 0, dtype: object = None) -> Operand:
    """Every partial result is wanted, so the order is always forward."""
    a = floats(a, dtype)
    precision, running = common_precision([a]), running_precision(a)
    name = ufunc.__name__

    def step(total: Any, term: Any) -> Any:
        if name in BASIC:
            return running.basic(name, total, term)
        return running.round(running.run.settled(getattr(running.run.xp, name)(total, term)))

    xp = running.run.xp
    if xp is np and running.is_quick and running.format in (FP16, FP32, FP64) and name in BASIC:
        value: Any = ufunc.accumulate(a.value.astype(running.format.dtype), axis).astype(float)
    else:
        totals, total = xp.moveaxis(a.value, axis, 0).copy(), None
        for place, term in enumerate(map(running.run.settled, totals)):
            totals[place] = total = step(total, term) if place else term
        value = xp.moveaxis(totals, 0, axis)
    value = value if running is precision else precision.round(value)
    exact = np.frompyfunc(exactly.FUNCTIONS[name], 2, 1)
    return computed(precision, value, lambda x: exact.accumulate(x, axis=axis), a)


def _add_reduction(ufunc: np.ufunc, *functions: object) -> None:
    def with_dtype(a: Operand, axis: Axis = None, dtype: object = None, **options: Any) -> Operand:
        return call(ufunc.reduce, a, axis, dtype, **options)

    handles(*functions)(with_dtype)


_add_reduction(np.add, np.sum)
_add_reduction(np.multiply, np.prod)
_add_reduction(np.maximum, np.max, np.amax)
_add_reduction(np.minimum, np.min, np.amin)
_add_reduction(np.fmax, np.nanmax)
_add_reduction(np.fmin, np.nanmin)


@handles(np.cumsum, np.cumulative_sum)
def _cumsum(a: Operand, axis: int | None = None, dtype: object = None) -> Operand:
    return accumulate(np.add, call(np.ravel, a) if axis is None else a, axis or 0, dtype)


@handles(np.cumprod, np.cumulative_prod)
def _cumprod(a: Operand, axis: int | None = None, dtype: object = None) -> Operand:
    return accumulate(np.multiply, call(np.ravel, a) if axis is None else a, axis or 0, dtype)
