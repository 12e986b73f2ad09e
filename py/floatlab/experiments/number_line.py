"""A stretch of a format's number line, and where each rounding mode sends a point on it."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.experiments.evaluation import round_number
from floatlab.experiments.inspector import is_finite, read_typed
from floatlab.floats.formats import Format
from floatlab.floats.modes import MODES
from floatlab.floats.rounding import round_to
from floatlab.floats.spacing import step_near
from floatlab.floats.text import in_full
from floatlab.i18n import _

STOPS = 128  # of a dragged point. A power of two, so that it can land on values and on ties.
_MOST_TICKS = 1024  # about one to a pixel


def read_point(text: str) -> Fraction:
    """Parse a finite number. An expression is computed exactly."""
    number = read_typed(text).number
    if not is_finite(number):
        raise InputError(_("{text} has no place on a number line").format(text=quoted(text)))
    return Fraction(number)


def exact_text(value: float) -> str:
    """Text that `read_point` reads as exactly this value."""
    text = in_full(value)
    return text if len(text) <= 40 else value.hex()


def widest_span(format: Format) -> int:
    """Enough to show zero, and the next few powers of two."""
    return format.fraction_bits + 3


@dataclass(frozen=True)
class Stretch:
    """From `centre - reach` to `centre + reach`. float64 holds its stops, up to FP32's widths."""

    format: Format
    centre: float
    reach: float

    @classmethod
    def around(cls, point: Fraction, format: Format, span: int) -> "Stretch":
        """2**span steps to each side of the format's finite value that is nearest to the point."""
        largest = Fraction(format.largest)
        centre = round_number(min(max(point, -largest), largest), format) + 0.0
        return cls(format, centre, step_near(centre, format) * 2 ** min(span, widest_span(format)))

    def __contains__(self, x: Fraction | float) -> bool:
        return self.centre - self.reach <= x <= self.centre + self.reach

    def share(self, x: Fraction | float) -> float:
        """How far along x is, from 0 to 1. What lies beyond an end is at that end."""
        if x not in self:
            return float(x > self.centre)
        return (float(x) - self.centre + self.reach) / (2 * self.reach)

    def at_stop(self, stop: int) -> float:
        return self.centre + self.reach * (2 * stop / STOPS - 1)

    def ticks(self) -> list[float]:
        """The format's values here. Where they lie closer than a pixel, only some of them."""
        probes = self.centre + self.reach * np.linspace(-1, 1, _MOST_TICKS + 1)
        values = np.unique(round_to(probes, self.format, saturate=True) + 0.0)
        return [value for value in values.tolist() if value in self]


def destinations(point: Fraction, format: Format) -> dict[str, dict[float, Fraction]]:
    """By mode: each value that the point may be rounded to, in rising order, with its odds."""
    fixed = {
        name: round_number(point, format, name)
        for name, mode in MODES.items()
        if not mode.is_random
    }
    inner, outer = fixed["zero"], fixed["up" if point > 0 else "down"]
    # Past the largest value, the next step would overflow.
    outward = min(abs(point - Fraction(inner)) / Fraction(step_near(inner, format)), Fraction(1))
    both = [(inner, 1 - outward), (outer, outward)] if inner != outer else [(inner, Fraction(1))]
    random = {value: odds for value, odds in (both if point > 0 else both[::-1]) if odds}
    return {name: {fixed[name]: Fraction(1)} if name in fixed else random for name in MODES}
