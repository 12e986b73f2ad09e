"""A threshold chosen from measured noise and bugs, and the assertion that uses it."""

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    about,
    badge,
    copyable,
    join,
    literal,
    note,
    say,
    sentence,
    snippet,
    tag,
    tinted,
)
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.tolerance import words
from floatlab.apps.tolerance.clouds import CloudsPlot
from floatlab.apps.tolerance.state import EVIDENCE, ToleranceState
from floatlab.compare.calibration import ErrorSamples
from floatlab.floats.text import brief
from floatlab.i18n import _


class Calibrating(Section):
    state: ToleranceState

    def do_place(self, place: str) -> None:
        """Move the threshold to a click on the plot."""
        plot = self.views.plot(CloudsPlot)
        plot.fit(self.state.clouds)  # the click may have been on the pre-rendered plot
        self.state.enter("threshold", brief(plot.x.value_at(float(place.partition(",")[0])), 2))

    @figure("entries")
    def evidence_settings(self) -> Markup:
        state = self.state
        return ui.row(
            ui.format_choice(state, dict.fromkeys([*ui.MAIN_FORMATS, state.format.name])),
            ui.accumulator_menu(state),
            ui.slider(state, "length", _("Terms in each dot product")),
        )

    @figure(*EVIDENCE, "program", "input")
    def calibration(self) -> Slow:
        state = self.state
        yield from state.measuring()
        plot = self.views.plot(CloudsPlot)
        return plot.update(state.clouds, state.threshold_in_use, state.opened_run)

    @figure("entries")
    def threshold_setting(self) -> Slow:
        yield from self.state.measuring()
        label = _("Threshold (atol): drag it, or click the plot")
        best = ui.button(_("Best threshold"), "set", "threshold=")
        return ui.row(
            ui.slider(self.state, "threshold", label, self.state.clouds.best_threshold),
            tag("div", best, class_="control end"),
        )

    @figure(*EVIDENCE, "rule")
    def assertion(self) -> Slow:
        state = self.state
        yield from state.measuring()
        clouds, atol = state.clouds, state.threshold_in_use
        alarms, misses = clouds.mistakes(atol)
        counts = say(
            _(
                "False alarms: {alarms} of {correct} correct runs. Misses: {misses} of "
                "{buggy} buggy runs."
            ),
            alarms=tag("b", alarms),
            correct=len(clouds.noise),
            misses=tag("b", misses),
            buggy=len(clouds.bugs),
        )
        line = state.rule.assertion.format(rtol=0, atol=literal(atol))
        warning = _("measured false alarms: {alarms}, misses: {misses}").format(
            alarms=alarms, misses=misses
        )
        return join(
            sentence(badge(not alarms and not misses, counts), _gap_in_words(clouds)),
            tag("h3", _("The assertion for these dot products")),
            ui.row(words.rule_choice(state)),
            copyable(f"{line}  # {warning}" if alarms or misses else line, "assertion"),
            note(
                _(
                    "rtol is 0 because a dot product can cancel to near zero while its error "
                    "stays as large. math.isclose takes one pair of numbers; the others take "
                    "whole arrays."
                )
            ),
            snippet(
                "from floatlab.experiments.calibration import measure",
                "from floatlab.floats.formats import FORMATS",
                "",
                f"clouds = measure({words.measure_arguments(state)})",
                f"print(clouds.mistakes({literal(atol)}))  # false alarms, misses",
            ),
        )


def _gap_in_words(clouds: ErrorSamples) -> Markup:
    if clouds.separable:
        message = _(
            "Any threshold from the worst noise, {noise}, up to the smallest bug, {bug}, "
            "separates them."
        )
    else:
        message = _(
            "{none} Honest noise reaches {noise}, and a bug can be as small as {bug}. "
            "Try a wider accumulator, or fewer terms."
        )
    return say(
        message,
        none=tag("b", _("No threshold separates them.")),
        noise=tinted(about(clouds.noise.max(), 2), "a"),
        bug=tinted(about(clouds.bugs.min(), 2), "loss"),
    )
