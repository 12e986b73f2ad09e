"""Two nearly equal logits, and whether a small error can change which is larger."""

import math
from dataclasses import dataclass
from fractions import Fraction

from floatlab.floats.formats import Format, format_named
from floatlab.floats.rounding import round_to

SMALL_RTOL = 0.005  # a typical test's rtol


@dataclass(frozen=True)
class NearTie:
    """Each logit may be off by up to `error`, and is then stored in the format."""

    first: float
    second: float
    error: float
    format: Format

    @classmethod
    def of(cls, first: float, second: float, error: float, format: str = "fp32") -> "NearTie":
        return cls(first, second, error, format_named(format))

    def reach(self, logit: float) -> tuple[float, float]:
        """The lowest and the highest stored value of the logit."""
        centre, error = Fraction(str(logit)), Fraction(str(self.error))  # the decimals as written
        low, high = round_to([float(centre - error), float(centre + error)], self.format).tolist()
        return low, high

    @property
    def margin(self) -> float:
        return float(abs(Fraction(str(self.first)) - Fraction(str(self.second))))

    @property
    def winner(self) -> int:
        """The index of the larger logit, with no error. The first wins a tie."""
        return int(self.second > self.first)

    @property
    def overlap(self) -> tuple[float, float]:
        """The winner's lowest stored value, and the other's highest."""
        ahead, behind = (self.first, self.second)[:: -1 if self.winner else 1]
        return self.reach(ahead)[0], self.reach(behind)[1]

    @property
    def closest_lead(self) -> float:
        """The winner's lead, with both errors against it."""
        return self.overlap[0] - self.overlap[1]

    @property
    def can_flip(self) -> bool:
        return self.closest_lead < 0 or (self.closest_lead == 0 and self.winner == 1)

    @property
    def relative_error(self) -> float:
        """The largest relative error of either logit, including the format's rounding."""
        logits = self.first, self.second
        return max(abs(end - x) / abs(x) for x in logits if x for end in self.reach(x))

    @property
    def is_small(self) -> bool:
        return self.relative_error < SMALL_RTOL

    @property
    def chances(self) -> tuple[float, float]:
        """The winner's probability: with no error, and with both errors against it."""
        return 1 / (1 + math.exp(-self.margin)), 1 / (1 + math.exp(-self.closest_lead))
