"""Throughput and latency against the number of clients. A click on a run chooses its clients."""

import math
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from floatlab.apps.kit.layers import Band, Bands, Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.limits import AxisType
from floatlab.apps.kit.plots import Plot, legend
from floatlab.apps.scoring.state import LEVELS
from floatlab.experiments.scoring.queueing import REPORTED, Load, littles_law_ms
from floatlab.floats.text import brief
from floatlab.i18n import _


def ms(time: float) -> str:
    return _("{time:,.0f} ms").format(time=time)


def duration(power: int) -> str:
    """Of 10**power ms."""
    return f"{brief(10.0**power)} ms" if power < 3 else f"{brief(10.0 ** (power - 3))} s"


def _series() -> tuple[str, str, str]:
    """The names of what is simulated, derived and reported."""
    return (
        _("simulated; the shading reaches P99"),
        _("the mean, by Little's law"),
        _("reported, for a real server"),
    )


def load_legend() -> Markup:
    return legend(*zip("━┅■", ("a", "ink", "b"), _series(), strict=True))


class _LoadPlot(Plot):
    def __init__(self, y: AxisType, label: str, more: Mapping[str, str]) -> None:
        """`label` names the value in a tooltip, and `more` adds rows for a simulated run."""
        super().__init__(x="log", y=y)
        self.simulated_name, self.law_name, self.reported_name = _series()
        self.x.set(0.8, 160, ticks=LEVELS)
        self.lines = Lines(self)
        self.here = Dots(self, "here", tint="card", fill="a", size=13)
        tooltips = {_("clients at once"): "x", label: "y"}
        self.runs = Dots(self, size=4.5, tooltips={**tooltips, **more})
        reported = {_("clients at once"): "x", _("Reported"): "y"}
        self.reported = Dots(self, "reported", tint="b", marker="square", tooltips=reported)
        self.value = Labels(self)

    def labelled(self, description: str, y_label: str) -> Markup:
        x_label = _("clients at once")
        return self.markup(description, x_label=x_label, y_label=y_label, on_point="clients")


class ThroughputPlot(_LoadPlot):
    def __init__(self) -> None:
        super().__init__("linear", _("decisions a second"), {})

    def update(self, curve: Sequence[Load], here: Load) -> Markup:
        counts, rates = [load.clients for load in curve], [load.throughput for load in curve]
        reported = [rate for rate, _p50 in REPORTED.values()]
        self.y.set(0, 1.25 * max(rates + reported))
        self.lines.show([Line(counts, rates, "a", series=self.simulated_name)])
        self.runs.show(counts, rates, key=counts, series=self.simulated_name)
        self.reported.show(list(REPORTED), reported, series=self.reported_name)
        self.here.show(here.clients, here.throughput)
        text = f"{here.throughput:,.1f}"
        self.value.show([Label(here.clients, here.throughput, text, "a", bold=True, dy=-17)])
        description = _("Throughput goes from {first:.1f} a second for one client to {last:.1f}.")
        return self.labelled(
            description.format(first=rates[0], last=rates[-1]), _("decisions a second")
        )


class MedianPlot(_LoadPlot):
    """The median latency, shaded up to P99, beside the mean that Little's law gives."""

    def __init__(self) -> None:
        more = {_("P99, ms"): "p99", _("Little's law, ms"): "law"}
        super().__init__("log", _("P50 latency, ms"), more)
        self.tail = Bands(self)
        self.tail.renderer.level = "underlay"

    def update(self, curve: Sequence[Load], here: Load) -> Markup:
        counts, reported = [x.clients for x in curve], [p50 for _rate, p50 in REPORTED.values()]
        p50s, p99s = [load.p50_ms for load in curve], [load.p99_ms for load in curve]
        law = [littles_law_ms(load.clients, load.throughput) for load in curve]
        self.y.cover(p50s + p99s + reported)
        powers = range(round(math.log10(self.y.low)), round(math.log10(self.y.high)) + 1)
        times = {10.0**power: duration(power) for power in powers}
        self.y.set(self.y.low, self.y.high, labels=times, ticks=times, suffix=" ms")
        self.tail.show([Band(counts, p50s, p99s, "a")])
        self.lines.show(
            [
                Line(counts, p50s, "a", series=self.simulated_name),
                Line(counts, law, "ink", 1.25, dashed=True, series=self.law_name),
            ]
        )
        self.runs.show(counts, p50s, key=counts, series=self.simulated_name, p99=p99s, law=law)
        self.reported.show(list(REPORTED), reported, series=self.reported_name)
        self.here.show(here.clients, here.p50_ms)
        dy = -17 if here.clients > 48 else 20  # at the right it turns inwards, over the curve
        self.value.show([Label(here.clients, here.p50_ms, ms(here.p50_ms), "a", bold=True, dy=dy)])
        description = _("Median latency goes from {first} for one client to {last}.")
        return self.labelled(
            description.format(first=ms(p50s[0]), last=ms(p50s[-1])), _("P50 latency")
        )
