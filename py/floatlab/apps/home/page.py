"""The home page: four numbers that add up two ways."""

from markupsafe import Markup

from floatlab.apps.kit.controls import row
from floatlab.apps.kit.fields import field
from floatlab.apps.kit.markup import join, number, say, sentence, tag, tinted
from floatlab.apps.kit.page import Page
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.kit.state import State
from floatlab.apps.kit.trees import sum_tree
from floatlab.apps.order.sums import explain_tree, movable, moved, result_line
from floatlab.errors import InputError
from floatlab.experiments.presets import Terms
from floatlab.experiments.sums import result_of, tree_of
from floatlab.floats.summation import Summation
from floatlab.i18n import _

WAYS = {"a": Summation.of("fp32", "forward"), "b": Summation.of("fp32", "pairwise")}


def four_terms(text: str) -> Terms:
    terms = Terms.typed(text)
    if len(terms.values) != 4:
        raise InputError(_("this page adds four numbers"))
    return terms


class HomeState(State):
    values = field("1e8, 1, -1e8, 1", four_terms)

    def do_move(self, move: str) -> None:
        self.enter("values", moved(self.values.values.tolist(), move))


class Puzzle(Section):
    state: HomeState

    @figure("values")
    def puzzle(self) -> Markup:
        terms = self.state.values
        a, b = (result_of(terms, way, self.state.xp) for way in WAYS.values())
        sides = (
            tag(
                "div",
                tinted(title, colour),
                sum_tree(tree_of(terms, WAYS[colour]), None, colour),
                result_line(result, result),
                class_=f"side {colour}",
            )
            for title, colour, result in (
                (_("forward: left to right"), "a", a),
                (_("pairwise: in pairs"), "b", b),
            )
        )
        first = explain_tree(tree_of(terms, WAYS["a"]), WAYS["a"], "a")
        label = tag("span", _("Four FP32 numbers. Drag to rearrange"), class_="label")
        return join(
            row(tag("div", label, movable(terms.values.tolist()), class_="control")),
            tag("div", sides, class_="sides narrow"),
            sentence(
                say(_("The true sum is {total}."), total=tinted(number(terms.total), "truth")),
                first,
                explain_tree(tree_of(terms, WAYS["b"]), WAYS["b"], "b", said=first),
            ),
        )


class HomePage(Page):
    state_class = HomeState
    section_classes = (Puzzle,)


PAGE = HomePage
