"""CSV and plain text, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile

from floatlab.errors import InputError, quoted
from floatlab.floats.text import DECIMAL_COMMA, GROUPED
from floatlab.i18n import _
from floatlab.readers.cells import BATCH, Cells, elision, is_number, read_cell
from floatlab.readers.hints import Hints
from floatlab.readers.tensors import Source, Tensor

Row = list[str]

MOST_HEADINGS = 30  # lines above the numbers
STUDIED = 200  # lines from which the style is learnt; a file keeps to one
INDEX_HEADINGS = ("", "index", "unnamed: 0")  # what pandas writes above its row numbers
MISSING = re.compile(r"(?i)\s*(n/?a|null|none|nil|nat|-?nan\(.*|-?1\.#.*|#[a-z/0]+[!?]|#n/a)\s*")
WORD = re.compile(r"^\W*[^\W\d]|[^\W\d]{3}")
LOCAL_NUMBER = re.compile(r"[-+]?\d[\d.,' \xa0\u202f]*([eE][-+]?\d+)?")
THOUSANDS = {  # by decimal mark
    ".": re.compile(r"\s*[-+]?[1-9]\d{0,2}([,' \xa0\u202f]\d{3})+(\.\d*)?\s*"),
    ",": re.compile(r"\s*[-+]?[1-9]\d{0,2}([.' \xa0\u202f]\d{3})+(,\d*)?\s*"),
}
EITHER = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")  # a thousand and some, or one and a bit?
INTEGER = re.compile(r"[-+]?\d+")
SURELY_DECIMAL = re.compile(r"-0,\d+|-?\d+,0\d(\d\d+)?")  # no integer is written -0 or 05


@dataclass(frozen=True)
class Style:
    """How the rows of one file are written."""

    delimiter: str | None  # None is any run of spaces
    width: int  # cells in a row
    blank: list[int]  # empty columns at the edges
    labelled: bool  # the first column names the rows
    mark: str | None  # the decimal mark; None if the numbers are plain and need no tidying

    @property
    def unused(self) -> list[int]:
        return sorted({*self.blank, *[0] * self.labelled})

    def words(self, lines: Sequence[str]) -> list[str]:
        """The numbers of these lines, written as Python would."""
        rows = split(lines, self.delimiter)
        if other := set(map(len, rows)) - {self.width}:
            message = _("it has {count:,} cells where the first row has {width:,}")
            raise InputError(message.format(count=other.pop(), width=self.width))
        words = list(chain.from_iterable(rows))
        for removed, column in enumerate(reversed(self.unused)):
            cells = slice(column, None, self.width - removed)
            if column in self.blank and "".join(words[cells]).strip():
                raise InputError(_("it fills a column that the first rows leave empty"))
            del words[cells]
        return [tidied(word, self.mark) for word in words] if self.mark else words


def read_table(text: str, hints: Hints) -> Source:
    lines = list(filter(holds_cells, text.splitlines()))
    if not lines:
        raise InputError(_("it holds no numbers"))
    delimiter = delimiter_of(lines, hints)
    top = split(lines[: MOST_HEADINGS + STUDIED], delimiter)
    first, labelled = first_row(top)
    if first == len(top):
        raise InputError(_("it holds no numbers, only {text}").format(text=quoted(lines[0])))
    body = top[first:]
    mark = decimal_mark([cell for row in body for cell in row[labelled:][:STUDIED]], hints)
    style = Style(delimiter, len(body[0]), blank_edges(body), labelled, mark)
    cells, step = Cells(), BATCH // style.width + 1
    for start in range(first, len(lines), step):
        try:
            cells.add(style.words(lines[start : start + step]))
        except InputError:
            for line in lines[start : start + step]:
                check_line(text, line, style)
            raise
    dtype = cells.whole_dtype if cells.beyond_float64 else "float64"
    values = cells.values(dtype).reshape(len(lines) - first, -1)
    values = values.ravel() if 1 in values.shape else values
    tensor = Tensor(values, dtype, cells.printing, untyped_text=True, shapeless=values.ndim == 1)
    if first and len(heading := top[first - 1]) == style.width:
        kept = (name for at, name in enumerate(heading) if at not in style.unused)
        tensor = replace(tensor, columns=tuple(name.strip().lower() for name in kept))
    notes = left_out(lines[:first])
    notes += [_("left out the first column, which names the rows")] * labelled
    return replace(Source.of("", {"": tensor}), notes=notes)


def check_line(text: str, line: str, style: Style) -> None:
    """Raises what is wrong with this line, with its number."""
    try:
        if "..." in line:
            raise elision()
        for word in style.words([line]):
            read_cell(word)
    except InputError as error:
        number = text.splitlines().index(line) + 1
        raise InputError(_("line {number:,}: {error}").format(number=number, error=error)) from None


def holds_cells(line: str) -> bool:
    """Not an empty row, nor a comment. In a single column, pandas writes NaN as two quotes."""
    if not line.strip(' \t\xa0,;"'):
        return line == '""'
    return line[0] != "#" or bool(MISSING.fullmatch(re.split("[,;\t]", line)[0]))


def left_out(headings: Sequence[str]) -> list[str]:
    return [_("left out the heading {text}").format(text=quoted(line)) for line in headings]


def is_words(text: str) -> bool:
    """Whether it is a name or a title, and not a number that is mistyped or missing."""
    return bool(WORD.search(text)) and not is_number(text) and not MISSING.fullmatch(text)


def is_value(cell: str) -> bool:
    return is_number(cell) or bool(LOCAL_NUMBER.fullmatch(cell.strip()))


def ambiguity(word: str) -> InputError:
    message = _(
        "{word} could be read in two ways: say whether the decimal mark is a point or a comma, "
        "or write decimals with a point and put a space after each separating comma"
    )
    return InputError(message.format(word=quoted(word)))


def delimiter_of(lines: Sequence[str], hints: Hints) -> str | None:
    """The last lines decide, since the first may be a title."""
    last = [line[:10_000] for line in lines[-STUDIED:]]
    bare = re.sub(r'"[^"]*"', "", last[-1]).strip(" ")
    if delimiter := next((each for each in ";\t|" if each in bare), None):
        return delimiter
    if "," not in bare:  # in a single column, a title stays one cell
        return None if len(bare.split()) > 1 else ";"
    if hints.decimal:
        return None if hints.decimal == "comma" else ","
    fields = [field for line in last if not is_words(line.split(",")[0]) for field in line.split()]
    could_be_numbers = all(
        any(pattern.fullmatch(field) for pattern in (DECIMAL_COMMA, GROUPED, INTEGER))
        for field in fields
    )
    two_headings = any(
        "," in line and is_words(line.split(",")[-1]) for line in lines[:MOST_HEADINGS]
    )
    suspect = next((field for field in fields if "," in field), None)
    if not (suspect and could_be_numbers):
        return ","
    if any(map(SURELY_DECIMAL.fullmatch, fields)):
        return None
    if two_headings and all(len(field.partition(",")[2]) < 4 for field in fields):
        return ","
    raise ambiguity(suspect)


def split(lines: Sequence[str], delimiter: str | None) -> list[Row]:
    if delimiter is None:
        return [line.replace('"', " ").split() for line in lines]
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(_("it is not a table: {reason}").format(reason=error)) from None
    if len(rows) != len(lines):
        raise InputError(_("a quotation mark is not closed on its line"))
    return rows


def first_row(rows: list[Row]) -> tuple[int, bool]:
    """Where the numbers start, and whether the first column names the rows."""
    last = rows[-1]
    named = len(last) > 1 and len(rows) > 1 and is_words(last[0]) and is_words(rows[-2][0])

    def is_heading(row: Row) -> bool:
        if not any(map(is_words, row[named and len(row) == len(last) :][:STUDIED])):
            return False
        filled, needed = (sum(bool(cell.strip()) for cell in each) for each in (row, last))
        return filled != needed or not any(map(is_value, row)) or counts_up(row[1:])

    first = next((at for at, row in enumerate(rows) if not is_heading(row)), len(rows))
    first += first + 1 < len(rows) and numbers_the_columns(rows[first], rows[first + 1 :])
    if not 0 < first < len(rows):
        return first, named
    heading = rows[first - 1]
    is_index = len(heading) == len(last) > 1 and heading[0].strip().lower() in INDEX_HEADINGS
    return first, named or (is_index and counts_up([row[0] for row in rows[first:]]))


def numbers_the_columns(row: Row, below: list[Row]) -> bool:
    """pandas heads unnamed columns 0, 1, 2, and its column of row numbers with nothing."""
    if not row[0].strip():
        return counts_up(row[1:]) and bool(below[0][0].strip())
    whole = (INTEGER.fullmatch(cell.strip()) for each in below for cell in each)
    return len(row) > 1 and row[0] == "0" and counts_up(row) and not any(whole)


def counts_up(cells: Sequence[str]) -> bool:
    first = cells[0].strip() if cells else None
    return first in ("0", "1") and all(
        cell.strip() == str(number) for number, cell in enumerate(cells, int(first))
    )


def blank_edges(rows: list[Row]) -> list[int]:
    """Empty columns before and after the numbers, as a trailing delimiter makes."""

    def is_blank(column: int) -> bool:
        return not any(row[column].strip() for row in rows if column < len(row))

    columns = range(len(rows[0]))
    return [*takewhile(is_blank, columns), *takewhile(is_blank, reversed(columns))]


def decimal_mark(cells: Sequence[str], hints: Hints) -> str | None:
    if hints.decimal:
        return "," if hints.decimal == "comma" else "."
    commas = [cell for cell in cells if "," in cell and is_value(cell)]
    if not commas:
        return "." if any(map(THOUSANDS["."].fullmatch, cells)) else None
    if not all(map(THOUSANDS["."].fullmatch, commas)):
        return ","
    if any("." in cell and not THOUSANDS[","].fullmatch(cell) for cell in cells):
        return "."
    if all(map(EITHER.fullmatch, commas)):
        raise ambiguity(commas[0])
    return "."


def tidied(word: str, mark: str) -> str:
    if THOUSANDS[mark].fullmatch(word):
        return re.sub(rf"[^-+\d{mark}]", "", word).replace(",", ".")
    if mark == "," and "." in word:
        message = _("{word} has a decimal point where other numbers have a comma")
        raise InputError(message.format(word=quoted(word)))
    return word.replace(",", ".") if mark == "," else word
