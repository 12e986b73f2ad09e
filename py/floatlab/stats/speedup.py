"""Is one set of timings really quicker than another?"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.stats.intervals import LEVEL, Interval, tail, welch_band
from floatlab.stats.ranks import Floats, fewest_runs, median_ratio_bounds

POWER = 0.8  # the chance that `runs_needed` runs show a speedup of the size that was seen
SHORTEST, LONGEST = 1e-100, 1e100  # so that no ratio or square overflows


@dataclass(frozen=True, eq=False)
class Speedup:
    """Ratios are of times, before over after: above 1, `after` is faster."""

    before: Floats
    after: Floats
    level: float
    median_ratio: float
    interval: Interval  # on the median ratio; 0 to infinity if there are too few runs

    @classmethod
    def of(
        cls, before: ArrayLike, after: ArrayLike, level: float = LEVEL, slack: float = 0
    ) -> "Speedup":
        """`slack` is how far the clock may have misread any one time."""
        old, new = checked_times(before), checked_times(after)
        low = median_ratio_bounds((old - slack).clip(0), new + slack, level)[0]
        high = median_ratio_bounds(old + slack, (new - slack).clip(0), level)[1]
        ratio = float(np.median(old) / np.median(new))
        return cls(old, new, level, ratio, Interval(float(low), float(high)))

    @property
    def beyond_noise(self) -> bool:
        return not self.interval.holds(1)

    @property
    def verdict(self) -> str:
        if min(len(self.before), len(self.after)) < fewest_runs(self.level):
            return "too-few"
        if not self.beyond_noise:
            return "within-noise"
        return "faster" if self.median_ratio > 1 else "slower"

    @property
    def runs_needed(self) -> int | None:
        """A side, to settle an open verdict. None if it is settled, or there is nothing to go on.

        It is rough: it takes the ratio that was seen for the true one.
        """
        if self.verdict == "too-few":
            return fewest_runs(self.level)
        (low, high), effect = self.interval, abs(math.log(self.median_ratio))
        if self.beyond_noise or not effect or low == 0 or high == math.inf:
            return None
        reach = max((math.log(high) - math.log(low)) / 2, effect)
        margin = 1 - NormalDist().inv_cdf(POWER) / NormalDist().inv_cdf(tail(self.level))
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
        """Welch's, on the difference of the means. It assumes that a mean is roughly normal."""
        first, second = (
            (float(times.std(ddof=1)) if len(times) > 1 else 0, len(times))
            for times in (self.before, self.after)
        )
        band = welch_band(first, second, self.level)
        return Interval(self.mean_difference - band, self.mean_difference + band)


def checked_times(given: ArrayLike) -> Floats:
    times = np.asarray(given, dtype=np.float64)
    if times.ndim != 1 or not times.size:
        raise InputError(_("expected a list of one or more timings"))
    if (bad := ~((times == 0) | ((times >= SHORTEST) & (times <= LONGEST)))).any():
        message = _("timing {place:,} is {value}, which no run can take")
        raise InputError(message.format(place=bad.argmax() + 1, value=times[bad][0]))
    if np.median(times) == 0:
        raise InputError(_("most timings are 0: time a longer job, or use a finer clock"))
    return times
