"""The base of every plot: a Bokeh figure that is built once, and updated through its sources.

Colours are names from the page's palette. `site/js/plots.js` gives them their values, scales the
marks for a projector, and turns clicks into the page's actions.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np
from bokeh.core.property.vectorization import Field, Value
from bokeh.models import (
    CustomJS,
    CustomJSHover,
    CustomJSTransform,
    GlyphRenderer,
    HoverTool,
    PanTool,
    Range1d,
    WheelZoomTool,
    ZoomInTool,
    ZoomOutTool,
)
from bokeh.plotting import figure
from markupsafe import Markup
from numpy.typing import ArrayLike

from floatlab.apps.kit.limits import AxisType, Limits
from floatlab.apps.kit.markup import minus, tag, unseen
from floatlab.floats.text import brief
from floatlab.i18n import _, clauses, titled

TINTS = ("a", "b", "truth", "good", "loss", "bad", "ink", "muted", "faint", "rule", "wash", "card")

# JavaScript's shortest form reads back as the same float64, as Python's does.
_EXACT = """
if (typeof value !== "number") return value;
const isTiny = value !== 0 && Math.abs(value) < 1e-4;
const text = Object.is(value, -0) ? "-0" : isTiny ? value.toExponential() : String(value);
return text.replace("Infinity", "inf").replace("e+", "e").replace(/^-/, "−");
"""
_IS_NEAREST = """
const { sx, sy, index, indices, glyph_view: marks } = cb_data.vars;
const distance = (i) => Math.hypot(marks.sx[i] - sx, marks.sy[i] - sy);
return !marks.sx || indices.every((other) => distance(other) >= distance(index));
"""


class Plot:
    """A subclass adds its layers in `__init__`, and has a method that fills them."""

    def __init__(
        self,
        x: AxisType = "linear",
        y: AxisType = "linear",
        zoom: Literal["both", "width"] = "both",
    ) -> None:
        # The browser keeps its zoom to itself, and the page's scrolling keeps the plain wheel.
        x_range, y_range = (Range1d(bounds="auto", syncable=False) for _axis in "xy")
        wheel = WheelZoomTool(dimensions=zoom, modifiers="ctrl", maintain_focus=False)
        sides = ("width", "height") if zoom == "both" else ("width",)
        steps = [
            # One tool for both would stop when either axis reached its `min_interval`.
            *(ZoomInTool(dimensions=side, factor=0.5) for side in sides),
            ZoomOutTool(dimensions=zoom, factor=1, maintain_focus=False),
        ]
        self.figure = figure(
            x_range=x_range,
            y_range=y_range,
            x_axis_type="log" if x == "log" else "linear",
            y_axis_type="log" if y == "log" else "linear",
            tools=[wheel, PanTool(dimensions=zoom), *steps],
            active_scroll=wheel,
            toolbar_location=None,
            context_menu=None,
            title=None,
            sizing_mode="stretch_both",
            min_border_top=10,
            min_border_right=14,
            lod_threshold=None,
            syncable=False,
        )
        self.x = Limits(self.figure.below[0], x_range, x)
        self.y = Limits(self.figure.left[0], y_range, y)
        self._palette = CustomJSTransform(
            name="palette",
            args={"colours": dict.fromkeys(TINTS, "gray")},
            func="return colours[x]",
            v_func="return Array.from(xs, (x) => colours[x])",
        )
        self._scale = CustomJSTransform(
            name="scale",
            args={"factor": 1},
            func="return x * factor",
            v_func="return Float64Array.from(xs, (x) => x * factor)",
        )

    def colour(self, tint: str | Field) -> Field | Value[str]:
        """A glyph's colour, from one of `TINTS` or a column of them."""
        if isinstance(tint, Field):
            return Field(tint.field, self._palette)
        return Value(tint, self._palette)

    def pixels(self, size: float | Field) -> Field | Value[float]:
        """A glyph's size or width on the screen, from a number or a column."""
        return (
            Field(size.field, self._scale) if isinstance(size, Field) else Value(size, self._scale)
        )

    def add_tooltips(self, renderer: GlyphRenderer, columns: Mapping[str, str]) -> None:
        """Show columns of the nearest mark, by label. Numbers have all their digits."""
        exact = CustomJSHover(code=_EXACT)
        rows = (
            tag(
                "tr",
                tag("td", label, style="color: var(--muted); text-align: right"),
                tag("td", f"@{column}{{exact}}"),  # Bokeh escapes the value
            )
            for label, column in columns.items()
        )
        hover = HoverTool(
            renderers=[renderer],
            tooltips=str(tag("table", rows, style="border-spacing: 0.3em 0")),
            formatters={f"@{column}": exact for column in columns.values()},
            filters={"$index": CustomJS(code=_IS_NEAREST, module=False)},
            limit=1,
        )
        self.figure.add_tools(hover)

    def markup(
        self,
        description: str,
        in_words: Iterable[object] = (),
        *,
        x_label: str = "",
        y_label: str = "",
        kind: str = "",
        on_click: str | None = None,
        on_point: str | None = None,
        on_zoom: str | None = None,
    ) -> Markup:
        """The plot's place in the page, with its values `in_words` for a screen reader.

        The last three name actions. They get "x,y" for a click anywhere, the `key` column of a
        clicked point, and "x0,x1,y0,y1" after a zoom.
        """
        slot = tag(
            "div",
            data_bokeh=self.figure.name,
            data_own=True,
            data_on_click=on_click,
            data_on_point=on_point,
            data_on_zoom=on_zoom,
            class_="area",
            role="img",
            aria_label=description,
        )
        buttons = (
            tag("button", sign, type="button", data_zoom=name, aria_label=label, title=label)
            for name, sign, label in (
                ("in", "+", _("Zoom in (Ctrl and scroll, or pinch)")),
                ("out", "−", _("Zoom out")),
                ("reset", "↺", _("Show the whole plot")),
            )
        )
        return tag(
            "div",
            y_label and tag("div", "↑ ", y_label, class_="y-label"),
            slot,
            tag("div", buttons, class_="zoom"),
            x_label and tag("div", x_label, " →", class_="x-label"),
            unseen(filter(None, in_words)),
            class_=f"plot {kind}",
        )


def legend(*entries: tuple[str, str, str]) -> Markup:
    """Each entry is a symbol, its tint, and the name of the series that it lights up."""
    items = (
        tag("span", tag("span", symbol, class_=f"tint {tint}"), " ", name, data_series=name)
        for symbol, tint, name in entries
    )
    return tag("p", items, class_="note key")


def series_in_words(name: str, xs: ArrayLike | Sequence[str], ys: ArrayLike, most: int = 12) -> str:
    """Of a long series, evenly spaced points, with both ends."""
    across, up = np.asarray(xs).tolist(), np.asarray(ys).tolist()
    places = np.linspace(0, len(across) - 1, min(len(across), most)).round().astype(int).tolist()
    point = _("{y} at {x}")
    return titled(name, clauses(point.format(x=_short(across[n]), y=_short(up[n])) for n in places))


def cloud_in_words(name: str, values: ArrayLike) -> str:
    """The count, ends and median of some values, or "" if there are none."""
    ordered = np.sort(values).tolist()
    if not ordered:
        return ""
    low, middle, high = (_short(ordered[n]) for n in (0, (len(ordered) - 1) // 2, -1))
    message = _("{name}: {n:,} in all, from {low} to {high}, with {middle} in the middle")
    return message.format(name=name, n=len(ordered), low=low, middle=middle, high=high)


def _short(value: float | str) -> str:
    return value if isinstance(value, str) else minus(brief(value, 4))
