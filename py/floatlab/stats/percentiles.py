"""Nearest-rank percentiles: each is one of the samples, never an interpolation."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from floatlab.errors import InputError
from floatlab.i18n import _

STEADY_TAIL = 100  # with this many samples beyond it, a percentile is steady to about 10%


def as_fraction(percent: float) -> Fraction:
    """percent / 100, exactly as written: 0.07 * 100 is slightly over 7 in floating point."""
    if not 0 < percent < 100:
        message = _("a percentile lies between 0 and 100, not at {percent}")
        raise InputError(message.format(percent=percent))
    return Fraction(str(percent)) / 100


def rank(count: int, percent: float) -> int:
    """The percentile's rank among `count` sorted samples, counted from 1."""
    return math.ceil(count * as_fraction(percent))


def samples_needed(percent: float, beyond: int = 1) -> int:
    """The fewest samples that leave `beyond` of them above the percentile."""
    return math.ceil(beyond / (1 - as_fraction(percent)))


def percentile(samples: ArrayLike, percent: float) -> float:
    """The smallest sample that at least `percent` in 100 of the samples do not exceed.

    With fewer than `samples_needed(percent)` samples, that is merely the largest.
    """
    values = np.asarray(samples, dtype=np.float64).ravel()
    if not values.size or np.isnan(values).any():
        raise InputError(_("a percentile needs at least one sample, and none may be NaN"))
    index = rank(values.size, percent) - 1
    return float(np.partition(values, index)[index])
