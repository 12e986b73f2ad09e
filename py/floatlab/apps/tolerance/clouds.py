"""A plot of every run's error, with the threshold that is to part noise from bugs."""

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup

from floatlab.apps.kit.layers import Band, Bands, Dots, Label, Labels, Line, Lines, RowLabels
from floatlab.apps.kit.plots import Plot, cloud_in_words
from floatlab.apps.tolerance.programs import PROGRAMS
from floatlab.compare.calibration import ErrorSamples
from floatlab.experiments.calibration import INPUTS
from floatlab.floats.text import brief
from floatlab.i18n import _

# An empty row parts the correct programs from the bugs.
_ROWS = {name: row + program.is_bug for row, (name, program) in enumerate(PROGRAMS.items())}
_TOP, _BOTTOM = -1.5, len(PROGRAMS) + 1
_OFFSETS = np.linspace(-0.25, 0.25, INPUTS)  # of each input within its row


class CloudsPlot(Plot):
    """A row for each program, and a dot for each of its inputs. Misjudged runs are hollow."""

    def __init__(self) -> None:
        super().__init__(x="log", y="labelled", zoom="width")
        self.figure.update(min_border_left=146, min_border_top=22)
        self.y.set(_BOTTOM, _TOP)
        self.passing = Bands(self)
        self.runs = Dots(
            self,
            tint=Field("tint"),
            marker=Field("marker"),
            alpha=0.6,
            tooltips={
                _("program"): "program",
                _("input"): "input",
                _("largest error"): "x",
                _("at this threshold"): "outcome",
            },
        )
        self.misjudged = Dots(
            self, "misjudged", tint=Field("tint"), fill="card", size=7, marker=Field("marker")
        )
        self.threshold = Lines(self)
        self.opened = Dots(self, "opened", tint="ink", fill="card", size=17, alpha=0)
        self.threshold_name = Labels(self)
        self.names = RowLabels(self)

    def fit(self, clouds: ErrorSamples) -> None:
        """Set the axis of errors."""
        self.x.cover([*clouds.noise, *clouds.bugs], zero=True)

    def update(self, clouds: ErrorSamples, atol: float, opened: tuple[str, int] | None) -> Markup:
        self.fit(clouds)
        self.passing.show([Band([0, atol], _BOTTOM, _TOP, "faint")])
        self.threshold.show([Line(atol, [_BOTTOM, _TOP])])
        self.threshold_name.show([Label(atol, _TOP, f"atol = {brief(atol)}", "ink", True, dy=-10)])
        self.names.show(
            Label(
                0, _ROWS[key], program.label, program.tint, dx=-6, dy=0, align="right", series=key
            )
            for key, program in PROGRAMS.items()
        )

        programs = PROGRAMS.values()
        errors = np.concatenate([program.errors(clouds) for program in programs])
        heights = np.add.outer(list(_ROWS.values()), _OFFSETS).ravel()
        passes, is_bug = errors <= atol, np.repeat([p.is_bug for p in programs], INPUTS)
        keys = [f"{key}:{n + 1}" for key in PROGRAMS for n in range(INPUTS)]
        if_passed, if_failed = (
            np.repeat([program.outcome(passed) for program in programs], INPUTS)
            for passed in (True, False)
        )
        looks = {
            "tint": np.repeat([program.tint for program in programs], INPUTS),
            "marker": np.where(is_bug, "square", "circle"),
            "series": np.repeat(list(PROGRAMS), INPUTS),
        }
        self.runs.show(
            errors,
            heights,
            key=keys,
            program=np.repeat([program.label for program in programs], INPUTS),
            input=np.tile(np.arange(INPUTS) + 1, len(PROGRAMS)),
            outcome=np.where(passes, if_passed, if_failed),
            **looks,
        )
        wrong = passes == is_bug
        wrong_looks = {name: column[wrong] for name, column in looks.items()}
        self.misjudged.show(errors[wrong], heights[wrong], **wrong_looks)
        chosen = [keys.index("{}:{}".format(*opened))] if opened else []
        self.opened.show(errors[chosen], heights[chosen])
        return self.markup(
            _("Errors of correct and of buggy programs, with the threshold"),
            (cloud_in_words(program.label, program.errors(clouds)) for program in programs),
            x_label=_("largest error of a run"),
            kind="rows",
            on_click="place",
            on_point="open_run",
        )
