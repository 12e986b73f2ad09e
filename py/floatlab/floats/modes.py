"""The rounding modes, as data. Each is a rule that makes a whole number of a count of steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from floatlab.errors import look_up
from floatlab.floats.arrays import Array, Namespace
from floatlab.floats.formats import Format
from floatlab.i18n import for_later
from floatlab.translated import Translated

_NEARLY_HALF = math.nextafter(0.5, 0)  # adding 0.5 itself would carry this very number up to 1


@dataclass(frozen=True, eq=False)
class Mode:
    """A rounding mode. `to_whole(xp, steps)` may overwrite `steps`."""

    name: str
    _summary: str
    to_whole: Callable[..., Array]
    never_overflows: tuple[int, ...] = ()  # the signs of the values that it rounds toward zero
    is_random: bool = False  # if so, `to_whole` also takes a draw from [0, 1) for each value
    cancels_to_negative_zero: bool = False  # whether x - x is -0

    summary = Translated()

    def limits(self, format: Format) -> tuple[float, float]:
        """The least and the greatest result that a finite value can have."""
        low, high = (format.largest if s in self.never_overflows else math.inf for s in (-1, 1))
        return -low, high


def _ties_away(xp: Namespace, steps: Array) -> Array:
    steps += xp.copysign(_NEARLY_HALF, steps)
    return xp.trunc(steps, steps)


def _at_random(xp: Namespace, steps: Array, draws: Array) -> Array:
    whole = xp.floor(steps)
    whole += steps - whole > draws
    return xp.copysign(whole, steps, steps)


MODES = {
    mode.name: mode
    for mode in (
        Mode("nearest", for_later("to nearest, ties to even"), lambda xp, x: xp.rint(x, x)),
        Mode("away", for_later("to nearest, ties away from zero"), _ties_away),
        Mode("zero", for_later("toward zero"), lambda xp, x: xp.trunc(x, x), (-1, 1)),
        Mode("up", for_later("toward +∞"), lambda xp, x: xp.ceil(x, x), (-1,)),
        Mode(
            "down",
            for_later("toward −∞"),
            lambda xp, x: xp.floor(x, x),
            (1,),
            cancels_to_negative_zero=True,
        ),
        Mode(
            "stochastic",
            for_later("up or down at random, the nearer more often"),
            _at_random,
            is_random=True,
        ),
    )
}
NEAREST = MODES["nearest"]


def mode_named(mode: str | Mode) -> Mode:
    """The mode of that name, or the mode itself. Raises InputError for an unknown name."""
    return mode if isinstance(mode, Mode) else look_up(mode, MODES, for_later("rounding mode"))
