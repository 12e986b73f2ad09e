"""Attention that reads only its k best keys, when the keys are kept in a narrower format."""

import math
from functools import cache
from typing import TypedDict

import numpy as np

from floatlab.floats import seeded
from floatlab.floats.arrays import Array
from floatlab.floats.rounding import round_to

QUERIES, KEYS, SIZE = 60, 2048, 16
_NEIGHBOURS = 2  # keys shown on each side of the cut


class RankedKey(TypedDict):
    key: int
    ranks: list[int]  # from 1: with FP32 keys, and with the narrower ones
    scores: list[float]


class Selections(TypedDict):
    swapped: list[int]  # for each query, how many of its k keys are others
    cuts: list[list[RankedKey]]  # for each query, the keys next to the cut and those that cross it
    typical_move: float  # of a score, as a share of a typical score: both root mean squares
    largest_move: float


def vectors() -> tuple[Array, Array]:
    """The queries and the keys, in FP32."""
    drawn = round_to(seeded.bell((QUERIES + KEYS) * SIZE, seed=0), "fp32").reshape(-1, SIZE)
    return drawn[:QUERIES], drawn[QUERIES:]


@cache
def _scored(format: str) -> tuple[Array, Array]:
    """Scores and ranks, each (queries, keys). Sums are float64, so only the keys' format counts."""
    queries, keys = vectors()
    scores = np.zeros((QUERIES, KEYS))
    for query_part, key_part in zip(queries.T, round_to(keys, format).T, strict=True):
        scores += query_part[:, None] * key_part
    ranks = np.empty(scores.shape, np.int32)
    np.put_along_axis(ranks, np.argsort(-scores, kind="stable"), np.arange(1, KEYS + 1), axis=1)
    return scores, ranks


def _root_mean_square(x: Array) -> float:
    return math.sqrt((x * x).cumsum()[-1] / x.size)  # cumsum has one order everywhere


def select(format: str, k: int) -> Selections:
    """Compare each query's top k keys in FP32 with those in the narrower format."""
    (wide, wide_ranks), (narrow, narrow_ranks) = _scored("fp32"), _scored(format)
    crossed = (wide_ranks <= k) != (narrow_ranks <= k)
    shown = crossed | (abs(wide_ranks - (k + 0.5)) < _NEIGHBOURS)

    def cut(query: int) -> list[RankedKey]:
        return [
            RankedKey(
                key=key,
                ranks=[int(ranks[query, key]) for ranks in (wide_ranks, narrow_ranks)],
                scores=[float(scores[query, key]) for scores in (wide, narrow)],
            )
            for key in sorted(np.flatnonzero(shown[query]).tolist(), key=wide_ranks[query].item)
        ]

    typical = _root_mean_square(wide)
    return Selections(
        swapped=(crossed.sum(axis=1) // 2).tolist(),
        cuts=[cut(query) for query in range(QUERIES)],
        typical_move=_root_mean_square(narrow - wide) / typical,
        largest_move=float(abs(narrow - wide).max()) / typical,
    )
