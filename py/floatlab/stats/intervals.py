"""Confidence intervals for proportions and means."""

import math
from statistics import NormalDist
from typing import NamedTuple

from floatlab.errors import InputError
from floatlab.i18n import _

LEVEL = 0.95


class Interval(NamedTuple):
    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


def tail_probability(level: float) -> float:
    """The probability on each side of a two-sided interval of that level."""
    if not 0 < level < 1:
        message = _("a confidence level lies between 0 and 1, not at {level}")
        raise InputError(message.format(level=level))
    return (1 - level) / 2


def wilson(successes: int, trials: int, level: float = LEVEL) -> Interval:
    """Wilson's score interval for a proportion, which stays valid at 0 and at 1."""
    if trials < 1 or not 0 <= successes <= trials:
        message = _("{successes} of {trials} is not a proportion")
        raise InputError(message.format(successes=successes, trials=trials))
    z = -NormalDist().inv_cdf(tail_probability(level))
    failures = trials - successes
    middle = (successes + z * z / 2) / (trials + z * z)
    reach = z * math.sqrt(successes * failures / trials + z * z / 4) / (trials + z * z)
    return Interval(middle - reach if successes else 0.0, middle + reach if failures else 1.0)


def proportion_difference(
    first: tuple[int, int], second: tuple[int, int], level: float = LEVEL
) -> Interval:
    """Newcombe's interval for the first proportion minus the second.

    Each is the (successes, trials) of an independent sample.
    """
    (low_a, high_a), (low_b, high_b) = wilson(*first, level), wilson(*second, level)
    a, b = first[0] / first[1], second[0] / second[1]
    return Interval(
        a - b - math.hypot(a - low_a, high_b - b), a - b + math.hypot(high_a - a, b - low_b)
    )


def welch_band(first: tuple[float, int], second: tuple[float, int], level: float = LEVEL) -> float:
    """The half-width of Welch's interval on a difference of means. Each is (deviation, count)."""
    (deviation_a, m), (deviation_b, n) = first, second
    if min(m, n) < 2:
        return math.inf
    error_a, error_b = deviation_a / math.sqrt(m), deviation_b / math.sqrt(n)
    if not (error := math.hypot(error_a, error_b)):
        return 0.0
    degrees = 1 / ((error_a / error) ** 4 / (m - 1) + (error_b / error) ** 4 / (n - 1))
    return -t_quantile(tail_probability(level), max(degrees, 1)) * error


def t_quantile(probability: float, degrees: float) -> float:
    """The quantile of Student's t distribution. The degrees of freedom may be fractional."""
    if not (0 < probability < 1 and 1 <= degrees < math.inf):
        message = _("Student's t needs a probability between 0 and 1, and 1 or more degrees")
        raise InputError(message)
    beyond = min(probability, 1 - probability)
    # The normal's quantile is too small and the tail is convex, so Newton's steps never overshoot.
    t, step = -NormalDist().inv_cdf(beyond), math.inf
    while step > 1e-10 * t > 0:
        step = (_t_tail(t, degrees) - beyond) / _t_density(t, degrees)
        t += step
    return math.copysign(t, probability - 0.5)


def _t_density(t: float, degrees: float) -> float:
    scale = math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2)
    decay = (degrees + 1) / 2 * math.log1p(t * t / degrees)
    return math.exp(scale - decay) / math.sqrt(degrees * math.pi)


def _t_tail(t: float, degrees: float) -> float:
    """The survival function of Student's t at a positive `t`, by the incomplete beta function."""
    edge, whole = t * _t_density(t, degrees), degrees + t * t
    if t * t < 3:  # each fraction converges quickly on its own side
        return 0.5 - edge * _beta_fraction(0.5, degrees / 2, t * t / whole)
    return edge / degrees * _beta_fraction(degrees / 2, 0.5, degrees / whole)


def _beta_fraction(a: float, b: float, x: float, depth: int = 100) -> float:
    """The incomplete beta function's continued fraction, worked from the inside out."""
    rest = 1.0
    for m in range(depth, -1, -1):
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        rest = 1 + odd / (1 + even / rest)
    return 1 / rest
