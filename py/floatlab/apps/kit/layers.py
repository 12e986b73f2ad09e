"""The glyphs that most plots are made of. Each layer is one renderer, and `show` sets its data.

Set a plot's limits first, since they say where 0 and infinity are drawn. Marks with a `series`
light up together when the pointer is on a label, or on an element, of that `data-series`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields

import numpy as np
from bokeh.core.property.vectorization import Field
from bokeh.models import (
    ColumnDataSource,
    CustomJS,
    CustomJSTransform,
    Glyph,
    MultiLine,
    Patches,
    Quad,
    Scatter,
    Text,
)
from numpy.typing import ArrayLike

from floatlab.apps.kit.plots import Plot

_DIMMED = 0.15  # the opacity of a mark while another series is lit
_TARGET_SIZE = 22  # pixels around a point in which a pointer or a finger finds it


@dataclass(frozen=True)
class Line:
    """A number for `xs` or `ys` is the same for every point."""

    xs: ArrayLike
    ys: ArrayLike
    tint: str = "ink"
    width: float = 2.25
    dashed: bool = False
    series: str = ""


@dataclass(frozen=True)
class Band:
    xs: ArrayLike
    lows: ArrayLike
    highs: ArrayLike
    tint: str
    alpha: float = 0.14


@dataclass(frozen=True)
class Label:
    """`align` is left, center or right; by default a label near an edge turns inwards."""

    x: float
    y: float
    text: str
    tint: str = "muted"
    bold: bool = False
    dx: float = 0  # pixels
    dy: float = -13
    align: str = ""
    series: str = ""


class _Layer:
    """A demonstration on the projector can cover a layer by its `name`."""

    def __init__(
        self,
        plot: Plot,
        name: str,
        glyph: Glyph,
        dimmed: Glyph | None = None,
        lit: Glyph | None = None,
    ) -> None:
        self.x, self.y = plot.x, plot.y
        self.source = ColumnDataSource(syncable=False)
        self.renderer = plot.figure.add_glyph(
            self.source,
            glyph,
            name=name,
            selection_glyph=lit or glyph,
            nonselection_glyph=dimmed,
            muted_glyph=dimmed,
        )

    def _fill(self, columns: Mapping[str, ArrayLike]) -> None:
        """Set the source. A single number or text is repeated down its column."""
        arrays = np.broadcast_arrays(*map(np.atleast_1d, columns.values()))
        self.source.data = {
            # A browser has no 64-bit integers in its arrays, and floats hold these exactly.
            name: column.tolist() if column.dtype.kind in "UO" else column.astype(float)
            for name, column in zip(columns, arrays, strict=True)
        }


class Lines(_Layer):
    def __init__(self, plot: Plot, name: str = "lines") -> None:
        glyph = MultiLine(
            xs="xs",
            ys="ys",
            line_color=plot.colour(Field("tint")),
            line_width=plot.pixels(Field("width")),
            line_dash=Field("dash"),
            line_cap="round",
            line_join="round",
        )
        lit = glyph.clone(line_width=plot.pixels(3.5))
        super().__init__(plot, name, glyph, glyph.clone(line_alpha=_DIMMED), lit)

    def show(self, lines: Iterable[Line]) -> None:
        lines = list(lines)
        points = [np.broadcast_arrays(self.x.place(a.xs), self.y.place(a.ys)) for a in lines]
        self.source.data = {
            "xs": [xs.copy() for xs, _ys in points],
            "ys": [ys.copy() for _xs, ys in points],
            "tint": [line.tint for line in lines],
            "width": [line.width for line in lines],
            "dash": [[3, 5] if line.dashed else [] for line in lines],
            "series": [line.series for line in lines],
        }


class Bands(_Layer):
    def __init__(self, plot: Plot, name: str = "bands") -> None:
        colour = plot.colour(Field("tint"))
        glyph = Patches(xs="xs", ys="ys", fill_color=colour, fill_alpha="alpha", line_color=None)
        super().__init__(plot, name, glyph)

    def show(self, bands: Iterable[Band]) -> None:
        bands = list(bands)
        edges = [
            np.broadcast_arrays(self.x.place(b.xs), self.y.place(b.lows), self.y.place(b.highs))
            for b in bands
        ]
        self.source.data = {
            "xs": [np.append(xs, xs[::-1]) for xs, _lows, _highs in edges],
            "ys": [np.append(lows, highs[::-1]) for _xs, lows, highs in edges],
            "tint": [band.tint for band in bands],
            "alpha": [band.alpha for band in bands],
        }


class Dots(_Layer):
    """Each option is one value for all dots, or a `Field` that names a column given to `show`.

    `tooltips` are columns by label. Besides those given, "x" and "y" hold the exact values.
    With `alpha=0` the layer only adds tooltips, as at the points of a line.
    """

    def __init__(
        self,
        plot: Plot,
        name: str = "dots",
        *,
        tint: str | Field = "a",
        fill: str | Field | None = None,
        size: float | Field = 6,
        marker: str | Field = "circle",
        alpha: float = 1,
        tooltips: Mapping[str, str] | None = None,
    ) -> None:
        """`fill` makes `tint` the colour of the outline alone."""
        glyph = Scatter(
            x="across",
            y="up",
            size=plot.pixels(size),
            marker=marker,
            fill_color=plot.colour(fill or tint),
            fill_alpha=alpha,
            line_color=plot.colour(tint) if fill else None,
            line_width=plot.pixels(2),
        )
        dimmed = glyph.clone(fill_alpha=alpha * _DIMMED, line_alpha=_DIMMED)
        super().__init__(plot, name, glyph, dimmed)
        if tooltips:
            target = Scatter(
                x="across", y="up", size=plot.pixels(_TARGET_SIZE), fill_alpha=0, line_color=None
            )
            renderer = plot.figure.add_glyph(
                self.source, target, name=name, nonselection_glyph=None, muted_glyph=None
            )
            plot.add_tooltips(renderer, tooltips)

    def show(self, x: ArrayLike, y: ArrayLike, **columns: ArrayLike) -> None:
        self._fill({"x": x, "y": y, "across": self.x.place(x), "up": self.y.place(y), **columns})


class Bars(_Layer):
    """Rectangles. The options are those of `Dots`."""

    def __init__(
        self,
        plot: Plot,
        name: str = "bars",
        *,
        tint: str | Field = "muted",
        alpha: float | Field = 0.8,
        tooltips: Mapping[str, str] | None = None,
    ) -> None:
        sides = {side: side for side in ("left", "right", "bottom", "top")}
        glyph = Quad(**sides, fill_color=plot.colour(tint), fill_alpha=alpha, line_color=None)
        super().__init__(plot, name, glyph, glyph.clone(fill_alpha=_DIMMED))
        if tooltips:
            plot.add_tooltips(self.renderer, tooltips)

    def show(
        self,
        left: ArrayLike,
        right: ArrayLike,
        bottom: ArrayLike,
        top: ArrayLike,
        **columns: ArrayLike,
    ) -> None:
        across = {"left": self.x.place(left), "right": self.x.place(right)}
        self._fill({**across, "bottom": self.y.place(bottom), "top": self.y.place(top), **columns})


class Labels(_Layer):
    """They may reach into the figure's border. `site/js/plots.js` sets their type."""

    def __init__(self, plot: Plot, name: str = "labels") -> None:
        glyph = Text(
            x="x",
            y="y",
            text="text",
            text_color=plot.colour(Field("tint")),
            text_font_style=Field("style"),
            text_align=Field("align"),
            text_baseline="middle",
            x_offset=plot.pixels(Field("dx")),
            y_offset=plot.pixels(Field("dy")),
            background_fill_color=plot.colour("card"),
            background_fill_alpha=0.6,
            padding=(2, 0),
            border_radius=3,
        )
        super().__init__(plot, name, glyph, glyph.clone(text_alpha=0.4))
        self.renderer.level = "overlay"

    def show(self, labels: Iterable[Label]) -> None:
        labels = list(labels)
        columns = {f.name: [getattr(label, f.name) for label in labels] for f in fields(Label)}
        self.source.data = columns | {
            "x": self.x.place(columns["x"]),
            "y": self.y.place(columns["y"]),
            "style": ["bold" if label.bold else "normal" for label in labels],
            "align": [label.align or self._inwards(label.x) for label in labels],
        }

    def _inwards(self, x: float) -> str:
        across = self.x.fraction(x)
        return "left" if across < 0.18 else "right" if across > 0.82 else "center"


class RowLabels(Labels):
    """Names for rows. They stay at the left edge during a zoom, whatever their `x`."""

    def __init__(self, plot: Plot, name: str = "row_labels") -> None:
        super().__init__(plot, name)
        x_range = plot.figure.x_range
        left_edge = CustomJSTransform(
            args={"range": x_range}, v_func="return Float64Array.from(xs, () => range.start)"
        )
        self.renderer.glyph.x = self.renderer.muted_glyph.x = Field("x", left_edge)
        self.renderer.tags = ["pinned"]
        redraw = CustomJS(args={"source": self.source}, code="source.change.emit()", module=False)
        x_range.js_on_change("start", redraw)
