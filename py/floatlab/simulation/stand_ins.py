"""What a simulated function gets for `math`'s functions, and for the builtins that would escape."""

import builtins
import math
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

import numpy as np

from floatlab.floats.arrays import is_torch
from floatlab.floats.summation import Summation
from floatlab.simulation.dtypes import FloatType, real_type
from floatlab.simulation.exactly import FUNCTIONS, ZERO
from floatlab.simulation.lists import NumberList
from floatlab.simulation.operands import (
    common_precision,
    computed,
    floats,
    is_array,
    stored,
    wrapped,
)
from floatlab.simulation.run import unsupported
from floatlab.simulation.ufuncs import elementwise
from floatlab.simulation.values import Operand, Simulated, call

_UFUNC_NAMES = {"pow": "power", "atan2": "arctan2"} | {
    f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
}
_GIVE_INTEGERS = {"floor", "ceil", "trunc"}  # these ask the value itself


def store(value: Operand, arrays_only: bool = False) -> Operand:
    """What a variable holds after it is set to `value`."""
    if type(value) is Simulated:
        return value
    if isinstance(value, float) and not arrays_only:
        return stored(value)
    if is_torch(value):
        raise unsupported("PyTorch")
    return wrapped(value) if is_array(value) else value


def math_function(function: Callable[..., Any]) -> Callable[..., Operand]:
    """As NumPy's function of that meaning: an overflow gives infinity, and raises nothing."""
    name = function.__name__
    if name in _GIVE_INTEGERS:
        return function

    def simulated(*args: Operand, **kwargs: Operand) -> Operand:
        if name in _SEVERAL:
            return _SEVERAL[name](*args, **kwargs)
        ufunc = _UFUNC_NAMES.get(name, name)
        # math's remainder is not NumPy's, and its log and hypot take more arguments.
        has_ufunc = name != "remainder" and len(args) == getattr(FUNCTIONS.get(ufunc), "nin", -1)
        if not has_ufunc and not any(isinstance(x, Simulated) for x in args):
            return store(function(*args, **kwargs))
        if name in ("isnan", "isinf", "isfinite", "isclose"):
            return function(*(getattr(x, "value", x) for x in args), **kwargs)
        if name in ("log", "hypot") and not has_ufunc:
            steps = map(partial(call, np.log), args) if name == "log" else (0, *args)
            return reduce(partial(call, np.divide if name == "log" else np.hypot), steps)
        if name in ("ldexp", "frexp", "modf"):
            return call(getattr(np, name), *args)
        if not has_ufunc:
            raise unsupported(f"math.{name}")
        return elementwise(ufunc, *args)

    return simulated


def _fsum(values: Iterable[Operand]) -> Operand:
    terms = floats(values if isinstance(values, Simulated) else list(values))
    precision = common_precision([terms])
    summation = Summation.of(precision.format, "exact", mode=precision.mode)
    total = summation(terms.value, precision.run.draws)
    return computed(precision, total, lambda x: x.sum(initial=ZERO), terms)


def _prod(values: Iterable[Operand], *, start: Operand = 1) -> Operand:
    return math.prod(map(store, values), start=store(start))


_SEVERAL: dict[str, Callable[..., Operand]] = {
    "fsum": _fsum,
    "prod": _prod,
    "dist": lambda p, q: reduce(partial(call, np.hypot), floats(p) - floats(q), 0),
    "sumprod": lambda p, q: call(np.dot, list(p), list(q)),
}


def _sum(values: Iterable[Operand], /, start: Operand = 0) -> Operand:
    """A loop from first to last, as Python's is on NumPy's scalars."""
    return sum(map(store, values), store(start))


def _isinstance(value: object, kinds: Any) -> bool:
    if isinstance(kinds, tuple):
        return any(_isinstance(value, kind) for kind in kinds)
    if not isinstance(kinds, type | FloatType):
        kinds = getattr(kinds, "real", kinds)  # the stand-in for np.dtype
    if isinstance(value, NumberList):
        value = []
    elif isinstance(value, Simulated):
        if value.ndim:
            value = np.empty(0)
        elif isinstance(kinds, FloatType) and kinds == value.dtype:
            return True
        else:
            value = np.float64(0)
    return isinstance(value, real_type(kinds))


BUILTINS: dict[str, object] = vars(builtins) | {"sum": _sum, "isinstance": _isinstance}
