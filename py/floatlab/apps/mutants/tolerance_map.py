"""The map of rtol and atol: where the correct version passes, and every bug is caught."""

import math
from functools import lru_cache

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup
from numpy.typing import NDArray

from floatlab.apps.kit.layers import Band, Bands, Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.markup import about, join, say, sentence, tag
from floatlab.apps.kit.plots import Plot, series_in_words
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.mutants.choices import format_and_tolerances
from floatlab.apps.mutants.settings import setup_snippet
from floatlab.apps.mutants.state import SETUP, MutantsState
from floatlab.floats.closeness import Tolerances
from floatlab.floats.text import brief
from floatlab.i18n import _, ngettext
from floatlab.mutation.analysis import atol_window, atol_windows, changed_routes
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import VERSIONS, Version

_DIGITS = 2  # of a tolerance on the map, so that it can be typed
_RTOLS = np.array([0, *(float(brief(x, _DIGITS)) for x in np.logspace(-8, 0.5, 86).tolist())])


class ToleranceMap(Section):
    state: MutantsState

    def do_place(self, place: str) -> None:
        """Move the tolerance to a click on the map."""
        plot, (x, y) = self.views.plot(ToleranceMapPlot), map(float, place.split(","))
        self.state.enter("rtol", brief(plot.x.value_at(x), _DIGITS))
        self.state.enter("atol", brief(plot.y.value_at(y), _DIGITS))

    @figure("entries")
    def map_settings(self) -> Markup:
        return format_and_tolerances(self.state)

    @figure(*SETUP, "more")
    def tolerance_map(self) -> Slow:
        state = self.state
        yield from state.run_models(state.versions)
        setup = state.setup
        yield 0.9
        low, high = atol_window(setup, setup.tolerances[0], state.versions)
        if low < high:
            message = _(
                "At this rtol, any atol from {low} up to {high} catches every bug with no "
                "false alarm."
            )
        else:
            message = _(
                "At this rtol no atol works: honest noise needs {low}, and a bug hides under "
                "{high}."
            )
        shown = "VERSIONS" if state.more else "FIRST_VERSIONS"
        rerouted = len(changed_routes(VERSIONS["reordered"], setup))
        routes = ngettext(
            "Rounding alone sent a token to another expert in {n} layer.",
            "Rounding alone sent a token to another expert in {n} layers.",
            rerouted,
        )
        lows, highs = _windows(setup.cache_key, tuple(state.versions))
        return join(
            self.views.plot(ToleranceMapPlot).update(lows, highs, setup.tolerances),
            sentence(
                say(message, low=tag("b", about(low, 2)), high=tag("b", about(high, 2))),
                say(routes, n=rerouted) if rerouted else _("Rounding changed no token's experts."),
                state.more and _("A bug that changes no logit is left out: no tolerance finds it."),
            ),
            setup_snippet(
                state.settings,
                "from floatlab.mutation.analysis import atol_window",
                f"from floatlab.mutation.versions import {shown}",
                f"print(atol_window(setup, setup.tolerances[0], {shown}.values()))",
            ),
        )


@lru_cache(maxsize=8)
def _windows(setup: Setup, versions: tuple[Version, ...]) -> NDArray[np.float64]:
    return np.array(atol_windows(setup, _RTOLS.tolist(), versions)).T


class ToleranceMapPlot(Plot):
    """Its limits never change, so a zoom outlasts a click."""

    def __init__(self) -> None:
        super().__init__(x="log", y="log")
        self.x.set(1e-8, _RTOLS[-1], zero=True)
        self.y.set(1e-8, 10**1.5, zero=True)
        self.regions = Bands(self)
        self.edges = Lines(self)
        tooltips = {"": "series", "rtol": "x", "atol": "y"}
        self.points = Dots(self, tint="card", fill="ink", size=Field("size"), tooltips=tooltips)
        self.names = Labels(self)

    def update(
        self, lows: NDArray[np.float64], highs: NDArray[np.float64], tolerances: Tolerances
    ) -> Markup:
        """For each rtol, the atols between `lows` and `highs` work."""
        alarm, miss, own = _("False alarms below"), _("A bug is missed above"), _("your tolerance")
        self.regions.show(
            [
                Band(_RTOLS, 0, lows, "b", 0.09),
                Band(_RTOLS, highs, math.inf, "bad", 0.09),
                Band(_RTOLS, np.minimum(lows, highs), highs, "good", 0.24),
            ]
        )
        self.edges.show(
            [
                Line(_RTOLS, lows, "b", 1.25, series=alarm),
                Line(_RTOLS, highs, "bad", 1.25, series=miss),
            ]
        )
        counts = [len(_RTOLS), len(_RTOLS), 1]
        self.points.show(
            np.concatenate([_RTOLS, _RTOLS, tolerances[:1]]),
            np.concatenate([lows, highs, tolerances[1:]]),
            series=np.repeat([alarm, miss, own], counts),
            size=np.repeat([0, 0, 13], counts),
        )

        def region(y: float, text: str, tint: str, dy: float, series: str = "") -> Label:
            return Label(0, y, text, tint, bold=True, dx=6, dy=dy, align="left", series=series)

        labels = [region(math.inf, _("a bug is missed"), "bad", 11, miss)]
        if lows[0]:
            labels.append(region(0, _("false alarm"), "b", -12, alarm))
        if lows[0] < highs[0]:
            middle = math.sqrt(self.y.place([lows[0], highs[0]]).prod())
            labels.append(region(middle, _("just right"), "good", 0))
        dy = 18 if self.y.fraction(tolerances[1]) > 0.12 else -18
        self.names.show([*labels, Label(*tolerances, own, "ink", bold=True, dy=dy)])
        return self.markup(
            _("Where over rtol and atol every bug is caught with no false alarm"),
            [series_in_words(alarm, _RTOLS, lows), series_in_words(miss, _RTOLS, highs)],
            x_label="rtol",
            y_label="atol",
            kind="tall",
            on_click="place",
        )
