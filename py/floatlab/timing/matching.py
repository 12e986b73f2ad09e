"""Pairs up the benchmarks of two sides, and converts them to a common unit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from floatlab.displayable import Displayable
from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Array
from floatlab.i18n import _, for_later, listing, titled
from floatlab.readers.timings.series import (
    SECONDS,
    TOKEN_RATE,
    Series,
    in_seconds,
    is_rate,
    period,
)
from floatlab.stats.intervals import LEVEL
from floatlab.stats.speedup import Speedup, checked_times

Match = tuple[Series, Series]
_NO_PARTNER = for_later("give a second set of timings to compare these with")


class UnclearHeadingError(InputError):
    """The timings can be compared once the user says whether they are times or rates."""


@dataclass(frozen=True)
class TimingComparison(Displayable):
    """One benchmark's runs before and after, and their speedup."""

    before: Sequence[Series]  # one for each file
    after: Sequence[Series]
    numbers: str  # "times" or "rates" if the user said so, or else "auto"
    unit: str  # "s", "s/token", "s/item", or "" if neither side says
    speedup: Speedup

    @classmethod
    def of(
        cls,
        before: Sequence[Series],
        after: Sequence[Series],
        numbers: str = "auto",
        level: float = LEVEL,
        threshold: float | None = None,
    ) -> "TimingComparison":
        every = [*before, *after]
        _check_same_job(every)
        units = dict(zip(every, _units_of(every, numbers), strict=True))
        old, new = (
            [_as_times(series.values, units[series], name) for series in side]
            for name, side in ((_("before"), before), (_("after"), after))
        )
        first = units[before[0]]
        unit = "s/token" if first == TOKEN_RATE else "s/item" if is_rate(first) else first and "s"
        return cls(before, after, numbers, unit, Speedup.of_sessions(old, new, level, threshold))


def _units_of(every: Sequence[Series], numbers: str) -> list[str]:
    """Each series' unit. `numbers` overrides the files, and a bare list takes the others' unit."""
    units = [series.unit for series in every]
    if numbers == "times":
        units = [unit and period(unit) for unit in units]
    elif numbers == "rates":
        units = [f"/{unit}" if unit in SECONDS else unit for unit in units]
    else:
        _check_clear_headings(every)
    named = list(dict.fromkeys(filter(None, units)))
    if len(named) > 1 and any(map(is_rate, named)):
        raise _incomparable(*named[:2])
    bare = named[0] if named else "/s" if numbers == "rates" else ""
    return [unit or bare for unit in units]


def _check_clear_headings(every: Sequence[Series]) -> None:
    rate = next((series.unit for series in every if is_rate(series.unit)), "")
    for series in every:
        if series.unclear:
            message = _("the heading {text} could mean times or rates")
            raise UnclearHeadingError(message.format(text=quoted(series.heading)))
        if rate and series.heading and not series.unit:  # a heading such as "latency"
            raise _incomparable(series.heading, rate)


def _incomparable(a: str, b: str) -> InputError:
    message = _("one side is in {a} and the other in {b}, which cannot be compared")
    return InputError(message.format(a=quoted(a), b=quoted(b)))


def _as_times(values: Array, unit: str, side: str) -> Array:
    """Convert to seconds. Rates are inverted first, as the mean rate is not 1 / the mean time."""
    try:
        if is_rate(unit) and not np.all(values > 0):
            raise InputError(_("a rate must be above 0"))
        checked = checked_times(values)
    except InputError as error:
        raise InputError(titled(side, error)) from None
    if is_rate(unit):
        return SECONDS[period(unit)] / checked
    return checked if unit in ("", "s") else in_seconds(checked, SECONDS[unit])


def _check_same_job(every: Sequence[Series]) -> None:
    if len(jobs := list(dict.fromkeys(series.job for series in every if series.job))) > 1:
        message = _("{a} and {b} are different jobs, so neither is a speedup of the other")
        raise InputError(message.format(a=quoted(jobs[0]), b=quoted(jobs[1])))
    # A run that crashes is quick. But some commands, such as grep, rightly exit with 1 every time.
    codes = {code for series in every for code in series.exit_codes or {"0"}}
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
                message.format(names=series_names(before)) if len(before) > 1 else _(_NO_PARTNER)
            )
        return [(before[0], before[1])]
    if names:
        return [(_picked(before, names[0]), _picked(after or before, names[-1]))]
    if len(before) == len(after) == 1:
        return [(before[0], after[0])]
    by_name = {series.name: series for series in after}
    if not (found := [(old, by_name[old.name]) for old in before if old.name in by_name]):
        if not (before[0].name and after[0].name):
            message = _("name the benchmark to compare with the list: {names}")
            raise InputError(
                message.format(names=series_names(before if before[0].name else after))
            )
        message = _("no benchmark is on both sides, so name one of {a} and one of {b}")
        raise InputError(message.format(a=series_names(before), b=series_names(after)))
    return found


def across_files(files: Mapping[str, Sequence[Series]]) -> dict[Series, list[Series]]:
    """Map each benchmark of one side's first file to its runs in every file. Keys are paths."""
    (first_path, first), *others = files.items()
    repeats = {series: [series] for series in first}
    for path, found in others:
        by_name = {series.name: series for series in found}
        if differing := by_name.keys() ^ {series.name for series in first}:
            message = _("{a} and {b} are on one side, but only one of them holds {name}")
            name = quoted(max(differing))
            raise InputError(message.format(a=quoted(first_path), b=quoted(path), name=name))
        for series in first:
            repeats[series].append(by_name[series.name])
    return repeats


def default_partner(series: Series, pool: Sequence[Series]) -> Series:
    """The series that `series` is most likely meant to be compared with."""
    if not (others := [other for other in pool if other is not series]):
        raise InputError(_(_NO_PARTNER))
    return max(others, key=lambda other: (other.name == series.name, other.job == series.job))


def _picked(found: Sequence[Series], name: str) -> Series:
    """Find a series by its name, or a unique part of it. An unnamed list matches any name."""
    fits = [series for series in found if series.name in (name, "")]
    fits = fits or [series for series in found if name.lower() in series.name.lower()]
    if len(fits) != 1:
        message = _("{name} does not pick one benchmark of {names}")
        raise InputError(message.format(name=quoted(name), names=series_names(fits or found)))
    return fits[0]


def series_names(found: Sequence[Series], most: int = 12) -> str:
    """The names as a list for a message."""
    names = [repr(series.name[-100:]) if series.name else _("the list") for series in found[:most]]
    return listing(names + ["…"] * (len(found) > most))
