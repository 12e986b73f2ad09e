"""The smallest tolerances at which a pair passes."""

import math
from collections.abc import Sequence

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup

from floatlab.apps.kit.layers import Band, Bands, Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.plots import Plot
from floatlab.compare.comparison import Comparison
from floatlab.i18n import _


class FrontierPlot(Plot):
    """Every (rtol, atol) in the shaded region passes."""

    def __init__(self) -> None:
        super().__init__(x="log", y="log")
        self.region, self.edge = Bands(self), Lines(self)
        tooltips = {"": "what", "rtol": "x", "atol": "y"}
        self.points = Dots(self, tint=Field("tint"), size=Field("size"), tooltips=tooltips)
        self.names = Labels(self)

    def update(self, tensor: Comparison, points: Sequence[tuple[float, float]]) -> Markup:
        tolerance, (rtols, atols) = tensor.scan.tolerance, np.array(points).T
        self.x.cover([*rtols.tolist(), tolerance.rtol], zero=True)
        self.y.cover([*atols.tolist(), tolerance.atol], zero=True)
        across, up = np.append(np.repeat(rtols, 2)[1:], math.inf), np.repeat(atols, 2)
        self.region.show([Band(across, up, math.inf, "good", 0.2)])
        self.edge.show([Line(across, up, "good")])

        tint, sign = ("good", "✓") if tensor.passed else ("bad", "✗")
        yours, count = f"{sign} {_('your tolerance')}", len(points)
        self.points.show(
            [*rtols, tolerance.rtol],
            [*atols, tolerance.atol],
            tint=["good"] * count + [tint],
            size=[6] * count + [11],
            what=[_("passes")] * count + [yours],
        )
        self.names.show(
            [
                Label(math.inf, math.inf, _("passes"), "good", bold=True, dx=-4, dy=14),
                Label(tolerance.rtol, tolerance.atol, yours, tint, bold=True, dy=-16),
            ]
        )
        return self.markup(
            _("The smallest tolerances that pass. The table below lists them."),
            x_label="rtol",
            y_label="atol",
            kind="short",
        )
