"""From the errors of correct runs to a tolerance, or to the finding that the answer is lost."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from floatlab.compare.calibration import MOST_NOISE
from floatlab.floats.arrays import Array
from floatlab.floats.closeness import RULES, isclose
from floatlab.floats.formats import Format
from floatlab.floats.rounding import step_at

RULE = RULES["assert_allclose"]
SLACK = 16  # two rounding errors within this factor are of one size


def gaps(actual: Array, expected: Array) -> Array:
    """|actual - expected|. A NaN or an infinity is 0 from its like, and inf from the rest."""
    with np.errstate(all="ignore"):
        apart = np.nan_to_num(abs(actual - expected), nan=np.inf, posinf=np.inf)
    return np.where(isclose(actual, expected, rtol=0, atol=0, rule=RULE.name), 0.0, apart)


def least_rtol(apart: Array, expected: Array, size: float) -> float:
    """The least t at which these gaps pass with rtol = t and atol = t × `size`."""
    with np.errstate(all="ignore"):
        ratios = apart / RULE.allowance(expected, expected, 1.0, size)
    return float(np.where(np.isinf(apart), np.inf, ratios).max(where=apart > 0, initial=0.0))


@dataclass(frozen=True)
class Noise:
    """Each array has a number for each value of the result."""

    format: Format
    expected: Array
    expected_epsilon: float  # of the arithmetic that gave `expected`
    seen: Array  # the largest gap of any correct run
    sensitivity: Array  # how far the result moves when the inputs move by a step of the format
    input_size: int

    @cached_property
    def sizes(self) -> Array:
        return np.where(np.isfinite(self.expected), abs(self.expected), 0.0)

    @cached_property
    def bounds(self) -> Array:
        """What was seen, but at least one step: these runs may all have been lucky."""
        return np.maximum(self.seen, np.where(self.sizes > 0, step_at(self.format, self.sizes), 0))

    @property
    def most_relative(self) -> float:
        """The relative error at which a value is lost: 1%, or more if the format has few digits."""
        return min(max(0.01, 2 * math.sqrt(self.format.epsilon)), MOST_NOISE)

    @cached_property
    def unexplained(self) -> Array:
        """The noise that is the formula's own doing, relative to the value; 0 elsewhere.

        A sum that cancels to nearly 0 has no correct digit however it is computed. Its error is
        then about what rounding the inputs does, times the root of their number.
        """
        epsilon = self.format.epsilon
        factor = min(SLACK / 2 * math.sqrt(self.input_size), MOST_NOISE / epsilon)
        is_explained = (
            (self.seen <= factor * self.sensitivity)
            | (self.seen <= 2 * self.format.smallest_subnormal)
            | (self.seen <= epsilon * self.sizes)
        )
        if self.expected_epsilon < epsilon:  # a result that is 0 on paper, such as a residual
            is_explained |= self.sizes <= SLACK * self.seen * self.expected_epsilon / epsilon
        with np.errstate(all="ignore"):
            relative = np.where(is_explained, 0.0, self.seen / self.sizes)
        return np.where(np.isinf(self.seen), np.inf, relative)

    @property
    def lost(self) -> Array:
        return self.unexplained > self.most_relative

    @property
    def is_answer_lost(self) -> bool:
        """A few lost values that are tiny beside the rest, as in GELU's tail, are left to atol."""
        if 2 * self.lost.sum() >= max(np.count_nonzero(self.bounds), 1):
            return True
        typical = np.median(self.sizes[self.bounds > 0]) if self.lost.any() else 0
        return bool((self.seen[self.lost] > self.most_relative * typical).any())

    def level(self, size: float) -> float:
        """The least rtol that passes all the noise, with atol = rtol × `size`."""
        return max(least_rtol(self.bounds, self.expected, size), self.format.epsilon)

    def best_size(self) -> float:
        """atol over rtol: the power of ten that makes the test tightest, or 0 if that will do."""
        noisy = self.bounds > 0
        if not noisy.any():
            return 0.0
        lowest, highest = np.log10([self.bounds[noisy].min(), self.bounds.max()])
        highest -= math.log10(self.format.epsilon)
        powers = range(max(math.floor(lowest), -300), min(math.ceil(highest), 308) + 1)
        allowed = {}  # the mean of log2 of what each value is allowed
        for size in [0.0, *(float(f"1e{power}") for power in powers)]:
            if (level := self.level(size)) <= self.most_relative:
                allowed[size] = math.log2(level) + np.log2(self.sizes[noisy] + size).mean()
        least = min(allowed.values(), default=math.inf)
        if allowed.get(0.0, math.inf) <= least + 1:
            return 0.0
        return max(size for size, each in allowed.items() if each <= least + 0.1)
