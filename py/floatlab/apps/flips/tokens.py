"""The text of a teacher-forced run, and what the two sides guessed at one of its positions."""

from typing import TypedDict

from markupsafe import Markup

from floatlab.apps.flips.parts import VISIBLE, side_title, token
from floatlab.apps.kit.markup import in_a_row, join, say, sentence, table, tag, tinted
from floatlab.experiments.flips.forced import ForcedRun
from floatlab.floats.text import brief
from floatlab.i18n import _, ngettext
from floatlab.model.text import decode

_BEFORE, _AFTER = 40, 12  # characters shown around an opened position


class Guesses(TypedDict):
    """Both sides' guesses at a position, in a form that `remembered` can keep."""

    tops: list[str]  # expected's top token, and actual's
    candidates: list[list[str]]  # each is a token, and its probability on those two sides


def guesses_at(forced: ForcedRun, position: int) -> Guesses | None:
    """None where a side has no distribution."""
    positions = forced.report.positions
    if not positions.compared[position]:
        return None
    tops = positions.expected_top[position], positions.actual_top[position]
    return {
        "tops": [decode([int(top)]) for top in tops],
        "candidates": [
            [decode([each.token]), f"{each.expected:.1%}", f"{each.actual:.1%}"]
            for each in forced.candidates(position)
        ],
    }


def marked_text(forced: ForcedRun) -> Markup:
    """A mark is on the character that the two sides guessed differently."""
    report, text = forced.report, decode(forced.tokens)
    pieces: list[object] = []
    start = 0
    for position in report.positions.flipped.nonzero()[0].tolist():
        pieces += [text[start : position + 1], _flip_mark(forced, position)]
        start = position + 2
    pieces += [text[start : report.rows + 1], tag("span", text[report.rows + 1 :], class_="given")]
    if report.compared < report.rows:
        message = _("At {count} of {rows} positions a side's logits are NaN or infinite.")
    elif report.flips:
        message = ngettext(
            "The top token flipped at {flips} of {rows} positions. Point at the mark, or tab "
            "to it, to see the candidates.",
            "The top token flipped at {flips} of {rows} positions. Point at a mark, or tab "
            "to it, to see the candidates.",
            report.flips,
        )
    else:
        message = ngettext(
            "The top token is the same at the {rows} position.",
            "The top token is the same at all {rows} positions.",
            report.rows,
        )
    told = message.format(count=report.rows - report.compared, flips=report.flips, rows=report.rows)
    return join(tag("div", pieces, class_="written forced"), sentence(told))


def _flip_mark(forced: ForcedRun, position: int) -> Markup:
    character, guesses = decode([forced.tokens[position + 1]]), guesses_at(forced, position)
    about = _("Position {place}, margin {margin}").format(
        place=position, margin=brief(forced.report.positions.margin[position], 2)
    )
    name = f"flip-{position}"
    tip = tag("div", about, guesses and _candidates(guesses), class_="tip", role="tooltip", id=name)
    mark = tag("mark", character.translate(VISIBLE), tabindex=0, aria_describedby=name)
    return join(tag("span", mark, tip, class_="flip"), "\n" * (character == "\n"))


def _candidates(guesses: Guesses) -> Markup:
    def row(character: str, *chances: str) -> list[object]:
        cells = (
            tinted(f"▸ {chance}", colour) if character == top else chance
            for chance, top, colour in zip(chances, guesses["tops"], "ab", strict=True)
        )
        return [token(character), *cells]

    head = [_("Guess"), side_title("expected"), side_title("actual")]
    return table(head, (row(*each) for each in guesses["candidates"]))


def opened_token(
    text: str, position: int, guesses: Guesses | None, margin: float, swing: float
) -> Markup:
    """The character that was to be guessed at a position, in its text, with the guesses."""
    at = position + 1
    context = tag(
        "div",
        text[max(at - _BEFORE, 0) : at].replace("\n", "↵"),
        tag("mark", text[at].translate(VISIBLE)),
        tag("span", text[at + 1 : at + 1 + _AFTER].replace("\n", "↵"), class_="given"),
        class_="written",
    )
    if guesses is None:
        words = _("At position {place}, a side's logits are NaN or infinite.").format(
            place=position
        )
    else:
        expected, actual = guesses["tops"]
        words = say(
            _("At position {place}, both guess {expected}.")
            if expected == actual
            else _("At position {place}, {expected} flips to {actual}."),
            place=position,
            expected=token(expected, "a"),
            actual=token(actual, "b"),
        )
        sizes = _("The margin is {margin}, and the error moved it by {swing}.")
        words = in_a_row(words, sizes.format(margin=brief(margin, 3), swing=brief(swing, 3)))
    return tag(
        "div",
        tag("div", context, tag("p", words, data_says=True)),
        guesses and _candidates(guesses),
        class_="opened-token",
    )
