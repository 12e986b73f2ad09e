"""The error map. Its axes count the tensor's own rows and columns, at every zoom."""

import math

import numpy as np
from bokeh.core.property.vectorization import Field
from bokeh.models import WheelZoomTool
from markupsafe import Markup

from floatlab.apps.compare.elements import element_columns, element_tooltips, outcomes
from floatlab.apps.kit.layers import Bars, Dots
from floatlab.apps.kit.markup import join, note, tag
from floatlab.apps.kit.plots import Plot
from floatlab.compare.measure.error_map import MAP_COLUMNS, MAP_ROWS, ErrorMap
from floatlab.compare.measure.windows import Window
from floatlab.floats.arrays import Array
from floatlab.floats.text import brief
from floatlab.i18n import _, titled
from floatlab.readers.tensors import Layout

_OPACITIES = (0, 0.1, 0.25, 0.45, 0.65, 0.85)  # of no error, and then of each shade
_FEWEST_IN_VIEW = 3  # elements along an axis
_EDGE = 0.5  # an element is centred on its index


class MapPlot(Plot):
    """Darker cells hold larger errors. Once a cell is one element, it shows that one's values."""

    def __init__(self) -> None:
        super().__init__()
        self.figure.grid.visible = False
        self.figure.min_border_left = 44
        for axis in self.figure.axis:
            axis.ticker.min_interval = 1
            axis.formatter.code = 'return Math.abs(tick).toLocaleString("en")'
        summed = {_("From"): "first", _("To"): "last", _("Mismatches"): "count"}
        summed[_("Largest error, as a share")] = "peak"
        single = element_tooltips() | {"": "outcome"}
        self.cells = Bars(self, "cells", tint="b", alpha=Field("alpha"), tooltips=summed)
        self.elements = Bars(self, "elements", tint="b", alpha=Field("alpha"), tooltips=single)
        self.specks = Dots(self, "mismatches", tint="ink", size=3)
        self.ring = Dots(self, "opened", tint="ink", fill="card", size=19, alpha=0)
        self.in_view: Window | None = None  # what the browser shows, as far as Python knows
        self._drawn: ErrorMap | None = None

    def update(
        self,
        whole: ErrorMap,
        shown: ErrorMap,
        opened: int | None = None,
        on_point: str | None = None,
        on_zoom: str | None = None,
    ) -> Markup:
        """Draw `shown` in the shades of `whole`, with a ring at the flat position `opened`.

        A click sends `on_point` the flat positions of a cell's corners, or that of an element.
        """
        layout, (low, high) = shown.window.layout, _scale_of(whole.peaks)
        self._look_at(shown.window)
        if shown is not self._drawn:
            self._draw(shown, _opacities(shown.peaks, low, high))
            self._drawn = shown
        row, column = np.divmod([] if opened is None else [opened], layout.width)
        self.ring.show(column, row)

        description = _(
            "A map of the errors by row and column. "
            "Of its {cells:,} cells, {count:,} hold a mismatch."
        )
        plot = self.markup(
            description.format(cells=shown.peaks.size, count=np.count_nonzero(shown.mismatches)),
            _mismatches_in_words(shown),
            x_label=_("position along the last axis"),
            kind="map strip" if layout.height < 4 else "map",
            on_point=on_point,
            on_zoom=on_zoom,
        )
        swatches = [tag("i", class_="swatch", style=f"opacity:{each}") for each in _OPACITIES[1:]]
        key = tag("span", brief(low, 1), " ", swatches, " ", brief(high, 2), class_="scale")
        return join(
            plot,
            note(_("Largest error, as a share of the values around it:"), key),
            note(_("A dot marks a cell that holds a mismatch.")),
        )

    def _look_at(self, window: Window) -> None:
        """Move the view, unless it is there: the reader may be in the middle of a zoom."""
        layout = window.layout
        if not self.in_view or self.in_view.layout != layout:
            self._set_limits(layout)
        if window != self.in_view:
            rows, columns = window.rows, window.columns
            self.x.zoom_to(columns.start - _EDGE, columns.stop - _EDGE)
            self.y.zoom_to(rows.stop - _EDGE, rows.start - _EDGE)
        self.in_view = window

    def _set_limits(self, layout: Layout) -> None:
        self.x.set(-_EDGE, layout.width - _EDGE)
        self.y.set(layout.height - _EDGE, -_EDGE)
        self.figure.x_range.min_interval = min(layout.width, _FEWEST_IN_VIEW)
        self.figure.y_range.min_interval = min(layout.height, _FEWEST_IN_VIEW)
        # The wheel stops when either axis is at its closest, so it leaves a short one alone.
        is_tall, is_wide = layout.height > MAP_ROWS, layout.width > MAP_COLUMNS
        sides = "both" if is_tall == is_wide else "height" if is_tall else "width"
        self.figure.select(WheelZoomTool).dimensions = sides if layout.height > 3 else "width"

    def _draw(self, shown: ErrorMap, opacities: Array) -> None:
        layout, (rows, columns) = shown.window.layout, map(np.array, shown.edges)
        down, across = np.indices(shown.shape).reshape(2, -1)
        top, bottom, left, right = rows[down], rows[down + 1], columns[across], columns[across + 1]
        sides = [side - _EDGE for side in (left, right, bottom, top)]
        counts = shown.mismatches.ravel()
        if elements := shown.elements:
            used, unused = self.elements, self.cells
            values = element_columns(elements, layout) | {"outcome": outcomes(elements.failing)}
        else:
            used, unused = self.cells, self.elements
            firsts = (top * layout.width + left).tolist()
            lasts = ((bottom - 1) * layout.width + right - 1).tolist()
            values = {
                "key": np.array([f"{a},{b}" for a, b in zip(firsts, lasts, strict=True)]),
                "first": np.array([str(layout.index(place)) for place in firsts]),
                "last": np.array([str(layout.index(place)) for place in lasts]),
                "count": counts,
                "peak": np.array([float(f"{peak:.3g}") for peak in shown.peaks.flat]),
            }
        used.show(*sides, alpha=opacities.ravel(), **values)
        unused.show([], [], [], [], alpha=[])
        middles = (left + right) / 2 - _EDGE, (top + bottom) / 2 - _EDGE
        self.specks.show(*(each[counts > 0] for each in middles))


def spans_in_view(limits: str) -> tuple[range, range]:
    """The rows and the columns that show between the limits which `on_zoom` sends."""

    def span(low: float, high: float) -> range:
        sliver = 1e-3  # of an element, which is only the browser's rounding
        return range(max(0, math.floor(low + _EDGE + sliver)), math.ceil(high + _EDGE - sliver))

    left, right, bottom, top = map(float, limits.split(","))
    return span(top, bottom), span(left, right)


def _scale_of(peaks: Array) -> tuple[float, float]:
    """The ends of a log scale of two decades or more."""
    measured = peaks[(peaks > 0) & (peaks < math.inf)]
    high = float(measured.max(initial=0.0)) or 1.0
    return max(min(float(measured.min(initial=high)), high / 100), high / 1e12, 1e-300), high


def _opacities(peaks: Array, low: float, high: float) -> Array:
    darkest = len(_OPACITIES) - 1
    with np.errstate(all="ignore"):
        along = np.log(peaks / low) / math.log(max(high / low, 100))
    shades = np.where(peaks > 0, np.ceil(darkest * along - 1e-6).clip(1, darkest), 0)
    return np.asarray(np.take(_OPACITIES, shades.astype(int)))


def _mismatches_in_words(shown: ErrorMap) -> list[str]:
    names = _("Mismatches, by row"), _("Mismatches, by column")
    span = _("{low} to {high}")
    return [
        titled(name, span.format(low=edges[cells.min()], high=edges[cells.max() + 1] - 1))
        for name, edges, cells in zip(names, shown.edges, np.nonzero(shown.mismatches), strict=True)
        if len(cells)
    ]
