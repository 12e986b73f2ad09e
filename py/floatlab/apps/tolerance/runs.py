"""One dot of the clouds, opened: its outputs, its error, and what the threshold makes of it."""

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import badge, join, number, say, sentence, snippet, table, tag, tinted
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.tolerance import words
from floatlab.apps.tolerance.programs import PROGRAMS
from floatlab.apps.tolerance.state import EVIDENCE, ToleranceState
from floatlab.experiments.calibration import INPUTS, outputs
from floatlab.i18n import _


class OneRun(Section):
    state: ToleranceState

    def do_open_run(self, key: str) -> None:
        program, _colon, input = key.partition(":")
        self.state.enter("program", program)
        self.state.enter("input", input)

    @figure("entries")
    def run_settings(self) -> Markup:
        state = self.state
        programs = {"": _("none")} | {name: program.label for name, program in PROGRAMS.items()}
        inputs = {"": _("the hardest to judge")} | {str(n): str(n) for n in range(1, INPUTS + 1)}
        return ui.row(
            ui.menu(state, "program", _("Open a run, or click its dot"), programs),
            state.program and ui.menu(state, "input", _("Its input"), inputs),
        )

    @figure(*EVIDENCE, "program", "input")
    def opened_run(self) -> Slow:
        state = self.state
        yield from state.measuring()
        if state.opened_run is None:
            return Markup()
        key, input = state.opened_run
        names = [PROGRAMS[key].name, "exact"]
        settings = state.format, state.accumulator, state.length, state.xp
        actual, exact = (outputs(name, *settings)[input - 1].tolist() for name in names)
        rows = [
            (n, number(a, b), number(b, a))
            for n, (a, b) in enumerate(zip(actual, exact, strict=True), start=1)
        ]
        return join(
            self._summary(key, input),
            table([_("Output"), _("This run"), _("Exact, rounded")], rows, "cards"),
            snippet(
                "import numpy",
                "from floatlab.experiments.calibration import outputs",
                "from floatlab.floats.formats import FORMATS",
                "",
                f"for program in {names}:",
                f"    results = outputs(program, {words.measure_arguments(state)}, numpy)",
                f"    print(results[{input - 1}].tolist())",
            ),
        )

    def _summary(self, key: str, input: int) -> Markup:
        program, threshold = PROGRAMS[key], self.state.threshold_in_use
        error = float(program.errors(self.state.clouds)[input - 1])
        passes = error <= threshold
        subject = (
            _("The bug “{program}”, on input {n}, has a largest error of {error}.")
            if program.is_bug
            else _("The correct order {program}, on input {n}, has a largest error of {error}.")
        )
        place = (
            _("That is within the threshold, {threshold}: {outcome}.")
            if passes
            else _("That is above the threshold, {threshold}: {outcome}.")
        )
        label = tinted(program.label, program.tint, series=key)
        outcome = badge(passes != program.is_bug, program.outcome(passes))
        return sentence(
            say(subject, program=label, n=input, error=tag("b", number(error))),
            say(place, threshold=number(threshold), outcome=outcome),
        )
