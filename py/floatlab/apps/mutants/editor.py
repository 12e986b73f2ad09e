"""The reader's own mutant and tests. They are only text here: another worker runs them."""

import json
from dataclasses import replace
from typing import Any

import param
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.editor import code_editor, line_link
from floatlab.apps.kit.fields import field
from floatlab.apps.kit.links import fields_of, fits_link, fragment_of
from floatlab.apps.kit.markup import fold, join, note, say, sentence, tag
from floatlab.apps.kit.patches import diff_lines
from floatlab.apps.kit.section import figure
from floatlab.apps.kit.state import SavedInput
from floatlab.apps.mutants.draft import LONGEST_CODE, Draft, unpack
from floatlab.apps.mutants.sweep import Sweep
from floatlab.apps.mutants.trial import Trial
from floatlab.errors import InputError
from floatlab.i18n import _, listing
from floatlab.mutation.own import GIVEN, MODULES, TESTS_FILE
from floatlab.mutation.patches import unified_diff
from floatlab.mutation.sweep import engine_mutants
from floatlab.mutation.versions import ENGINE, ENGINE_FILE

SECONDS = 10  # for one cell of the table
CROWDED_SHELF = 12  # with more drafts than this, the reader is offered to forget them
GIVEN_HELP = {
    "engine": _("the version under test, as a module"),
    "ops": _("its arithmetic, in the format and order of the table"),
    "weights": _("the trained weights, rounded to that format"),
    "prompt": _("the table's input, as tokens"),
    "reference": say(
        _("the same model, written independently of the engine; {call} gives its logits"),
        call=tag("code", "reference.run(prompt)[0]"),
    ),
}
LANDMARKS = ("feed", "recur", "attend", "route", "mix_experts", "softmax")


class Editor(Sweep):
    code = field("", unpack)
    draft: Any = param.Parameter(Draft())
    trial: Any = param.Parameter(None)

    shelf: tuple[str, ...] = ()  # drafts that another took the place of, packed, the latest first
    from_link = revisited = False
    runs = 0
    ran_with: dict[str, Any] | None = None
    kept = ("trial", "ran_with", "from_link", "matrix", "swept_with", "refusal")

    # The text

    def do_engine(self, text: str) -> None:
        self.hold(replace(self.draft, engine=text))

    def do_tests(self, text: str) -> None:
        self.hold(replace(self.draft, tests=text))

    def do_shelf(self, text: str) -> None:
        self.shelf = tuple(text.split())
        self.hold(self.draft)

    def do_displaced(self, text: str, file: str) -> None:
        """Another tab had stored this, where this tab's text now is."""
        for draft in map(unpack, text.split()) if file == "shelf" else [Draft(**{file: text})]:
            self.shelve(draft)
        self.hold(self.draft)

    def do_forget(self, _value: str) -> None:
        self.do_shelf("")

    def do_revisited(self, _value: str) -> None:
        self.revisited = True

    def do_link(self, fragment: str) -> None:
        """After a reload, Back or Forward, the browser's code is newer than the address's."""
        given = fields_of(fragment)
        if self.revisited:
            given.pop("code", None)
        self.revisited = False
        super().do_link(fragment_of(**given))

    def do_take_out(self, packed: str) -> None:
        self.swap_for(unpack(packed))

    def do_borrow(self, name: str) -> None:
        mutant = next(mutant for mutant in engine_mutants() if mutant.name == name)
        self.swap_for(replace(self.draft, engine=mutant.source))

    def hold(self, draft: Draft) -> None:
        self.texts["code"], self.draft = draft.packed(), draft

    def shelve(self, draft: Draft) -> None:
        self.shelf = tuple(filter(None, dict.fromkeys([draft.packed(), *self.shelf])))

    def swap_for(self, draft: Draft, from_link: bool = False) -> None:
        if draft != self.draft:
            self.shelf = tuple(each for each in self.shelf if each != draft.packed())
            if draft.tests != self.draft.tests or _is_own(self.draft.engine):
                self.shelve(self.draft)
            self.from_link, self.trial, self.sandbox_job = from_link, None, None
        self.hold(draft)

    def enter(self, name: str, text: str, implying: bool = True) -> None:
        """A link with no code in it, and Reset, leave the editor alone."""
        if name != "code" or text:
            super().enter(name, text, implying)
        if name == "code" and text and name not in self.refused:
            self.swap_for(unpack(text), from_link=True)

    def linked_texts(self) -> dict[str, str]:
        texts = super().linked_texts()  # long code is kept by the browser, not sent again
        return {name: text for name, text in texts.items() if name != "code" or fits_link(text)}

    def shared_link(self, address: str) -> str:
        """Code is too long for most QR codes, and goes only with the editor's card."""
        fields = fields_of(self.link)
        if not address.endswith("=editor"):
            fields.pop("code", None)
        return fragment_of(**fields)

    def save(self) -> SavedInput:
        self.do_halt("")
        return super().save()

    # Running it

    @property
    def run_inputs(self) -> dict[str, Any]:
        return {
            "engine": self.draft.engine,
            "tests": self.draft.tests,
            "settings": self.options,
            "versions": [version.name for version in self.versions],
            "styles": [style.name for style in self.styles],
        }

    def outdated_runs(self) -> set[str]:
        changed = self.trial and (self.ran_with != self.run_inputs or self.setup_is_refused)
        return super().outdated_runs() | ({"own_results"} if changed else set())

    def do_run(self, _value: str) -> None:
        if max(len(self.draft.engine), len(self.draft.tests)) > LONGEST_CODE:
            raise InputError(_("A file may have {n:,} characters at most.").format(n=LONGEST_CODE))
        self.ran_with = self.run_inputs
        request = self.ran_with | {"survivors": [row.mutant.name for row in self.matrix.survivors]}
        self.runs, self.from_link = self.runs + 1, False
        self.sandbox_job = {"id": self.runs, "request": json.dumps(request), "seconds": SECONDS}
        self.trial = Trial({ENGINE_FILE: self.draft.engine, TESTS_FILE: self.draft.tests}, SECONDS)

    def do_report(self, text: str, run: str) -> None:
        if self.sandbox_job and run == str(self.runs):
            self.trial.take(json.loads(text))
            if self.trial.over:
                self.sandbox_job = None
            self.param.trigger("trial")

    def do_halt(self, _value: str) -> None:
        self.do_report(json.dumps({"stopped": "button"}), str(self.runs))

    # Figures

    @figure("draft", "trial")
    def editor(self) -> Markup:
        draft = self.draft
        arrival = self.from_link and sentence(
            tag("b", _("This code came with the link, and has not run.")),
            _("Read it, and press Run if you trust it."),
        )
        changes = unified_diff(ENGINE, draft.engine[:LONGEST_CODE])
        landmarks = (
            line_link(name, "engine", line)
            for line, text in enumerate(draft.engine[:LONGEST_CODE].split("\n"), start=1)
            for name in LANDMARKS
            if f"def {name}(" in text
        )
        given = say(
            _("Every function named {test} is a column. It may ask for {names}."),
            test=tag("code", "test_…"),
            names=tag("code", ", ".join(GIVEN)),
        )
        explained = (
            tag("li", say(_("{title}: {text}"), title=tag("code", name), text=GIVEN_HELP[name]))
            for name in GIVEN
        )
        return join(
            tag("div", arrival or None),  # always there, so that the boxes keep their place
            self.box("engine", ENGINE_FILE, draft.engine, 15, join(_("Go to"), landmarks)),
            tag("div", diff_lines(changes) if changes else None),
            fold(_("What a test may ask for"), tag("ul", explained)),
            self.box("tests", TESTS_FILE, draft.tests, 12, given),
            tag("textarea", " ".join(self.shelf), name="shelf", data_keep=True, hidden=True),
        )

    def box(self, name: str, file: str, text: str, rows: int, hint: Markup) -> Markup:
        marks = self.trial.annotations(file, text) if self.trial else []
        return code_editor(name, file, text, rows=rows, annotations=marks, hint=hint, stored=True)

    @figure("draft", "trial")
    def own_results(self) -> Markup:
        action = (
            ui.button(_("Stop"), "halt")
            if self.sandbox_job
            else ui.button(_("Run"), "run", class_="primary")
        )
        earlier = (
            ui.button(_("Bring back earlier text {n}").format(n=n), "take_out", packed)
            for n, packed in enumerate(self.shelf, start=1)
        )
        limits = _(
            "Your code runs in a worker of its own, which is stopped if one test takes {seconds} "
            "seconds, and which has 1 GB of memory. It may import {modules}."
        )
        too_long = not fits_link(self.texts["code"])
        return join(
            ui.row(
                action,
                self.draft != Draft() and ui.button(_("Start over"), "take_out"),
                earlier,
                len(self.shelf) > CROWDED_SHELF and ui.button(_("Forget these texts"), "forget"),
            ),
            note(
                say(limits, seconds=SECONDS, modules=listing(MODULES)),
                _("It is too long for a link, but this browser keeps it.")
                if too_long
                else _("This browser keeps your text, and the page's address carries it."),
            ),
            self.trial and self.trial.draw(),
        )


def _is_own(engine: str) -> bool:
    """Whether it is the reader's work, and not one that a button can bring back."""
    return engine != ENGINE and all(engine != mutant.source for mutant in engine_mutants())
