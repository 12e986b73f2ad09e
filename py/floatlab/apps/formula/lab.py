"""The two editors, what went wrong in them, and the plot of their errors."""

import param
from markupsafe import Markup

from floatlab.apps.formula import code, words
from floatlab.apps.formula.choices import with_button
from floatlab.apps.formula.curves import ErrorPlot, LogErrorPlot
from floatlab.apps.formula.drafts import SIDES, STARTS
from floatlab.apps.formula.results import Results
from floatlab.apps.formula.state import SETUP, SWEPT, FormulaState
from floatlab.apps.kit.editor import Annotation, code_editor, line_link
from floatlab.apps.kit.markup import code_block, join, note, say, sentence, tag, unseen
from floatlab.apps.kit.sandbox import Report
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.kit.views import Views
from floatlab.experiments.formulas.readings import Reading
from floatlab.experiments.formulas.sweep import POINTS
from floatlab.i18n import _, titled

_LEAST_ROWS, _MOST_ROWS = 5, 24
_POINTS_PER_PAINT = 10


class Lab(Section):
    state: FormulaState
    reported = param.Event(doc="Fires when the sandbox has read a formula, or has ended.")
    swept = param.Event(doc="Fires on every report of the sandbox.")

    def __init__(self, state: FormulaState, views: Views) -> None:
        super().__init__(state, views)
        self.results = Results(state, self._on_report)
        self._last_annotations: dict[str, list[Annotation]] = {side: [] for side in SIDES}

    def _on_report(self, report: Report) -> None:
        self.param.trigger(*(["swept"] if "errors" in report else ["swept", "reported"]))

    def do_retry(self, _value: str) -> None:
        self.results.request(again=True)
        self._on_report({})

    def _readings(self) -> dict[str, Reading]:
        """Those that are ready. The sandbox is asked for the others."""
        self.results.request()
        return {side: reading for side in SIDES if (reading := self.results.reading(side))}

    @property
    def _is_running(self) -> bool:
        return bool(self.results.run and not self.results.run.over)

    @figure(*SETUP, "reported")
    def editors(self) -> Markup:
        state, readings = self.state, self._readings()
        rows = max(state.texts[side].count("\n") + 1 for side in SIDES)
        rows = min(max(rows, _LEAST_ROWS), _MOST_ROWS)
        worse = words.worse_side(readings, state.format)
        sides = (self._side(side, readings.get(side), side == worse, rows) for side in SIDES)
        return tag("div", sides, class_="formulas")

    def _side(self, side: str, reading: Reading | None, is_worse: bool, rows: int) -> Markup:
        case, format = self.state.case(side), self.state.format
        marks = words.annotations(reading, format, is_worse) if reading else []
        in_words = [
            titled(_("line {n}").format(n=mark.line), f"{mark.text} {mark.remark}")
            for mark in marks
        ]
        # While an edit runs, the old annotations are hidden but keep their room, so no line jumps.
        is_waiting = not reading and self._is_running
        if not is_waiting:
            self._last_annotations[side] = marks
        editor = code_editor(
            f"edit:{side}",
            _("Formula {name}").format(name=side.upper()),
            case.source,
            rows=rows,
            annotations=self._last_annotations[side],
            hint=join(format.label, " · ", case.mode),
            eager=True,
        )
        printed = self.results.printed(side)
        result = reading and "result" in reading and words.result_line(reading, format)
        return tag(
            "div",
            editor,
            tag("div", result or None, unseen(in_words), class_="outcome"),
            tag("div", printed and code_block(printed, "printed")),
            class_=f"formula {side}" + " stale" * is_waiting,
        )

    @figure(*SWEPT, "preset", "reported")
    def story(self) -> Markup:
        state, readings, run = self.state, self._readings(), self.results.run
        if state.is_held:
            arrival = tag("b", _("This code came with the link, and has not run."))
            told = sentence(arrival, _("Read it, and press Run if you trust it."))
            return with_button(told, _("Run"), "trust")
        if problem := state.inputs_problem:
            line = line_link(_("line {n}").format(n=problem.line), "edit:inputs", problem.line)
            return tag("div", sentence(say(_("The inputs cannot be read, at {line}."), line=line)))
        if side := self.results.waiting_for:
            name = words.name_of(side)
            if run and run.stopped:
                told = sentence(
                    say(_("{name} has no result."), name=name),
                    run.why_stopped(),
                    _("Your text is still here."),
                )
                return with_button(told, _("Run again"), "retry")
            return with_button(sentence(say(_("Running {name}…"), name=name)), _("Stop"), "halt")
        return tag("div", words.story(readings, state.format))

    @figure("a", "b", "inputs", "preset")
    def caption(self) -> Markup:
        is_edited = self.state.draft.foreign_sources
        return note(STARTS["own" if is_edited else self.state.preset].point)

    @figure(*SWEPT, "swept")
    def error_curves(self) -> Slow:
        self.results.request()
        for step, done in enumerate(self.results.sweep_here()):
            yield done if step % _POINTS_PER_PAINT else (done, self._plot())
        return self._plot()

    def _plot(self) -> Markup:
        state, sweep, readings = self.state, self.state.swept, self._readings()
        if not sweep:
            hint = _("For a plot, give the inputs a single number to vary, such as offset = 100.")
            return tag("div", None if state.inputs_problem else note(hint), class_="no-plot")
        errors = {side: self.results.errors(side) for side in SIDES}
        present = {side: each["error"] for side, each in readings.items() if "error" in each}
        plot = self.views.plot(LogErrorPlot if sweep.is_log else ErrorPlot)
        run, raises = self.results.run, any(None in curve for curve in errors.values())
        is_cut = run and run.stopped and any(len(errors[side]) < POINTS for side in present)
        return join(
            plot.update(sweep, state.format, errors, state.swept_value, present),
            raises and note(_("At a gap the formula has no answer. Click there to see why.")),
            with_button(note(_("The plot is unfinished."), run.why_stopped()), _("Go on"), "retry")
            if run and is_cut and not self.results.waiting_for
            else None,
        )

    @figure(*SWEPT, "reported")
    def formula_code(self) -> Markup:
        return join(code.trace_snippet(self.state, self._readings()))

    @figure(*SWEPT, "reported")
    def sweep_code(self) -> Markup:
        return join(code.sweep_snippet(self.state, self._readings()))
