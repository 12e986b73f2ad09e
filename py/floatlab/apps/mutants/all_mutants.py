"""Every generated mutant through every test in the table, drawn as the rows come in."""

import time
from collections.abc import Iterator

import param
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.links import fields_of
from floatlab.apps.kit.markup import join, sentence, tag
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.kit.views import Views
from floatlab.apps.mutants import kills
from floatlab.apps.mutants.settings import SweepRecord, setup_snippet
from floatlab.apps.mutants.state import MutantsState
from floatlab.errors import InputError
from floatlab.i18n import _, stopped
from floatlab.mutation.runner import Row
from floatlab.mutation.runs import Setup
from floatlab.mutation.styles import RELATIONS, STYLES
from floatlab.mutation.sweep import engine_mutants, sweep_engine

_REDRAW_SECONDS = 0.4


class AllMutants(Section):
    state: MutantsState
    sweeping = param.Boolean(False)
    inspected = param.String("", doc="The name of the mutant on show.")

    def __init__(self, state: MutantsState, views: Views) -> None:
        super().__init__(state, views)
        self._coming: Iterator[Row] = iter(())
        # The messages that the sweep's record leaves out, in this page's language.
        self._rows: dict[str, Row] = {}
        self._baseline_error = ""

    def do_sweep(self, start: str) -> None:
        """Start or stop. A stopped sweep goes on, unless the settings have changed."""
        if start:
            sweep = self.state.last_sweep
            if not (sweep and self._can_go_on(sweep)):
                sweep = self.state.last_sweep = SweepRecord(self.state.settings, self._tests)
                self.inspected, self._rows, self._baseline_error = "", {}, ""
            self._coming = self._run(sweep, start=len(sweep.outcomes))
        self.sweeping = bool(start)

    def do_inspect(self, name: str) -> None:
        self.inspected = name

    def link_opened(self, fragment: str) -> None:
        if not fields_of(fragment) and self.state.last_sweep:  # Reset
            self.state.last_sweep, self.sweeping = None, False

    def outdated_figures(self) -> set[str]:
        sweep = self.state.last_sweep
        changed = sweep and (not self._is_current(sweep) or self.state.setup_is_refused)
        return {"kill_matrix"} if changed else set()

    @property
    def _tests(self) -> list[str]:
        return [style.name for style in self.state.styles]

    def _is_current(self, sweep: SweepRecord) -> bool:
        return (sweep.settings, sweep.tests) == (self.state.settings, self._tests)

    def _can_go_on(self, sweep: SweepRecord) -> bool:
        return bool(sweep.outcomes) and not sweep.is_finished and self._is_current(sweep)

    def _run(self, sweep: SweepRecord, start: int) -> Iterator[Row]:
        styles = [(STYLES | RELATIONS)[name] for name in sweep.tests]
        return sweep_engine(styles, Setup.of(**sweep.settings, xp=self.state.xp), start)

    def _take_row(self, sweep: SweepRecord, rows: Iterator[Row]) -> None:
        try:
            row = next(rows)
        except InputError as error:
            sweep.fails_unmutated, self._baseline_error, self.sweeping = True, str(error), False
        else:
            sweep.add(row)
            self._rows[row.mutant.name] = row

    @figure("sweeping", "inspected")
    def kill_matrix(self) -> Slow:
        sweep, mutants, drawn = self.state.last_sweep, engine_mutants(), 0.0
        if not sweep:
            status = _("It uses the tests and settings of the table above.")
            return join(_stepper(_start_button(), status), kills.kinds(mutants))
        if sweep.fails_unmutated and not self._baseline_error:
            self._take_row(sweep, self._run(sweep, start=0))
        while self.sweeping and not sweep.is_finished:
            done = len(sweep.outcomes) / len(mutants)
            if time.perf_counter() - drawn > _REDRAW_SECONDS or len(sweep.outcomes) == 1:
                yield done, self._so_far(sweep, ui.button(_("Stop"), "sweep"))
                drawn = time.perf_counter()
            else:
                yield done
            self._take_row(sweep, self._coming)
        go_on = ui.button(_("Go on"), "sweep", 1, class_="primary")
        return self._so_far(sweep, go_on if self._can_go_on(sweep) else _start_button())

    def _so_far(self, sweep: SweepRecord, button: Markup) -> Markup:
        matrix, total = sweep.matrix, len(engine_mutants())
        status = _("{done} of {n} run, in {format}.").format(
            done=len(matrix.rows), n=total, format=sweep.settings["format"].upper()
        )
        if sweep.fails_unmutated:
            advice = _("Choose other settings in the table above.")
            return join(_stepper(button, status), sentence(stopped(self._baseline_error), advice))
        return join(
            _stepper(button, status),
            kills.grid(matrix, total, self.inspected),
            tag("div", self._inspected_mutant(sweep)),
            kills.scores(matrix),
            sweep.is_finished
            and [kills.conclusion(matrix), kills.survivors(matrix), _sweep_snippet(sweep)],
        )

    def _inspected_mutant(self, sweep: SweepRecord) -> Markup | None:
        name, done = self.inspected, [m.name for m in engine_mutants()[: len(sweep.outcomes)]]
        if name not in done:
            return None
        if name not in self._rows:  # it ran before a change of chapter or language
            self._rows[name] = next(self._run(sweep, start=done.index(name)))
        edit = ui.button(_("Put it in the editor"), "borrow", name, data_shows="editor")
        return join(kills.story(self._rows[name]), edit)


def _start_button() -> Markup:
    label = _("Run all {n} mutants").format(n=len(engine_mutants()))
    return ui.button(label, "sweep", 1, class_="primary")


def _stepper(button: Markup, status: str) -> Markup:
    return tag("div", button, tag("span", status), class_="stepper wraps")


def _sweep_snippet(sweep: SweepRecord) -> Markup:
    return setup_snippet(
        sweep.settings,
        "from floatlab.mutation.styles import RELATIONS, STYLES",
        "from floatlab.mutation.sweep import sweep_engine",
        f"tests = [(STYLES | RELATIONS)[name] for name in {sweep.tests}]\n"
        "for row in sweep_engine(tests, setup):"
        "\n    print(row.mutant.name, row.mutant.summary, row.killers)",
    )
