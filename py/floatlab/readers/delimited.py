"""CSV and plain text, as programs and spreadsheets save them. Each cell is a value or a label."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from floatlab.errors import InputError, quoted
from floatlab.floats.notation import Notation
from floatlab.floats.text import lines_to_study
from floatlab.i18n import _
from floatlab.readers.body import PIECE, STUDIED_COLUMNS, Body, pieces_of, with_one_name
from floatlab.readers.cells import is_name, is_value
from floatlab.readers.hints import Hints
from floatlab.readers.labels import spaces_matter, unpadded
from floatlab.readers.outline import Outline, TextRow, outline_of, trimmed
from floatlab.readers.table import Table

_MAX_TOP_LINES = 1000  # within which the numbers must start

_STUDIED_ROWS = 150
_LINE = re.compile(r"(?m)^.*$")
_FILLED = re.compile(r'[^\s,;|"\0]')
_NO_COMMENT = (  # after a #
    r"(?:[a-z/0]+[!?]|n/a|#{2,18}) *(?:[,;\t|]|$| [-\d])"  # a spreadsheet's #DIV/0! or ####
    r"|[,;\t]"  # the heading of row numbers
    r"|#{0,3}[^\W\d]\w{0,80}[,;\t] ?[-+]?\.?\d"  # the name of a row, such as the token ##ing
)
_RULED_LINE = r"^[ |+:]*[-=]{3}[-=|+: ]*$"
_COMMENT = re.compile(rf"(?im)(?:^ *|(?<=[\d.]) +)#(?!{_NO_COMMENT}).*|{_RULED_LINE}")
_STARTS_WITH_NUMBER = re.compile(r" *[-+]?\.?\d")
_NAME_BEFORE_ROW = re.compile(r"[^\W\d][^=:,;\t]{0,80}[=:](?= *[-+]?\.?\d)")  # m = 1 2


def read_table(text: str, hints: Hints) -> Table:
    """Parse delimited text that has been through `plain_text`."""
    # A NUL marks where a comment stood, so that its line is not taken for an empty cell.
    bare, comments = without_comments(text, "\0")
    bare, name = _without_name(bare)
    notation = Notation.of(lines_to_study(bare.replace("\0", "")), hints.decimal)
    top = _top_lines(bare)
    numbers, lines = list(top), [next(pieces_of(bare, *span, notation)) for span in top.values()]
    rows = _studied(lines, notation)
    if not (outline := outline_of(rows, hints, notation.delimiter is None)):
        message = _("it holds no numbers, only {text}") if lines else _("it holds no numbers")
        raise InputError(message.format(text=quoted("".join(lines[:1]))))
    headings = [_cells(bare, *top[numbers[at]], notation) for at in outline.headings]
    titles = [
        line.strip() for at, line in enumerate(lines[: outline.first]) if at not in outline.headings
    ]
    if not headings and (number := numbers[outline.first]):
        line = next(islice(_LINE.finditer(text), number - 1, None))[0].strip()
        if found := _unusual_heading(line, rows[outline.first :], notation, hints):
            headings, outline = [found[0]], replace(found[1], first=outline.first)
            titles, comments = ([x for x in some if x != line] for some in (titles, comments))

    body = Body(notation, outline.labels, rows[outline.first :])
    start = top[numbers[outline.first - 1]][1] + 1 if outline.first else 0
    body.read(bare, start)
    table = body.table(_joined(headings, outline, body.width))
    titles = [*titles, *name, *comments]
    return replace(table, titles=titles, start=numbers[outline.first], doubts=outline.doubts)


def without_comments(text: str, mark: str = "") -> tuple[str, list[str]]:
    """The text with `mark` in place of each comment, and the comments."""
    if not any(sign in text for sign in ("#", "---", "===")):
        return text, []
    comments = [each.strip() for each in _COMMENT.findall(text) if re.search(r"\w", each)]
    return _COMMENT.sub(mark, text), comments


def _top_lines(text: str) -> dict[int, tuple[int, int]]:
    """Where the first filled lines start and end, by number."""
    top: dict[int, tuple[int, int]] = {}
    for number, line in enumerate(islice(_LINE.finditer(text), _MAX_TOP_LINES)):
        if len(top) == _STUDIED_ROWS or (len(top) > 8 and line.start() > PIECE):
            break
        if _FILLED.search(text, *line.span()):
            top[number] = line.span()
    return top


def _without_name(text: str) -> tuple[str, list[str]]:
    """Split off a name such as "m =" that stands before the first row of a matrix."""
    spans = list(_top_lines(text).values())
    for (start, end), following in zip(spans, [*spans[1:], None], strict=False):
        if name := _NAME_BEFORE_ROW.match(text, start, end):
            words = re.findall(r"[^\s,;\0]+", text[name.end() : end][:1000])[:2]
            is_continued = following and _STARTS_WITH_NUMBER.match(text, *following)
            if all(map(is_value, words)) and (len(spans) == 1 or (len(words) > 1 and is_continued)):
                return text[:start] + text[name.end() :], [name[0]]
    return text, []


def _cells(text: str, start: int, end: int, notation: Notation) -> TextRow:
    return list(chain.from_iterable(notation.split(list(pieces_of(text, start, end, notation)))))


def _studied(lines: Sequence[str], notation: Notation) -> list[TextRow]:
    rows = [
        [cell.strip() for cell in notation.split([x])[0][:STUDIED_COLUMNS]] or [""] for x in lines
    ]
    if notation.delimiter is None and rows and is_name(rows[-1][0]):
        return [with_one_name(row) if any(map(is_value, row)) else row for row in rows]
    return rows


def _unusual_heading(
    line: str, body: list[TextRow], notation: Notation, hints: Hints
) -> tuple[TextRow, Outline] | None:
    """Parse headings in a numpy.savetxt comment, or headings with spaces in them."""
    line = line.lstrip("# ")
    for row in (notation.split([line])[0], re.split(r"  +", line)) if line else ():
        row = [cell.strip() for cell in row]
        if len(row) < 2 or not any(map(is_name, row)) or any(map(is_value, row)):
            continue
        outline = outline_of([row[:STUDIED_COLUMNS], *body], hints, is_spaced=True)
        if outline and outline.headings == [0]:
            return row, outline
    return None


def _joined(headings: list[TextRow], outline: Outline, width: int) -> list[str]:
    """One heading for each column, from all the rows of them."""
    if any(len(trimmed(row)) + outline.lacks_corner > width for row in headings):
        raise InputError(_("there are more headings than columns"))
    rows = [([""] * outline.lacks_corner + row + [""] * width)[:width] for row in headings]
    names = [" ".join(cells) for cells in zip(*rows, strict=True)]
    return names if spaces_matter([x for x in names if x.strip()]) else list(map(unpadded, names))
