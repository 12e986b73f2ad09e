"""A comparison of timings as sentences and tables, for the terminal and the page."""

import math
from collections.abc import Iterator

import numpy as np

from floatlab.floats.arrays import Array
from floatlab.floats.text import brief
from floatlab.i18n import _, clauses, for_later, stopped, titled
from floatlab.readers.timings.series import SECONDS, is_rate
from floatlab.stats.percentiles import STEADY_TAIL, percentile, samples_needed
from floatlab.stats.speedup import DRIFT, Speedup
from floatlab.timing.matching import TimingComparison
from floatlab.translated import Messages

_TAILS = (95, 99)
SPEEDUP_LABELS = Messages(
    {
        "faster": for_later("Faster, beyond noise."),
        "slower": for_later("Slower, beyond noise."),
        "within-noise": for_later("Within noise."),
        "within-threshold": for_later("Too small a change to call."),
        "too-few": for_later("Too few runs for a verdict."),
    }
)


def ratio_text(ratio: float, decimals: int = 2) -> str:
    """Format a ratio, with enough digits to show which side of 1 it is on."""
    if not 0.1 <= ratio < 100:
        return f"{ratio:,.0f}" if 1 < ratio < 1e6 else brief(ratio)
    texts = (f"{ratio:.{digits}f}" for digits in range(decimals, 18))
    return next(text for text in texts if (float(text) == 1) == (ratio == 1))


def span_text(low: float, high: float) -> str:
    """Format an interval, with one more digit if its ends would look the same."""
    ends = ratio_text(low), ratio_text(high)
    if ends[0] == ends[1] and low != high:
        ends = ratio_text(low, 3), ratio_text(high, 3)
    return _("{low} to {high}").format(low=ends[0], high=ends[1])


def level_text(level: float) -> str:
    return brief(100 - float(brief(100 * (1 - level), 2)), 10) + "%"


def percent_text(share: float) -> str:
    return brief(100 * share, 2) + "%"


def display_unit(comparison: TimingComparison) -> tuple[float, str]:
    """The seconds in a unit that suits these times, and its name."""
    if not comparison.unit:
        return 1, ""
    slower = max(np.median(comparison.speedup.before), np.median(comparison.speedup.after))
    name = next((unit for unit in reversed(SECONDS) if SECONDS[unit] <= min(slower, 1)), "ns")
    return SECONDS[name], name + comparison.unit.removeprefix("s")


def _tail_of(times: Array, percent: int) -> float | None:
    """The percentile, or None if no run lies beyond it, so that it would just be the maximum."""
    return percentile(times, percent) if len(times) >= samples_needed(percent) else None


def summary_of(times: Array) -> dict[str, float | None]:
    middle = {"min": times.min(), "median": np.median(times), "mean": times.mean()}
    tails = {f"p{percent}": _tail_of(times, percent) for percent in _TAILS}
    return {name: float(x) for name, x in middle.items()} | tails | {"max": float(times.max())}


def summary_rows(comparison: TimingComparison) -> list[list[str]]:
    """A heading row, then one for each side."""
    size, unit = display_unit(comparison)
    tails = (f"P{percent}" for percent in _TAILS)
    rows = [[unit, _("runs"), _("min"), _("median"), _("mean"), *tails, _("max")]]
    speedup = comparison.speedup
    for side, times in ((_("before"), speedup.before), (_("after"), speedup.after)):
        cells = (
            _("too few") if x is None else brief(x / size, 4) for x in summary_of(times).values()
        )
        rows.append([side, f"{len(times):,}", *cells])
    return rows


def ratio_sentence(speedup: Speedup) -> str:
    if speedup.verdict == "too-few":
        message = _("The ratio of medians is {ratio}, but an interval needs {runs} runs a side.")
    elif speedup.beyond_noise:
        message = _("The ratio of medians is {ratio}; its {level} interval, {span}, excludes 1.")
    else:
        message = _("The ratio of medians is {ratio}; its {level} interval, {span}, includes 1.")
    return message.format(
        ratio=ratio_text(speedup.median_ratio),
        level=level_text(speedup.level),
        span=span_text(*speedup.interval),
        runs=speedup.runs_needed,
    )


def advice(speedup: Speedup) -> str:
    """What would settle an open verdict, or "" if it is settled."""
    if speedup.verdict == "within-threshold":
        message = (
            _("But the change is under {threshold}, and processes can drift that far apart.")
            if speedup.threshold == DRIFT and speedup.drift is None
            else _("But the change is under the threshold of {threshold}.")
        )
        return message.format(threshold=percent_text(speedup.threshold))
    if speedup.verdict != "within-noise":
        return ""
    if speedup.drift is not None:
        return _("More files a side would narrow it.")
    if speedup.runs_needed:
        message = _("If that ratio is the true one, about {runs:,} runs a side would settle it.")
        return message.format(runs=int(float(brief(speedup.runs_needed, 2))))
    if speedup.median_ratio == 1:
        return _("The medians are equal, so there is no difference to settle.")
    return _("Some runs read 0, so the clock is too coarse to settle it: time a longer job.")


def difference_sentence(comparison: TimingComparison) -> str:
    speedup, (size, unit) = comparison.speedup, display_unit(comparison)
    low, high = speedup.difference_interval
    if math.isinf(high):
        return _("An interval on the difference of the means needs 2 runs a side.")
    message = _("Mean time saved: {saved}, with a {level} interval of {low} to {high} (Welch).")
    return message.format(
        saved=f"{brief(speedup.mean_difference / size)} {unit}".strip(),
        level=level_text(speedup.level),
        low=brief(low / size),
        high=brief(high / size),
    )


def cautions(comparison: TimingComparison) -> Iterator[str]:
    """Notes on what was assumed in reading the files, and on what the runs cannot show."""
    speedup, sides = comparison.speedup, (*comparison.before, *comparison.after)
    if speedup.drift is not None:
        message = _(
            "A file's median drifts by about {drift} on the same side, and the interval on the "
            "ratio allows for that."
        )
        yield message.format(drift=percent_text(speedup.drift))
    means_differ = speedup.drift is None and not speedup.difference_interval.holds(0)
    if speedup.beyond_noise and (speedup.median_ratio > 1) != (speedup.mean_ratio > 1):
        yield _("The mean moves the other way from the median: look at the slowest runs.")
    elif speedup.verdict == "within-noise" and means_differ:
        yield _(
            "The means do differ by Welch's interval, which is narrower but trusts a bell curve."
        )
    if "/" in comparison.unit:
        yield _("Rates were turned into times first.")
    if not comparison.unit:
        yield _("The numbers were read as times, so lower is better.")
    named = [series.unit for series in sides if series.unit]
    if comparison.numbers == "times" and any(map(is_rate, named)):
        yield _("A file names a rate, but the numbers were read as times, as you asked.")
    elif comparison.numbers == "rates" and not all(map(is_rate, named)):
        yield _("A file names a time, but the numbers were read as rates, as you asked.")
    elif 0 < len(named) < len(sides):
        yield _("One side names no unit, so it was read in {unit} too.").format(unit=named[0])
    if notes := list(dict.fromkeys(note for series in sides for note in series.notes)):
        yield stopped(titled(_("On reading"), clauses(notes)))
    runs = min(len(speedup.before), len(speedup.after))
    if runs < samples_needed(_TAILS[-1], STEADY_TAIL):
        message = _(
            "P95 needs {a} runs and P99 {b}; they are steady to about 10% from {c:,} and {d:,}."
        )
        a, b, c, d = (samples_needed(p, beyond) for beyond in (1, STEADY_TAIL) for p in _TAILS)
        yield message.format(a=a, b=b, c=c, d=d)
