"""What the figures share: the names of the two sides, a token, and the code."""

from markupsafe import Markup

from floatlab.apps.flips.state import SIDES, FlipsState
from floatlab.apps.kit.markup import in_a_row, snippet, tag, tinted
from floatlab.experiments.flips.contenders import Contender
from floatlab.i18n import _, pgettext

VISIBLE = str.maketrans({" ": "␣", "\n": "↵"})


def side_title(side: str) -> str:
    if side == "expected":
        return pgettext("a program", "Expected")
    return pgettext("a program", "Actual")


def _describe(contender: Contender) -> str:
    how = contender.summation
    message = (
        _("{version} in {format}, {order}")
        if how.accumulator is how.format
        else _("{version} in {format}, {order}, adding in {accumulator}")
    )
    return message.format(
        version=contender.version.name,
        format=how.format.label,
        order=how.order.name,
        accumulator=how.accumulator.label,
    )


def side_names(actual: Contender, expected: Contender) -> list[Markup]:
    return [
        tag("span", in_a_row(tinted(_("Expected:"), "a"), _describe(expected))),
        tag("span", in_a_row(tinted(_("Actual:"), "b"), _describe(actual))),
    ]


def pair_names(actual: Contender, expected: Contender) -> Markup:
    return tag("p", side_names(actual, expected), class_="note pair")


def token(text: str, colour: str = "ink") -> Markup:
    return tag("code", text.translate(VISIBLE), class_=f"token tint {colour}")


def pair_snippet(state: FlipsState, module: str, function: str, text: str, *lines: str) -> Markup:
    """Code that imports `function`, makes both sides and the text, and goes on with `lines`."""

    def assignment(side: str) -> str:
        contender = state.contender(side)
        how = contender.summation
        given = [contender.version.name, how.format.name, how.order.name]
        if how.accumulator is not how.format:
            given.append(how.accumulator.name)
        return f"{side} = Contender.of({', '.join(map(repr, given))})".replace("'", '"')

    return snippet(
        "from floatlab.experiments.flips.contenders import Contender",
        f"from floatlab.experiments.flips.{module} import {function}",
        "",
        *map(assignment, SIDES),
        f"text = {text!r}",
        *lines,
    )
