"""mutants/: a test is worth what it catches."""

from collections.abc import Iterator

from markupsafe import Markup

from floatlab.apps.figures import mutation as draw
from floatlab.apps.figures.patches import diff
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import (
    accumulator_field,
    field,
    format_field,
    one_of,
    seed_field,
    tolerance_field,
)
from floatlab.apps.kit.markup import about, badge, fold, join, literal, say, sentence, snippet, tag
from floatlab.apps.kit.page import Page, Slow, fields_of, figure
from floatlab.errors import InputError, quoted
from floatlab.floats.orders import ORDERS
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _, ngettext
from floatlab.mutation.analysis import atol_window, changed_routes
from floatlab.mutation.runs import DEFAULT_TOLERANCES, Setup
from floatlab.mutation.styles import OUTCOMES, STYLES, mutation_table
from floatlab.mutation.versions import FIRST_VERSIONS

MODEL = ("format", "accumulator", "order", "seed")
SETUP = (*MODEL, "rtol", "atol", "weight")
CELLS = {f"{v.name}:{s.name}": (v, s) for v in FIRST_VERSIONS.values() for s in STYLES.values()}


def read_weight(text: str) -> float:
    if not 0 <= (weight := parse_number(text)) <= 1:
        raise InputError(_("a routing weight is from 0 to 1, not {text}").format(text=quoted(text)))
    return weight


def read_guesses(text: str) -> set[str]:
    read_cell = one_of(list(CELLS))
    return {read_cell(cell) for cell in text.split(",") if cell}


class MutantsPage(Page):
    format = format_field(DEFAULT_TOLERANCES)
    accumulator = accumulator_field()
    order = field("pairwise", one_of(list(ORDERS)))
    seed = seed_field()
    rtol = tolerance_field("", "rtol", -8, 0)
    atol = tolerance_field("", "atol", -8, 1)
    weight = field("1", read_weight, [brief(tenths / 10) for tenths in range(11)])
    guesses = field("", read_guesses)
    cell = field("reordered:diff-exact", one_of(CELLS))
    ran = field("", one_of({"": False, "1": True}))

    @property
    def setup(self) -> Setup:
        return Setup.of(
            self.format.name,
            self.order,
            self.accumulator and self.accumulator.name,
            self.rtol,
            self.atol,
            self.weight,
            self.seed,
            self.xp,
        )

    def do_link(self, fragment: str) -> None:
        """A link to some setting or cell is a link to its results."""
        super().do_link(fragment)
        given = fields_of(fragment)
        if "ran" not in given and given.keys() & {*SETUP, "cell"}:
            self.enter("ran", "1")

    def linked_texts(self) -> dict[str, str]:
        texts = super().linked_texts()
        return texts | {"ran": self.texts["ran"]} if texts else texts

    def do_guess(self, ticked: str, cell: str) -> None:
        guesses = self.guesses | {cell} if ticked else self.guesses - {cell}
        self.enter("guesses", ",".join(name for name in CELLS if name in guesses))

    def do_place(self, place: str) -> None:
        across, up = map(float, place.split(","))
        self.enter("rtol", brief(draw.RTOL_AXIS.value_at(across), 2))
        self.enter("atol", brief(draw.ATOL_AXIS.value_at(up), 2))

    def run_models(self) -> Iterator[float]:
        """One at a time, so that new input gets a turn. Each run is remembered."""
        setup, programs = self.setup, [None, *FIRST_VERSIONS.values()]
        for done, version in enumerate(programs):
            yield done / len(programs)
            setup.output(version)

    def code(self, imports: str, line: str) -> Markup:
        given = {
            "accumulator": self.accumulator and f'"{self.accumulator.name}"',
            "rtol": self.rtol,
            "atol": self.atol,
        }
        options = "".join(
            f", {name}={x if isinstance(x, str) else literal(x)}"
            for name, x in given.items()
            if x is not None
        )
        setup = (
            f'Setup.of("{self.format.name}", "{self.order}"{options}, '
            f"weak_weight={literal(self.weight)}, seed={self.seed})"
        )
        return snippet(
            "from floatlab.mutation.runs import Setup", imports, "", f"setup = {setup}", line
        )

    @figure("guesses")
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
                class_="guess",
            )

        return tag("div", draw.matrix(cell), class_="before-run")

    @figure(*SETUP, "guesses", "cell")
    def results(self) -> Slow:
        yield from self.run_models()
        passed = mutation_table(self.setup)
        failing = {name for name, (v, s) in CELLS.items() if not passed[v.name][s.name]}

        def cell(name: str) -> Markup:
            is_bug, failed = CELLS[name][0].is_bug, name in failing
            good, outcome = is_bug == failed, OUTCOMES[is_bug, not failed]
            surprise = self.guesses and (name in self.guesses) != failed
            return tag(
                "label",
                tag(
                    "input",
                    type="radio",
                    name="cell",
                    value=name,
                    checked=CELLS[name] == self.cell,
                    aria_label=f"{name}: {outcome}",
                ),
                badge(good, outcome),
                tag("small", _("surprise")) if surprise else None,
                class_="good" if good else "bad",
            )

        perfect = [
            s for s in STYLES if all(passed[v.name][s] != v.is_bug for v in FIRST_VERSIONS.values())
        ]
        right = len(CELLS) - len(self.guesses ^ failing)
        summary = sentence(
            self.guesses
            and say(
                _("You predicted {right} of the {cells} cells."), right=right, cells=len(CELLS)
            ),
            say(
                _("Every bug caught and no false alarm: {tests}."),
                tests=tag("b", ", ".join(perfect)),
            )
            if perfect
            else say(_("No test catches every bug without a false alarm.")),
            _("Click a cell to see why."),
        )
        return tag("div", draw.matrix(cell), summary, class_="after-run")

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
            tag("div", controls, class_="after-run"), tag("div", run, hint, class_="stepper wraps")
        )

    def tolerance_sliders(self) -> list[Markup]:
        rtol, atol = self.setup.tolerances
        return [ui.slider(self, "rtol", "rtol", rtol), ui.slider(self, "atol", "atol", atol)]

    @figure(*SETUP, "cell")
    def why(self) -> Slow:
        yield from self.run_models()
        version, style = self.cell
        code = self.code(
            "from floatlab.mutation.styles import mutation_table",
            f'print(mutation_table(setup)["{version.name}"])',
        )
        return tag(
            "div", draw.explanation(version, style, self.setup), code, class_="after-run why"
        )

    @figure()
    def patches(self) -> Markup:
        return join(
            [tag("h3", v.name), tag("p", v.summary, class_="note"), diff(v.patch)]
            for v in FIRST_VERSIONS.values()
            if v.is_bug
        )

    @figure("entries")
    def map_settings(self) -> Markup:
        return ui.row(ui.format_choice(self), *self.tolerance_sliders())

    @figure(*MODEL, "rtol", "atol")
    def tolerance_map(self) -> Slow:
        yield from self.run_models()
        setup = self.setup
        low, high = atol_window(setup, setup.tolerances[0])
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
        rerouted = len(changed_routes(FIRST_VERSIONS["reordered"], setup))
        routes = ngettext(
            "Rounding alone sent a token to another expert in {n} layer.",
            "Rounding alone sent a token to another expert in {n} layers.",
            rerouted,
        )
        return join(
            draw.tolerance_map(setup),
            sentence(
                say(message, low=tag("b", about(low, 2)), high=tag("b", about(high, 2))),
                say(routes, n=rerouted) if rerouted else _("Rounding changed no token's experts."),
            ),
            self.code(
                "from floatlab.mutation.analysis import atol_window",
                "print(atol_window(setup, rtol=setup.tolerances[0]))",
            ),
        )

    @figure()
    def source(self) -> Markup:
        return fold(
            _("Read the engine"), tag("pre", tag("code", FIRST_VERSIONS["reordered"].patch.source))
        )


PAGE = MutantsPage
