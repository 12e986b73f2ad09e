"""Each value's gap against its size, under the line of what the rule allows."""

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup

from floatlab.apps.compare.elements import element_columns, element_tooltips, outcomes
from floatlab.apps.kit.layers import Band, Bands, Dots, Line, Lines
from floatlab.apps.kit.markup import join, note
from floatlab.apps.kit.plots import Plot, cloud_in_words, legend, series_in_words
from floatlab.compare.measure.charts import Charts
from floatlab.compare.measure.elements import Elements
from floatlab.i18n import _


class GapPlot(Plot):
    """A sample of the values, and the worst."""

    def __init__(self) -> None:
        super().__init__(x="log", y="log")
        self.region, self.limit = Bands(self), Lines(self)
        self.dots = Dots(
            self,
            tint=Field("tint"),
            marker=Field("marker"),
            size=Field("size"),
            alpha=0.65,
            tooltips=element_tooltips() | {"": "series"},
        )
        self.ring = Dots(self, "opened", tint="ink", fill="card", size=15, alpha=0)
        self._drawn: Charts | None = None
        self._in_words: list[str] = []

    def update(
        self, charts: Charts, opened: Elements | None = None, on_point: str | None = None
    ) -> Markup:
        """`opened` gets a ring. A click sends `on_point` the element's flat position."""
        if charts is not self._drawn:
            self._draw(charts)
            self._drawn = charts
        if opened and opened.finite.all():
            self.ring.show(opened.sizes, opened.gaps)
        else:
            self.ring.show([], [])
        plot = self.markup(
            _("The gap at each value against its size, and the gap that the rule allows"),
            self._in_words,
            x_label=_("size of the value"),
            y_label=_("gap"),
            on_point=on_point,
        )
        return join(
            plot,
            legend(("▬", "good", _("allowed")), ("●", "a", _("passes")), ("■", "loss", _("fails"))),
            len(charts.dots.places) < charts.map.window.size
            and note(_("A sample of the values is drawn, with the worst.")),
        )

    def _draw(self, charts: Charts) -> None:
        dots, tolerance = charts.dots, charts.tolerance
        shown = np.flatnonzero(dots.finite)
        shown = shown[np.argsort(dots.failing[shown], kind="stable")]  # mismatches on top
        sizes, gaps, failing = dots.sizes[shown], dots.gaps[shown], dots.failing[shown]

        has_zero = bool((sizes == 0).any())
        self.x.cover(sizes.tolist(), zero=has_zero)
        along = np.append([0.0] * has_zero, np.geomspace(self.x.low, self.x.high, 60))
        with np.errstate(all="ignore"):
            allowed = tolerance.rule.allowance(along, along, tolerance.rtol, tolerance.atol)
        self.y.cover([*gaps.tolist(), allowed[len(allowed) // 2]], zero=True)

        on_scale = (allowed == 0) | ((allowed >= self.y.low) & (allowed <= self.y.high))
        self.region.show([Band(along, 0, allowed, "good", 0.2)])
        self.limit.show([Line(along[on_scale], allowed[on_scale], "good", series=_("allowed"))])
        columns = element_columns(dots, charts.map.window.layout)
        self.dots.show(
            sizes,
            gaps,
            tint=np.where(failing, "loss", "a"),
            marker=np.where(failing, "square", "circle"),
            size=np.where(failing, 6.5, 4.5),
            series=outcomes(failing),
            **{name: column[shown] for name, column in columns.items()},
        )
        self._in_words = [
            series_in_words(_("allowed"), along, allowed, most=5),
            cloud_in_words(_("Gaps that pass"), gaps[~failing]),
            cloud_in_words(_("Gaps that fail"), gaps[failing]),
        ]
