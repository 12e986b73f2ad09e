"""The reader's own mutant and tests. They are only text here: another worker runs them."""

from dataclasses import replace

import param
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.editor import code_editor, line_link
from floatlab.apps.kit.links import fits_link
from floatlab.apps.kit.markup import fold, join, note, say, sentence, tag
from floatlab.apps.kit.patches import diff_lines
from floatlab.apps.kit.sandbox import Report, check_length
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.kit.views import Views
from floatlab.apps.mutants.draft import Draft, unpack
from floatlab.apps.mutants.shelf import draft_list
from floatlab.apps.mutants.state import MutantsState
from floatlab.apps.mutants.trial import Trial
from floatlab.i18n import _, listing
from floatlab.mutation.own import GIVEN, TESTS_FILE, reports
from floatlab.mutation.patches import unified_diff
from floatlab.mutation.sweep import engine_mutants
from floatlab.mutation.versions import ENGINE, ENGINE_FILE
from floatlab.sandbox.usercode import LONGEST_CODE, MODULES

_SECONDS = 10  # for one cell of the table
_LANDMARKS = ("feed", "recur", "attend", "route", "mix_experts", "softmax")


class Editor(Section):
    state: MutantsState
    trial = param.ClassSelector(class_=Trial, default=None, allow_None=True)
    is_stored = param.Boolean(True, doc="False while the browser's storage is full, or off.")
    ran_with: dict[str, object] | None = None
    kept = ("trial", "ran_with")

    def __init__(self, state: MutantsState, views: Views) -> None:
        super().__init__(state, views)
        state.param.watch(self._drop_trial, "draft_replaced")

    # The text

    def do_engine(self, text: str) -> None:
        self.state.set_draft(replace(self.state.draft, engine=text))

    def do_tests(self, text: str) -> None:
        self.state.set_draft(replace(self.state.draft, tests=text))

    def do_shelf(self, text: str) -> None:
        self.state.shelf = tuple(text.split())

    def do_displaced(self, text: str, file: str) -> None:
        """Shelve what another tab had stored, where this tab's text now is."""
        for draft in map(unpack, text.split()) if file == "shelf" else [Draft(**{file: text})]:
            self.state.shelve(draft)

    def do_unstored(self, boxes: str) -> None:
        self.is_stored = not boxes

    def do_forget(self, _value: str) -> None:
        self.state.shelf = ()

    def do_take_out(self, packed: str) -> None:
        self.state.replace_draft(unpack(packed))

    def do_borrow(self, name: str) -> None:
        mutant = next(mutant for mutant in engine_mutants() if mutant.name == name)
        self.state.replace_draft(replace(self.state.draft, engine=mutant.source))
        self.state.borrowed_engine = mutant.source

    # Running it

    @property
    def _run_inputs(self) -> dict[str, object]:
        state = self.state
        return {
            "engine": state.draft.engine,
            "tests": state.draft.tests,
            "settings": state.settings,
            "versions": [version.name for version in state.versions],
            "styles": [style.name for style in state.styles],
        }

    def outdated_figures(self) -> set[str]:
        changed = self.trial and (self.ran_with != self._run_inputs or self.state.setup_is_refused)
        return {"own_results"} if changed else set()

    def do_run(self, _value: str) -> None:
        state, draft = self.state, self.state.draft
        check_length(draft.engine, draft.tests)
        self.ran_with, state.is_from_link = self._run_inputs, False
        survivors = state.last_sweep.matrix.survivors if state.last_sweep else []
        request = self.ran_with | {"survivors": [row.mutant.name for row in survivors]}
        run = state.sandbox.start(reports, request, seconds=_SECONDS, on_report=self._take)
        self.trial = Trial({ENGINE_FILE: draft.engine, TESTS_FILE: draft.tests}, run)

    def _take(self, report: Report) -> None:
        if self.trial:
            self.trial.take(report)
            self.param.trigger("trial")

    def _drop_trial(self, _event: object) -> None:
        self.state.sandbox.cancel(self.trial.run if self.trial else None)
        self.trial = None

    # Figures

    @figure("draft", "shelf", "trial")
    def editor(self) -> Markup:
        draft = self.state.draft
        arrival = self.state.is_from_link and sentence(
            tag("b", _("This code came with the link, and has not run.")),
            _("Read it, and press Run if you trust it."),
        )
        changes = unified_diff(ENGINE, draft.engine[:LONGEST_CODE])
        landmarks = (
            line_link(name, "engine", line)
            for line, text in enumerate(draft.engine[:LONGEST_CODE].split("\n"), start=1)
            for name in _LANDMARKS
            if f"def {name}(" in text
        )
        given = say(
            _("Every function named {test} is a column. It may ask for {names}."),
            test=tag("code", "test_…"),
            names=tag("code", ", ".join(GIVEN)),
        )
        explained = (
            tag("li", say(_("{title}: {text}"), title=tag("code", name), text=_given_help()[name]))
            for name in GIVEN
        )
        return join(
            tag("div", arrival or None),  # always there, so that the boxes keep their place
            self._box("engine", ENGINE_FILE, draft.engine, 15, join(_("Go to"), landmarks)),
            tag("div", diff_lines(changes) if changes else None),
            fold(_("What a test may ask for"), tag("ul", explained)),
            self._box("tests", TESTS_FILE, draft.tests, 12, given),
            tag("textarea", " ".join(self.state.shelf), name="shelf", data_keep=True, hidden=True),
        )

    def _box(self, name: str, file: str, text: str, rows: int, hint: Markup) -> Markup:
        marks = self.trial.annotations(file, text) if self.trial else []
        return code_editor(name, file, text, rows=rows, annotations=marks, hint=hint, stored=True)

    @figure("draft", "shelf", "trial", "is_stored")
    def own_results(self) -> Markup:
        action = (
            ui.button(_("Stop"), "halt")
            if self.trial and not self.trial.run.over
            else ui.button(_("Run"), "run", class_="primary")
        )
        limits = _(
            "Your code runs in a worker of its own, which is stopped if one test takes {seconds} "
            "seconds, and which has 1 GB of memory. It may import {modules}."
        )
        return join(
            ui.row(action, self.state.draft != Draft() and ui.button(_("Start over"), "take_out")),
            tag("div", self.trial and self.trial.draw()),
            tag(
                "div",
                draft_list(self.state.shelf),
                note(say(limits, seconds=_SECONDS, modules=listing(MODULES)), self._where_kept()),
                class_="drafts",
            ),
        )

    def _where_kept(self) -> Markup | str:
        if not self.is_stored:
            warning = _("This browser cannot store your text, so copy it before you leave.")
            return tag("b", warning, class_="tint bad", role="alert")
        if not fits_link(self.state.texts["code"]):
            return _("It is too long for a link, but this browser keeps it.")
        return _("This browser keeps your text, and the page's address carries it.")


def _given_help() -> dict[str, str]:
    """What each parameter of a test receives."""
    return {
        "engine": _("the version under test, as a module"),
        "ops": _("its arithmetic, in the format and order of the table"),
        "weights": _("the trained weights, rounded to that format"),
        "prompt": _("the table's input, as tokens"),
        "reference": say(
            _("the same model, written independently of the engine; {call} gives its logits"),
            call=tag("code", "reference.run(prompt)[0]"),
        ),
    }
