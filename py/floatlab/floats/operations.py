"""+, −, ×, ÷ and √ in any format and mode, each rounded once from its exact result."""

import math
from collections.abc import Callable

import numpy as np

from floatlab.floats.arrays import Array, as_float64, namespace_of
from floatlab.floats.elementwise import BLOCK
from floatlab.floats.formats import FP32, FP64, Format, format_named
from floatlab.floats.modes import NEAREST, Mode, mode_named
from floatlab.floats.rounding import round_array
from floatlab.floats.seeded import Draws
from floatlab.floats.unrounded import (
    Unrounded,
    addition_error,
    round_once,
    unrounded_product,
    unrounded_quotient,
    unrounded_root,
    unrounded_sum,
)


class Operations:
    """IEEE 754's basic operations on any float64 operands, which broadcast, on either device.

    A stochastic mode takes a new draw for every result. Pass another's `draws` as the seed to
    share its sequence: two that start from the same number would make the same choices.

    Each method first tries float64's own operation, where that provably rounds to the same bits.
    """

    def __init__(
        self, format: str | Format, mode: str | Mode = "nearest", seed: int | Draws = 0
    ) -> None:
        self.format, self.mode = format_named(format), mode_named(mode)
        self.draws = seed if isinstance(seed, Draws) else Draws(seed)
        self._is_float64 = self.format is FP64 and self.mode is NEAREST
        # An inexact quotient or root of FP32 values, in float64, is never a value or a tie of FP32.
        self._is_short = self.format.fraction_bits <= FP32.fraction_bits and not self.mode.is_random

    @np.errstate(all="ignore")
    def round(self, x: Array | float) -> Array:
        (x,) = _operands(x)
        return self._round(x.copy() if self._is_float64 else x)

    @np.errstate(all="ignore")
    def add(self, a: Array | float, b: Array | float) -> Array:
        a, b = _operands(a, b)
        total = -(-a - b) if self.mode.cancels_to_negative_zero else a + b
        if self._is_float64 or (_on_cpu(a) and not addition_error(a, b, total).any()):
            return self._round(total)
        rounded = self._exactly(unrounded_sum, a, b)
        if self.mode.cancels_to_negative_zero and self.format.has_negative_zero:
            return namespace_of(a).where(total == 0, total, rounded)[()]
        return rounded

    def subtract(self, a: Array | float, b: Array | float) -> Array:
        a, b = _operands(a, b)
        return self.add(a, -b)

    @np.errstate(all="ignore")
    def multiply(self, a: Array | float, b: Array | float) -> Array:
        a, b = _operands(a, b)
        if self._is_float64 or (_fits_fp32(a) and _fits_fp32(b)):  # float64 holds their product
            return self._round(a * b)
        return self._exactly(unrounded_product, a, b)

    @np.errstate(all="ignore")
    def divide(self, a: Array | float, b: Array | float) -> Array:
        a, b = _operands(a, b)
        if self._is_float64 or (self._is_short and _fits_fp32(a) and _fits_fp32(b)):
            return self._round(a / b)
        return self._exactly(unrounded_quotient, a, b)

    @np.errstate(all="ignore")
    def sqrt(self, x: Array | float) -> Array:
        (x,) = _operands(x)
        if self._is_float64 or (self._is_short and _fits_fp32(x)):
            return self._round(namespace_of(x).sqrt(x))
        return self._exactly(unrounded_root, x)

    def _round(self, x: Array) -> Array:
        return x[()] if self._is_float64 else round_array(x, self.format, self.mode, self.draws)

    def _exactly(self, operation: Callable[..., Unrounded], *operands: Array) -> Array:
        xp, shape = namespace_of(*operands), np.broadcast_shapes(*(x.shape for x in operands))
        flat = [(x if x.shape == shape else xp.broadcast_to(x, shape)).ravel() for x in operands]
        rounded = xp.empty(math.prod(shape))
        size = BLOCK // 4 if xp is np else len(rounded) + 1  # its many temporaries stay cached
        for start in range(0, len(rounded), size):
            exact = operation(xp, *(x[start : start + size] for x in flat))
            draws = [self.draws.take(len(exact.head), xp)] if self.mode.is_random else []
            rounded[start : start + size] = round_once(xp, exact, self.format, self.mode, *draws)
        return rounded.reshape(shape)[()]


def _operands(*values: Array | float) -> list[Array]:
    """The values as float64 arrays on one device."""
    xp = namespace_of(*values)
    return [
        x if isinstance(x, xp.ndarray) and x.dtype == np.float64 else as_float64(x, xp)
        for x in values
    ]


def _on_cpu(x: Array) -> bool:
    """Only there is it quick to look at the values before choosing a way."""
    return isinstance(x, np.ndarray)


def _fits_fp32(x: Array) -> bool:
    return _on_cpu(x) and x.astype(np.float32).astype(np.float64).tobytes() == x.tobytes()
