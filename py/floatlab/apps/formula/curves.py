"""Both formulas' relative error along the sweep."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup

from floatlab.apps.kit.layers import Band, Bands, Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.limits import AxisType
from floatlab.apps.kit.plots import Plot, series_in_words
from floatlab.experiments.formulas.sweep import Sweep
from floatlab.floats.formats import Format
from floatlab.i18n import _

Errors = Mapping[str, Sequence[float | None]]  # by side

_MARKERS = {"a": "circle", "b": "diamond"}
_HIGHEST, _TOP = 30, 80  # larger errors, infinities and NaN are drawn at the first, below the edge


class ErrorPlot(Plot):
    """Its limits depend on no result, so nothing moves while the curves come in."""

    def __init__(self, x: AxisType = "linear") -> None:
        super().__init__(x=x, y="log")
        self.figure.min_border_left, self.figure.min_border_right = 48, 20
        self.bands = Bands(self)
        self.rules = Lines(self, "rules")
        self.curves = Lines(self, "curves")
        tooltips = {_("formula"): "series", _("input"): "x", _("relative error"): "error"}
        self.points = Dots(
            self, "points", tint=Field("tint"), size=Field("size"), marker=Field("marker"),
            tooltips=tooltips,
        )  # fmt: skip
        self.present = Dots(self, "present", tint=Field("tint"), fill="card", size=11)
        self.notes = Labels(self, "notes")
        self.names = Labels(self, "names")

    def update(
        self,
        sweep: Sweep,
        format: Format,
        errors: Errors,
        value: float,
        present: Mapping[str, float],
    ) -> Markup:
        """`errors` are by side, at the sweep's first points; `present` are those at `value`."""
        rounding, ends = format.epsilon / 2, [sweep.low, sweep.high]
        if sweep.is_log:
            margin = (sweep.high / sweep.low) ** 0.012
            self.x.set(sweep.low / margin, sweep.high * margin)
        else:
            margin = (sweep.high - sweep.low) * 0.012
            self.x.set(sweep.low - margin, sweep.high + margin)
        self.y.set(rounding / 100, _TOP, zero=True)

        left, right = self.x.low, self.x.high
        is_shown = ends[0] <= value <= ends[1]
        self.bands.show([Band([left, right], 1, _TOP, "loss", 0.07)])
        guides = [Line([left, right], rounding, "muted", 1, dashed=True)]
        self.rules.show(guides + [Line(value, [0, _TOP], "faint", 1.25)] * is_shown)
        self.notes.show([Label(left, 4, _("no digit is right"), "loss", dx=4, dy=0)])
        sides = list(present) if is_shown else []
        self.present.show(value, _heights([present[side] for side in sides]), tint=sides)

        xs = {side: sweep.points[: len(curve)] for side, curve in errors.items()}
        self.curves.show(
            Line(xs[side], _heights(curve), side, 1.75, series=side.upper())
            for side, curve in errors.items()
        )
        self._show_points(xs, errors)
        self._show_names(xs, errors)
        return self.markup(
            _("The relative error of both formulas, as {name} varies").format(name=sweep.name),
            [
                series_in_words(side.upper(), xs[side], np.array(curve, float), most=6)
                for side, curve in errors.items()
                if curve
            ],
            x_label=sweep.name,
            y_label=_("relative error (dashed: that of one rounding)"),
            kind="tall",
            on_click="pick",
            on_point="point",
        )

    def _show_names(self, xs: Mapping[str, list[float]], errors: Errors) -> None:
        """At the curves' ends, pushed apart if those are close."""
        ends = {side: _heights(curve)[-1] for side, curve in errors.items() if curve}
        ends = {side: y for side, y in ends.items() if not math.isnan(y)}
        rising = sorted(ends, key=ends.__getitem__)
        is_crowded = len(ends) == 2 and np.ptp(self.y.fraction(list(ends.values()))) < 0.06
        self.names.show(
            Label(xs[side][-1], ends[side], side.upper(), side, True, 8, dy, "left", side.upper())
            for side, dy in zip(rising, (9, -4) if is_crowded else (0, 0), strict=False)
        )

    def _show_points(self, xs: Mapping[str, list[float]], errors: Errors) -> None:
        points = [
            (side, place, error)
            for side, curve in errors.items()
            for place, error in enumerate(curve)
            if error is not None
        ]
        exact = [error for _side, _place, error in points]
        self.points.show(
            [xs[side][place] for side, place, _error in points],
            _heights(exact),
            error=exact,
            key=[place for _side, place, _error in points],
            tint=[side for side, _place, _error in points],
            series=[side.upper() for side, _place, _error in points],
            size=[5 if side == "a" else 8 for side, _place, _error in points],
            marker=[_MARKERS[side] for side, _place, _error in points],
        )


class LogErrorPlot(ErrorPlot):
    def __init__(self) -> None:
        super().__init__(x="log")


def _heights(errors: Sequence[float | None]) -> list[float]:
    """An error of NaN is drawn highest. A formula that raised leaves a gap."""
    return [math.nan if x is None else x if x < _HIGHEST else _HIGHEST for x in errors]
