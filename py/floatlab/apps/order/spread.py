"""Many sums at once: a histogram over random orders, and error against length."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup
from numpy.typing import NDArray

from floatlab.apps.kit.layers import Bars, Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.markup import minus
from floatlab.apps.kit.plots import Plot, series_in_words
from floatlab.floats.formats import Format
from floatlab.floats.text import brief, show
from floatlab.i18n import _, titled

_BINS = 40
_Floats = NDArray[np.float64]


class ShufflesPlot(Plot):
    """Its axis runs from 0 to 1, since results can be too close together for a scale of floats."""

    def __init__(self) -> None:
        super().__init__(x="labelled", y="labelled", zoom="width")
        self.rules = Lines(self)
        self.bars = Bars(self, tooltips={_("result"): "result", _("orders that gave it"): "top"})
        self.names = Labels(self)

    def update(self, results: _Floats, marks: Sequence[tuple[float, str, str]]) -> Markup | None:
        """Each mark is a number, its label and its tint."""
        values, times = np.unique(results[np.isfinite(results)], return_counts=True)
        if not len(values):
            return None
        marks = [mark for mark in marks if math.isfinite(mark[0])]
        marked = np.array([x for x, _label, _tint in marks])
        low, high = float(marked.min(initial=values[0])), float(marked.max(initial=values[-1]))

        places = _fraction(values, low, high)
        binned = np.rint(places * _BINS) / _BINS if len(values) > _BINS else places
        centres, firsts = np.unique(binned, return_index=True)
        counts, lasts = np.add.reduceat(times, firsts), np.append(firsts[1:], len(values)) - 1
        tallest, half = int(counts.max()), 0.024 if len(centres) < 8 else 0.009
        self.x.set(-0.1, 1.1, labels=_ticks(values, low, high))
        self.y.set(0, 1.55 * tallest, labels={0: "0", tallest: str(tallest)})
        spans = [_span(values[a], values[b]) for a, b in zip(firsts, lasts, strict=True)]
        self.bars.show(centres - half, centres + half, 0, counts, result=spans)

        names = [
            Label(x, tallest * (1.4 - 0.16 * n), label, tint, bold=True, dy=-8, series=label)
            for n, (x, (_x, label, tint)) in enumerate(
                zip(_fraction(marked, low, high).tolist(), marks, strict=True)
            )
        ]
        self.names.show(names)
        self.rules.show(Line(n.x, [0, n.y], n.tint, 1.25, True, n.series) for n in names)

        y_label = _("orders that gave it")
        spread = (
            series_in_words(y_label, list(map(show, values.tolist())), times)
            if len(values) <= 12
            else _span(values[0], values[-1])
        )
        return self.markup(
            _("A histogram of the results of random orders"),
            [spread, *(titled(label, show(x)) for x, label, _tint in marks)],
            x_label=_("result"),
            y_label=y_label,
        )


def _fraction(values: _Floats, low: float, high: float) -> _Floats:
    if low == high:
        return values * 0 + 0.5
    scale = 0.5 if high - low == math.inf else 1
    return (values * scale - low * scale) / (high * scale - low * scale)


def _span(low: float, high: float) -> str:
    first, last = minus(show(low)), minus(show(high))
    return first if low == high else _("{low} to {high}").format(low=first, high=last)


def _ticks(values: _Floats, low: float, high: float) -> dict[float, str]:
    """Both ends, with enough digits to tell them apart, and every value if there is room."""

    def error(digits: int) -> float:
        return abs(float(brief(low, digits)) - low) + abs(float(brief(high, digits)) - high)

    digits = next((n for n in range(3, 17) if error(n) <= (high - low) / 20), 17)
    every = np.unique([low, *values, high])
    fits = len(values) <= 5 and (np.diff(_fraction(every, low, high)) > 0.05 * digits).all()
    shown = every if fits else np.array([low, high])
    places = _fraction(shown, low, high).tolist()
    return {at: minus(brief(x, digits)) for at, x in zip(places, shown.tolist(), strict=True)}


class GrowthPlot(Plot):
    """A curve for each order, named at its end."""

    def __init__(self) -> None:
        super().__init__(x="log", y="log")
        self.figure.min_border_right = 84
        self.curves = Lines(self)
        tooltips = {_("order"): "series", _("terms"): "x", _("relative error"): "y"}
        self.points = Dots(self, tint=Field("tint"), size=3.5, tooltips=tooltips)
        self.names = Labels(self)

    def update(
        self,
        errors: Mapping[str, Sequence[float]],
        lengths: Sequence[int],
        format: Format,
        tints: Mapping[str, str],
    ) -> Markup:
        floor = math.floor(math.log10(format.epsilon / 30))
        worst = max((error for curve in errors.values() for error in curve if error > 0), default=1)
        self.x.set(10, lengths[-1] * (lengths[-1] / 10) ** 0.04)  # with room for leader lines
        self.y.set(10.0**floor, 10.0 ** max(math.ceil(math.log10(worst)), floor + 3))

        orders = sorted(errors, key=tints.__contains__)  # the chosen ones are drawn on top
        finite = {n: [error for error in errors[n] if not math.isnan(error)] for n in orders}
        ends = {n: float(self.y.fraction(curve[-1])) for n, curve in finite.items() if curve}
        heights = {
            order: self.y.low * (self.y.high / self.y.low) ** fraction
            for order, fraction in _spread_out(ends, gap=0.058).items()
        }
        curves = [
            Line(lengths, errors[n], tints.get(n, "faint"), 2.25 if n in tints else 1.25, series=n)
            for n in orders
        ]
        leaders = [
            Line([lengths[-1], self.x.high], [errors[n][-1], y], tints.get(n, "faint"), 1, True)
            for n, y in heights.items()
        ]
        self.curves.show([*leaders, *curves])
        self.points.show(
            np.tile(lengths, len(orders)),
            np.concatenate([errors[order] for order in orders]),
            series=np.repeat(orders, len(lengths)),
            tint=np.repeat([tints.get(order, "faint") for order in orders], len(lengths)),
        )
        self.names.show(
            Label(math.inf, y, n, tints.get(n, "muted"), n in tints, 3, 0, "left", series=n)
            for n, y in heights.items()
        )
        return self.markup(
            _("Relative error against the number of terms, for every order"),
            [series_in_words(order, lengths, errors[order], most=4) for order in orders],
            x_label=_("terms"),
            y_label=_("relative error"),
            kind="tall",
        )


def _spread_out(heights: Mapping[str, float], gap: float) -> dict[str, float]:
    """Push labels apart: halfway between pushing them all up and all down."""
    names = sorted(heights, key=heights.__getitem__)
    room = gap * np.arange(len(names))
    packed = np.array([heights[name] for name in names]) - room
    middle = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    return dict(zip(names, middle.clip(0, 1 - room[-1]) + room, strict=True))
