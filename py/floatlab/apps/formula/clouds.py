"""A plot of the errors of a formula's correct runs and mutants, with the tolerance between."""

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup

from floatlab.apps.kit.layers import Band, Bands, Dots, Label, Labels, Line, Lines, RowLabels
from floatlab.apps.kit.plots import Plot, cloud_in_words
from floatlab.floats.formats import format_named
from floatlab.floats.text import compact
from floatlab.i18n import _, for_later
from floatlab.mutation.advice.result import CAUGHT, EQUIVALENT, HIDDEN, Advice
from floatlab.translated import Messages

ROW_NAMES = Messages(
    {
        "order": for_later("other orders"),
        "rounding": for_later("other roundings"),
        CAUGHT: for_later("mutants caught"),
        HIDDEN: for_later("below the noise"),
        EQUIVALENT: for_later("same answer"),
    }
)
_ROWS = {"order": 0, "rounding": 1, CAUGHT: 2.4, HIDDEN: 3.4, EQUIVALENT: 4.4}
_TINTS = {"order": "good", "rounding": "good", CAUGHT: "loss", HIDDEN: "bad", EQUIVALENT: "muted"}
_TOP = -0.6
_FARTHEST = 100  # a larger error is drawn here, and so is a run that fails


class AdvicePlot(Plot):
    """A row for each kind of correct run, and for each fate of a mutant."""

    def __init__(self) -> None:
        super().__init__(x="log", y="labelled", zoom="width")
        self.figure.update(min_border_left=126, min_border_top=22)
        self.passing, self.tolerance = Bands(self), Lines(self)
        tooltips = {_("run"): "name", _("error"): "error"}
        self.correct = Dots(self, "correct", tint="good", size=7, alpha=0.7, tooltips=tooltips)
        self.mutants = Dots(
            self,
            "mutants",
            tint=Field("tint"),
            marker="square",
            size=8,
            alpha=0.75,
            tooltips={_("mutant"): "name", _("error"): "error"},
        )
        self.opened = Dots(self, "opened", tint="ink", fill="card", size=19, alpha=0)
        self.tolerance_name, self.names = Labels(self), RowLabels(self)

    def update(self, advice: Advice, opened: str) -> Markup:
        correct, mutants = advice.correct, advice.mutants
        rows = [run.kind for run in correct] + [mutant.fate for mutant in mutants]
        errors = np.array([run.error for run in correct] + [mutant.error for mutant in mutants])
        heights = np.empty(len(rows))
        for row, height in _ROWS.items():
            is_in = np.array(rows) == row
            heights[is_in] = height + np.linspace(-0.36, 0.36, is_in.sum() + 2)[1:-1]
        shown = list(_ROWS) if mutants else ["order", "rounding"]
        bottom = _ROWS[shown[-1]] + 0.6
        self.y.set(bottom, _TOP)
        step = format_named(advice.format).epsilon
        self.x.set(step / 30, 3 * _FARTHEST, zero=True)
        places = np.minimum(errors, _FARTHEST)

        rtols = [] if advice.rtol is None else [advice.rtol]
        self.passing.show(Band([0, rtol], bottom, _TOP, "faint") for rtol in rtols)
        self.tolerance.show(Line(rtol, [bottom, _TOP]) for rtol in rtols)
        self.tolerance_name.show(
            Label(rtol, _TOP, f"rtol = {compact(rtol)}", "ink", True, dy=-10) for rtol in rtols
        )
        self.names.show(
            Label(
                0, _ROWS[row], ROW_NAMES[row], _TINTS[row], dx=-6, dy=0, align="right", series=row
            )
            for row in shown
        )
        n = len(correct)
        self.correct.show(
            places[:n],
            heights[:n],
            error=errors[:n],
            name=[x.name for x in correct],
            series=rows[:n],
        )
        self.mutants.show(
            places[n:],
            heights[n:],
            error=errors[n:],
            key=[mutant.name for mutant in mutants],
            name=[mutant.title for mutant in mutants],
            tint=[_TINTS[row] for row in rows[n:]],
            series=rows[n:],
        )
        chosen = [n + at for at, mutant in enumerate(mutants) if mutant.name == opened]
        self.opened.show(places[chosen], heights[chosen])
        return self.markup(
            _("Errors of the correct runs and of the mutants, with the tolerance"),
            (cloud_in_words(ROW_NAMES[row], errors[np.array(rows) == row]) for row in shown),
            x_label=_("error, as the least rtol that passes it"),
            on_point="open_mutant",
        )
