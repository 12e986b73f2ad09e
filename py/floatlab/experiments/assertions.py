"""One pair of numbers under a real library's assertion, and the least rtol that passes it."""

import math
from dataclasses import dataclass, replace

from floatlab.floats.closeness import Rule
from floatlab.floats.formats import FP64
from floatlab.floats.spacing import from_bits, to_bits


@dataclass(frozen=True)
class PairAssertion:
    """The pair are Python floats, so the library works in float64."""

    rule: Rule
    actual: float
    expected: float
    rtol: float
    atol: float

    @property
    def allowed(self) -> float:
        return float(self.rule.allowance(self.actual, self.expected, self.rtol, self.atol))

    @property
    def passes(self) -> bool:
        """Whether the real function accepts the pair.

        This is `isclose`, except where the difference or the bound is not finite. There each
        library checks something else, and `isclose` follows none of them.
        """
        actual, expected = self.actual, self.expected
        if actual == expected or (math.isnan(actual) and math.isnan(expected)):
            return actual == expected or self.rule.equal_nan
        gap = abs(actual - expected)
        must_be_finite = {
            "numpy": [expected],
            "pytest": [expected],
            "torch": [gap],
        }.get(self.rule.name, [actual, expected])
        if self.rule.name == "pytest" and math.isnan(self.rtol * expected):
            return False  # it raises ValueError for inf × 0
        return all(map(math.isfinite, must_be_finite)) and gap <= self.allowed

    @property
    def least_rtol(self) -> float | None:
        """The smallest float that passes as rtol, with the same atol; None if none does."""

        def passes_at(pattern: int) -> bool:
            return replace(self, rtol=from_bits(pattern, FP64)).passes

        # Positive floats are in the order of their bits, so bisect those. Dividing the difference
        # by the size would round, and could miss by a float either way.
        failing, passing = 0, to_bits(math.inf, FP64)
        if passes_at(0):
            return 0.0
        if not passes_at(passing):
            return None
        while passing - failing > 1:
            middle = (failing + passing) // 2
            failing, passing = (failing, middle) if passes_at(middle) else (middle, passing)
        return from_bits(passing, FP64)
