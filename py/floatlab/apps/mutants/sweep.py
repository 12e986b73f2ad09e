"""Every generated mutant through every test in the table, drawn as the rows come in."""

import time
from collections.abc import Iterator
from typing import Any

import param
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import join, sentence, tag
from floatlab.apps.kit.section import Slow, figure
from floatlab.apps.mutants import kills
from floatlab.apps.mutants.state import MutantsState
from floatlab.errors import InputError
from floatlab.i18n import _, stopped
from floatlab.mutation.runner import Matrix, Row
from floatlab.mutation.sweep import engine_mutants, sweep_engine

REDRAW_SECONDS = 0.4


class Sweep(MutantsState):
    sweeping: Any = param.Boolean(False)
    inspected: Any = param.String("", doc="The name of the mutant on show.")

    matrix = Matrix(())
    swept_with: dict[str, Any] | None = None
    refusal = ""  # why these settings allow no sweep
    coming: Iterator[Row] = iter(())

    def do_sweep(self, start: str) -> None:
        """A stopped sweep goes on, unless the settings have changed."""
        if start and not self.can_go_on:
            self.swept_with, self.inspected, self.refusal = self.options, "", ""
            self.matrix = Matrix([style.name for style in self.styles])
        if start:
            self.coming = sweep_engine(self.styles, self.setup, len(self.matrix.rows))
        self.sweeping = bool(start)

    @property
    def same_settings(self) -> bool:
        tests = [style.name for style in self.styles]
        return (self.swept_with, self.matrix.tests) == (self.options, tests)

    @property
    def can_go_on(self) -> bool:
        return bool(self.matrix.rows) and self.unfinished and self.same_settings

    def outdated_runs(self) -> set[str]:
        changed = self.swept_with and (not self.same_settings or self.setup_is_refused)
        return {"kill_matrix"} if changed else set()

    def do_inspect(self, name: str) -> None:
        self.inspected = name

    def do_link(self, fragment: str) -> None:
        super().do_link(fragment)
        if not fragment.lstrip("#") and self.swept_with:  # Reset
            self.swept_with, self.matrix, self.sweeping = None, Matrix(()), False

    @property
    def unfinished(self) -> bool:
        return len(self.matrix.rows) < len(engine_mutants())

    @figure("sweeping", "inspected")
    def kill_matrix(self) -> Slow:
        drawn = 0.0
        while self.sweeping and self.unfinished:
            done = len(self.matrix.rows) / len(engine_mutants())
            if time.perf_counter() - drawn > REDRAW_SECONDS or len(self.matrix.rows) == 1:
                yield done, self.sweep_so_far(running=True)
                drawn = time.perf_counter()
            else:
                yield done
            try:
                self.matrix.rows.append(next(self.coming))
            except InputError as error:
                self.refusal, self.sweeping = str(error), False
        return self.sweep_so_far(running=False)

    def sweep_so_far(self, running: bool) -> Markup:
        matrix, mutants = self.matrix, engine_mutants()
        if running:
            action = ui.button(_("Stop"), "sweep")
        elif self.can_go_on:
            action = ui.button(_("Go on"), "sweep", 1, class_="primary")
        else:
            label = _("Run all {n} mutants").format(n=len(mutants))
            action = ui.button(label, "sweep", 1, class_="primary")
        if self.swept_with:
            status = _("{done} of {n} run, in {format}.").format(
                done=len(matrix.rows), n=len(mutants), format=self.swept_with["format"].upper()
            )
        else:
            status = _("It uses the tests and settings of the table above.")
        parts = [tag("div", action, tag("span", status), class_="stepper wraps")]
        if not self.swept_with:
            return join(parts, kills.kinds(mutants))
        if self.refusal:
            advice = _("Choose other settings in the table above.")
            return join(parts, sentence(stopped(self.refusal), advice))
        inspected = next((row for row in matrix.rows if row.mutant.name == self.inspected), None)
        parts += [
            kills.grid(matrix, len(mutants), self.inspected),
            tag("div", inspected and self.story(inspected)),
            kills.scores(matrix),
        ]
        if not self.unfinished:
            code = self.library_code(
                "from floatlab.mutation.styles import RELATIONS, STYLES",
                "from floatlab.mutation.sweep import sweep_engine",
                f"tests = [(STYLES | RELATIONS)[name] for name in {matrix.tests}]\n"
                "for row in sweep_engine(tests, setup):"
                "\n    print(row.mutant.name, row.mutant.summary, row.killers)",
                options=self.swept_with,
            )
            parts += [kills.conclusion(matrix), kills.survivors(matrix), code]
        return join(parts)

    def story(self, row: Row) -> Markup:
        edit = ui.button(_("Put it in the editor"), "borrow", row.mutant.name, data_shows="editor")
        return join(kills.story(row), edit)
