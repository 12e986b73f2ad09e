"""The speedup between two sets of timings, with its confidence interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from floatlab.displayable import Displayable
from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.stats.intervals import LEVEL, Interval, t_quantile, tail_probability, welch_band
from floatlab.stats.ranks import Floats, fewest_runs, median_ratio_bounds

_POWER = 0.8  # the chance that `runs_needed` runs show a speedup of the size that was seen
DRIFT = 0.1  # how far the same code's median may move between two processes, if not measured
_SHORTEST, _LONGEST = 1e-100, 1e100  # so that no ratio or square overflows


@dataclass(frozen=True, eq=False)
class Speedup(Displayable):
    """Ratios are of times, before over after: above 1, `after` is faster."""

    before: Floats
    after: Floats
    level: float
    median_ratio: float
    interval: Interval  # on the median ratio; 0 to infinity if there are too few runs
    threshold: float = 0  # a change of less than this share is neither faster nor slower
    drift: float | None = None  # if measured: the standard deviation of a session's log median

    @classmethod
    def of(
        cls,
        before: ArrayLike,
        after: ArrayLike,
        level: float = LEVEL,
        slack: float = 0,
        threshold: float = 0,
    ) -> "Speedup":
        """Compare two lists of times. `slack` is the largest clock error in any one of them."""
        old, new = checked_times(before), checked_times(after)
        low = median_ratio_bounds((old - slack).clip(0), new + slack, level)[0]
        high = median_ratio_bounds(old + slack, (new - slack).clip(0), level)[1]
        ratio = float(np.median(old) / np.median(new))
        return cls(old, new, level, ratio, Interval(float(low), float(high)), threshold)

    @classmethod
    def of_sessions(
        cls,
        before: Sequence[ArrayLike],
        after: Sequence[ArrayLike],
        level: float = LEVEL,
        threshold: float | None = None,
    ) -> "Speedup":
        """Compare one or more sessions a side, such as the runs of one process each.

        A session's runs share the state of the caches, the clock speed and the machine's load, so
        more runs do not average those out. Several sessions measure this drift, and widen the
        interval by it. With one a side it is unknown, and the default threshold stands in for it.
        """
        sides = [list(map(checked_times, side)) for side in (before, after)]
        degrees = len(before) + len(after) - 2
        if threshold is None:
            threshold = 0 if degrees else DRIFT
        old, new = map(np.concatenate, sides)
        pooled = cls.of(old, new, level, threshold=threshold)
        if not degrees:
            return pooled
        # Student's t on the sessions' log medians. The machine drifts alike under both sides.
        logs = [np.log([np.median(runs) for runs in side]) for side in sides]
        drift = math.sqrt(sum(len(side) * side.var() for side in logs) / degrees)
        reach = (
            -t_quantile(tail_probability(level), degrees)
            * drift
            * math.sqrt(1 / len(before) + 1 / len(after))
        )
        with np.errstate(over="ignore"):
            low, high = np.exp(logs[0].mean() - logs[1].mean() + np.array([-reach, reach])).tolist()
        interval = Interval(min(low, pooled.interval.low), max(high, pooled.interval.high))
        return replace(pooled, interval=interval, drift=drift)

    @property
    def beyond_noise(self) -> bool:
        return not self.interval.holds(1)

    @property
    def verdict(self) -> str:
        """One of "faster", "slower", "within-noise", "within-threshold" and "too-few"."""
        if min(len(self.before), len(self.after)) < fewest_runs(self.level):
            return "too-few"
        if not self.beyond_noise:
            return "within-noise"
        if max(self.median_ratio, 1 / self.median_ratio) < 1 + self.threshold:
            return "within-threshold"
        return "faster" if self.median_ratio > 1 else "slower"

    @property
    def runs_needed(self) -> int | None:
        """Roughly how many runs a side would settle the verdict, if the observed ratio is true.

        None if the verdict is settled, or if no estimate is possible.
        """
        if self.verdict == "too-few":
            return fewest_runs(self.level)
        (low, high), effect = self.interval, abs(math.log(self.median_ratio))
        if (
            self.beyond_noise
            or self.drift is not None
            or not effect
            or low == 0
            or high == math.inf
        ):
            return None
        reach = max((math.log(high) - math.log(low)) / 2, effect)
        margin = 1 - NormalDist().inv_cdf(_POWER) / NormalDist().inv_cdf(
            tail_probability(self.level)
        )
        runs = 2 / (1 / len(self.before) + 1 / len(self.after))
        return math.ceil(runs * (margin * reach / effect) ** 2)  # four times the runs halve a reach

    @property
    def mean_ratio(self) -> float:
        return float(self.before.mean() / self.after.mean())

    @property
    def mean_difference(self) -> float:
        return float(self.before.mean() - self.after.mean())

    @property
    def difference_interval(self) -> Interval:
        """Welch's interval on the difference of the means, which it takes to be normal."""
        first, second = (
            (float(times.std(ddof=1)) if len(times) > 1 else 0, len(times))
            for times in (self.before, self.after)
        )
        band = welch_band(first, second, self.level)
        return Interval(self.mean_difference - band, self.mean_difference + band)


def checked_times(given: ArrayLike) -> Floats:
    """Convert to a float64 vector, or raise InputError if these cannot be timings."""
    times = np.asarray(given, dtype=np.float64)
    if times.ndim != 1 or not times.size:
        raise InputError(_("expected a list of one or more timings"))
    if (bad := ~((times == 0) | ((times >= _SHORTEST) & (times <= _LONGEST)))).any():
        message = _("timing {place:,} is {value}, which no run can take")
        raise InputError(message.format(place=bad.argmax() + 1, value=times[bad][0]))
    if np.median(times) == 0:
        raise InputError(_("most timings are 0: time a longer job, or use a finer clock"))
    return times
