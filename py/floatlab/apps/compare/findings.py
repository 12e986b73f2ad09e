"""The sections of a comparison's report, for the workbench and for the page that it saves."""

from collections.abc import Callable

from markupsafe import Markup

from floatlab.apps.compare.frontier_plot import FrontierPlot
from floatlab.apps.kit.logits import VERDICT_STYLES
from floatlab.apps.kit.markup import badge, fold, join, minus, note, sentence, table, tag
from floatlab.apps.kit.views import Views
from floatlab.compare import summary
from floatlab.compare.comparison import Comparison
from floatlab.compare.report import Report
from floatlab.compare.verdict import BUG, Verdict
from floatlab.floats.text import brief
from floatlab.i18n import _

MOST_LAYERS = 200


def answer(tensor: Comparison) -> tuple[str, str]:
    """Its colour, and its words."""
    colour, sign = VERDICT_STYLES[tensor.verdict.answer]
    return colour, f"{sign} {summary.headline(tensor)}"


def whole_verdict(report: Report) -> Markup:
    is_bad = not report.is_matched or "less accurate" in report.failures
    colour, sign = VERDICT_STYLES[BUG if is_bad else report.verdict.answer]
    headline = f"{sign} {summary.report_headline(report)}"
    measures = {} if report.is_only_unmatched else summary.metrics(report.focus)
    return _card(colour, headline, summary.report_subject(report), report.verdict, measures)


def tensor_verdict(tensor: Comparison) -> Markup:
    return _card(*answer(tensor), summary.subject(tensor), tensor.verdict, summary.metrics(tensor))


def _card(
    colour: str, text: str, subject: str, verdict: Verdict, measures: dict[str, str]
) -> Markup:
    facts = [tag("div", tag("dt", name), tag("dd", value)) for name, value in measures.items()]
    return tag(
        "div",
        tag("p", tag("b", text, class_="answer"), tag("span", subject, class_="note")),
        tag("ul", (tag("li", line) for line in verdict.evidence)),
        facts and tag("dl", facts, class_="measures"),
        class_=f"verdict {colour}",
    )


def overview(report: Report, name_cell: Callable[[Comparison, str], object]) -> Markup:
    """What was left out or unmatched, and a row for each tensor if there are several."""
    said = list(summary.overview(report))
    shown = summary.tensors_around_focus(report, MOST_LAYERS)
    head, *rows = summary.layer_rows(shown)
    cells = (
        [name_cell(tensor, row[0]), *row[1:-1], tag("span", text, class_=f"badge {colour}")]
        for tensor, row in zip(shown, rows, strict=True)
        for colour, text in [answer(tensor)]
    )
    title = summary.layers_title(shown, report)
    return join(
        map(note, report.notes[:20]),
        said and sentence(*said),
        len(shown) < len(report.tensors) and note(title),
        len(shown) > 1
        and tag(
            "div", table(head, cells), class_="layers", role="region", aria_label=title, tabindex=0
        ),
    )


def mismatches(
    tensor: Comparison, plot: object, index_cell: Callable[[int, str], object] | None = None
) -> Markup:
    """`index_cell` makes a row's heading from its element's flat position and its index."""
    first, *rest = summary.mismatches(tensor)
    head, *rows = summary.worst_rows(tensor)
    cells = (
        [index_cell(each.place, index) if index_cell else index, *map(minus, numbers)]
        for each, (index, *numbers) in zip(tensor.scan.worst, rows, strict=True)
    )
    return join(
        sentence(
            badge(tensor.passed, _("Close.") if tensor.passed else _("Not close.")), first, *rest
        ),
        plot,
        rows and [tag("h3", _("The worst values")), table(head, cells, "worst")],
    )


def places(tensor: Comparison, error_map: object) -> Markup:
    return tag("div", tag("div", error_map), ulp_histogram(tensor), class_="places")


def ulp_histogram(tensor: Comparison) -> Markup:
    bins = summary.ulp_bins(tensor)
    most = max(count for _name, count in bins) or 1
    rows = (
        tag(
            "tr",
            tag("th", name, scope="row"),
            tag("td", count > 0 and tag("i", style=f"width:{100 * count / most:.1f}%")),
            tag("td", f"{count:,}"),
        )
        for name, count in bins
    )
    return tag(
        "table", tag("caption", summary.ulp_title(tensor)), tag("tbody", rows), class_="histogram"
    )


def frontier(tensor: Comparison, views: Views) -> Markup:
    if not tensor.charts:
        return join()
    rows = [[brief(rtol), brief(atol)] for rtol, atol in tensor.charts.frontier.points]
    return join(
        views.plot(FrontierPlot).update(tensor, tensor.charts.frontier.points),
        note(summary.frontier_caution(tensor)),
        fold(_("The smallest tolerances, as a table"), table(["rtol", "atol"], rows, "narrow")),
    )


def calibration(report: Report, tensor: Comparison, code: Callable[[str], Markup]) -> Markup:
    if not (found := tensor.calibration):
        return join()
    first, *rest = found.sentences
    return join(
        map(note, summary.which_tensor(report, tensor)),
        sentence(tag("b", first), *rest),
        map(code, found.assertions.values()),
    )
