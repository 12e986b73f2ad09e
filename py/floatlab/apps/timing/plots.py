"""Every pair, the time of each step, and the order effect."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup
from numpy.typing import ArrayLike

from floatlab.apps.kit.layers import Band, Bands, Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.markup import join
from floatlab.apps.kit.plots import Plot, cloud_in_words, legend, series_in_words
from floatlab.floats.arrays import Array
from floatlab.i18n import _, listing, pgettext
from floatlab.timing import DECODE_STEPS, PAIRS, WARM_UPS
from floatlab.timing.conclusion import SIDES, Conclusion, PairedRun
from floatlab.timing.paired_report import SIDE_NAMES

_TINTS = {"uncached": "a", "cached": "b"}
_MARKERS = {"uncached": "circle", "cached": "square"}


def _ms(seconds: ArrayLike) -> Array:
    """To a nanosecond, since no clock here is finer."""
    return np.asarray(np.multiply(seconds, 1000)).round(6)


def _legend(*more: tuple[str, str, str]) -> Markup:
    return legend(("●", "a", SIDE_NAMES["uncached"]), ("■", "b", SIDE_NAMES["cached"]), *more)


class _TimePlot(Plot):
    """Times of both sides, in ms from 0. With no times, it says so."""

    def __init__(self, size: float, tooltips: Mapping[str, str]) -> None:
        super().__init__(x="labelled")
        self.bands = Bands(self)
        self.lines = Lines(self)
        self.dots = Dots(
            self,
            tint=Field("tint"),
            fill=Field("fill"),
            marker=Field("marker"),
            size=size,
            tooltips={_("side"): "series", **tooltips, _("time, ms"): "y"},
        )
        self.notice = Labels(self)

    def scale_to(self, times: Array, room: float = 1.1) -> list[str]:
        """Set the time axis. Returns what is written in place of times, if there are none."""
        self.y.set(0, room * times.max() if times.size else 1)
        self.figure.left[0].visible = self.figure.ygrid.visible = bool(times.size)
        words = [] if times.size else [_("Not measured yet")]
        middle = (self.x.low + self.x.high) / 2
        self.notice.show(Label(middle, 0.5, text, bold=True) for text in words)
        return words

    def show_dots(
        self, sides: Sequence[str], xs: ArrayLike, ys: ArrayLike, **columns: ArrayLike
    ) -> None:
        tints = [_TINTS[side] for side in sides]
        markers, names = [_MARKERS[side] for side in sides], [SIDE_NAMES[side] for side in sides]
        self.dots.show(
            xs, ys, tint=tints, marker=markers, series=names, **{"fill": tints, **columns}
        )


class PairsPlot(_TimePlot):
    """In a pair, the side that ran first is on the left."""

    def __init__(self) -> None:
        super().__init__(size=7, tooltips={_("pair"): "key"})

    def update(
        self, claim: Conclusion | None, field: str, opened: int | None, kind: str = ""
    ) -> Markup:
        """A click sets `field` to the number of a pair."""
        pairs, counted = (claim.pairs, set(claim.places)) if claim else ([], set())
        count = len(pairs) or WARM_UPS + PAIRS
        every = math.ceil(count / 11)
        self.x.set(0.5, count + 0.5, labels={n: str(n) for n in range(every, count + 1, every)})
        runs = [(place, side) for place in range(len(pairs)) for side in SIDES]
        xs = np.array([n + 1 + (-0.17 if side == pairs[n].first else 0.17) for n, side in runs])
        ys = _ms([pairs[n].total(side) for n, side in runs])
        words = self.scale_to(ys) or [
            series_in_words(SIDE_NAMES[side], range(1, count + 1), ys[n::2])
            for n, side in enumerate(SIDES)
        ]

        shaded = [opened] if opened and opened <= len(pairs) else []
        self.bands.show(Band([n - 0.5, n + 0.5], 0, math.inf, "muted") for n in shaded)
        self.lines.show(
            Line(across, up, "faint" if pair.agrees else "loss", 1.25, dashed=not pair.agrees)
            for pair, across, up in zip(pairs, xs.reshape(-1, 2), ys.reshape(-1, 2), strict=True)
        )
        self.show_dots(
            [side for _n, side in runs],
            xs,
            ys,
            fill=[_TINTS[side] if n in counted else "card" for n, side in runs],
            key=[n + 1 for n, _side in runs],
        )
        wrong = [("┄", "loss", _("the answers differ"))] * bool(claim and claim.void)
        plot = self.markup(
            _("The time of both sides in every pair"),
            words,
            x_label=_("pair, in the order run"),
            y_label=_("time, ms"),
            kind=kind,
            on_point=field,
        )
        return join(_legend(("○", "muted", _("not counted")), *wrong), plot)


class StepsPlot(_TimePlot):
    """The prefill, then each step."""

    def __init__(self) -> None:
        super().__init__(size=4, tooltips={pgettext("of decoding", "step"): "step"})
        self.steps = [_("prefill"), *map(str, range(1, DECODE_STEPS + 1))]
        self.x.set(-0.5, DECODE_STEPS + 0.5, labels=dict(list(enumerate(self.steps))[::4]))

    def update(self, claim: Conclusion | None) -> Markup:
        """The medians of the pairs that count, in a band from the quickest to the slowest."""
        curves = {side: _ms(claim.by_step(side)) for side in SIDES} if claim else {}
        medians = {side: curve[1] for side, curve in curves.items()}
        plot = self._draw(medians, _("median time, ms"), room=1.43)
        self.bands.show(
            Band(range(1, DECODE_STEPS + 1), least[1:], most[1:], _TINTS[side])
            for side, (least, _median, most) in curves.items()
        )
        return join(_legend(("", "muted", _("shaded: quickest to slowest"))), plot)

    def update_for_pair(self, pair: PairedRun) -> Markup:
        laps = {side: _ms(pair.laps(side)) for side in SIDES}
        self.bands.show([])
        return self._draw(laps, _("time, ms"), room=1.1, kind="short")

    def _draw(self, curves: Mapping[str, Array], label: str, room: float, kind: str = "") -> Markup:
        steps, times = np.arange(DECODE_STEPS + 1), np.ravel(list(curves.values()))
        words = self.scale_to(times, room) or [
            series_in_words(SIDE_NAMES[side], self.steps, curve, most=5)
            for side, curve in curves.items()
        ]
        self.lines.show(
            Line(steps[1:], curve[1:], _TINTS[side], series=SIDE_NAMES[side])
            for side, curve in curves.items()
        )
        sides = [side for side in curves for _step in steps]
        self.show_dots(sides, np.tile(steps, len(curves)), times, step=self.steps * len(curves))
        return self.markup(
            _("The time of the prefill and of each step, on both sides"),
            words,
            x_label=pgettext("of decoding", "step"),
            y_label=label,
            kind=kind,
        )


class OrderPlot(_TimePlot):
    """Each side's times when it ran first, and when it ran second."""

    def __init__(self) -> None:
        super().__init__(size=4.5, tooltips={_("pair"): "key"})
        self.turns = [_("ran first"), _("ran second")]
        self.x.set(-0.5, 1.5, labels=dict(enumerate(self.turns)))
        self.opened = Dots(
            self, "opened", tint="ink", fill=Field("tint"), marker=Field("marker"), size=10
        )

    def update(self, claim: Conclusion | None, opened: int | None) -> Markup:
        pairs = {place + 1: claim.pairs[place] for place in claim.places} if claim else {}
        runs: list[tuple[str, int]] = []
        xs, lines, words = [], [], []
        for side in SIDES:
            medians = {}
            for turn, name in enumerate(self.turns):
                numbers = [n for n, pair in pairs.items() if (pair.first != side) == turn]
                if numbers:
                    times = _ms([pairs[n].total(side) for n in numbers])
                    medians[turn] = np.median(times)
                    words.append(cloud_in_words(listing([SIDE_NAMES[side], name]), times))
                    runs += [(side, n) for n in numbers]
                    xs += (turn + np.linspace(-0.1, 0.1, len(numbers))).tolist()
            ends = list(medians), list(medians.values())
            lines.append(Line(*ends, _TINTS[side], 1.25, series=SIDE_NAMES[side]))
        ys = _ms([pairs[n].total(side) for side, n in runs])
        words += self.scale_to(ys)

        self.lines.show(lines if runs else [])
        self.bands.show([])
        self.show_dots([side for side, _n in runs], xs, ys, key=[n for _side, n in runs])
        picked = {side: index for index, (side, n) in enumerate(runs) if n == opened}
        self.opened.show(
            [xs[index] for index in picked.values()],
            [ys[index] for index in picked.values()],
            tint=[_TINTS[side] for side in picked],
            marker=[_MARKERS[side] for side in picked],
        )
        plot = self.markup(
            _("Each side's times when it ran first, and when it ran second"),
            words,
            y_label=_("time, ms"),
            kind="short",
            on_point="order_pair",
        )
        return join(_legend(("", "muted", _("lines join the medians"))), plot)
