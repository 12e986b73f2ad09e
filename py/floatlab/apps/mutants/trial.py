"""A run of the reader's code, put together from its worker's reports. They are only ever text."""

from dataclasses import dataclass, field, replace

from markupsafe import Markup

from floatlab.apps.kit.editor import Annotation, line_link
from floatlab.apps.kit.markup import code_block, fold, join, say, sentence, tag
from floatlab.apps.kit.patches import diff
from floatlab.apps.kit.sandbox import Report, Run
from floatlab.apps.mutants.cells import cell_table, outcome_badge
from floatlab.apps.mutants.kills import describe, ending
from floatlab.i18n import _, clauses, for_later, listing, pgettext, titled
from floatlab.mutation.own import OWN_ROW
from floatlab.mutation.runner import ASSERTION, ERROR, Outcome
from floatlab.mutation.styles import RELATIONS, STYLES
from floatlab.mutation.sweep import engine_mutants
from floatlab.mutation.versions import ENGINE_FILE, VERSIONS
from floatlab.translated import Messages

_REPORTED = ("doing", "rows", "columns", "unsound", "problem")
# The stops that can name their step.
_STOPS = Messages(
    {
        "button": for_later("You stopped it, at {step}."),
        "time": for_later(
            "Stopped after {seconds} seconds at {step}. Is there a loop that never ends?"
        ),
        "crash": for_later("Its worker failed, at {step}: {reason}"),
    }
)


@dataclass
class Trial:
    sources: dict[str, str]
    run: Run
    doing: str = for_later("the start of Python")
    rows: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    cells: dict[tuple[str, str], Outcome] = field(default_factory=dict)
    survivors: dict[str, bool] = field(default_factory=dict)  # whether each is now killed
    unsound: list[str] = field(default_factory=list)  # tests that the unchanged engine fails
    problem: tuple[str, str, str, int] | None = None

    def take(self, report: Report) -> None:
        for name in _REPORTED:
            setattr(self, name, report.get(name, getattr(self, name)))
        if "cell" in report:
            cell = report["cell"]
            self.cells[cell[0], cell[1]] = Outcome(*cell[2:])
        if "survivor" in report:
            self.survivors.update([report["survivor"]])

    def _outcomes(self, kind: str) -> list[tuple[str, Outcome]]:
        """Return the row and the outcome of each cell that ended this way."""
        return [
            # A line of another version's engine is not a line in the editor.
            (row, replace(each, file="", line=0))
            if each.file == ENGINE_FILE and row != OWN_ROW
            else (row, each)
            for (row, _test), each in self.cells.items()
            if each.kind == kind
        ]

    def _errors(self) -> list[Outcome]:
        """Return each error once, however many cells met it."""
        if self.problem:
            problem = Outcome(*self.problem)
            if problem.kind == ASSERTION:  # outside any test, so it is an error like any other
                message = f"AssertionError: {problem.message}".removesuffix(": ")
                return [replace(problem, message=message)]
            return [problem]
        return list(dict.fromkeys(error for _row, error in self._outcomes(ERROR)))

    def annotations(self, file: str, text: str) -> list[Annotation]:
        """Return the errors and failed assertions in a file, unless it has changed since."""
        if text != self.sources[file]:
            return []
        errors = {each.line: each for each in reversed(self._errors()) if each.file == file}
        failed: dict[int, dict[str, str]] = {}  # by line, the message for each row
        for row, outcome in self._outcomes(ASSERTION):
            if outcome.file == file:
                failed.setdefault(outcome.line, {}).setdefault(row, outcome.message)
        return [
            *(Annotation(line, errors[line].message) for line in sorted(errors)),
            *(Annotation(line, _failure_text(rows), "assertion") for line, rows in failed.items()),
        ]

    def draw(self) -> Markup:
        failures = [
            tag("li", titled(listing([row, test]), ""), ending(outcome))
            for (row, test), outcome in self.cells.items()
            if outcome.kind == ASSERTION and (row == OWN_ROW or test not in STYLES | RELATIONS)
        ]
        return join(
            self._summary(),
            map(self._fault, self._errors()[:5]),
            (self.rows and self._table()) or None,
            (failures and fold(_("What the assertions said"), tag("ul", failures))) or None,
            self._new_kills(),
            self.run.printed and [tag("h3", _("Printed")), code_block(self.run.printed)],
        )

    def _new_kills(self) -> Markup | None:
        if not any(self.survivors.values()):
            return None
        killed = (mutant for mutant in engine_mutants() if self.survivors.get(mutant.name))
        return join(
            tag("h3", _("The survivors that your tests kill")),
            (fold(describe(mutant), diff(mutant)) for mutant in killed),
        )

    def _table(self) -> Markup:
        def cell(row: str, test: str) -> Markup:
            if (outcome := self.cells.get((row, test))) is None:
                return tag("div", "…", class_="cell faint")
            if outcome.kind == ERROR:
                return tag(
                    "div",
                    tag("b", "! ", pgettext("a test raised one", "error"), class_="tint"),
                    class_="cell b",
                )
            if row == OWN_ROW:  # only the reader knows whether it is a bug
                return tag("div", _("caught") if outcome.failed else _("pass"), class_="cell a")
            tint, text = outcome_badge(VERSIONS[row], not outcome.failed)
            return tag("div", text, class_=f"cell {tint}")

        known = STYLES | RELATIONS
        return cell_table(
            {n: _("your engine") if n == OWN_ROW else VERSIONS[n].summary for n in self.rows},
            {n: known[n].summary if n in known else _("your test") for n in self.columns},
            cell,
        )

    def _fault(self, error: Outcome) -> Markup:
        lines = self.sources.get(error.file, "").split("\n")
        if not (error.file and 1 <= error.line <= len(lines)):
            return tag("div", tag("p", error.message), class_="told b")
        place = _("{file}, line {n}").format(file=error.file, n=error.line)
        link = line_link(place, error.file.removesuffix(".py"), error.line)
        return tag(
            "div",
            tag("p", link, " ", error.message),
            code_block(lines[error.line - 1].strip()),
            class_="told b",
        )

    def _summary(self) -> Markup:
        step, run = tag("b", _(self.doing)), self.run
        if run.stopped:
            stop = run.why_stopped()
            if run.stopped in _STOPS:
                stop = say(_STOPS[run.stopped], step=step, seconds=run.seconds, reason=run.reason)
            return sentence(stop, _("Your text is still here."))
        if not run.done:
            return sentence(say(_("Running: {step}"), step=step))
        if self.problem:
            return sentence(_("The code did not load, so no test ran."))
        killed = _("Your tests kill {killed} of the sweep's {n} survivors.")
        return sentence(
            *self._about_unsound_tests(),
            self._about_the_engine(),
            len(self.columns) == sum(name in STYLES | RELATIONS for name in self.columns)
            and _("No function's name begins with test, so there is no new column."),
            self._errors() and _("An error is not a catch: the code broke before any assertion."),
            self.survivors
            and say(killed, killed=sum(self.survivors.values()), n=len(self.survivors)),
        )

    def _about_unsound_tests(self) -> list[Markup]:
        stock = [test for test in self.unsound if test in STYLES | RELATIONS]
        own = [test for test in self.unsound if test not in stock]
        in_settings = _("With the table's settings, even the unchanged engine fails {tests}.")
        in_tests = _("Even the unchanged engine fails {tests}, so look for the fault in tests.py.")
        return [
            say(message, tests=tag("b", listing(tests)))
            for message, tests in ((in_settings, stock), (in_tests, own))
            if tests
        ]

    def _about_the_engine(self) -> Markup | str:
        if OWN_ROW not in self.rows:
            return _("The engine is unchanged, so there is no new row.")
        own = {test: self.cells[OWN_ROW, test] for test in self.columns if test not in self.unsound}
        if caught := [test for test, outcome in own.items() if outcome.kind == ASSERTION]:
            message = _("Your engine is caught by an assertion in {tests}.")
            return say(message, tests=tag("b", listing(caught)))
        if any(outcome.failed for outcome in own.values()):
            return _("Your engine raises an error.")
        if self.unsound:
            return _("Your engine passes every other test.")
        return _("Your engine passes every test. If it is wrong, they have a gap.")


def _failure_text(messages: dict[str, str]) -> str:
    """Name the rows that an assertion fails for, with the first one's message."""
    first = next(iter(messages.values()))
    same = [row for row, message in messages.items() if message == first]
    others = [row for row in messages if row not in same]
    text = _("Fails for {versions}").format(versions=listing(same))
    also = _("also for {versions}").format(versions=listing(others))
    parts = [titled(text, first) if first else text]
    return clauses([*parts, also] if others else parts)
