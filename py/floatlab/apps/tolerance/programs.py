"""The programs that are calibrated on: correct orders, then bugs."""

from dataclasses import dataclass

from floatlab.compare.calibration import ErrorSamples
from floatlab.experiments.calibration import BUGS
from floatlab.floats.arrays import Array
from floatlab.floats.orders import ORDERS
from floatlab.i18n import _


@dataclass(frozen=True)
class Program:
    name: str  # as `experiments.calibration.outputs` takes it
    is_bug: bool

    @property
    def label(self) -> str:
        return _(self.name) if self.is_bug else self.name

    @property
    def tint(self) -> str:
        return "loss" if self.is_bug else "a"

    def errors(self, clouds: ErrorSamples) -> Array:
        """Its largest error on each input."""
        return (clouds.buggy if self.is_bug else clouds.correct)[self.label]

    def outcome(self, passes: bool) -> str:
        """What it means that one of its runs passes the threshold, or fails it."""
        if self.is_bug:
            return _("a miss") if passes else _("rightly fails")
        return _("rightly passes") if passes else _("a false alarm")


PROGRAMS = {  # by their names in a link
    name.replace(" ", "-"): Program(name, name in BUGS)
    for name in [*ORDERS, *BUGS]
    if name != "exact"
}
