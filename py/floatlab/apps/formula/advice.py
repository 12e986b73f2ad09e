"""The suggested test: the two clouds, the mutants that get through, and a test to paste."""

import base64
from dataclasses import asdict, replace
from typing import Any

import param
from markupsafe import Markup

from floatlab.apps.formula import code
from floatlab.apps.formula.choices import with_button
from floatlab.apps.formula.clouds import AdvicePlot
from floatlab.apps.formula.drafts import SIDES
from floatlab.apps.formula.state import SETUP, FormulaState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    badge,
    copyable,
    download,
    fold,
    join,
    note,
    say,
    sentence,
    tag,
)
from floatlab.apps.kit.patches import diff_lines
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.sandbox import Report, Run
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.experiments.formulas import advising
from floatlab.experiments.formulas.cases import Case
from floatlab.floats.text import brief
from floatlab.i18n import _, stopped, titled
from floatlab.mutation.advice.result import CAUGHT, Advice, MutantRun

_SECONDS = 15  # for one run; a mutant may take ten times the formula's steps
_MOST_LISTED = 4  # survivors of one kind; the rest are folded away


class Advising(Section):
    state: FormulaState
    opened = param.Tuple((None, ""), doc="A case, and the name of its mutant that is on show.")
    advised = param.Event(doc="Fires when the sandbox starts, and on each of its reports.")

    _run: Run | None = None
    _run_case: Case | None = None

    @property
    def _case(self) -> Case:
        """The chosen order plays no part, since all are tried."""
        return replace(self.state.case(self.state.tested), order="forward")

    @property
    def _may_run(self) -> bool:
        return not (self.state.is_held or self.state.inputs_problem)

    def do_open_mutant(self, name: str) -> None:
        self.opened = self._case, name

    def do_advise(self, _value: str) -> None:
        if self._may_run:
            self._run_case, request = self._case, asdict(self._case)
            self._run = self.state.sandbox.start(
                advising.reports, request, seconds=_SECONDS, warm=True, on_report=self._on_report
            )
            self._on_report({})

    def _on_report(self, _report: Report) -> None:
        self.param.trigger("advised")

    @figure("tested")
    def tested_formula(self) -> Markup:
        names = {side: _("Formula {name}").format(name=side.upper()) for side in SIDES}
        return ui.row(ui.choice(self.state, "tested", _("Write a test for"), names))

    @figure(*SETUP, "tested", "opened", "advised")
    def advice(self) -> Slow:
        state, case = self.state, self._case
        if case != self._run_case:
            state.sandbox.cancel(self._run)
            self._run = self._run_case = None
        if not self._may_run:
            return sentence(_("First run the formulas, above."))
        if state.runs_here:
            return self._answer((yield from remembered(f"advice {case}", advising.advise(case))))
        if self._run and self._run.done:
            return self._answer(self._run.reports[-1]["answer"])
        return self._progress()

    def _progress(self) -> Markup:
        if (run := self._run) and not run.over:
            done = run.reports[-1]["fraction"] if run.reports else 0
            told = _("Running the correct versions and the mutants: {done:.0%}").format(done=done)
            return with_button(note(told), _("Stop"), "halt")
        invitation = _("This runs your formula about 40 times, and then each of its mutants.")
        told = sentence(run.why_stopped() if run else invitation)
        return with_button(told, _("Suggest a test"), "advise")

    def _answer(self, answer: dict[str, Any]) -> Markup:
        if "problem" in answer:
            return sentence(stopped(titled(_("No test can be suggested"), answer["problem"])))
        advice, (case, name) = Advice.from_json(answer["advice"]), self.opened
        name = name if case == self._case else ""
        first, *rest = advice.sentences
        return join(
            sentence(tag("b", first), *rest, *advice.notes),
            self.views.plot(AdvicePlot).update(advice, name),
            tag("div", _mutant_menu(advice, name) if advice.mutants else None),
            tag("div", (_opened(each) for each in advice.mutants if each.name == name)),
            tag("div", _survivors(advice)),
            tag("div", _test(advice) if advice.test else None),
            code.advice_snippet(self._case, advice.function, answer["defaults"]),
        )


def _mutant_menu(advice: Advice, opened: str) -> Markup:
    names = {"": _("none")} | {mutant.name: mutant.title for mutant in advice.mutants}
    options = (
        tag("option", text, value=key, selected=key == opened) for key, text in names.items()
    )
    menu = ui.labelled(_("Open a mutant"), tag("select", options, name="open_mutant"))
    return tag("div", menu, class_="point-menu")


def _opened(mutant: MutantRun) -> Markup:
    how = mutant.failure or _("its error is {error}").format(error=brief(mutant.error, 2))
    is_caught = mutant.fate == CAUGHT
    verdict = _("The test catches this mutant") if is_caught else _("This mutant gets through")
    told = sentence(say(_("{verdict}: {how}."), verdict=badge(is_caught, verdict), how=how))
    return tag("div", told, diff_lines(mutant.diff), class_="opened-point")


def _survivors(advice: Advice) -> Markup:
    groups = []
    for meaning, mutants in advice.survivors:
        items = [tag("div", note(each.title), diff_lines(each.changed_lines)) for each in mutants]
        first, more = (
            tag("div", some, class_="survivors")
            for some in (items[:_MOST_LISTED], items[_MOST_LISTED:])
        )
        label = _("{n} more").format(n=len(items) - _MOST_LISTED)
        groups.append(
            join(tag("p", meaning), first, len(items) > _MOST_LISTED and fold(label, more))
        )
    return join(groups and tag("h3", _("The mutants that get through")), groups)


def _test(advice: Advice) -> Markup:
    stem = f"test_{advice.function}"
    files = [download(_("Save as {file}").format(file=f"{stem}.py"), f"{stem}.py", advice.test)]
    if advice.data:
        label = _("Save its inputs beside it, as {file}").format(file=f"{stem}.npz")
        files.append(download(label, f"{stem}.npz", base64.b64decode(advice.data)))
    return join(
        tag("h3", _("A test to paste")),
        copyable(advice.test, "suggested-test", scrolls=True),
        ui.row(files),
    )
