"""An interval on a ratio of medians, from the order of the samples alone.

Say that `before` is slower only if even its fairly quick runs are slower than the fairly slow runs
of `after`. If the two set-ups are identical, every interleaving of their sorted runs is equally
likely, whatever the distribution. So the chance of a false alarm is a count of interleavings, and
"fairly" is set by that count. A tie is not "slower", so a coarse clock only makes alarms rarer.
"""

import math
from bisect import bisect_left
from functools import lru_cache
from itertools import count
from statistics import NormalDist
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from floatlab.stats.intervals import LEVEL, tail_probability

Floats: TypeAlias = NDArray[np.float64]
Ranks: TypeAlias = NDArray[np.intp]  # counted from 0, in sorted order


def fewest_runs(level: float = LEVEL) -> int:
    """The fewest runs a side with which an interval can have that level."""
    return next(
        runs for runs in count(1) if 1 / math.comb(2 * runs, runs) <= tail_probability(level)
    )


def median_ratio_bounds(
    before: Floats, after: Floats, level: float = LEVEL
) -> tuple[Floats, Floats]:
    """The interval on median(before) / median(after), over the last axis.

    With too few samples, the bounds are 0 and infinity.
    """
    m, n = before.shape[-1], after.shape[-1]
    if min(m, n) < fewest_runs(level):
        return np.zeros(before.shape[:-1]), np.full(before.shape[:-1], np.inf)
    before, after, (ours, theirs) = np.sort(before), np.sort(after), ranks_to_compare(m, n, level)
    with np.errstate(all="ignore"):  # a coarse clock can read 0
        lows = before[..., ours] / after[..., theirs]
        highs = before[..., -1 - ours] / after[..., -1 - theirs]  # the same ranks, from the top
    return np.fmin.reduce(lows, axis=-1), np.fmax.reduce(highs, axis=-1)


@lru_cache(maxsize=64)
def ranks_to_compare(m: int, n: int, level: float) -> tuple[Ranks, Ranks]:
    """Ranks of `before`, and the ranks of `after` that they must exceed."""
    if m > n:  # the mirror image, which is quicker to count
        theirs, ours = ranks_to_compare(n, m, level)
        return m - 1 - ours, n - 1 - theirs

    def keeps_level(hundredths: int) -> bool:
        return chance_of_beating(m, n, *circle(m, n, z + hundredths / 100)) <= tail_probability(
            level
        )

    # The radius that is right for very many samples.
    z = -NormalDist().inv_cdf(tail_probability(level))
    ample = next(2**power for power in count() if keeps_level(2**power))
    quick, slow = circle(m, n, z + bisect_left(range(ample), True, key=keeps_level) / 100)
    # For sides of unlike spread, also compare the ends of each median's own interval.
    end_m, end_n = (max(0, int(size - 1 - z * math.sqrt(size)) // 2) for size in (m, n))
    return np.append(quick, [end_m, m - 1 - end_m]), np.append(slow, [end_n, n - 1 - end_n])


def circle(m: int, n: int, radius: float) -> tuple[Ranks, Ranks]:
    """Low ranks of m and high ranks of n, together within `radius` errors of the two middles.

    Among m samples, the true median's rank has a standard error of sqrt(m) / 2.
    """
    quick = np.arange((m + 1) // 2)
    room = radius**2 - (m - 1.0 - 2 * quick) ** 2 / m
    slow = (n - 1 + np.sqrt(n * room.clip(0))) // 2
    inside = (room >= 0) & (slow >= n // 2)
    return quick[inside], slow[inside].clip(max=n - 1).astype(np.intp)


def chance_of_beating(m: int, n: int, quick: Ranks, slow: Ranks) -> float:
    """The share of interleavings of m and n samples with every `before[quick] > after[slow]`.

    `quick` rises by ones. Counts are kept as logarithms, since they have thousands of digits.
    """
    factorial = np.append(0, np.log(np.arange(1, m + n + 1)).cumsum())

    def interleavings(a: int, b: Ranks | int) -> Floats:
        return np.asarray(factorial[a + b] - factorial[a] - factorial[b])

    def share(rank: int, under: Ranks, ways: Floats) -> float:
        rest = interleavings(m - 1 - rank, n - under)
        return float(np.exp(ways + rest - interleavings(m, n)).sum())

    # ways[k]: the ways to reach this rank of `before`, unbeaten, with under[k] of `after` below it.
    under = np.arange(slow[0] + 1, n + 1)
    ways = interleavings(quick[0], under)
    chance = share(quick[0], under, ways)
    under, ways = under[under <= slow[-1]], ways[under <= slow[-1]]  # the rest cannot lose
    for rank, rival in zip(quick[1:], slow[1:], strict=True):
        ways = np.logaddexp.accumulate(ways)
        lost = under <= rival
        chance -= share(rank, under[lost], ways[lost])
        under, ways = under[~lost], ways[~lost]
    return chance
