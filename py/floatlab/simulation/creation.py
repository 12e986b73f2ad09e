"""Casts, and the arrays that a function makes for itself."""

import math
from typing import Any

import numpy as np

from floatlab.simulation.dtypes import FloatType, finfo, precision_of, real_type
from floatlab.simulation.operands import (
    as_index,
    as_written,
    cast,
    common_precision,
    floats,
    gathered,
    is_float,
    stored,
    wrapped,
)
from floatlab.simulation.run import current_run
from floatlab.simulation.shaping import as_simulated
from floatlab.simulation.ufuncs import with_unrounded
from floatlab.simulation.values import Operand, Simulated, call, handles

handles(np.finfo)(lambda dtype: finfo(dtype))
handles(np.dtype)(lambda dtype: dtype if isinstance(dtype, FloatType) else np.dtype(dtype))


@handles(np.array, np.copy, np.astype)
def _array(
    a: Operand,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: object = None,
    ndmin: int = 0,
) -> Operand:
    a = gathered(a)
    if dtype is None:
        precision = common_precision([a]) if is_float(a) else None
    else:
        precision = precision_of(dtype)
    if precision:
        result = cast(a, precision, bool(copy))
    elif isinstance(a, Simulated):
        result = wrapped(current_run().array(a.value).astype(dtype or a.dtype, copy=bool(copy)))
    else:
        result = wrapped(np.array(a, real_type(dtype)))
    missing = ndmin - len(getattr(result, "shape", ()))
    return call(np.reshape, result, (1,) * missing + result.shape) if missing > 0 else result


@handles(np.asarray, np.asanyarray)
def _asarray(a: Operand, dtype: object = None, order: Any = None, copy: Any = None) -> Operand:
    return _array(a, dtype, copy=copy)


def _add_laid_out(function: object, layout: str) -> None:
    @handles(function)
    def handler(a: Operand, dtype: object = None) -> Operand:
        a = _array(a, dtype, copy=None, ndmin=1)
        return a if getattr(a.value.flags, layout) else call(np.copy, a)


_add_laid_out(np.ascontiguousarray, "c_contiguous")
_add_laid_out(np.asfortranarray, "f_contiguous")


@handles(FloatType)
def _convert(value: Operand, to: FloatType) -> Operand:
    """`np.float32(x)` casts, but `float(x)` only takes the number out of its array."""
    if to.real is not float:
        return call(np.asarray, value, to)
    if isinstance(value, Simulated):
        return floats(value.item() if value.ndim else value)
    return stored(float(value))


@handles(np.fromiter)
def _fromiter(iterable: Any, dtype: object, count: int = -1) -> Operand:
    items = iterable if count < 0 else (x for _n, x in zip(range(count), iterable, strict=False))
    return _array(list(items), dtype)


@handles(np.full)
def _full(shape: Any, fill_value: Operand, dtype: object = None, order: Any = None) -> Operand:
    return _array(call(np.broadcast_to, _array(fill_value, dtype), shape))


@handles(np.full_like)
def _full_like(a: Operand, fill_value: Operand, dtype: object = None, shape: Any = None) -> Operand:
    a = as_simulated(a)
    return _full(a.shape if shape is None else shape, fill_value, dtype or a.dtype)


def _add_filled(name: str, fill: int) -> None:
    @handles(getattr(np, name))
    def filled(shape: Any, dtype: object = None, order: Any = None) -> Operand:
        return _full(shape, fill, dtype or float)

    @handles(getattr(np, f"{name}_like"))
    def filled_like(a: Operand, dtype: object = None, *, shape: Any = None) -> Operand:
        return _full_like(a, fill, dtype, shape)


_add_filled("zeros", 0)
_add_filled("empty", 0)
_add_filled("ones", 1)


def _is_computed(*numbers: Operand) -> bool:
    return any(isinstance(x, Simulated) and x.precision and x.constant is None for x in numbers)


@handles(np.arange)
def _arange(start: Any = 0, stop: Any = None, step: Any = 1, dtype: object = None) -> Operand:
    start, stop = (0, start) if stop is None else (start, stop)
    numbers = np.arange(*map(as_written, (start, stop, step)))
    if _is_computed(start, step):
        numbers = start + with_unrounded("multiply", step, np.arange(len(numbers)))
    return _array(numbers, dtype)


@handles(np.linspace)
def _linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: object = None,
) -> Operand:
    num = as_index(num)
    gaps = num - endpoint
    if _is_computed(start, stop):
        step = with_unrounded("divide", stop - start, max(gaps, 1))
        counts = np.arange(num).reshape(-1, *[1] * step.ndim)
        points = with_unrounded("multiply", step, counts) + start
        if endpoint and num > 1:
            points[-1] = stop
    else:
        points, step = np.linspace(as_written(start), as_written(stop), num, endpoint, retstep=True)
    points = _array(points, dtype)
    return (points, floats(step if gaps > 0 else math.nan)) if retstep else points


@handles(np.result_type, np.promote_types)
def _result_type(*kinds: Any) -> Any:
    def example(x: Any) -> Operand:
        return _array(0, x) if isinstance(x, FloatType | type | np.dtype | str) else x

    examples = list(map(example, kinds))
    if not is_float(examples):
        return np.result_type(*map(as_written, examples))
    return Simulated(0.0, common_precision(examples)).dtype


@handles(np.vectorize)
def _vectorize(pyfunc: Any, otypes: object = None) -> Any:
    def vectorized(*args: Operand) -> Operand:
        arrays = call(np.broadcast_arrays, *args)
        results = [pyfunc(*row) for row in zip(*(call(np.ravel, x) for x in arrays), strict=True)]
        return call(np.reshape, results, arrays[0].shape)

    return vectorized


@handles(np.isscalar)
def _isscalar(x: Operand) -> bool:
    return not x.ndim if isinstance(x, Simulated) else np.isscalar(x)
