"""The operations of a model in a narrow format, with the same bits on every machine.

Values travel as float64, where one +, -, ×, ÷ or square root of narrow operands, rounded to the
format, is the correctly rounded result. So `round(a * b)` is the format's multiplication.
"""

import math

import numpy as np

from floatlab.floats.arrays import Array, Namespace
from floatlab.floats.elementwise import BLOCK, apply
from floatlab.floats.formats import FP16, FP32
from floatlab.floats.rounding import nearest
from floatlab.floats.summation import Summation

LN2 = 0.6931471805599453
EXP_SERIES = [1 / math.factorial(power) for power in range(10, -1, -1)]


class Arithmetic:
    def __init__(self, summation: Summation, xp: Namespace = np) -> None:
        self.summation, self.format, self.xp = summation, summation.format, xp

    def round(self, x: Array) -> Array:
        """`round_to` without its checks, which would cost more than a small array's rounding."""
        if self.xp is not np or x.size > BLOCK:
            return apply(nearest, self.format, x)
        if self.format is FP32 or self.format is FP16:
            return x.astype(self.format.dtype).astype(np.float64)
        return nearest(np, self.format, x)

    def sum(self, terms: Array) -> Array:
        """Over the first axis, in the chosen order."""
        if len(terms) == 0:
            return self.xp.zeros(terms.shape[1:])
        return self.summation.columns(terms.reshape(len(terms), -1)).reshape(terms.shape[1:])

    def dot(self, a: Array, b: Array) -> Array:
        """Round every product, then sum over the first axis."""
        return self.sum(self.round(a * b))

    def sqrt(self, x: Array) -> Array:
        return self.round(self.xp.sqrt(x))

    def exp(self, x: Array) -> Array:
        return self.round(portable_exp(self.xp, x))


def portable_exp(xp: Namespace, x: Array) -> Array:
    """e**x to 12 digits from + and × alone, since each platform's own differs in the last bit."""
    x = x.clip(-700.0, 700.0)
    halvings = xp.rint(x * (1 / LN2))
    rest = x - halvings * LN2
    series = EXP_SERIES[0] * rest + EXP_SERIES[1]
    for coefficient in EXP_SERIES[2:]:
        series *= rest
        series += coefficient
    return xp.ldexp(series, halvings.astype(np.int32))
