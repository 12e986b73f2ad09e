"""Finds a table's title rows, heading rows and row-name columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from floatlab.readers.cells import is_name, is_value
from floatlab.readers.hints import Hints

TextRow = list[str]

# What pandas, R and people write above a column of row numbers.
INDEX_HEADING = re.compile(r"(?i)|#|index|unnamed: \d+")
_INTEGER = re.compile(r"[-+]?\d+")
_MAX_ROWS = 100  # of numbers that are looked at


@dataclass
class Outline:
    """A table's structure. Rows are counted among those that `outline_of` was given."""

    first: int  # row of numbers
    labels: list[int]  # the columns that name the rows
    headings: list[int] = field(default_factory=list)
    lacks_corner: bool = False  # the headings have no cell above the row names
    # The fields of `Hints` that the text leaves open, each with the answer that was assumed.
    doubts: dict[str, bool] = field(default_factory=dict)


def outline_of(rows: list[TextRow], hints: Hints, is_spaced: bool) -> Outline | None:
    """Infer the structure from the first filled, stripped rows. None if they hold no numbers.

    `is_spaced` says that spaces separate the cells, so that a title may look like headings.
    """
    if not (numeric := [row for row in rows if any(map(is_value, row))]):
        return None
    width = len(numeric[-1])
    labels = _name_columns([row for row in numeric if len(row) == width][:_MAX_ROWS])
    labels = sorted({0, *labels}) if hints.index else labels
    first = next((at for at, row in enumerate(rows) if _is_data(row, width, labels)), None)
    if first is None:
        return None
    # What print(frame) starts with, once the gap above its index has been lost.
    is_short_count = len(rows[first]) == width - 1 and _counts_from(rows[first], "0")
    first += is_short_count and rows[first + 1][0] == "0"
    outline = Outline(first, labels)
    _find_headings(outline, rows, hints)
    full = [at for at in outline.headings if all(rows[at])]
    if labels and len(full) > 1 and not is_spaced:  # as in name,score above cat,failed
        outline.headings, outline.first = full[:1], full[1]
    if not outline.headings and outline.first + 1 < len(rows):
        _find_numeric_heading(outline, rows, hints)
    _find_index(outline, rows, hints)
    if not outline.headings and outline.first + 1 == len(rows):  # as in 1, two, 3
        outline.labels = [column for at, column in enumerate(outline.labels) if at == column]
    width = len(rows[outline.first])  # a row that differs from it will be refused
    outline.labels = [column for column in outline.labels if column < width]
    return outline if len(outline.labels) < width else None


def trimmed(row: TextRow) -> TextRow:
    """The row without its trailing empty cells."""
    return row[: len(row) - len(list(takewhile(lambda cell: not cell.strip(), reversed(row))))]


def _name_columns(rows: list[TextRow]) -> list[int]:
    """The columns that hold mostly names, and otherwise only integers or words such as true."""

    def holds_names(cells: Sequence[str]) -> bool:
        if is_value(cells[-1]) and is_value(cells[len(cells) // 2]) and is_value(cells[0]):
            return False  # the quick way, for a wide table
        others = [cell for cell in cells if cell and not is_name(cell)]
        are_few = 2 * len(others) < sum(map(bool, cells))
        numbers = (cell for cell in others if is_value(cell) and not cell.isalpha())
        return are_few and all(map(_INTEGER.fullmatch, numbers))

    return [at for at, cells in enumerate(zip(*rows, strict=True)) if holds_names(cells)]


def _beside(row: TextRow, labels: Sequence[int]) -> TextRow:
    return [cell for at, cell in enumerate(row) if at not in labels]


def _is_data(row: TextRow, width: int, labels: Sequence[int]) -> bool:
    """Whether it is a row of values. One with a typo counts, so that it is refused, not dropped."""
    cells, filled = _beside(row, labels), list(filter(None, row))
    if not any(map(is_name, filled)):
        return True
    is_mostly_words = _INTEGER.fullmatch(filled[0]) and not any(map(is_value, filled[1:]))
    if is_value(filled[0]) and not is_mostly_words:  # unlike the title "2024 results"
        is_pandas_heading = row[0] == "" and len(row) == width and any(map(is_name, cells))
        return not is_pandas_heading
    if len(row) != width or not any(cells) or _has_setting(cells):
        return False
    if not any(map(is_name, cells)):
        return True
    is_numbered = is_name(row[0]) and _counts_from(row[1:], "0")  # layer,0,1,2
    return any(map(is_value, cells)) and not is_numbered and (all(cells) or is_value(filled[0]))


def _has_setting(cells: TextRow) -> bool:
    """Whether the row has a name and a value, as the title "step=100" has."""
    return any(name.endswith(("=", ":")) and is_value(value) for name, value in pairwise(cells))


def _find_headings(outline: Outline, rows: list[TextRow], hints: Hints) -> None:
    """The rows above the numbers that have a cell for each column."""
    body = rows[outline.first :][:_MAX_ROWS]
    width, used = len(body[0]), max(len(trimmed(row)) for row in body)

    def is_heading(row: TextRow) -> bool:
        fits = (len(row) == width or len(trimmed(row)) == used) and not _has_setting(row)
        return fits and (used == 1 or any(row[1:])) and not row[-1].endswith(("=", ":"))

    def is_only_a_name(row: TextRow) -> bool:
        return bool(outline.labels) and len(row) == width and not any(_beside(row, outline.labels))

    above = list(reversed(range(outline.first)))
    bare = list(takewhile(lambda at: is_only_a_name(rows[at]), above))
    found = list(takewhile(lambda at: is_heading(rows[at]), above[len(bare) :]))
    outline.headings = sorted(found[:1] if used == 1 else found)
    if len(found) == 1:  # below several headings, pandas writes the name of its index like that
        outline.first -= len(bare)  # rows whose values are all missing
    if above and not found and len(trimmed(rows[above[0]])) == used - 1 > 0:
        numbers, row = [each[0] for each in body], rows[above[0]]
        is_numbered = _counts_from(numbers, "0", "1") and not are_integers(body)
        is_numbered = is_numbered and (used > 2 or numbers[0] == "0")
        if outline.labels[:1] == [0] or hints.index or is_numbered or _counts_from(row, "0"):
            outline.headings, outline.lacks_corner = above[:1], True


def _find_numeric_heading(outline: Outline, rows: list[TextRow], hints: Hints) -> None:
    """Detect numbers as headings: pandas heads unnamed columns 0, 1, 2, and its index with ""."""
    row, *below = rows[outline.first :][:_MAX_ROWS]
    corner = len(list(takewhile(lambda cell: not cell, row)))
    cells = _beside(trimmed(row), outline.labels)
    if corner and all(below[0][:corner]):
        is_indexed = 0 in outline.labels or _counts_from([each[0] for each in below], "0")
        is_heading = _counts_from(row[corner:], "0") or (is_indexed and all(row[corner:]))
    elif not (cells and are_integers([cells])) or _has_integers(below, outline.labels):
        is_heading = False
    elif outline.labels:  # name,2020,2021
        is_heading = False
        outline.doubts |= {"header": False} if len(cells) > 1 else {}
    elif is_heading := _counts_from(cells, "0"):
        outline.doubts["header"] = True
    if hints.header is not None:
        # The answer is for all the files, and a lone fraction is no heading in any of them.
        is_heading = hints.header and (len(row) > 1 or are_integers([row]))
        outline.doubts.clear()
    if is_heading:
        outline.headings, outline.first = [outline.first], outline.first + 1


def _find_index(outline: Outline, rows: list[TextRow], hints: Hints) -> None:
    """Mark columns of row numbers as labels, if their headings say that they are."""
    body = rows[outline.first :][:_MAX_ROWS]
    if hints.index is False or max(len(trimmed(row)) for row in body) < 2:
        return
    count = max([outline.lacks_corner, *(_corner_width(rows[at]) for at in outline.headings)])
    outline.labels = sorted({*range(count), *outline.labels})
    numbers, has_fractions = [row[0] for row in body], not are_integers(body)
    is_counter = _counts_from(numbers, "0", "1") and (outline.headings or has_fractions)
    # As in step,loss: a named index looks like any other column.
    is_key = outline.headings and has_fractions and all(map(_INTEGER.fullmatch, numbers))
    if len(body) > 1 and 0 not in outline.labels and (is_counter or is_key):
        outline.doubts["index"] = False


def _corner_width(heading: TextRow) -> int:
    heading = trimmed(heading)
    count = len(list(takewhile(INDEX_HEADING.fullmatch, heading)))
    return count if count < len(heading) and all(heading[count:]) else 0


def are_integers(rows: Sequence[Sequence[str]]) -> bool:
    return all(_INTEGER.fullmatch(cell) for row in rows for cell in row if cell)


def _has_integers(rows: list[TextRow], labels: Sequence[int]) -> bool:
    return any(_INTEGER.fullmatch(cell) for row in rows for cell in _beside(row, labels))


def _counts_from(cells: Sequence[str], *starts: str) -> bool:
    if not cells or cells[0] not in starts:
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))
