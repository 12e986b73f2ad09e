"""What `floatlab speedup` does, and prints."""

import sys
from contextlib import nullcontext
from pathlib import Path

from floatlab.cli.kit import Arguments, print_json, print_table
from floatlab.errors import InputError
from floatlab.experiments.timings import report
from floatlab.experiments.timings.files import MOST_BYTES, read_timings
from floatlab.experiments.timings.matching import Comparison, Match, listed, matches
from floatlab.experiments.timings.series import Series
from floatlab.i18n import _, listing, titled
from floatlab.stats.intervals import LEVEL


def speedup(arguments: Arguments) -> int:
    before, after = read(arguments.before), read(arguments.after) if arguments.after else []
    found = matches(before, after, arguments.name)
    if arguments.json and len(found) > 1 and not arguments.all:
        message = _("the files hold several benchmarks: add --all, or --name and one of {names}")
        raise InputError(message.format(names=listed([old for old, _new in found])))
    level = 1 - (1 - LEVEL) / len(found)  # many comparisons share one allowance of false alarms
    comparisons = [compared(match, arguments.rates, level) for match in found]
    if arguments.json:
        print_json(list(map(as_json, comparisons)) if arguments.all else as_json(comparisons[0]))
    elif len(comparisons) == 1:
        print_one(comparisons[0])
    else:
        print_many(comparisons)
    used = {series for match in found for series in match}
    if not arguments.name and (left := [each for each in before + after if each not in used]):
        print(_("On one side only: {names}").format(names=listed(left)), file=sys.stderr)
    return int(any(each.speedup.verdict == "slower" for each in comparisons))


def read(path: str) -> list[Series]:
    with nullcontext(sys.stdin) if path == "-" else Path(path).open(encoding="utf-8") as file:
        text = file.read(MOST_BYTES + 1)
    try:
        if not (found := read_timings(text)):
            raise InputError(_("it is empty"))
    except InputError as error:
        raise InputError(titled(path, error)) from None
    return found


def compared(match: Match, rates: bool, level: float) -> Comparison:
    try:
        return Comparison.of(*match, rates, level)
    except InputError as error:
        names = dict.fromkeys(series.name for series in match if series.name)
        raise InputError(titled(listing(names), error) if names else error) from None


def as_json(comparison: Comparison) -> dict[str, object]:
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
        "runs_needed": result.runs_needed,
        "mean_difference": result.mean_difference,
        "difference_interval": result.difference_interval,
        "unit": comparison.unit,
        **{
            side: {"name": series.name, "runs": len(times)} | report.summary_of(times)
            for side, (series, times) in sides.items()
        },
        "notes": list(report.cautions(comparison)),
    }


def print_one(comparison: Comparison) -> None:
    result, names = comparison.speedup, ("", comparison.before.name, comparison.after.name)
    rows = zip(report.summary_rows(comparison), names, strict=True)
    print_table([[*row, name] for row, name in rows])
    lines = (report.VERDICTS[result.verdict], report.ratio_sentence(result), report.advice(result))
    print("", *filter(None, lines), sep="\n", end="\n\n")
    print(report.difference_sentence(comparison), *report.cautions(comparison), sep="\n")


def print_many(comparisons: list[Comparison]) -> None:
    level = report.level_text(comparisons[0].speedup.level)
    interval = _("{level} interval").format(level=level)
    rows = [["", _("runs"), _("ratio of medians"), interval, _("runs to settle it"), ""]]
    for comparison in comparisons:
        result = comparison.speedup
        rows.append(
            [
                comparison.before.name,
                f"{len(result.before):,}, {len(result.after):,}",
                report.ratio_text(result.median_ratio),
                report.span_text(*result.interval),
                f"{result.runs_needed:,}" if result.runs_needed else "",
                report.VERDICTS[result.verdict],
            ]
        )
    print_table(rows)
    message = _(
        "Ratios are of times, before over after. The intervals are widened so that they all hold "
        "together {level} of the time; --name shows one alone, in full."
    )
    print("\n" + message.format(level=report.level_text(LEVEL)))
