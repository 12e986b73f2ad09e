"""Linear axes with round ticks."""

import math

from floatlab.apps.kit.plot import Axis
from floatlab.floats.text import brief


def linear(low: float, high: float, label: str, most: int = 5, suffix: str = "") -> Axis:
    rough = (high - low) / most
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
    ticks = (n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1))
    return Axis(low, high, label, ticks={x: brief(x, 8) + suffix for x in ticks})


def around(low: float, high: float, label: str, most: int = 5) -> Axis:
    """With a margin on both sides, even of a single value."""
    margin = max(0.08 * (high - low), 1e-5 * high)
    return linear(low - margin, high + margin, label, most)
