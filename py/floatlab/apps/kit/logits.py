"""A logits report, for the chapter and the workbench alike. It needs only the shared styles."""

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit.markup import fold, join, minus, note, sentence, table, tag
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.compare.logits import LogitsReport
from floatlab.compare.verdict import BUG, CANNOT_TELL, ROUNDING, Verdict
from floatlab.compare.words import logits as words
from floatlab.floats.arrays import Array
from floatlab.i18n import _, stopped

LOOKS = {ROUNDING: ("good", "✓"), BUG: ("bad", "✗"), CANNOT_TELL: ("ink", "?")}
RULES = (
    _("In a tie for the top logit, the first token wins."),
    _(
        "A masked logit (-inf, or over 5,000 below both 0 and its row's best) is left out of the "
        "errors. Masks on one side only are counted."
    ),
    _(
        "KL skips the tokens to which expected gives probability 0, and is infinite if only actual "
        "does. A target with probability 0 is counted, and left out of both perplexities."
    ),
    _(
        "A row with NaN, +inf or nothing but -inf counts as a disagreement, and is left out of "
        "the other figures."
    ),
)


def logits_figures(report: LogitsReport) -> Markup:
    """The figures, and the flips against their margins."""
    return join(figures(report), margins(report))


def verdict(found: Verdict) -> Markup:
    colour, sign = LOOKS[found.answer]
    label = tag("span", f"{sign} {stopped(found.label)}", class_=f"badge {colour}")
    return sentence(label, *found.evidence)


def figures(report: LogitsReport) -> Markup:
    rows = (
        tag(
            "tr",
            tag("th", name, scope="row"),
            tag("td", tag("b", minus(value)), tag("div", detail, class_="note"), data_column=""),
        )
        for name, value, detail in words.figures(report)
    )
    return join(
        tag("table", tag("tbody", rows), class_="cards record"),
        map(note, words.remarks(report)),
        fold(_("Rules for ties, zeros, masks and NaN"), map(note, RULES)),
    )


def margins(report: LogitsReport) -> Markup:
    """A dot for each position. Only above the diagonal is the error large enough for a flip."""
    positions = report.positions
    shown = np.isfinite(positions.margin) & np.isfinite(positions.swing)
    margin, swing, flipped = (
        positions.margin[shown],
        positions.swing[shown],
        positions.flipped[shown],
    )
    plot = Plot(
        covering(margin, _("margin between expected's top two logits")),
        covering(swing, _("how far the error moved that margin")),
    )
    ends = [10.0 ** max(plot.x.low, plot.y.low), 10.0 ** min(plot.x.high, plot.y.high)]
    if ends[0] < ends[1]:
        plot.line(ends, ends, "thin dashed ink")
    scatter(plot, margin[~flipped], swing[~flipped], "cloud a")
    scatter(plot, margin[flipped], swing[flipped], "ringed square loss")
    plot.tell_range(_("Margins where the token flipped"), margin[flipped])
    plot.tell_range(_("Margins where it did not"), margin[~flipped])
    rows = [
        [words.band_name(band), f"{band.positions:,}", f"{band.flips:,}"]
        for band in report.bands
        if band.positions
    ]
    return join(
        plot.draw(
            _("Each position's error against its top-two margin. The table below counts them.")
        ),
        note(
            tag("span", "●", class_="tint a"),
            _("same token"),
            tag("span", "■", class_="tint loss"),
            _("flip"),
            tag("span", "┄", class_="tint ink"),
            _("error equal to the margin"),
        ),
        fold(
            _("Flips by margin, as a table"), table([_("Margin"), _("Positions"), _("Flips")], rows)
        ),
    )


def covering(values: Array, label: str) -> Axis:
    positive = values[values > 0]
    ends = [positive.min(), positive.max()] if len(positive) else []
    return Axis.covering(ends, label, zero=len(positive) < len(values))


def scatter(plot: Plot, xs: Array, ys: Array, kind: str) -> None:
    """Of dots that would cover each other, only the first is drawn."""
    cells = np.rint(2 * plot.x.percent(xs)) * 101 + np.rint(plot.y.percent(ys))
    first = list({cell: at for at, cell in reversed(list(enumerate(cells.tolist())))}.values())
    plot.dots(xs[first], ys[first], kind)
