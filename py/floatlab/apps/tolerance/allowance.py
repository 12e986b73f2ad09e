"""A plot of the difference that a rule allows at each size."""

import math

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup

from floatlab.apps.kit.layers import Band, Bands, Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.plots import Plot, series_in_words
from floatlab.floats.closeness import Judgement, Rule
from floatlab.floats.text import brief
from floatlab.i18n import _

_POINTS = 150  # along the curve, about


class AllowancePlot(Plot):
    """A demonstration can cover the layers `pair` and `pair_label`."""

    def __init__(self) -> None:
        super().__init__(x="log", y="log")
        self.region = Bands(self)
        self.curve = Lines(self)
        self.points = Dots(
            self,
            "pair",
            tint="card",
            fill=Field("tint"),
            size=Field("size"),
            tooltips={"": "what", _("size"): "x", _("difference"): "y"},
        )
        self.names = Labels(self)
        self.pair_name = Labels(self, "pair_label")

    def update(self, rule: Rule, judgement: Judgement) -> Markup:
        rtol, atol = judgement.rtol, judgement.atol
        self.x.cover([2e-9, 5e8, judgement.size], zero=True)
        self.y.cover([2e-13, 500, judgement.gap, atol], zero=True)
        knee = atol / rtol if rtol and atol else math.nan
        knees = [knee] if self.x.low < knee < self.x.high else []

        sizes = np.unique([0, *knees, *_round_sizes(self.x.low, self.x.high)])
        allowed = rule.allowance(sizes, sizes, rtol, atol)
        on_scale = (allowed >= self.y.low) & (allowed <= self.y.high)
        self.region.show([Band(sizes, 0, np.nan_to_num(allowed), "a")])
        self.curve.show([Line(sizes[on_scale], allowed[on_scale], "a", series="allowed")])

        regions = [
            Label(math.inf, 0, _("close"), "a", bold=True, dx=-4, dy=-8, series="allowed"),
            Label(0, math.inf, _("not close"), bold=True, dx=2, dy=11),
        ]
        knee_names = [
            Label(x, y, _("knee at {size}").format(size=brief(x, 2)), "a", dy=14, series="allowed")
            for x, y in zip(knees, allowed[np.isin(sizes, knees)].tolist(), strict=True)
        ]
        self.names.show([*regions, *knee_names])

        text, tint = (_("✓ your pair"), "good") if judgement.passed else (_("✗ your pair"), "bad")
        has_place = math.isfinite(judgement.size) and not math.isnan(judgement.gap)
        pairs = [Label(judgement.size, judgement.gap, text, tint, True, dy=-16)] * has_place
        self.pair_name.show(pairs)

        # The curve's points are there for their tooltips: only the knee has a size.
        counts = [on_scale.sum(), len(pairs)]
        self.points.show(
            np.append(sizes[on_scale], [pair.x for pair in pairs]),
            np.append(allowed[on_scale], [pair.y for pair in pairs]),
            what=np.repeat([_("the most that passes"), text], counts),
            tint=np.repeat(["a", tint], counts),
            size=np.append(8 * (sizes[on_scale] == knee), [13] * len(pairs)),
        )
        return self.markup(
            _("The difference that the rule allows, against the size of the numbers"),
            [
                series_in_words(_("allowed"), sizes, allowed, most=7),
                *(series_in_words(text, [pair.x], [pair.y]) for pair in pairs),
            ],
            x_label=_("size of the numbers"),
            y_label=_("difference"),
        )


def _round_sizes(low: float, high: float) -> list[float]:
    """Sizes with two digits, spread evenly over a log axis."""
    return [float(f"{size:.1e}") for size in np.geomspace(low, high, _POINTS).tolist()]
