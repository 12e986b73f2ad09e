"""One benchmark's latencies as a histogram, and the percentiles of many benchmarks."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup

from floatlab.apps.kit.layers import Band, Bands, Bars, Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.plots import Plot, cloud_in_words, series_in_words
from floatlab.apps.sampling.common import PERCENTILE_TINTS, seconds
from floatlab.apps.sampling.state import RERUNS
from floatlab.experiments.sampling import latency
from floatlab.floats.arrays import Array
from floatlab.i18n import _, titled

_BINS = 50
_MARK_HEIGHTS = (1.18, 1.34, 1.02, 0.86)  # of the tallest bar, so that no two names meet


class Mark(NamedTuple):
    length: float  # in tokens
    name: str
    tint: str


class LatencyPlot(Plot):
    """Each bar spans a whole number of lengths, or some bars would hold one more than others."""

    def __init__(self) -> None:
        super().__init__()
        self.bars = Bars(self, tint="faint", tooltips={_("latency"): "span", _("requests"): "top"})
        self.rules = Lines(self)
        self.names = Labels(self)

    def update(self, lengths: Array, marks: Sequence[Mark], reach: float, kind: str = "") -> Markup:
        """It shows lengths up to `reach`, at least."""
        reach *= 1.08
        longest = max(reach, 500 if reach > 100 else 100)  # steady, so the tail is seen to grow
        width = math.ceil(longest / _BINS)
        counts, edges = np.histogram(lengths, np.arange(_BINS + 1) * width + 0.5)
        self.x.set(0, latency(edges[-1]))
        self.y.set(0, 1.5 * counts.max())

        spans = [_span(latency(edge + 0.5), latency(edge + width - 0.5)) for edge in edges[:-1]]
        left, right = latency(edges[:-1] + 0.1 * width), latency(edges[1:] - 0.1 * width)
        self.bars.show(left, right, 0, counts, span=spans)
        names = [
            Label(latency(length), height * counts.max(), name, tint, True, 0, -7, "left", name)
            for (length, name, tint), height in zip(marks, _MARK_HEIGHTS, strict=False)
        ]
        self.names.show(names)
        self.rules.show(Line(n.x, [0, n.y], n.tint, 1.25, series=n.series) for n in names)
        return self.markup(
            _("A histogram of latencies, with the mean, P50, P95 and P99 marked"),
            [
                series_in_words(_("requests"), (left + right) / 2, counts, most=8),
                *(titled(name.text, seconds(name.x)) for name in names),
            ],
            x_label=_("latency, s"),
            y_label=_("requests"),
            kind=kind,
        )


def _span(low: float, high: float) -> str:
    return _("{low} to {high}").format(low=seconds(low), high=seconds(high))


class RerunsPlot(Plot):
    """A curve for each percentile, around a dashed line at its true value."""

    def __init__(self) -> None:
        super().__init__()
        self.figure.min_border_right = 40
        self.x.set(0.5, RERUNS + 0.5)
        self.opened = Bands(self)
        self.curves = Lines(self)
        tooltips = {_("rerun"): "key", _("percentile"): "series", _("latency"): "latency"}
        self.points = Dots(self, tint=Field("tint"), tooltips=tooltips)
        self.names = Labels(self)

    def update(
        self, found: Mapping[int, Array], true: Mapping[int, float], opened: int | None
    ) -> Markup:
        """`found` holds only the percentiles that so many requests can measure."""
        latencies = np.ravel(list(found.values()))
        self.y.set(0, max(1.8 * true[99], 1.05 * latencies.max(initial=0)))
        reruns, tints = np.arange(1, RERUNS + 1), PERCENTILE_TINTS
        self.opened.show(
            [Band([opened - 0.5, opened + 0.5], 0, math.inf, "muted")] if opened else []
        )
        self.curves.show(
            [
                *(Line([0, math.inf], true[p], tints[p], 1.25, True, f"P{p}") for p in true),
                *(Line(reruns, found[p], tints[p], 1.25, series=f"P{p}") for p in found),
            ]
        )
        self.points.show(
            np.tile(reruns, len(found)),
            latencies,
            key=np.tile(reruns, len(found)),
            latency=list(map(seconds, latencies)),
            series=np.repeat([f"P{p}" for p in found], RERUNS),
            tint=np.repeat([tints[p] for p in found], RERUNS),
        )
        self.names.show(
            Label(math.inf, true[p], f"P{p}", tints[p], True, 4, 0, "left", f"P{p}") for p in true
        )
        return self.markup(
            _("P50, P95 and P99 in each rerun, around their true values"),
            [cloud_in_words(f"P{p}", found[p]) for p in found],
            x_label=_("rerun of the same benchmark"),
            y_label=_("latency, s"),
            on_point="rerun",
        )
