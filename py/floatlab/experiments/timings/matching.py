"""Which runs go against which, and in what unit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.experiments.timings.series import (
    SECONDS,
    TOKEN_RATE,
    Series,
    in_seconds,
    is_rate,
    period,
)
from floatlab.floats.arrays import Array
from floatlab.i18n import _, listing, titled
from floatlab.stats.intervals import LEVEL
from floatlab.stats.speedup import Speedup, checked_times

Match = tuple[Series, Series]
NO_PARTNER = _("give a second set of timings to compare these with")


@dataclass(frozen=True)
class Comparison:
    before: Series
    after: Series
    unit: str  # "s", "s/token", "s/item", or "" if neither side says
    speedup: Speedup

    @classmethod
    def of(
        cls, before: Series, after: Series, rates: bool = False, level: float = LEVEL
    ) -> "Comparison":
        """Bare numbers are rates if `rates` says so, and otherwise in the other side's unit."""
        refuse_unlike(before, after)
        named = before.unit or after.unit
        bare = "/s" if rates and not is_rate(named) else named
        old, new = before.unit or bare, after.unit or bare
        if old != new and (is_rate(old) or is_rate(new)):
            message = _("one side is in {a} and the other in {b}, which cannot be compared")
            raise InputError(message.format(a=quoted(old), b=quoted(new)))
        unit = "s/token" if old == TOKEN_RATE else "s/item" if is_rate(old) else old and "s"
        times = as_times(before.values, old, _("before")), as_times(after.values, new, _("after"))
        return cls(before, after, unit, Speedup.of(*times, level))


def as_times(values: Array, unit: str, side: str) -> Array:
    """Rates are turned over first: the mean of rates is not the rate of the mean time."""
    try:
        if is_rate(unit) and not np.all(values > 0):
            raise InputError(_("a rate must be above 0"))
        checked = checked_times(values)
    except InputError as error:
        raise InputError(titled(side, error)) from None
    if is_rate(unit):
        return period(unit) / checked
    return checked if unit in ("", "s") else in_seconds(checked, SECONDS[unit])


def refuse_unlike(before: Series, after: Series) -> None:
    if before.job and after.job and before.job != after.job:
        message = _("{a} and {b} are different jobs, so neither is a speedup of the other")
        raise InputError(message.format(a=quoted(before.job), b=quoted(after.job)))
    # A run that crashes is quick. But some commands, such as grep, rightly exit with 1 every time.
    codes = (before.exit_codes or {"0"}) | (after.exit_codes or {"0"})
    if len(codes) > 1:
        message = _("the runs ended with different exit codes, {codes}: some of them failed")
        raise InputError(message.format(codes=quoted(", ".join(sorted(codes)))))


def matches(
    before: Sequence[Series], after: Sequence[Series], names: Sequence[str] = ()
) -> list[Match]:
    """Benchmarks of the same name, unless `names` picks one, or one for each side.

    With no `after`, both are taken from `before`.
    """
    if len(names) > 2:
        raise InputError(_("give one name for both sides, or one for each"))
    if not after and len(names) < 2:
        if len(before) != 2 or names:
            message = _("give a second set of timings, or name two of these: {names}")
            raise InputError(
                message.format(names=listed(before)) if len(before) > 1 else NO_PARTNER
            )
        return [(before[0], before[1])]
    if names:
        return [(picked(before, names[0]), picked(after or before, names[-1]))]
    if len(before) == len(after) == 1:
        return [(before[0], after[0])]
    by_name = {series.name: series for series in after}
    if not (found := [(old, by_name[old.name]) for old in before if old.name in by_name]):
        if not (before[0].name and after[0].name):
            message = _("name the benchmark to compare with the list: {names}")
            raise InputError(message.format(names=listed(before if before[0].name else after)))
        message = _("no benchmark is on both sides, so name one of {a} and one of {b}")
        raise InputError(message.format(a=listed(before), b=listed(after)))
    return found


def likeliest(series: Series, pool: Sequence[Series]) -> Series:
    """A partner to offer first, where the reader can see it and choose another."""
    if not (others := [other for other in pool if other is not series]):
        raise InputError(NO_PARTNER)
    return max(others, key=lambda other: (other.name == series.name, other.job == series.job))


def picked(found: Sequence[Series], name: str) -> Series:
    """By its whole name, or by a part that only it has. A plain list answers to any name."""
    fits = [series for series in found if series.name in (name, "")]
    fits = fits or [series for series in found if name.lower() in series.name.lower()]
    if len(fits) != 1:
        message = _("{name} does not pick one benchmark of {names}")
        raise InputError(message.format(name=quoted(name), names=listed(fits or found)))
    return fits[0]


def listed(found: Sequence[Series], most: int = 12) -> str:
    names = [repr(series.name[-100:]) if series.name else _("the list") for series in found[:most]]
    return listing(names + ["…"] * (len(found) > most))
