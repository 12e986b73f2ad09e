"""One block of a block format, and what an outlier does to its neighbours."""

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup
from numpy.typing import NDArray

from floatlab.apps.bits.state import BitsState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.layers import Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.markup import about, fold, join, literal, say, sentence, snippet, tinted
from floatlab.apps.kit.plots import Plot, legend, series_in_words
from floatlab.apps.kit.section import Section, figure
from floatlab.experiments.outliers import LENGTH, OUTLIER_INDEX, RoundedBlock
from floatlab.floats.blocks import BLOCK_FORMATS
from floatlab.i18n import _

_MAIN_FORMATS = ("mxfp8", "mxfp6", "mxfp4")
_EDGE = 4.4  # no ordinary value is rounded to anything larger


class Block(Section):
    state: BitsState

    @figure("entries")
    def block_settings(self) -> Markup:
        main = {name: BLOCK_FORMATS[name].label for name in _MAIN_FORMATS}
        others = {name: each.label for name, each in BLOCK_FORMATS.items() if name not in main}
        chosen = self.state.block.name
        return join(
            ui.row(
                ui.slider(self.state, "outlier", _("Outlier")),
                ui.radios("block", _("Block format"), main, chosen, "segments"),
            ),
            fold(
                _("More formats"),
                ui.row(ui.radios("block", _("Other formats"), others, chosen, "chips")),
            ),
        )

    @figure("block", "outlier")
    def shared_scale(self) -> Markup:
        format, outlier = self.state.block, self.state.outlier
        block, without = RoundedBlock.of(outlier, format), RoundedBlock.of(0, format)
        message = _(
            "The outlier's block has the scale {scale}, so its finest step is {step}. "
            "That turns {zeroed} of the other {n} values into zero; the mean error is {error}. "
            "With no outlier, those figures are {zeroed_without} and {error_without}."
        )
        return join(
            self.views.plot(BlockPlot).update(block),
            sentence(
                say(
                    message,
                    scale=about(block.outlier_scale, 5),
                    step=about(block.finest_step),
                    n=LENGTH - 1,
                    zeroed=tinted(block.zeroed, "loss", _("became zero")),
                    error=about(block.mean_error, 2),
                    zeroed_without=without.zeroed,
                    error_without=about(without.mean_error, 2),
                )
            ),
            snippet(
                "import floatlab",
                "from floatlab.experiments.outliers import block_with",
                "",
                f"values = block_with(outlier={literal(outlier)})",
                f'print(floatlab.round_to(values, "{format.name}"))',
            ),
        )


class BlockPlot(Plot):
    """Each value, and the level that it is rounded to. A large outlier is drawn at the edge."""

    def __init__(self) -> None:
        super().__init__()
        self.figure.update(min_border_top=22)
        self.figure.grid.visible = False  # its lines would be taken for levels
        self.x.set(-1, LENGTH)
        self.y.set(-1.06 * _EDGE, 1.06 * _EDGE)
        self.levels = Lines(self, "levels")
        self.moves = Lines(self, "moves")
        tooltips = {_("index"): "x", _("value"): "value", _("stores"): "stored"}
        self.values = Dots(
            self, "values", tint="muted", fill="card", marker=Field("marker"), size=7
        )
        self.stored = Dots(
            self, "stored", tint=Field("tint"), marker=Field("marker"), size=8, tooltips=tooltips
        )
        self.outlier = Labels(self, "outlier")

    def update(self, block: RoundedBlock) -> Markup:
        places, size = np.arange(LENGTH), block.format.size
        self.levels.show(
            _rules(n * size - 0.5, (n + 1) * size - 0.5, levels[abs(levels) < _EDGE])
            for n, levels in enumerate(block.levels())
        )
        before, after = (each.clip(-_EDGE, _EDGE) for each in (block.values, block.stored))
        is_lost = (block.stored == 0) & (places != OUTLIER_INDEX)
        tints = np.where(is_lost, "loss", np.where(places == OUTLIER_INDEX, "b", "a"))
        series = np.where(is_lost, _("became zero"), _("as stored"))
        self.moves.show(
            Line(x, [start, end], tint, 1.25, series=name)
            for x, start, end, tint, name in zip(
                places, before, after, tints.tolist(), series.tolist(), strict=True
            )
        )
        beyond = "triangle" if block.values[OUTLIER_INDEX] > 0 else "inverted_triangle"
        markers = np.where(before != block.values, beyond, "circle")
        self.values.show(places, before, marker=markers, series=_("as given"))
        self.stored.show(
            places,
            after,
            value=block.values,
            stored=block.stored,
            tint=tints,
            marker=np.where(after != block.stored, beyond, np.where(is_lost, "square", "circle")),
            series=series,
        )
        text = _("outlier, stored as {value}").format(
            value=about(block.stored[OUTLIER_INDEX].item(), 4)
        )
        self.outlier.show(
            [Label(OUTLIER_INDEX, after[OUTLIER_INDEX], text, "b", True, 9, 0, "left")]
        )
        return join(
            self.markup(
                _("The values of a block, before and after rounding"),
                [
                    series_in_words(_("as given"), places, block.values, LENGTH),
                    series_in_words(_("as stored"), places, block.stored, LENGTH),
                ],
                x_label=_("index"),
                y_label=_("value; the lines are all that the block can hold"),
            ),
            legend(
                ("○", "ink", _("as given")),
                ("●", "a", _("as stored")),
                ("■", "loss", _("became zero")),
            ),
        )


def _rules(left: float, right: float, heights: NDArray[np.float64]) -> Line:
    """Level lines as one, broken by NaN: hundreds of separate ones are slow to send."""
    return Line(np.tile([left, right, np.nan], len(heights)), heights.repeat(3), "faint", 0.75)
