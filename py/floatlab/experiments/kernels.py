"""Why machines disagree on one formula: lanes, batches and fused operations."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from floatlab.experiments.presets import products
from floatlab.floats.arrays import Array, Namespace, to_host
from floatlab.floats.formats import Format
from floatlab.floats.rounding import round_to
from floatlab.floats.spacing import round_exact
from floatlab.floats.summation import ordered_sum

_ROW_LENGTH = 1024
THREADS = 256
POWERS_OF_TWO = [2**power for power in range(9)]


def one_row(format: Format, seed: int) -> Array:
    """The products in one row of a matrix-vector product."""
    return products(format, (_ROW_LENGTH,), seed)


def row_sum(format: Format, seed: int, order: str, lanes: int = 1, xp: Namespace = np) -> float:
    return float(
        to_host(ordered_sum(xp.asarray(one_row(format, seed)), format, order, lanes=lanes))
    )


def lanes_for(batch: int) -> int:
    """The threads for each row, when a kernel shares a fixed number among a batch's rows."""
    return max(1, THREADS >> (batch - 1).bit_length())


def multiply_add(a: float, b: float, c: float, format: Format) -> tuple[float, float, float]:
    """The rounded product; a * b + c with two roundings; and the same fused, with one."""
    a, b, c = round_to([a, b, c], format).tolist()
    product = float(round_to(a * b, format))
    separate = float(ordered_sum([product, c], format, "forward"))
    if not (math.isfinite(a) and math.isfinite(b)):
        return product, separate, separate
    if not math.isfinite(c):
        return product, separate, c  # a fused product cannot overflow on its own
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    return product, separate, round_exact(exact, format) if exact else separate


def fma_sensitive_operands(format: Format) -> tuple[float, float, float]:
    """Operands for which a * b + c is exactly the rounding error of a * b."""
    small = 2.0 ** -(format.fraction_bits // 2 + 1)
    return 1 + small, 1 + small, -(1 + 2 * small)


def black_box(name: str, lanes: int, xp: Namespace = np) -> Callable[[Array], object]:
    """The real `numpy.sum`, or one of our orders in FP32."""
    if name == "numpy.sum":
        return np.sum
    return lambda values: to_host(ordered_sum(xp.asarray(values), "fp32", name, lanes=lanes))
