"""Every run of both sides, and the ratio of their medians with its interval."""

import math
from collections.abc import Mapping

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup

from floatlab.apps.kit.layers import Band, Bands, Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.plots import Plot, cloud_in_words
from floatlab.floats.arrays import Array
from floatlab.floats.text import brief
from floatlab.i18n import _
from floatlab.stats.speedup import Speedup
from floatlab.timing import report
from floatlab.timing.matching import TimingComparison

RunId = tuple[str, int]  # a side, and a run's number on it
_MOST_DOTS = 300  # a side
_ROWS, _TINTS = {"before": 1, "after": 0}, {"before": "a", "after": "b"}


def times_by_side(comparison: TimingComparison) -> tuple[dict[str, Array], str]:
    """The times in a unit that suits them, and its name."""
    (size, unit), result = report.display_unit(comparison), comparison.speedup
    return {"before": result.before / size, "after": result.after / size}, unit


def drawn_runs(times: Mapping[str, Array], opened: RunId | None) -> list[RunId]:
    """A long list is thinned evenly by rank, so its picture keeps its shape and its ends."""
    runs = {opened} if opened else set()
    for side, values in times.items():
        ranks = np.linspace(0, len(values) - 1, min(len(values), _MOST_DOTS)).round().astype(int)
        runs |= {(side, place + 1) for place in np.argsort(values, kind="stable")[ranks].tolist()}
    return sorted(runs, key=lambda run: (-_ROWS[run[0]], run[1]))


def verdict_tint(result: Speedup) -> str:
    return {"faster": "good", "slower": "bad"}.get(result.verdict, "ink")


def _with_margins(low: float, high: float) -> tuple[float, float]:
    """Even a single value gets some."""
    margin = max(0.08 * (high - low), 1e-5 * high)
    return low - margin, high + margin


class RunsPlot(Plot):
    def __init__(self) -> None:
        super().__init__(y="labelled", zoom="width")
        self.sides = {"before": _("before"), "after": _("after")}
        self.y.set(-0.6, 1.6, labels={_ROWS[side]: name for side, name in self.sides.items()})
        tooltips = {_("side"): "series", _("run"): "number", _("time"): "time"}
        self.runs = Dots(self, tint=Field("tint"), size=Field("size"), alpha=0.6, tooltips=tooltips)
        self.medians = Lines(self)
        self.opened = Dots(self, "opened", tint="ink", fill=Field("tint"), size=12)

    def update(self, times: Mapping[str, Array], unit: str, opened: RunId | None) -> Markup:
        runs = drawn_runs(times, opened)
        xs = np.array([times[side][n - 1] for side, n in runs])
        # The heights only keep the dots apart.
        ys = np.array([_ROWS[side] + 0.5 * (n * 0.618 % 1 - 0.5) for side, n in runs])
        tints = np.array([_TINTS[side] for side, _n in runs])
        self.x.set(*_with_margins(xs.min(), xs.max()))
        self.runs.show(
            xs,
            ys,
            tint=tints,
            size=[9 if len(times[side]) <= 30 else 6 for side, _n in runs],
            series=[self.sides[side] for side, _n in runs],
            number=[n for _side, n in runs],
            time=[f"{brief(x, 12)} {unit}".strip() for x in xs.tolist()],
            key=[f"{side}:{n}" for side, n in runs],
        )
        self.medians.show(
            Line(np.median(times[side]), [row - 0.38, row + 0.38], _TINTS[side])
            for side, row in _ROWS.items()
        )
        is_open = [run == opened for run in runs]
        self.opened.show(xs[is_open], ys[is_open], tint=tints[is_open])
        return self.markup(
            _("The time of every run, before and after"),
            [cloud_in_words(name, times[side]) for side, name in self.sides.items()],
            x_label=_("time, {unit}").format(unit=unit) if unit else _("time"),
            kind="short",
            on_point="run",
        )


class RatioPlot(Plot):
    def __init__(self) -> None:
        super().__init__(y="labelled", zoom="width")
        self.y.set(-1, 1.25)
        self.bands = Bands(self)
        self.lines = Lines(self)
        tooltips = {_("Ratio of medians"): "x", _("interval from"): "low", _("interval to"): "high"}
        self.ratio = Dots(self, tint="card", fill=Field("tint"), size=13, tooltips=tooltips)
        self.labels = Labels(self)

    def update(self, result: Speedup) -> Markup:
        ratio, tint, (low, high) = result.median_ratio, verdict_tint(result), result.interval
        is_small = result.verdict == "within-threshold"
        drift = [1 / (1 + result.threshold), 1 + result.threshold] if is_small else []
        shown = [0.98, 1.02, ratio, *drift, *(x for x in (low, high) if 0 < x < math.inf)]
        self.x.set(*_with_margins(min(shown), max(shown)))

        ends = [low or -math.inf, high]  # an interval without bounds crosses the whole plot
        bands = [Band(ends, -0.3, -0.1, tint)]
        labels = [
            Label(1, 1, _("no change"), dy=-7),
            Label(ratio, -0.2, report.ratio_text(ratio) + "×", tint, bold=True, dy=-18),
        ]
        if drift:
            bands.append(Band(drift, -1, 1, "faint"))
            labels.append(Label(drift[0] ** 0.5, 0.6, _("within drift"), align="center"))
        self.bands.show(bands)
        self.lines.show(
            [
                Line(1, [-1, 1], "ink", 1.25, dashed=True),
                Line(ends, -0.2, tint, dashed=result.verdict == "too-few"),
            ]
        )
        self.ratio.show(ratio, -0.2, tint=tint, low=low, high=high)
        self.labels.show(labels)
        return self.markup(
            _("The ratio of medians, with its interval, beside 1"),
            [report.ratio_sentence(result)],
            x_label=_("before ÷ after: above 1 is faster"),
            kind="short",
        )
