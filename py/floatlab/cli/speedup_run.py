"""What `floatlab speedup` does, and prints."""

import sys
from collections import Counter

from floatlab.cli.common import Arguments, print_json, print_table, text_hints
from floatlab.errors import InputError, quoted
from floatlab.floats.closeness import checked_tolerance
from floatlab.floats.text import parse_number
from floatlab.i18n import _, listing, titled
from floatlab.readers.files import check_standard_input, read_all
from floatlab.readers.timings import MAX_TIMINGS_BYTES, read_timings
from floatlab.readers.timings.series import Series
from floatlab.stats.intervals import LEVEL
from floatlab.timing import report
from floatlab.timing.matching import (
    TimingComparison,
    UnclearHeadingError,
    across_files,
    matches,
    series_names,
)


def run_speedup(arguments: Arguments) -> int:
    before, after = (
        {path: _read(path, arguments) for path in paths} for paths in _paths_of(arguments)
    )
    old, new = (next(iter(side.values()), []) for side in (before, after))
    found = matches(old, new, arguments.name)
    if arguments.json and len(found) > 1 and not arguments.all:
        message = _("the files hold several benchmarks: add --all, or --name and one of {names}")
        raise InputError(message.format(names=series_names([first for first, _second in found])))
    level = 1 - (1 - LEVEL) / len(found)  # many comparisons share one allowance of false alarms
    in_before, in_after = across_files(before), across_files(after or before)
    comparisons = [_compared(in_before[a], in_after[b], arguments, level) for a, b in found]
    if arguments.json:
        print_json(list(map(_as_json, comparisons)) if arguments.all else _as_json(comparisons[0]))
    elif len(comparisons) == 1:
        _print_one(comparisons[0])
    else:
        _print_many(comparisons)
    used = {series for match in found for series in match}
    if not arguments.name and (left := [each for each in old + new if each not in used]):
        print(_("On one side only: {names}").format(names=series_names(left)), file=sys.stderr)
    verdicts = {each.speedup.verdict for each in comparisons}
    if "within-threshold" in verdicts and arguments.threshold is None:
        hint = _("To judge a smaller change, give several files a side, with --before and --after.")
        print(hint, file=sys.stderr)
    return int("slower" in verdicts)


def _paths_of(arguments: Arguments) -> tuple[list[str], list[str]]:
    files, before, after = arguments.files, arguments.before, arguments.after
    check_standard_input([*files, *before, *after])
    if len(files) in (1, 2) and not (before or after):
        return files[:1], files[1:]
    if files or not (before and after):
        raise InputError(_("give BEFORE and AFTER, or --before FILE... --after FILE..."))
    for side in (before, after):
        if repeated := [path for path, count in Counter(side).items() if count > 1]:
            raise InputError(_("{name} is on one side twice").format(name=quoted(repeated[0])))
    return before, after


def _read(path: str, arguments: Arguments) -> list[Series]:
    data = read_all(path, MAX_TIMINGS_BYTES)
    try:
        if not (found := read_timings(data, text_hints(arguments), arguments.column)):
            raise InputError(_("it is empty"))
    except InputError as error:
        error.args = (titled(path, error),)  # an AmbiguousError keeps its hint
        raise
    return found


def _compared(
    before: list[Series], after: list[Series], arguments: Arguments, level: float
) -> TimingComparison:
    if arguments.rates and arguments.times:
        raise InputError(_("give --rates or --times, not both"))
    numbers = "rates" if arguments.rates else "times" if arguments.times else "auto"
    threshold = None if arguments.threshold is None else _parse_threshold(arguments.threshold)
    try:
        return TimingComparison.of(before, after, numbers, level, threshold)
    except UnclearHeadingError as error:
        raise InputError(titled(error, _("add --times or --rates"))) from None
    except InputError as error:
        names = dict.fromkeys(series.name for series in before + after if series.name)
        raise InputError(titled(listing(names), error) if names else error) from None


def _parse_threshold(text: str) -> float:
    return checked_tolerance(parse_number(text.removesuffix("%")), "--threshold") / 100


def _as_json(comparison: TimingComparison) -> dict[str, object]:
    result = comparison.speedup
    sides = {
        "before": (comparison.before, result.before),
        "after": (comparison.after, result.after),
    }
    return {
        "median_ratio": result.median_ratio,
        "interval": result.interval,
        "level": result.level,
        "beyond_noise": result.beyond_noise,
        "verdict": result.verdict,
        "threshold": result.threshold,
        "drift": result.drift,
        "runs_needed": result.runs_needed,
        "mean_difference": result.mean_difference,
        "difference_interval": result.difference_interval,
        "unit": comparison.unit,
        **{
            side: {"name": files[0].name, "files": len(files), "runs": len(times)}
            | report.summary_of(times)
            for side, (files, times) in sides.items()
        },
        "notes": list(report.cautions(comparison)),
    }


def _print_one(comparison: TimingComparison) -> None:
    result, names = comparison.speedup, ("", comparison.before[0].name, comparison.after[0].name)
    rows = zip(report.summary_rows(comparison), names, strict=True)
    print_table([[*row, name] for row, name in rows])
    lines = (
        report.SPEEDUP_LABELS[result.verdict],
        report.ratio_sentence(result),
        report.advice(result),
    )
    print("", *filter(None, lines), sep="\n", end="\n\n")
    print(report.difference_sentence(comparison), *report.cautions(comparison), sep="\n")


def _print_many(comparisons: list[TimingComparison]) -> None:
    level = report.level_text(comparisons[0].speedup.level)
    interval = _("{level} interval").format(level=level)
    rows = [["", _("runs"), _("ratio of medians"), interval, _("runs to settle it"), ""]]
    for comparison in comparisons:
        result = comparison.speedup
        rows.append(
            [
                comparison.before[0].name,
                f"{len(result.before):,}, {len(result.after):,}",
                report.ratio_text(result.median_ratio),
                report.span_text(*result.interval),
                f"{result.runs_needed:,}" if result.runs_needed else "",
                report.SPEEDUP_LABELS[result.verdict],
            ]
        )
    print_table(rows)
    message = _(
        "Ratios are of times, before over after. The intervals are widened so that they all hold "
        "together {level} of the time; --name shows one alone, in full."
    )
    print("\n" + message.format(level=report.level_text(LEVEL)))
    if threshold := comparisons[0].speedup.threshold:
        message = _("A change of less than {threshold} is too small to call.")
        print(message.format(threshold=report.percent_text(threshold)))
