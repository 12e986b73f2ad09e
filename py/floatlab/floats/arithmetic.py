"""The operations of a model in a narrow format, with the same bits on every machine.

Values are held as float64, where one +, -, ×, ÷ or square root of narrow operands, rounded to the
format, is the correctly rounded result. So `round(a * b)` is the format's multiplication. On a CPU,
FP32 values are held as float32, and need no further rounding.

Every operation but `round` expects values of the format.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from floatlab.floats.adders import FEW, NATIVE_ADDER
from floatlab.floats.arrays import Array, Namespace
from floatlab.floats.elementwise import BLOCK, apply
from floatlab.floats.formats import BF16, E5M2, FP16, FP32, FP64, Format
from floatlab.floats.orders import Adder
from floatlab.floats.rounding import nearest
from floatlab.floats.sixteen_bits import QUICK_DOTS, bf16_products, every_value, look_up, round_bf16
from floatlab.floats.summation import Summation

_FLOAT32 = np.dtype(np.float32)


def working_dtype(format: Format, xp: Namespace) -> type:
    """The dtype that holds the format's values. A GPU's float32 would flush subnormals."""
    return np.float32 if format is FP32 and xp is np else np.float64


class Arithmetic:
    """Rounded operations in the format, order and accumulator of `summation`."""

    def __init__(self, summation: Summation, xp: Namespace = np) -> None:
        self.summation, self.format, self.xp = summation, summation.format, xp
        self.dtype = working_dtype(self.format, xp)
        adds_in_format = summation.accumulator is self.format and summation.is_ordinary
        is_plain = xp is np and adds_in_format and summation.order.combine is not None
        self.adds_in_float32 = is_plain and self.format is FP32
        self.quick_dots = QUICK_DOTS.get(self.format) if is_plain else None

    def narrower(self) -> "Arithmetic":
        """A copy whose accumulator has fewer digits."""
        accumulator = BF16 if self.format.fraction_bits > BF16.fraction_bits else E5M2
        return Arithmetic(replace(self.summation, accumulator=accumulator), self.xp)

    def round(self, x: Array) -> Array:
        """`round_to` without its checks, which would cost more than a small array's rounding."""
        if self.dtype is np.float32:
            return x if x.dtype is _FLOAT32 else x.astype(_FLOAT32)
        if self.xp is not np or x.size > BLOCK:
            return apply(nearest, self.format, x)
        if self.format is FP16 and x.size <= FEW:
            return x.astype(np.float16).astype(np.float64)
        x = x.astype(np.float64, copy=False)
        return round_bf16(x) if self.format is BF16 else nearest(np, self.format, x)

    def sum(self, terms: Array) -> Array:
        """Sum over the first axis, in the chosen order."""
        if len(terms) == 0:
            return self.xp.zeros(terms.shape[1:], self.dtype)
        columns = terms.reshape(len(terms), -1)
        if self.adds_in_float32:
            return self._combine(NATIVE_ADDER, self.round(columns)).reshape(terms.shape[1:])
        sums = self.summation.columns(columns.astype(np.float64, copy=False))
        return sums.astype(self.dtype, copy=False).reshape(terms.shape[1:])

    def _combine(self, adder: Adder, columns: Array) -> Array:
        how = self.summation
        assert how.order.combine
        return how.order.combine(adder, columns[how.order.arrange(columns, how.seed)], how.lanes)

    def causal_sum(self, terms: Array) -> Array:
        """For (positions, ..., tokens): each token's sum over the positions up to its own."""
        xp, how, (positions, *_rest, tokens) = self.xp, self.summation, terms.shape
        if tokens > 1 and how.order.ignores_padding and how.accumulator.holds(self.format):
            return self.sum(self.hide_future(terms, -0.0))  # adding -0 changes nothing, not even -0
        first = positions - tokens + 1
        return xp.stack([self.sum(terms[: first + t, ..., t]) for t in range(tokens)], axis=-1)

    def hide_future(self, values: Array, filler: float) -> Array:
        """Apply a causal mask: `filler` replaces the positions after each token's own.

        `values` is (positions, ..., tokens), where the tokens are the last of the positions.
        """
        masked = values.copy()
        recent = masked[-values.shape[-1] :]  # no earlier position is in any token's future
        order = self.xp.arange(len(recent))
        future = order.reshape(-1, *[1] * (values.ndim - 1)) > order
        recent[...] = self.xp.where(future, filler, recent)
        return masked

    def dot(self, a: Array, b: Array) -> Array:
        """Round every product, then sum over the first axis."""
        if self.quick_dots and (exact := np.multiply(a, b, order="C")).size:
            sums = self.quick_dots(exact.reshape(len(exact), -1), self._combine)
            if sums is not None:
                return sums.astype(np.float64, copy=False).reshape(exact.shape[1:])
        return self.sum(self.multiply(a, b))

    def multiply(self, a: Array, b: Array) -> Array:
        if self.xp is not np:
            return self.round(a * b)
        exact = np.multiply(a, b, order="C")  # row by row, so the terms of a sum need no copy
        return bf16_products(exact).astype(np.float64) if self.format is BF16 else self.round(exact)

    def sqrt(self, x: Array) -> Array:
        return self.round(self.xp.sqrt(x))

    def exp(self, x: Array) -> Array:
        if self.xp is np and self.format in (BF16, FP16):
            return look_up(_exp_table(self.format), x, self.format)
        if self.xp is np and x.size > BLOCK and len(x) > 1:  # in parts that stay in the cache
            return np.concatenate([self.exp(half) for half in np.array_split(x, 2)])
        return self.round(portable_exp(self.xp, x))


@cache
@np.errstate(all="ignore")
def _exp_table(format: Format) -> Array:
    """e**x for every bit pattern of a 16-bit format."""
    return apply(nearest, format, portable_exp(np, every_value(format)))


def portable_exp(xp: Namespace, x: Array) -> Array:
    """e**x to 12 digits from + and × alone, since platforms' `exp` differ in the last bit."""
    limit, ln2, *coefficients = _exp_constants(xp)
    x = xp.minimum(xp.maximum(x.astype(np.float64, copy=False), -limit), limit)
    halvings = xp.rint(x / ln2)
    rest = x - halvings * ln2
    series = coefficients[0] * rest + coefficients[1]
    for coefficient in coefficients[2:]:
        series *= rest
        series += coefficient
    return series * ((halvings.astype(np.int64) + FP64.bias) << 52).view(np.float64)


@cache
def _exp_constants(xp: Namespace) -> list[Array]:
    """The constants as 0-d arrays, since converting a float costs as much as a small operation."""
    series = [1 / math.factorial(power) for power in range(10, -1, -1)]
    return [xp.asarray(value) for value in (700.0, 0.6931471805599453, *series)]
