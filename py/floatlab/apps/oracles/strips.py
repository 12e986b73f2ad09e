"""A relation as a table, with a column for each token."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from floatlab.apps.kit.markup import tag
from floatlab.apps.oracles.parts import colour, pass_badge
from floatlab.experiments.oracles.sessions import Drafted, Gaps
from floatlab.floats.text import brief
from floatlab.i18n import _
from floatlab.mutation.runs import PROMPT_LENGTH
from floatlab.mutation.versions import UNCHANGED

VISIBLE = str.maketrans(" \n", "␣↵")


def strip_row(heading: object, cells: Iterable[object], kind: str = "") -> Markup:
    return tag("tr", tag("th", heading, scope="row"), cells, class_=kind)


def wide_cell(text: object, tokens: int) -> Markup:
    return tag("td", text, colspan=tokens, style=f"--span: {tokens}")


def letters(heading: str, text: str) -> Markup:
    return strip_row(heading, (tag("td", x) for x in text.translate(VISIBLE)), "letters")


def spans(heading: str, labels: Sequence[object]) -> Markup:
    """Neighbours with one label share a cell."""
    cells = (wide_cell(x, labels.count(x)) for x in dict.fromkeys(labels))
    return strip_row(heading, cells, "spans")


def gap_cell(gap: float) -> Markup:
    return tag("td", brief(gap, 1) if gap else "=", class_=colour(not gap))


def engine_name(name: str) -> str:
    return _("correct engine") if name == UNCHANGED.name else name


def gap_row(name: str, result: Gaps) -> Markup:
    unused = PROMPT_LENGTH - len(result["gaps"])
    return strip_row(
        [tag("b", engine_name(name)), " ", pass_badge(holds(result))],
        [wide_cell("", unused) if unused else None, map(gap_cell, result["gaps"])],
    )


def draft_rows(name: str, result: Drafted) -> Markup:
    greedy = result["greedy"].translate(VISIBLE)
    verified = result["verified"].translate(VISIBLE).ljust(len(greedy), "∅")

    def cell(got: str, plain: str) -> Markup:
        instead = got != plain and tag("small", _("not {token}").format(token=plain))
        return tag("td", got, " ", instead, class_=colour(got == plain))

    heading = tag("b", engine_name(name)), " ", pass_badge(holds(result))
    return strip_row(heading, [map(cell, verified, greedy), map(gap_cell, result["gaps"])])


def strip(*rows: object) -> Markup:
    return tag("table", tag("tbody", rows), class_="strip")


def holds(result: Gaps) -> bool:
    return not any(result["gaps"]) and result.get("verified") == result.get("greedy")
