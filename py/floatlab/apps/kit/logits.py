"""A logits report, for the chapter and the workbench alike. It needs only the shared styles."""

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike, NDArray

from floatlab.apps.kit.layers import Dots, Line, Lines
from floatlab.apps.kit.markup import fold, join, minus, note, sentence, table, tag
from floatlab.apps.kit.plots import Plot, cloud_in_words, legend
from floatlab.apps.kit.views import Views
from floatlab.compare.logits import LogitsReport
from floatlab.compare.verdict import BUG, CANNOT_TELL, ROUNDING, Verdict
from floatlab.compare.words import logits as words
from floatlab.i18n import _, for_later, stopped

VERDICT_STYLES = {ROUNDING: ("good", "✓"), BUG: ("bad", "✗"), CANNOT_TELL: ("ink", "?")}
_RULES = (
    for_later("In a tie for the top logit, the first token wins."),
    for_later(
        "A masked logit (-inf, or over 5,000 below both 0 and its row's best) is left out of the "
        "errors. Masks on one side only are counted."
    ),
    for_later(
        "KL skips the tokens to which expected gives probability 0, and is infinite if only actual "
        "does. A target with probability 0 is counted, and left out of both perplexities."
    ),
    for_later(
        "A row with NaN, +inf or nothing but -inf counts as a disagreement, and is left out of "
        "the other figures."
    ),
)
_MOST_DOTS = 1000  # of one kind; more are thinned
_GRID = 120, 40  # cells across and up, each of which then keeps one dot


def verdict_sentence(verdict: Verdict) -> Markup:
    colour, sign = VERDICT_STYLES[verdict.answer]
    label = tag("span", f"{sign} {stopped(verdict.label)}", class_=f"badge {colour}")
    return sentence(label, *verdict.evidence)


def metrics_table(report: LogitsReport) -> Markup:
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
        fold(_("Rules for ties, zeros, masks and NaN"), (note(_(rule)) for rule in _RULES)),
    )


def margins(
    report: LogitsReport, views: Views, on_point: str | None = None, chosen: int | None = None
) -> Markup:
    """The plot of the flips against their margins, and its table."""
    positions = report.positions
    plot = views.plot(MarginsPlot).update(
        positions.margin, positions.swing, positions.flipped, on_point, chosen
    )
    return join(plot, margins_table(report))


def margins_table(report: LogitsReport) -> Markup:
    rows = [
        [words.band_name(band), f"{band.positions:,}", f"{band.flips:,}"]
        for band in report.bands
        if band.positions
    ]
    head = [_("Margin"), _("Positions"), _("Flips")]
    return fold(_("Flips by margin, as a table"), table(head, rows))


class MarginsPlot(Plot):
    """A dot for each position. Only above the diagonal is the error large enough for a flip."""

    def __init__(self) -> None:
        super().__init__(x="log", y="log")
        tooltips = {_("position"): "key", _("margin"): "x", _("moved by"): "y", "": "series"}
        self.diagonal = Lines(self)
        self.ring = Dots(self, "chosen", tint="ink", fill="card", size=17)
        self.kept = Dots(self, "kept", alpha=0.6)
        self.flips = Dots(self, "flips", tint="loss", marker="square", size=9)
        self.targets = Dots(self, alpha=0, tooltips=tooltips)

    def update(
        self,
        margin: ArrayLike,
        swing: ArrayLike,
        flipped: ArrayLike,
        on_point: str | None = None,
        chosen: int | None = None,
    ) -> Markup:
        """The arrays have an entry for each position. A click sends `on_point` the position."""
        x, y, is_flip = np.asarray(margin, float), np.asarray(swing, float), np.asarray(flipped)
        is_finite = np.isfinite(x) & np.isfinite(y)
        for limits, values in ((self.x, x[is_finite]), (self.y, y[is_finite])):
            positive = values[values > 0]
            ends = [positive.min(), positive.max()] if len(positive) else []
            limits.cover(ends, zero=bool((values == 0).any()))

        same, flip, equal = _("same token"), _("flip"), _("error equal to the margin")
        ends = [max(self.x.low, self.y.low), min(self.x.high, self.y.high)]
        self.diagonal.show([Line(ends, ends, "ink", 1.25, True, equal)] * (ends[0] < ends[1]))
        kept, flips = (np.flatnonzero(is_finite & (is_flip == each)) for each in (False, True))
        in_words = [
            cloud_in_words(_("Margins where the token flipped"), x[flips]),
            cloud_in_words(_("Margins where it did not"), x[kept]),
        ]
        kept, flips = (each[self._visible(x[each], y[each])] for each in (kept, flips))
        self.kept.show(x[kept], y[kept], series=same)
        self.flips.show(x[flips], y[flips], series=flip)
        shown = np.append(flips, kept)
        self.targets.show(
            x[shown], y[shown], key=shown, series=np.where(is_flip[shown], flip, same)
        )
        ringed = slice(0) if chosen is None else slice(chosen, chosen + 1)
        self.ring.show(x[ringed], y[ringed])

        plot = self.markup(
            _("Each position's error against its top-two margin. The table below counts them."),
            in_words,
            x_label=_("margin between expected's top two logits"),
            y_label=_("how far the error moved that margin"),
            on_point=on_point,
        )
        return join(plot, legend(("●", "a", same), ("■", "loss", flip), ("┄", "ink", equal)))

    def _visible(self, x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.intp]:
        """Indices of the dots to draw: all of a few, or else the first in each cell of a grid."""
        if len(x) <= _MOST_DOTS:
            return np.arange(len(x))
        across, up = np.rint(_GRID[0] * self.x.fraction(x)), np.rint(_GRID[1] * self.y.fraction(y))
        return np.unique(across * (_GRID[1] + 1) + up, return_index=True)[1]
