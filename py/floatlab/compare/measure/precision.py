"""Infers the format that a side was computed in, and how much rounding error that allows."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from floatlab.floats.arrays import Array
from floatlab.floats.formats import BF16, E4M3, E5M2, FP16, FP32, TF32, Format
from floatlab.floats.rounding import round_to, step_at
from floatlab.readers.tensors import Tensor

_NARROWEST_FIRST = (E5M2, E4M3, BF16, FP16, TF32, FP32)
_FP32_DIGITS = 9  # enough to print any FP32 value
HIDDEN_NOISE = 0.02  # what a BF16 step inside an FP32 computation can do to a value
_UNLIKELY_BITS = 15  # values fit a format by chance once in 2**15 at most
_MIN_DISTINCT_VALUES = 12  # distinct values; fewer may be round numbers that somebody typed
FP32_SLACK = 4 * FP32.epsilon  # of a few operations in FP32


@dataclass(frozen=True)
class Precision:
    """The format that a side was computed in, as far as can be known."""

    format: Format
    known_from: Literal["user", "dtype", "values", "scaled values", "digits"]

    @property
    def noise(self) -> float:
        """The largest relative error that counts as plain rounding: a third of the digits.

        That is 1 ULP of BF16, 2 of FP16 and 40 of FP32. Narrow formats get fewer ULPs, because
        their sums are done in a wider format, and their bugs are barely larger than their noise.
        """
        return float(self.format.epsilon ** (2 / 3) / 5)

    @property
    def room(self) -> float:
        """A factor on `noise` for outlier thresholds: 1 in narrow formats, more in wide ones."""
        return math.sqrt(max(self.noise / self.format.epsilon, 1))

    @property
    def ceiling(self) -> float:
        """The relative error that rounding does not reach in a well-conditioned computation."""
        return min(200 * self.noise, 0.5)


def precision_of(
    tensor: Tensor, sampled: Array, declared: Format | None = None
) -> Precision | None:
    """Infer a tensor's precision: BF16 results saved as FP32 are BF16. None for integers."""
    if tensor.format is None:
        return None
    values = sampled[np.isfinite(sampled) & (sampled != 0)]
    # Values alone do not suggest a rarer format, but they can bear out the user's word.
    is_rare = declared not in (*_NARROWEST_FIRST, tensor.format)
    if declared and is_rare and tensor.format.holds(declared) and _all_fit(values, declared):
        return Precision(declared, "user")
    printing_error = (
        tensor.printing.printing_error(abs(values)) if tensor.printing else np.zeros_like(values)
    )
    for format in _NARROWEST_FIRST:
        if format.fraction_bits < tensor.format.fraction_bits and _fills(
            format, values, printing_error
        ):
            return Precision(format, "values")
    if tensor.untyped_text and (not tensor.printing or tensor.printing.digits <= _FP32_DIGITS):
        return Precision(FP32, "digits")
    if tensor.format.bits >= 32 and not tensor.printing:
        for format in (E4M3, BF16, FP16):
            if _fills_when_scaled(format, values):
                return Precision(format, "scaled values")
    return Precision(tensor.format, "dtype")


def _all_fit(values: Array, format: Format) -> bool:
    return bool((round_to(values, format) == values).all())


def scale_to_fit(values: Array, fraction_bits: int) -> float | None:
    """A factor by which these nonzero values differ from numbers with so few digits, if any."""
    significands = np.arange(2**fraction_bits, 2 ** (fraction_bits + 1))
    scales = abs(values[0]) / significands
    for some in (values[1:4], values[4:32], values[32:]):  # few scales outlast the first values
        steps = _in_steps(some / scales[:, None], fraction_bits)
        scales = scales[(abs(steps - np.rint(steps)) <= FP32_SLACK * abs(steps)).all(axis=1)]
    return float(scales[0]) if len(scales) else None


def _in_steps(values: Array, fraction_bits: int) -> Array:
    """Each value in ULPs of a format with that many fraction bits."""
    return np.frexp(values)[0] * 2.0 ** (fraction_bits + 1)


def _fills(format: Format, values: Array, printing_error: Array) -> bool:
    """Whether the values fit the format and need its digits, which small integers do not."""
    rounded = round_to(values, format)
    # A narrower number may have passed through FP32 on its way to being printed.
    slack = 1.01 * printing_error + (printing_error > 0) * (
        format is not FP32
    ) * FP32.epsilon * abs(values)
    with np.errstate(all="ignore"):
        if not (abs(rounded - values) <= slack).all():
            return False
        step = step_at(format, rounded)
        legible = (step > 8 * printing_error) & (abs(rounded) >= format.smallest_normal)
        rounded, step, slack = rounded[legible], step[legible], slack[legible]
        distinct = list({value: at for at, value in enumerate(rounded[:1000].tolist())}.values())
        surprise = np.log2(step[distinct] / (2 * slack[distinct])).sum()
    is_no_accident = len(distinct) >= _MIN_DISTINCT_VALUES or (
        format.bits > 8 and surprise >= _UNLIKELY_BITS
    )
    if not is_no_accident or (rounded == np.rint(rounded)).all():
        return False
    return _share_needing(rounded / step, max(2, format.fraction_bits // 4)) >= 0.6


def _fills_when_scaled(format: Format, values: Array) -> bool:
    """Whether the values are the format's times one factor, as after a temperature.

    Scaled integers do not count: their small values need few digits.
    """
    values = np.unique(abs(values[:: len(values) // 512 + 1]))
    small = values[values < values.max(initial=0.0) / 4]
    with np.errstate(all="ignore"):
        if len(small) < _MIN_DISTINCT_VALUES or not (
            scale := scale_to_fit(values, format.fraction_bits)
        ):
            return False
    return _share_needing(np.rint(_in_steps(small / scale, format.fraction_bits)), 2) >= 0.5


def _share_needing(steps: Array, last_bits: int) -> float:
    """The share of the integer significands whose last bits are not all 0."""
    return float(np.mean(steps % 2**last_bits != 0))
