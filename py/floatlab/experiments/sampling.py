"""From a drawn token to a long-tailed latency. All of it is simulated, from seeded numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from floatlab.floats import seeded
from floatlab.floats.arrays import Array, FloatOrArray
from floatlab.stats.percentiles import as_fraction, percentile
from floatlab.stats.ranks import median_ratio_bounds

PERCENTS = (50, 95, 99)
FIRST_TOKEN, EACH_TOKEN = 0.3, 0.02  # seconds
# Measured by others, on a real server with a queue.
REPORTED_MEAN, REPORTED_PERCENTILES = 1.3, (1.1, 2.5, 4.6)
USUAL_SPEED = 20  # tokens a second


def drag(odds: Sequence[int], index: int, percent: int) -> list[int]:
    """Set one token's percentage, and rescale the others so that all add up to 100."""
    others = [*odds[:index], *odds[index + 1 :]]
    edges = np.cumsum(others if any(others) else [1] * len(others))
    rest = np.diff(np.rint(edges * (100 - percent) / edges[-1]), prepend=0).astype(int).tolist()
    return [*rest[:index], percent, *rest[index:]]


def draw(odds: Sequence[int], count: int, seed: int = 0) -> tuple[Array, Array]:
    """Uniform points from 0 to 100, and the token on whose segment each falls."""
    points = 100 * seeded.uniform(count, seed)
    return points, np.searchsorted(np.cumsum(odds), points, side="right")


def tally(odds: Sequence[int], tokens: Array) -> list[int]:
    return [int((tokens == index).sum()) for index in range(len(odds))]


@dataclass(frozen=True)
class Server:
    """A server whose every token has the same probability of being the answer's last."""

    stop: float

    def length_at(self, fraction: Array | float) -> Array:
        """The length that this fraction of all answers do not exceed."""
        return np.maximum(np.ceil(np.log1p(-fraction) / math.log1p(-self.stop)), 1)

    def lengths(self, count: int, seed: int = 0) -> Array:
        """Random answer lengths, drawn from their geometric distribution."""
        return self.length_at(seeded.uniform(count, seed, stream=1))

    def true_length(self, percent: float) -> float:
        return float(self.length_at(float(as_fraction(percent))))

    @property
    def mean_length(self) -> float:
        return 1 / self.stop

    def rerun_lengths(self, requests: int, count: int, seed: int = 0) -> Array:
        """The answer lengths of `count` benchmarks, a row for each."""
        return self.lengths(count * requests, seed).reshape(count, requests)

    def reruns(self, requests: int, count: int, seed: int = 0) -> dict[int, Array]:
        """The percentiles of latency that each of `count` benchmarks would report."""
        runs = latency(self.rerun_lengths(requests, count, seed))
        return {
            percent: np.array([percentile(run, percent) for run in runs]) for percent in PERCENTS
        }


def latency(length: FloatOrArray) -> FloatOrArray:
    return FIRST_TOKEN + EACH_TOKEN * length


def worst_error(estimates: Array, truth: float) -> float:
    return float(np.abs(estimates / truth - 1).max())


def meets_tail(calls: ArrayLike, percent: float) -> Array:
    """The chance that at least one of so many independent calls lies beyond the percentile."""
    return 1 - (percent / 100) ** np.asarray(calls)


def tasks_meeting_tail(calls: int, percent: float, tasks: int, seed: int = 0) -> int:
    """How many simulated tasks, of `calls` calls each, have a call beyond the percentile."""
    places = seeded.uniform(tasks * calls, seed, stream=2).reshape(tasks, calls)
    return int((places.max(axis=1) >= percent / 100).sum())


def speeds(gain: float, spread: float, runs: int, trials: int = 1, seed: int = 0) -> Array:
    """Tokens a second, by side (before, after), trial and run."""
    noise = [seeded.bell(trials * runs, seed, stream).reshape(trials, runs) for stream in (3, 4)]
    return USUAL_SPEED + np.array([spread * noise[0], gain + spread * noise[1]])


def times_called_real(gain: float, spread: float, runs: int, trials: int, seed: int = 0) -> int:
    """In how many simulated benchmarks the interval on the ratio of medians excludes 1."""
    before, after = 1 / speeds(gain, spread, runs, trials, seed)
    low, high = median_ratio_bounds(before, after)
    return int(((low > 1) | (high < 1)).sum())
