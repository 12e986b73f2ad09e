"""The shadow's arithmetic: `decimal` numbers, alone or in object arrays, of many digits.

Their exponents have no practical limit, so the shadow neither overflows nor underflows.
"""

import decimal
import operator
from collections.abc import Callable
from decimal import Decimal, getcontext, localcontext
from functools import cache, wraps
from typing import Any, TypeAlias

import numpy as np

from floatlab.floats.arrays import Array

Exact: TypeAlias = Any  # a Decimal, or an object array of them
ZERO: Exact = Decimal(0)
ONE = Decimal(1)
_GUARD_DIGITS = 10  # the shadow's last digits, which are not trusted

_to_decimals = np.frompyfunc(Decimal, 1, 1)


def context(digits: int) -> decimal.Context:
    """As in IEEE 754, an invalid operation gives NaN and raises nothing."""
    return decimal.Context(digits, Emin=-999_999, Emax=999_999, traps=[])


def decimals(values: Array | float) -> Exact:
    return _to_decimals(values, order="C") if isinstance(values, np.ndarray) else Decimal(values)


def without_noise(result: Exact, size: Exact) -> Exact:
    """Zero where a sum of terms of this size cancelled down to the shadow's own rounding errors."""
    noise = size * Decimal(f"1e{_GUARD_DIGITS - getcontext().prec}")
    if isinstance(result, np.ndarray):
        return np.where(abs(result) < noise, ZERO, result)
    return ZERO if abs(result) < noise else result


def _with_guard_digits(function: Callable[..., Decimal]) -> Callable[..., Decimal]:
    @wraps(function)
    def guarded(x: Decimal, *others: Decimal) -> Decimal:
        with localcontext() as wider:
            # A tiny x is lost in 1 + x, and a huge one needs that many digits of π.
            wider.prec += 2 * _GUARD_DIGITS + min(abs(x.adjusted()), 700)
            result = function(x, *others)
        return +result

    return guarded


def _series(term: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """The sum of terms, each `ratio(k)` times the one before, until they no longer count."""
    total, k = term, 1
    while total.is_finite() and total + (term := term * ratio(k)) != total:
        total, k = total + term, k + 1
    return total


def _arctan(x: Decimal) -> Decimal:
    if x.is_infinite():
        return (_pi() / 2).copy_sign(x)
    if abs(x) > Decimal("0.1"):
        return 2 * _arctan(x / (1 + (1 + x * x).sqrt()))
    return _series(x, lambda k: -x * x * (2 * k - 1) / (2 * k + 1))


@cache
def _pi_to(digits: int) -> Decimal:
    with localcontext(context(digits + _GUARD_DIGITS)):
        return 4 * _arctan(ONE)


def _pi() -> Decimal:
    return _pi_to(getcontext().prec)


def _sin(x: Decimal) -> Decimal:
    x = x.remainder_near(2 * _pi())
    return _series(x, lambda k: -x * x / (2 * k * (2 * k + 1)))


def _cos(x: Decimal) -> Decimal:
    return _sin(x + _pi() / 2)


def _arctan2(y: Decimal, x: Decimal) -> Decimal:
    angle = _arctan(y / x) if y else ZERO
    return angle + _pi().copy_sign(y) if x.is_signed() else angle


def _erfc(x: Decimal) -> Decimal:
    if x < 0:
        return 2 - _erfc(-x)
    digits, scale = getcontext().prec, (-x * x).exp() / _pi().sqrt()
    if x * x > 3 * digits:  # the asymptotic series is small enough before it turns to grow
        return _series(scale / x, lambda k: (1 - 2 * k) / (2 * x * x))
    with localcontext(context(digits + int(x * x / 2) if x.is_finite() else digits)):
        first = 2 * x * (-x * x).exp() / _pi().sqrt()
        return 1 - _series(first, lambda k: 2 * x * x / (2 * k + 1))


def _power(x: Decimal, y: Decimal) -> Decimal:
    return x**y if y else ONE


def _remainder(x: Decimal, y: Decimal) -> Decimal:
    """With the divisor's sign, as NumPy's. Decimal's own has the dividend's."""
    rest = x % y
    return rest + y if rest and (rest < 0) != (y < 0) else rest


def _larger(x: Decimal, y: Decimal) -> Decimal:
    return x if x.is_nan() or x >= y else y


def _log_add_exp(x: Decimal, y: Decimal) -> Decimal:
    return x + Decimal(2).ln() if x == y else _larger(x, y) + (1 + (-abs(x - y)).exp()).ln()


def _to_whole(rounding: str) -> Callable[[Decimal], Decimal]:
    return lambda x: x.to_integral_value(rounding)


# By the name of NumPy's or SciPy's ufunc. These are the functions that can be simulated.
_SERIES: dict[str, Callable[[Decimal], Decimal]] = {
    "expm1": lambda x: x.exp() - 1,
    "log1p": lambda x: (1 + x).ln(),
    "sin": _sin,
    "cos": _cos,
    "tan": lambda x: _sin(x) / _cos(x),
    "arctan": _arctan,
    "arcsin": lambda x: _arctan(x / (1 - x * x).sqrt()),
    "arccos": lambda x: 2 * _arctan(((1 - x) / (1 + x)).sqrt()),
    "sinh": lambda x: (x.exp() - (-x).exp()) / 2,
    "cosh": lambda x: (x.exp() + (-x).exp()) / 2,
    "tanh": lambda x: 1 - 2 / ((2 * x).exp() + 1),
    "arcsinh": lambda x: (abs(x) + (x * x + 1).sqrt()).ln().copy_sign(x),
    "arccosh": lambda x: (x + (x * x - 1).sqrt()).ln(),
    "arctanh": lambda x: ((1 + x) / (1 - x)).ln() / 2,
    "erf": lambda x: 1 - _erfc(x),
    "erfc": _erfc,
    "ndtr": lambda x: _erfc(-x / Decimal(2).sqrt()) / 2,
}
_UNARY: dict[str, Callable[[Decimal], Decimal]] = {
    "sqrt": Decimal.sqrt,
    "exp": Decimal.exp,
    "log": Decimal.ln,
    "log10": Decimal.log10,
    "log2": lambda x: x.ln() / Decimal(2).ln(),
    "exp2": lambda x: 2**x,
    "cbrt": lambda x: (abs(x) ** (ONE / 3)).copy_sign(x),
    "expit": lambda x: 1 / (1 + (-x).exp()),
    "logit": lambda x: (x / (1 - x)).ln(),
    "radians": lambda x: x * _pi() / 180,
    "deg2rad": lambda x: x * _pi() / 180,
    "degrees": lambda x: x * 180 / _pi(),
    "rad2deg": lambda x: x * 180 / _pi(),
    "negative": Decimal.copy_negate,
    "absolute": Decimal.copy_abs,
    "fabs": Decimal.copy_abs,
    "sign": lambda x: x.compare(0),
    "floor": _to_whole(decimal.ROUND_FLOOR),
    "ceil": _to_whole(decimal.ROUND_CEILING),
    "trunc": _to_whole(decimal.ROUND_DOWN),
    "rint": _to_whole(decimal.ROUND_HALF_EVEN),
} | {name: _with_guard_digits(function) for name, function in _SERIES.items()}
_BINARY: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "power": _power,
    "float_power": _power,
    "hypot": lambda x, y: (x * x + y * y).sqrt(),
    "arctan2": _with_guard_digits(_arctan2),
    "logaddexp": _log_add_exp,
    "remainder": _remainder,
    "fmod": operator.mod,
    "floor_divide": lambda x, y: (x / y).to_integral_value(decimal.ROUND_FLOOR),
    "copysign": Decimal.copy_sign,
    "heaviside": lambda x, y: (1 + x.compare(0)) / 2 if x else y,
    "maximum": _larger,
    "minimum": lambda x, y: x if x.is_nan() or x <= y else y,
    "fmax": Decimal.max,
    "fmin": Decimal.min,
}
FUNCTIONS: dict[str, Any] = {
    **{name: np.frompyfunc(function, 1, 1) for name, function in _UNARY.items()},
    **{name: np.frompyfunc(function, 2, 1) for name, function in _BINARY.items()},
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}
