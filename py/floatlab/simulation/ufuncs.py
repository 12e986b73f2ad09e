"""Elementwise functions and the methods of ufuncs.

Beyond + − × ÷ √, a function is taken in float64 and then rounded, which hides the last bits in
which platforms differ.
"""

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from floatlab.floats.arrays import to_host
from floatlab.floats.formats import FP64
from floatlab.simulation import exactly, reductions
from floatlab.simulation.events import addition_events
from floatlab.simulation.operands import (
    as_index,
    cast,
    common_precision,
    computed,
    floats,
    gathered,
    is_float,
    lift,
    lifted,
    plain,
    stored,
    wrapped,
)
from floatlab.simulation.run import BASIC, current_run
from floatlab.simulation.shadows import CONSTANT, NO_PASS, Value
from floatlab.simulation.values import Operand, Simulated, call, handles

_TESTS = """less less_equal greater greater_equal equal not_equal isnan isinf isfinite signbit
logical_and logical_or logical_xor logical_not""".split()  # noqa: SIM905
# Their result is an operand, or its negative, so it needs no rounding.
_SELECTING = {"maximum", "minimum", "fmax", "fmin", "absolute", "fabs"}
_TO_WHOLE = {"floor", "ceil", "trunc", "rint"}
# SciPy's, which is not always there, and whose functions CuPy keeps elsewhere.
_SPECIAL: dict[str, Callable[..., Any]] = {
    "erf": np.vectorize(math.erf, otypes=[float]),
    "erfc": np.vectorize(math.erfc, otypes=[float]),
    "ndtr": np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2, otypes=[float]),
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "logit": lambda x: np.log(x / (1 - x)),
}


def handler_for(ufunc: np.ufunc, method: str) -> Callable[..., Operand] | None:
    name = ufunc.__name__
    if name in _TESTS and method == "__call__":
        return partial(_test, name)
    if name not in exactly.FUNCTIONS:
        return None
    if method == "__call__":
        return partial(elementwise, name)
    methods: dict[str, Callable[..., Operand]] = {
        "reduce": reductions.reduce,
        "accumulate": reductions.accumulate,
        "outer": _outer,
        "at": _at,
    }
    return partial(methods[method], ufunc) if method in methods else None


def _in_float64(name: str, *values: Value) -> Any:
    run = current_run()
    if name in _SPECIAL:
        return run.settled(run.array(_SPECIAL[name](*map(to_host, values))))
    return getattr(np if all(isinstance(x, float) for x in values) else run.xp, name)(*values)


def _test(name: str, *inputs: Operand) -> Operand:
    # An array of integers is compared as it is, or a mask of positions would be wrong.
    has_integers = any(not is_float(x) and getattr(x, "ndim", 0) for x in inputs)
    _precision, operands = lifted(inputs, np.float64 if has_integers else None)
    return wrapped(_in_float64(name, *(x.tested() for x in operands)))


def _of_constants(name: str, *numbers: float) -> Simulated:
    """Such as `np.sqrt(width)`: only the result is rounded, since the format may lack `width`."""
    result = stored(float(_in_float64(name, *numbers)))
    if result.shadow:
        result.shadow.exact = result.shadow.local = exactly.FUNCTIONS[name](*map(Decimal, numbers))
    return result


def elementwise(name: str, *inputs: Operand, dtype: object = None) -> Simulated:
    if dtype is None and name not in BASIC and current_run().working.format is not FP64:
        if name in _TO_WHOLE and getattr(inputs[0], "constant", None) is not None:
            inputs = (inputs[0].constant,)  # on its way to being a count
        if all(isinstance(x, int | float | np.integer) for x in inputs):
            return _of_constants(name, *map(float, inputs))
    precision, operands = lifted(inputs, dtype)
    values = [x.value for x in operands]
    if name in BASIC:
        value = precision.basic(name, *values)
    elif name == "sqrt":
        value = precision.sqrt(*values)
    else:
        value = precision.run.settled(_in_float64(name, *values))
        value = value if name in _SELECTING else precision.round(value)
    result = computed(precision, value, exactly.FUNCTIONS[name], *operands)
    if (recorder := precision.run.recorder) and name in ("add", "subtract"):
        a, b = values
        recorder.line.events.update(addition_events(result.shadow, a, b, precision.format))
    return result


def with_unrounded(name: str, x: Operand, other: Operand) -> Simulated:
    """An operation whose second operand, a count or an exponent, need not fit in the format."""
    x = floats(x)
    precision = common_precision([x])
    second = lift(gathered(other), precision.run.precision(FP64))
    if second.shadow and second.shadow.pass_number == CONSTANT:
        second.shadow.pass_number = NO_PASS  # it loses nothing, so the line is not charged
    if name in BASIC:
        value = getattr(precision.operations, name)(x.value, second.value)
    else:
        value = precision.round(precision.run.settled(_in_float64(name, x.value, second.value)))
    return computed(precision, value, exactly.FUNCTIONS[name], x, second)


@handles(np.power)
def _power(base: Operand, exponent: Operand, dtype: object = None) -> Operand:
    if dtype is not None:
        base = floats(base, dtype)
    if isinstance(exponent, int | float) and exponent in (2, 0.5, -1):  # as NumPy's ** does
        return call({2: np.square, 0.5: np.sqrt, -1: np.reciprocal}[exponent], floats(base))
    if is_float(exponent):
        return elementwise("power", base, exponent)
    return with_unrounded("power", base, exponent)


@handles(np.square)
def _square(x: Operand, dtype: object = None) -> Operand:
    x = floats(x, dtype)
    return x * x


@handles(np.reciprocal)
def _reciprocal(x: Operand, dtype: object = None) -> Operand:
    return 1 / floats(x, dtype)


@handles(np.positive, np.conjugate)
def _unchanged(x: Operand) -> Operand:
    return call(np.copy, x)


@handles(np.ldexp)
def _ldexp(x: Operand, exponent: Operand) -> Operand:
    return with_unrounded("multiply", x, np.ldexp(1.0, to_host(as_index(exponent))))


@handles(np.frexp)
def _frexp(x: Operand) -> Operand:
    x = floats(x)
    exponent = wrapped(np.frexp(to_host(x.value))[1])
    return _ldexp(x, -exponent), exponent


@handles(np.modf)
def _modf(x: Operand) -> Operand:
    return call(np.fmod, x, 1.0), call(np.trunc, floats(x))


@handles(np.divmod)
def _divmod(a: Operand, b: Operand) -> Operand:
    return call(np.floor_divide, a, b), call(np.remainder, a, b)


@handles(np.round, np.around)
def _round(a: Operand, decimals: int = 0) -> Operand:
    a = floats(a)
    precision, scale = common_precision([a]), Decimal(10) ** decimals
    value = precision.run.array(np.round(to_host(a.value), decimals))
    rounded = precision.round(precision.run.settled(value))
    return computed(precision, rounded, lambda x: exactly.FUNCTIONS["rint"](x * scale) / scale, a)


def _outer(ufunc: np.ufunc, a: Operand, b: Operand) -> Operand:
    a, b = call(np.asarray, a), call(np.asarray, b)
    return call(ufunc, call(np.reshape, a, a.shape + (1,) * b.ndim), b)


def _at(ufunc: np.ufunc, target: Operand, index: Operand, *operand: Operand) -> None:
    """One element at a time, in the order of the index, which may repeat."""
    places = to_host(plain(call(np.arange, target.size).reshape(target.shape)[index]))
    precision = common_precision([target])
    others = [cast(call(np.broadcast_to, x, places.shape), precision).ravel() for x in operand]
    for step, place in enumerate(places.flat):
        at = np.unravel_index(place, target.shape)
        target[at] = call(ufunc, target[at], *(x[step] for x in others))
