"""The table of versions against tests: the reader's prediction, and the results."""

from collections.abc import Callable, Generator
from itertools import product

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import fold, join, say, sentence, tag
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.mutants.cells import cell_table, outcome_badge
from floatlab.apps.mutants.choices import format_and_tolerances
from floatlab.apps.mutants.state import CELLS, RESULTS, MutantsState
from floatlab.i18n import _, listing, titled
from floatlab.mutation.styles import OUTCOMES, RELATIONS, STYLES
from floatlab.mutation.versions import FIRST_VERSIONS, VERSIONS

_Passed = dict[str, bool]  # by cell


class MutationTable(Section):
    state: MutantsState

    def do_guess(self, ticked: str, cell: str) -> None:
        self._tick("guesses", cell, ticked)

    def do_add(self, ticked: str, relation: str) -> None:
        self._tick("added", relation, ticked)

    def _tick(self, field: str, member: str, ticked: str) -> None:
        members = getattr(self.state, field)
        members = members | {member} if ticked else members - {member}
        self.state.enter(field, ",".join(sorted(members)))

    @property
    def _predicted(self) -> set[str]:
        """The cells that count as predictions: an added row or test counts once it has a guess."""
        rows = {CELLS[name][0].name for name in self.state.guesses}
        tests = {CELLS[name][1].name for name in self.state.guesses} | STYLES.keys()
        versions = VERSIONS if rows - FIRST_VERSIONS.keys() else FIRST_VERSIONS
        return {f"{row}:{test}" for row in versions for test in tests} if rows else set()

    def _run_tests(self) -> Generator[float, None, _Passed]:
        setup, cells, passed = (
            self.state.setup,
            list(product(self.state.versions, self.state.styles)),
            {},
        )
        yield 0.0
        setup.output(None)
        for done, (version, style) in enumerate(cells):
            yield done / len(cells)
            passed[f"{version.name}:{style.name}"] = style.run(version, setup).passed
        return passed

    def _frame(self, cell: Callable[[str], Markup]) -> Markup:
        return cell_table(
            {version.name: version.summary for version in self.state.versions},
            {style.name: style.summary for style in self.state.styles},
            lambda row, test: cell(f"{row}:{test}"),
        )

    @figure("guesses", "more", "added")
    def prediction(self) -> Markup:
        def cell(name: str) -> Markup:
            box = tag(
                "input",
                type="checkbox",
                name=f"guess:{name}",
                value=1,
                checked=name in self.state.guesses,
                aria_label=_("{cell} will fail").format(cell=name),
            )
            return tag(
                "label",
                box,
                tag("span", _("passes?"), class_="off"),
                tag("span", _("fails"), class_="on"),
                class_="cell guess",
            )

        return tag("div", self._frame(cell), class_="before-run")

    @figure(*RESULTS, "guesses")
    def results(self) -> Slow:
        passed = yield from self._run_tests()

        def cell(name: str) -> Markup:
            version = CELLS[name][0]
            tint, badge = outcome_badge(version, passed[name])
            choice = tag(
                "input",
                type="radio",
                name="cell",
                value=name,
                checked=CELLS[name] == self.state.cell,
                aria_label=titled(name, OUTCOMES[version.is_bug, passed[name]]),
            )
            surprise = name in self._predicted and (name in self.state.guesses) == passed[name]
            remark = tag("small", _("surprise")) if surprise else None
            return tag("label", choice, badge, remark, class_=f"cell {tint}")

        return tag("div", self._frame(cell), self._summary(passed), class_="after-run")

    def _summary(self, passed: _Passed) -> Markup:
        versions, styles = self.state.versions, self.state.styles
        scored = self._predicted & passed.keys()
        right = sum((name in self.state.guesses) != passed[name] for name in scored)
        perfect = [
            s.name
            for s in styles
            if all(passed[f"{v.name}:{s.name}"] != v.is_bug for v in versions)
        ]
        survivors = [
            v.name
            for v in versions
            if v.is_bug and all(passed[f"{v.name}:{s.name}"] for s in styles)
        ]
        if survivors:
            verdict = say(_("No test catches {bugs}."), bugs=tag("b", listing(survivors)))
        elif perfect:
            message = _("Every bug caught and no false alarm: {tests}.")
            verdict = say(message, tests=tag("b", listing(perfect)))
        else:
            verdict = say(_("No test catches every bug without a false alarm."))
        return sentence(
            self.state.guesses
            and say(_("You predicted {right} of the {n} cells."), right=right, n=len(scored)),
            verdict,
            [
                _("None of them ever restores a session."),
                " ",
                ui.button(_("Add a test that does"), "add:restore", 1),
            ]
            if "restore-forgets" in survivors
            else tag("span", _("Click a cell to see why."), class_="hint"),
        )

    @figure("entries")
    def settings(self) -> Markup:
        run = tag(
            "label",
            tag("input", type="checkbox", name="ran", value=1, checked=self.state.ran),
            tag("span", _("Run the tests"), class_="before-run"),
            tag("span", _("Back to predicting"), class_="after-run"),
            class_="as-button primary run",
        )
        hint = tag(
            "span",
            _("First click the cells where you expect the test to fail."),
            class_="note before-run",
        )
        more = _("More versions ({n})").format(n=len(VERSIONS) - len(FIRST_VERSIONS))
        relations = {f"add:{name}": (name, name in self.state.added) for name in RELATIONS}
        extras = ui.row(
            ui.switches(_("Rows"), {"more": (more, self.state.more)}),
            ui.switches(_("Add a metamorphic test"), relations),
        )
        controls = join(
            format_and_tolerances(self.state),
            fold(
                _("More: order, accumulator, the weak test's weight, prompt"),
                ui.row(
                    ui.menu(self.state, "order", _("Order of reordered"), ui.ORDER_NAMES),
                    ui.accumulator_menu(self.state),
                    ui.slider(self.state, "weight", _("Weak test's weight")),
                    ui.entry(self.state, "seed", _("Prompt seed")),
                ),
            ),
        )
        return join(
            extras,
            tag("div", controls, class_="after-run"),
            tag("div", run, hint, class_="stepper wraps"),
        )
