"""`floatlab compare`. Its imports wait until it runs, so that the other commands start quickly."""

import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from floatlab.cli.common import (
    Arguments,
    Commands,
    add_text_options,
    print_json,
    print_table,
    text_hints,
    wrapped,
)
from floatlab.errors import InputError
from floatlab.floats.arrays import Array, namespace_for
from floatlab.floats.blocks import BLOCK_FORMATS
from floatlab.floats.closeness import RULES
from floatlab.floats.formats import NAMED_FORMATS
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _, listing, titled

if TYPE_CHECKING:
    from floatlab.compare.report import Report
    from floatlab.compare.request import Request
    from floatlab.compare.work import Work

QUIET_SECONDS = 1.0  # before any progress is shown
_MAX_LAYERS = 40  # rows of the table of tensors


def add_commands(commands: Commands) -> None:
    purpose = _("say whether two outputs differ by rounding or by a bug")
    option = commands.add("compare", _run, purpose, json=True, device=True)
    option(
        "actual",
        help=_(
            ".npy, .npz, safetensors, .bin, CSV, JSON or a printed array; - reads standard input"
        ),
    )
    option("expected", help=_("the output that it should match"))
    option("--rule", default="torch", help=_("{names}; default torch").format(names=listing(RULES)))
    option("--rtol", help=_("default: the rule's, at the narrower dtype"))
    option("--atol", help=_("likewise"))
    option("--equal-nan", action="store_true", help=_("let NaN match NaN"))
    option(
        "--fail-on",
        type=str.lower,
        choices=("any", "tolerance", "bug", "doubt"),
        default="any",
        help=_(
            "what exits 1: the tolerance alone, a bug alone, any verdict but rounding, "
            "or (the default) any of the first two"
        ),
    )
    option(
        "--format",
        help=_("the narrowest format that the computation uses, if you know it: {names}").format(
            names=listing([*NAMED_FORMATS, "eXmY", *BLOCK_FORMATS])
        ),
    )
    option("--reference", metavar="FILE", help=_("the same computation in higher precision"))
    option("--tensor", metavar="NAME", help=_("compare this tensor alone"))
    several = {"nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}
    option("--good", **several, help=_("further correct outputs, to calibrate a tolerance"))
    option("--bad", **several, help=_("outputs that the tolerance must reject"))
    option("--logits", action="store_true", help=_("rows are positions: add the logits report"))
    option(
        "--targets",
        metavar="FILE",
        help=_("each position's true token, for perplexity; implies --logits"),
    )
    option(
        "--dtype",
        help=_("of bare values, and of a .npy that lost its type: fp32, bf16, int32, ..."),
    )
    option("--expected-dtype", metavar="DTYPE", help=_("likewise, where expected's is another"))
    option("--reference-dtype", metavar="DTYPE", help=_("likewise"))
    option("--shape", help=_("of bare values, such as 12,50257; one length may be -1"))
    add_text_options(option)
    option(
        "--ignore-labels",
        action="store_true",
        help=_("compare by position, whatever the headings, row names, titles and text fields"),
    )
    option("--html", type=Path, metavar="FILE", help=_("also save the report as a page"))


def _run(arguments: Arguments) -> int:
    from floatlab.compare.report import compare
    from floatlab.readers.tensors import LabelError

    request = _request_of(arguments)
    if arguments.html:
        from floatlab.apps.compare.saved_report import SIGNATURE, report_html
        from floatlab.saving import check_output, save

        check_output(arguments.html, SIGNATURE)
    try:
        report = _with_progress(compare(request))
    except LabelError as error:
        raise InputError(
            _("{error} (--ignore-labels compares by position)").format(error=error)
        ) from None
    if report.uncalibrated:
        raise InputError(report.uncalibrated[0])
    if arguments.html:
        save(arguments.html, report_html(report), SIGNATURE)
    if arguments.json:
        print_json(report.to_json())
    else:
        _print_report(report)
    return 0 if report.passed else 1


def _request_of(arguments: Arguments) -> "Request":
    from floatlab.compare.measure.tolerance import Settings
    from floatlab.compare.request import Request
    from floatlab.readers import read_path
    from floatlab.readers.files import check_standard_input
    from floatlab.readers.hints import Hints, UntypedError, dtype_named, shape_from
    from floatlab.readers.tensors import Source

    xp = namespace_for(arguments.device)
    rtol, atol = (text and parse_number(text) for text in (arguments.rtol, arguments.atol))
    settings = Settings.of(arguments.rule, rtol, atol, arguments.format, arguments.equal_nan)
    shape = shape_from(arguments.shape) if arguments.shape else None
    hints = replace(text_hints(arguments), shape=shape, ignores_labels=arguments.ignore_labels)
    singles = arguments.actual, arguments.expected, arguments.reference, arguments.targets
    check_standard_input([*singles, *arguments.good, *arguments.bad])

    def read(path: str, own_dtype: str | None = None) -> Source:
        dtype = own_dtype or arguments.dtype
        try:
            return read_path(path, replace(hints, dtype=dtype and dtype_named(dtype)))
        except UntypedError as error:
            raise InputError(f"{error} (--dtype)") from None

    return Request(
        read(arguments.actual),
        read(arguments.expected, arguments.expected_dtype),
        settings,
        reference=arguments.reference and read(arguments.reference, arguments.reference_dtype),
        good=list(map(read, arguments.good)),
        bad=list(map(read, arguments.bad)),
        tensor=arguments.tensor,
        logits=arguments.logits or bool(arguments.targets),
        targets=arguments.targets and read_path(arguments.targets, Hints("int32", decimal="point")),
        xp=xp,
        fail_on=arguments.fail_on,
    )


def _with_progress(work: "Work[Report]") -> "Report":
    """Run the work, showing progress: on one line in a terminal, or a line per 10% in a log."""
    from floatlab.compare.work import finish

    began, shown, live = time.monotonic(), -1, sys.stderr.isatty()

    def show(done: float) -> None:
        nonlocal shown
        percent = int(100 * done) if live else 10 * int(10 * done)
        if percent > shown and time.monotonic() - began > QUIET_SECONDS:
            shown = percent
            line = _("Comparing: {percent}%").format(percent=percent)
            print(line, end="\r" if live else "\n", file=sys.stderr, flush=True)

    try:
        return finish(work, show)
    finally:
        if live and shown >= 0:
            print(" " * 20, end="\r", file=sys.stderr)


def _say(*sentences: str, indent: str = "") -> None:
    for sentence in sentences:
        print(wrapped(sentence, indent))


def _section(title: str, rows: list[list[str]]) -> None:
    print(f"\n{title}")
    print_table([["", *row] for row in rows])


def _print_report(report: "Report") -> None:
    from floatlab.compare import summary
    from floatlab.compare.words.logits import lines as logits_lines

    tensor = report.focus
    if preamble := [*report.notes, *summary.overview(report)]:
        _say(*preamble)
        if len(report.tensors) > 1:
            shown = summary.tensors_around_focus(report, _MAX_LAYERS)
            _section(summary.layers_title(shown, report), summary.layer_rows(shown))
        print()
    print(titled(summary.report_headline(report).upper(), summary.report_subject(report)))
    _say(*report.verdict.evidence, indent="  - ")
    print()
    if report.is_only_unmatched:  # the headline has not named it
        _say(*summary.which_tensor(report, tensor))
    _say(*summary.mismatches(tensor))
    if tensor.scan.worst:
        _section(_("Worst values"), summary.worst_rows(tensor))
    if tensor.charts and tensor.scan.errors.max_abs:
        _section(_("Errors"), list(map(list, summary.metrics(tensor).items())))
        bins = summary.ulp_bins(tensor)
        most = max(count for _name, count in bins)
        bars = [[name, f"{count:,}", "#" * -(-40 * count // most)] for name, count in bins]
        _section(summary.ulp_title(tensor), bars)
        points = [[brief(rtol), brief(atol)] for rtol, atol in tensor.charts.frontier.points]
        _section(_("Smallest tolerances that pass"), [["rtol", "atol"], *points])
        _say(summary.frontier_caution(tensor), indent="  ")
    cells: Array = tensor.charts.map.mismatches if tensor.charts else np.zeros(0)
    if cells.size > 16 and cells.any() and not cells.all():
        drawn = [["".join("#" if count else "." for count in row)] for row in cells]
        _section(_("Where the mismatches (#) are"), drawn)
    if report.logits:
        print(f"\n{_('Logits')}")
        _say(*logits_lines(report.logits), indent="  ")
    if report.calibration:
        print(f"\n{_('Calibration')}")
        _say(*summary.which_tensor(report, report.calibrated), indent="  ")
        _say(*report.calibration.sentences, indent="  ")
        print(*(f"    {line}" for line in report.calibration.assertions.values()), sep="\n")
    print()
    _say(summary.outcome(report))
