"""A block of ordinary values that must share their scale with one outlier."""

from dataclasses import dataclass

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Array
from floatlab.floats.blocks import BlockFormat
from floatlab.floats.rounding import block_scales, round_to
from floatlab.floats.seeded import bell
from floatlab.floats.spacing import from_bits, to_bits
from floatlab.floats.text import parse_number
from floatlab.i18n import _

LENGTH, OUTLIER_INDEX = 32, 11
_LARGEST_OUTLIER = 10**9


def read_outlier(text: str) -> float:
    outlier = parse_number(text)
    if not abs(outlier) <= _LARGEST_OUTLIER:
        message = _("{text} is not a number from {low:,} to {high:,}")
        raise InputError(
            message.format(text=quoted(text), low=-_LARGEST_OUTLIER, high=_LARGEST_OUTLIER)
        )
    return outlier


def block_with(outlier: float) -> Array:
    """Bell-shaped values of about 1, the same every time, with the outlier among them."""
    values = bell(LENGTH, seed=0)
    values[OUTLIER_INDEX] = outlier
    return values


@dataclass(frozen=True)
class RoundedBlock:
    format: BlockFormat
    values: Array
    stored: Array
    scales: Array  # more than one, if the format's blocks are shorter than `LENGTH`

    @classmethod
    def of(cls, outlier: float, format: BlockFormat) -> "RoundedBlock":
        values = block_with(outlier)
        return cls(format, values, round_to(values, format), block_scales(values, format))

    @property
    def outlier_scale(self) -> float:
        return float(self.scales[OUTLIER_INDEX // self.format.size])

    @property
    def finest_step(self) -> float:
        """In the outlier's block."""
        return self.outlier_scale * self.format.element.smallest_subnormal

    @property
    def zeroed(self) -> int:
        """How many of the ordinary values became zero."""
        return int((np.delete(self.stored, OUTLIER_INDEX) == 0).sum())

    @property
    def mean_error(self) -> float:
        """The mean absolute error of the ordinary values."""
        return float(abs(np.delete(self.stored - self.values, OUTLIER_INDEX)).mean())

    def levels(self) -> Array:
        """For each scale, all that an element can then stand for, in rising order."""
        element = self.format.element
        count = to_bits(element.largest, element) + 1
        sizes = np.array([from_bits(pattern, element) for pattern in range(count)])
        return np.outer(self.scales, np.concatenate([-sizes[:0:-1], sizes]))
