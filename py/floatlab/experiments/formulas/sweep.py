"""The values that one input takes along the plot."""

from dataclasses import dataclass

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _

POINTS = 41
_LARGEST = 1e100  # so that an axis can be worked out in float64
_LOG_RATIO = 50  # ends that are further apart than this get a logarithmic axis


def read_end(text: str) -> float:
    """One end of a sweep. Raises InputError unless an axis can hold it."""
    if (end := parse_number(text)) and not 1 / _LARGEST <= abs(end) <= _LARGEST:
        message = _("{text} is not 0, nor of a size from 1e-100 to 1e100")
        raise InputError(message.format(text=quoted(text)))
    return end


@dataclass(frozen=True)
class Sweep:
    name: str
    low: float
    high: float

    @classmethod
    def around(
        cls, name: str, value: float, low: float | None = None, high: float | None = None
    ) -> "Sweep":
        """An end that is not given is placed from the input's value."""
        size = float(brief(abs(value), 1)) if 1 / _LARGEST < abs(value) < _LARGEST else 1
        usual = (size / 1000, size * 1000) if value > 0 else (-10 * size, 10 * size)
        low, high = sorted([usual[0] if low is None else low, usual[1] if high is None else high])
        if high - low <= 1e-12 * abs(low):  # nothing lies between them
            low, high = sorted([low / 2, low * 2]) if low else (-1, 1)
        return cls(name, low, high)

    @property
    def is_log(self) -> bool:
        return self.low > 0 and self.high / self.low >= _LOG_RATIO

    @property
    def points(self) -> list[float]:
        spaced = (np.geomspace if self.is_log else np.linspace)(self.low, self.high, POINTS)
        return [self.tidied(x) for x in spaced.tolist()]

    def tidied(self, x: float) -> float:
        """A short number beside `x`, which is then the same on every platform."""
        if self.is_log:
            return float(brief(x, 3))
        return round(x, 3 - int(np.floor(np.log10(self.high - self.low) + 0.5))) + 0.0

    def nearest_point(self, x: float) -> int:
        places = np.array([*self.points, np.clip(np.nan_to_num(x), self.low, self.high)])
        places = np.log(places) if self.is_log else places
        return int(np.abs(places[:-1] - places[-1]).argmin())
