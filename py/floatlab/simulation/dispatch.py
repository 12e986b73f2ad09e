"""Decides how one NumPy call is run: by its handler, by NumPy itself on integers, or not at all."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from floatlab.simulation import (
    algebra,
    composed,
    creation,
    matrices,
    reductions,
    selecting,
    shaping,
    ufuncs,
)
from floatlab.simulation.dtypes import FloatType, precision_of
from floatlab.simulation.operands import (
    as_written,
    cast,
    is_array,
    is_float,
    wrapped,
)
from floatlab.simulation.run import current_run, unsupported
from floatlab.simulation.values import HANDLERS, Operand, Simulated, call, handles

# Importing a module adds its handlers. Those that compute leave integers to NumPy.
_TAKES_INTEGERS = {module.__name__: True for module in (creation, selecting, shaping)} | {
    module.__name__: False for module in (algebra, composed, matrices, reductions, ufuncs)
}


@handles(call)
def dispatch(function: Any, args: tuple[Operand, ...], kwargs: dict[str, Operand]) -> Operand:
    recorder = current_run().recorder
    if recorder is None:
        return _run(function, args, kwargs)
    if not recorder.depth:
        recorder.locate()
    recorder.depth += 1
    try:
        return _run(function, args, kwargs)
    finally:
        recorder.depth -= 1


def _run(function: Any, args: tuple[Operand, ...], kwargs: dict[str, Operand]) -> Operand:
    owner = getattr(function, "__self__", function)
    if isinstance(owner, np.ufunc) and len(args) > owner.nin and function is owner:
        args, kwargs = args[: owner.nin], {**kwargs, "out": args[owner.nin :]}
    if (out := kwargs.pop("out", None)) is not None:
        return _into(out[0] if isinstance(out, tuple) else out, function, args, kwargs)
    handler = HANDLERS.get(function)
    if handler is None and isinstance(owner, np.ufunc):
        handler = ufuncs.handler_for(owner, "__call__" if function is owner else function.__name__)
    if handler is None:
        return _of_constants(function, args, kwargs)
    if not _TAKES_INTEGERS.get(handler.__module__) and not _has_floats(args, kwargs):
        result = _on_host(function, args, kwargs)
        if not is_float(result):
            return wrapped(result)
    try:
        return handler(*args, **kwargs)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:
            raise
        # The call itself failed, so the handler lacks one of NumPy's options.
        options = ", ".join(sorted(kwargs.keys() - _parameters(handler))) or "..."
        raise unsupported(f"{_name(function)}({options})") from None


@cache
def _parameters(handler: Callable[..., object]) -> set[str]:
    return set(inspect.signature(handler).parameters)


def _name(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    prefix = owner.__name__ if isinstance(owner, np.ufunc) else getattr(function, "__module__", "")
    return f"{prefix or ''}.{function.__name__}".lstrip(".")


def _has_floats(args: tuple[Operand, ...], kwargs: dict[str, Operand]) -> bool:
    return any(is_float(x) or isinstance(x, FloatType) for x in (*args, *kwargs.values()))


def _into(out: Operand, function: Any, args: tuple[Operand, ...], kwargs: Any) -> Operand:
    """`out=`, with a ufunc's `where=`. An array that we do not hold refuses simulated values."""
    where = kwargs.pop("where", True) if isinstance(function, np.ufunc) else True
    result = _run(function, args, kwargs)
    if isinstance(out, Simulated) and not is_float(out) and is_float(result):
        np.add(np.zeros(1), 0, out=np.zeros(1, out.dtype))  # raises NumPy's own error
    out[...] = result if where is True else call(np.where, where, result, out)
    return out


def _on_host(function: Any, args: tuple[Operand, ...], kwargs: dict[str, Operand]) -> Any:
    return function(*as_written(args), **{name: as_written(x) for name, x in kwargs.items()})


def _of_constants(function: Any, args: tuple[Operand, ...], kwargs: dict[str, Operand]) -> Any:
    """A function with no handler may make constants, as `np.hanning(8)` does, or integers."""

    def is_data(x: Operand) -> bool:
        if isinstance(x, list | tuple):
            return any(map(is_data, x))
        return is_array(x) or (isinstance(x, Simulated) and x.constant is None)

    data = [x for x in (*args, *kwargs.values()) if is_data(x)]
    if is_float(data):
        raise unsupported(_name(function))
    dtype = kwargs.get("dtype")
    result = _on_host(function, args, kwargs)
    if data and is_float(result):
        raise unsupported(_name(function))
    if dtype is not None and is_float(result) and (precision := precision_of(dtype)):
        return cast(result, precision)
    return wrapped(result)
