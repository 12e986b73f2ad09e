"""Statistics for the bias of the sampled errors."""

import math
from dataclasses import dataclass

import numpy as np

from floatlab.compare.measure.sample import Sample
from floatlab.floats.arrays import Array

FEW_GROUPS = 8  # too few to measure how groups vary
_STRETCHES = 16  # of rows, such as heads or channels


def bias_score(signs: Array, sample: Sample) -> float:
    """The z-score of the majority sign.

    Errors are not independent: a row, a column or a stretch of rows may share a rounded number,
    and equal inputs make equal errors. Each of those adds to the variance.
    """
    count, surplus = np.count_nonzero(signs), signs.sum()
    if abs(surplus) <= 2 * math.sqrt(count):
        return 0.0
    pairs = (sample.actual + 1j * sample.expected)[signs != 0]
    repeats = np.unique(pairs, return_counts=True)[1]
    unrelated = float(repeats @ repeats) if repeats.max() > count / 16 else count
    excess = signs - (signs != 0) * surplus / count
    rows = excess.sum(axis=1)
    stretches = np.bincount(np.arange(len(rows)) * _STRETCHES // len(rows), rows)[: len(rows)]
    by_row, by_stretch, by_column = (
        max(groups @ groups - count, 0) * (len(groups) >= FEW_GROUPS)
        for groups in (rows, stretches, excess.sum(axis=0))
    )
    return float(abs(surplus) / math.sqrt(unrelated + max(by_row, by_stretch) + by_column))


@dataclass(frozen=True)
class RowFits:
    """A least-squares fit of each row's errors as a multiple of its values."""

    gains: Array
    residues: Array  # rows × columns
    scores: Array  # each gain, in its standard errors
    explained: Array  # the share of each row's squared error

    @classmethod
    def of(cls, errors: Array, values: Array) -> "RowFits":
        products, weights = (errors * values).sum(axis=1), (values * values).sum(axis=1)
        gains = products / weights.clip(1e-300)
        residues = errors - gains[:, None] * values
        spreads = np.sqrt(((residues * values) ** 2).sum(axis=1))
        explained = gains * products / (errors * errors).sum(axis=1).clip(1e-300)
        return cls(gains, residues, abs(products) / spreads.clip(1e-300), explained)
