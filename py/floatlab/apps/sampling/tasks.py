"""How often a task of many calls meets the tail."""

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.layers import Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.markup import join, say, sentence, snippet, tinted
from floatlab.apps.kit.plots import Plot, series_in_words
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.sampling.common import PERCENTILE_TINTS, simulated
from floatlab.apps.sampling.state import MOST_CALLS, SamplingState
from floatlab.experiments import sampling
from floatlab.i18n import _, ngettext

TASKS = 1000
TICKS = (1, 3, 10, 30, 100, MOST_CALLS)


class Tasks(Section):
    state: SamplingState

    @figure("entries")
    def calls_setting(self) -> Markup:
        return ui.row(ui.slider(self.state, "calls", _("Calls in one task")))

    @figure("calls", "seed")
    def tasks(self) -> Markup:
        chance = float(sampling.meets_tail(self.state.calls, 99))
        message = ngettext(
            "With {calls} call, {chance} of tasks meet one slower than P99, and {often} meet one "
            "slower than P95.",
            "With {calls} calls, {chance} of tasks meet one slower than P99, and {often} meet one "
            "slower than P95.",
            self.state.calls,
        )
        met = sampling.tasks_meeting_tail(self.state.calls, 99, TASKS, self.state.seed)
        return join(
            self.views.plot(TasksPlot).update(self.state.calls, chance),
            sentence(
                say(
                    message,
                    calls=self.state.calls,
                    chance=tinted(f"{chance:.1%}", "loss", "P99"),
                    often=tinted(f"{sampling.meets_tail(self.state.calls, 95):.1%}", "b", "P95"),
                )
            ),
            simulated(
                _(
                    "Of {tasks:,} such tasks, {met} met P99. The curves are exact, if the calls "
                    "are independent."
                ).format(tasks=TASKS, met=met)
            ),
            snippet(
                "from floatlab.experiments.sampling import meets_tail",
                "",
                f"print(meets_tail({self.state.calls}, 99))  # 1 - 0.99 ** {self.state.calls}",
            ),
        )


class TasksPlot(Plot):
    """The curves never change. A mark on P99's shows the chosen number of calls."""

    def __init__(self) -> None:
        super().__init__(x="log")
        self.x.set(0.93, 1.07 * MOST_CALLS, ticks=TICKS)
        self.y.set(0, 104, suffix="%")
        calls = np.arange(1, MOST_CALLS + 1)
        curves = {
            f"P{p}": (100 * sampling.meets_tail(calls, p), PERCENTILE_TINTS[p]) for p in (95, 99)
        }
        Lines(self).show(Line(calls, ys, tint, series=name) for name, (ys, tint) in curves.items())
        tooltips = {_("percentile"): "name", _("calls in one task"): "x", _("chance, %"): "y"}
        # Further out, neighbouring counts are under a pixel apart.
        pointed = calls[(calls <= 50) | (calls % 5 == 0)]
        Dots(self, "points", alpha=0, tooltips=tooltips).show(
            np.tile(pointed, len(curves)),
            np.concatenate([ys[pointed - 1] for ys, _tint in curves.values()]),
            name=np.repeat(list(curves), len(pointed)),
            key=np.tile(pointed, len(curves)),
        )
        Labels(self, "names").show(
            Label(at, ys[at - 1], name, tint, bold=True, dy=14, align="left", series=name)
            for at, (name, (ys, tint)) in zip((14, 70), curves.items(), strict=True)
        )
        self.in_words = [
            series_in_words(f"{name}, %", TICKS, ys[np.array(TICKS) - 1])
            for name, (ys, _tint) in curves.items()
        ]
        self.mark = Dots(self, "mark", tint="card", fill="loss", size=13)
        self.value = Labels(self)

    def update(self, calls: int, chance: float) -> Markup:
        self.mark.show(calls, 100 * chance)
        self.value.show([Label(calls, 100 * chance, f"{chance:.1%}", "loss", bold=True, dy=-16)])
        return self.markup(
            _("The chance of meeting the tail, against the number of calls"),
            self.in_words,
            x_label=_("calls in one task"),
            y_label=_("tasks with a call slower than the percentile"),
            on_point="calls",
        )
