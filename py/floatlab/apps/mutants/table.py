"""The table of versions against tests, the evidence behind each cell, and the map of tolerances."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import astuple
from itertools import product
from typing import Any

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import field, one_of
from floatlab.apps.kit.links import fields_of
from floatlab.apps.kit.markup import about, fold, join, note, say, sentence, tag
from floatlab.apps.kit.patches import diff
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Slow, figure
from floatlab.apps.mutants import drawing as draw
from floatlab.apps.mutants.state import SETUP, SWITCH, MutantsState, some_of
from floatlab.floats.text import brief
from floatlab.i18n import _, listing, ngettext, stopped, titled
from floatlab.mutation.analysis import atol_window, changed_routes
from floatlab.mutation.contracts import Breach, first_breach, trace
from floatlab.mutation.runs import Setup
from floatlab.mutation.styles import OUTCOMES, RELATIONS, STYLES
from floatlab.mutation.versions import FIRST_VERSIONS, UNCHANGED, VERSIONS, Version

CELLS = {
    f"{v.name}:{s.name}": (v, s)
    for v, s in product(VERSIONS.values(), (STYLES | RELATIONS).values())
}
SHOW_RESULTS = {*SETUP, "cell", "more", "added"}
Passed = dict[str, bool]  # by cell


class Table(MutantsState):
    guesses = field("", some_of(CELLS))
    cell = field("reordered:diff-exact", one_of(CELLS))
    ran = field("", one_of(SWITCH))

    def do_link(self, fragment: str) -> None:
        """A link to some setting or cell is a link to its results."""
        super().do_link(fragment)
        given = fields_of(fragment)
        if "ran" not in given and given.keys() & SHOW_RESULTS:
            self.enter("ran", "1")

    def linked_texts(self) -> dict[str, str]:
        texts = super().linked_texts()
        implies_ran = texts.keys() & SHOW_RESULTS
        return texts | {"ran": self.texts["ran"]} if implies_ran else texts

    def do_guess(self, ticked: str, cell: str) -> None:
        self.tick("guesses", cell, ticked)

    @property
    def predicted(self) -> set[str]:
        """The cells that count as predictions: an added row or test counts once it has a guess."""
        rows = {CELLS[name][0].name for name in self.guesses}
        tests = {CELLS[name][1].name for name in self.guesses} | STYLES.keys()
        versions = VERSIONS if rows - FIRST_VERSIONS.keys() else FIRST_VERSIONS
        return {f"{row}:{test}" for row in versions for test in tests} if rows else set()

    def do_place(self, place: str) -> None:
        across, up = map(float, place.split(","))
        self.enter("rtol", brief(draw.RTOL_AXIS.value_at(across), 2))
        self.enter("atol", brief(draw.ATOL_AXIS.value_at(up), 2))

    def run_models(self, versions: list[Version]) -> Iterator[float]:
        """One at a time, so that new input gets a turn. Each run is remembered."""
        setup, programs = self.setup, [None, *versions]
        for done, version in enumerate(programs):
            yield done / len(programs)
            setup.output(version)

    def run_tests(self) -> Generator[float, None, Passed]:
        setup, cells, passed = self.setup, list(product(self.versions, self.styles)), {}
        yield 0.0
        setup.output(None)
        for done, (version, style) in enumerate(cells):
            yield done / len(cells)
            passed[f"{version.name}:{style.name}"] = style.run(version, setup).passed
        return passed

    def frame(self, cell: Callable[[str], Markup]) -> Markup:
        return draw.matrix(
            {version.name: version.summary for version in self.versions},
            {style.name: style.summary for style in self.styles},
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
                checked=name in self.guesses,
                aria_label=_("{cell} will fail").format(cell=name),
            )
            return tag(
                "label",
                box,
                tag("span", _("passes?"), class_="off"),
                tag("span", _("fails"), class_="on"),
                class_="cell guess",
            )

        return tag("div", self.frame(cell), class_="before-run")

    @figure(*SHOW_RESULTS, "guesses")
    def results(self) -> Slow:
        passed = yield from self.run_tests()

        def cell(name: str) -> Markup:
            version = CELLS[name][0]
            colour, badge = draw.verdict_badge(version, passed[name])
            choice = tag(
                "input",
                type="radio",
                name="cell",
                value=name,
                checked=CELLS[name] == self.cell,
                aria_label=titled(name, OUTCOMES[version.is_bug, passed[name]]),
            )
            surprise = name in self.predicted and (name in self.guesses) == passed[name]
            remark = tag("small", _("surprise")) if surprise else None
            return tag("label", choice, badge, remark, class_=f"cell {colour}")

        return tag("div", self.frame(cell), self.summary(passed), class_="after-run")

    def summary(self, passed: Passed) -> Markup:
        versions, styles = self.versions, self.styles
        scored = self.predicted & passed.keys()
        right = sum((name in self.guesses) != passed[name] for name in scored)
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
            self.guesses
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
            tag("input", type="checkbox", name="ran", value=1, checked=self.ran),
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
        relations = {f"add:{name}": (name, name in self.added) for name in RELATIONS}
        extras = ui.row(
            ui.switches(_("Rows"), {"more": (more, self.more)}),
            ui.switches(_("Add a metamorphic test"), relations),
        )
        controls = join(
            ui.row(ui.format_choice(self), *self.tolerance_sliders()),
            fold(
                _("More: order, accumulator, the weak test's weight, prompt"),
                ui.row(
                    ui.menu(self, "order", _("Order of reordered"), ui.ORDER_NAMES),
                    ui.accumulator_menu(self),
                    ui.slider(self, "weight", _("Weak test's weight")),
                    ui.entry(self, "seed", _("Prompt seed")),
                ),
            ),
        )
        return join(
            extras,
            tag("div", controls, class_="after-run"),
            tag("div", run, hint, class_="stepper wraps"),
        )

    def tolerance_sliders(self) -> list[Markup]:
        rtol, atol = self.setup.tolerances
        return [ui.slider(self, "rtol", "rtol", rtol), ui.slider(self, "atol", "atol", atol)]

    @figure(*SETUP, "cell")
    def why(self) -> Slow:
        version, style = self.cell
        yield from self.run_models([version])
        for traced in (UNCHANGED, version) if version.is_bug else ():
            yield 0.8
            trace(traced, self.setup.cache_key)
        yield 0.9
        tests = "STYLES" if style.name in STYLES else "RELATIONS"
        code = self.library_code(
            f"from floatlab.mutation.styles import {tests}",
            "from floatlab.mutation.versions import VERSIONS",
            f'print({tests}["{style.name}"].run(VERSIONS["{version.name}"], setup).passed)',
        )
        return tag(
            "div", draw.explanation(version, style, self.setup), code, class_="after-run why"
        )

    def find_breaches(self) -> Generator[float, None, dict[str, Any]]:
        setup, found = Setup.of(xp=self.xp), {}
        for done, version in enumerate(VERSIONS.values()):
            yield done / len(VERSIONS)
            if version.is_bug and (breach := first_breach(version, setup)):
                found[version.name] = list(astuple(breach))
        return found

    @figure()
    def patches(self) -> Slow:
        breaches = yield from remembered("breaches", self.find_breaches())
        drawn = {
            name: join(
                tag("h3", name),
                note(
                    tag("span", stopped(VERSIONS[name].summary), class_="opens"),
                    draw.contract(Breach(*breach)),
                ),
                diff(VERSIONS[name].patch),
            )
            for name, breach in breaches.items()
        }
        first = [drawn.pop(name) for name in breaches if name in FIRST_VERSIONS]
        return join(first, fold(_("{n} more bugs").format(n=len(drawn)), drawn.values()))

    @figure("entries")
    def map_settings(self) -> Markup:
        return ui.row(ui.format_choice(self), *self.tolerance_sliders())

    @figure(*SETUP, "more")
    def tolerance_map(self) -> Slow:
        yield from self.run_models(self.versions)
        setup = self.setup
        yield 0.9
        low, high = atol_window(setup, setup.tolerances[0], self.versions)
        if low < high:
            message = _(
                "At this rtol, any atol from {low} up to {high} catches every bug with no "
                "false alarm."
            )
        else:
            message = _(
                "At this rtol no atol works: honest noise needs {low}, and a bug hides under "
                "{high}."
            )
        shown = "VERSIONS" if self.more else "FIRST_VERSIONS"
        rerouted = len(changed_routes(VERSIONS["reordered"], setup))
        routes = ngettext(
            "Rounding alone sent a token to another expert in {n} layer.",
            "Rounding alone sent a token to another expert in {n} layers.",
            rerouted,
        )
        return join(
            draw.tolerance_map(setup, self.versions),
            sentence(
                say(message, low=tag("b", about(low, 2)), high=tag("b", about(high, 2))),
                say(routes, n=rerouted) if rerouted else _("Rounding changed no token's experts."),
                self.more and _("A bug that changes no logit is left out: no tolerance finds it."),
            ),
            self.library_code(
                "from floatlab.mutation.analysis import atol_window",
                f"from floatlab.mutation.versions import {shown}",
                f"print(atol_window(setup, setup.tolerances[0], {shown}.values()))",
            ),
        )
