"""CSV and plain text, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Sequence
from itertools import chain

from floatlab.compare.readers.cells import BATCH, Cells, elision, is_number, read_cell
from floatlab.compare.readers.hints import Hints
from floatlab.compare.tensors import Source, Tensor
from floatlab.errors import InputError, quoted
from floatlab.floats.text import DECIMAL_COMMA, GROUPED
from floatlab.i18n import _

MOST_HEADINGS = 30  # lines above the numbers
STUDIED = 200  # lines from which the style is learnt; a file keeps to one
MISSING = re.compile(r"(?i)\s*(n/?a|null|none|nil|nat|-?nan\(.*|#.*[!?0]|#n/a)\s*")
WORD = re.compile(r"^\W*[^\W\d]|[^\W\d]{3}")
GROUPS = {
    ".": re.compile(r"\s*[-+]?[1-9]\d{0,2}([,' \xa0\u202f]\d{3})+(\.\d*)?\s*"),
    ",": re.compile(r"\s*[-+]?[1-9]\d{0,2}([.' \xa0\u202f]\d{3})+(,\d*)?\s*"),
}
EITHER = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")  # a thousand and some, or one and a bit?


def is_words(text: str) -> bool:
    """Whether it is a name or a title, and not a number that is mistyped or missing."""
    return bool(WORD.search(text)) and not is_number(text) and not MISSING.fullmatch(text)


def read_table(text: str, hints: Hints) -> Source:
    lines = [line for line in text.splitlines() if line.strip(' \t\xa0,;"') and not is_comment(line)]
    if not lines:
        raise InputError(_("it holds no numbers"))
    delimiter = delimiter_of(lines, hints)
    try:
        top = split(lines[: MOST_HEADINGS + STUDIED], delimiter)
        first, labelled = layout_of(top)
        if first == len(top):
            raise InputError(_("it holds no numbers, only {text}").format(text=quoted(lines[0])))
        width, body = len(top[first]), top[first:]
        blank = [c for c in range(width) if not any(row[c].strip() for row in body if c < len(row))]
        edges = [c for at, c in enumerate(blank) if c in (at, width - len(blank) + at)]
        unused = sorted({*edges, *[0] * labelled}, reverse=True)
        point = decimal_mark([cell for row in body for cell in row[labelled:]], delimiter, hints)
        cells, step = Cells(), BATCH // width + 1
        for start in range(first, len(lines), step):
            batch = lines[start : start + step]
            rows = split(batch, delimiter)
            try:
                cells.add(words_of(rows, width, unused, edges, point))
            except InputError:
                for line, row in zip(batch, rows, strict=False):
                    check_line(text, line, row, width, unused, edges, point)
                raise
    except csv.Error as error:
        raise InputError(_("it is not a table: {reason}").format(reason=error)) from None
    dtype = "int64" if cells.beyond_float64 else "float64"
    values = cells.values(dtype).reshape(len(lines) - first, -1)
    values = values.ravel() if 1 in values.shape else values
    tensor = Tensor(values, dtype, cells.printing, untyped_text=True, shapeless=values.ndim == 1)
    notes = [_("Left out the heading {text}.").format(text=quoted(line)) for line in lines[:first]]
    notes += [_("Left out the first column, which names the rows.")] * labelled
    return Source("", Source.of("", {"": tensor}).loaders, notes)


def is_comment(line: str) -> bool:
    return line[0] == "#" and not MISSING.fullmatch(re.split("[,;\t]", line)[0])


def delimiter_of(lines: Sequence[str], hints: Hints) -> str | None:
    """None stands for spaces. The last lines decide, since the first may be a title."""
    last = [line[:10_000] for line in lines[-STUDIED:]]
    bare = re.sub(r'"[^"]*"', "", last[-1]).strip(" ")
    for delimiter in ";\t|":
        if delimiter in bare:
            return delimiter
    if "," not in bare:
        return None if len(bare.split()) > 1 else ";"
    numbers = [line for line in last if not is_words(line.split(",")[0])]
    fields = [field for line in numbers for field in line.split()]
    if hints.decimal == "comma":
        return None
    could_be_decimals = all(
        DECIMAL_COMMA.fullmatch(field) or GROUPED.fullmatch(field) or re.fullmatch(r"-?\d+", field)
        for field in fields
    )
    has_heading = any("," in line and is_words(line.split(",")[-1]) for line in lines[:MOST_HEADINGS])
    if fields and could_be_decimals and not has_heading and hints.decimal is None:
        if any(re.fullmatch(r"-0,\d+|-?\d+,0\d(\d\d+)?", field) for field in fields):
            return None  # no integer is written -0 or 05
        raise ambiguity(next(field for field in fields if "," in field))
    return ","


def ambiguity(word: str) -> InputError:
    message = _(
        "{word} could be read in two ways: say whether the decimal mark is a point or a comma, "
        "or write decimals with a point and put a space after each separating comma"
    )
    return InputError(message.format(word=quoted(word)))


def split(lines: Sequence[str], delimiter: str | None) -> list[list[str]]:
    if delimiter is None:
        return [line.replace('"', " ").split() for line in lines]
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))


def is_value(cell: str) -> bool:
    return is_number(cell) or bool(re.fullmatch(r"\s*[-+]?\d[\d.,' \xa0\u202f]*([eE][-+]?\d+)?\s*", cell))


def layout_of(rows: list[list[str]]) -> tuple[int, bool]:
    """The first row of numbers, and whether the first column names the rows."""
    last = rows[-1]
    named = len(last) > 1 and len(rows) > 1 and is_words(last[0]) and is_words(rows[-2][0])

    def is_heading(row: list[str]) -> bool:
        if not any(map(is_words, row[named and len(row) == len(last) :])):
            return False
        filled, needed = ([cell for cell in each if cell.strip()] for each in (row, last))
        return len(filled) != len(needed) or not any(map(is_value, row)) or counts_up(row[1:])

    first = next((at for at, row in enumerate(rows) if not is_heading(row)), len(rows))
    # pandas heads unnamed columns 0, 1, 2, and its column of row numbers with nothing.
    if first + 1 < len(rows):
        numbered, below = rows[first], rows[first + 1 :]
        fractions = not any(cell.strip().isdecimal() for row in below for cell in row[1:])
        index = len(numbered) > 1 and not numbered[0].strip() and below[0][0].strip()
        first += counts_up(numbered[1:]) if index else len(numbered) > 1 and fractions and counts_up(numbered)
    if not 0 < first < len(rows):
        return first, named
    heading, column = rows[first - 1], [row[0] for row in rows[first:]]
    is_index = len(heading) == len(last) > 1 and heading[0].strip().lower() in ("", "index", "unnamed: 0")
    return first, named or (is_index and counts_up(column))


def counts_up(cells: Sequence[str]) -> bool:
    numbers = [cell.strip() for cell in cells]
    return bool(numbers) and any(
        numbers == [str(n) for n in range(start, start + len(numbers))] for start in (0, 1)
    )


def decimal_mark(cells: Sequence[str], delimiter: str | None, hints: Hints) -> str | None:
    """ "." or ","; None if the cells are plain numbers that need no tidying."""
    if hints.decimal:
        return "," if hints.decimal == "comma" else "."
    commas = [cell for cell in cells if "," in cell and is_value(cell)]
    if not commas:
        return "." if any(map(GROUPS["."].fullmatch, cells)) else None
    if not all(map(GROUPS["."].fullmatch, commas)):
        return ","
    if any("." in cell for cell in cells) or not all(map(EITHER.fullmatch, commas)):
        return "."
    raise ambiguity(commas[0])


def words_of(
    rows: list[list[str]], width: int, unused: list[int], edges: list[int], point: str | None
) -> list[str]:
    """The numbers of these rows, written with a point and no thousands separators."""
    if other := set(map(len, rows)) - {width}:
        message = _("it has {count:,} cells where the first row has {width:,}")
        raise InputError(message.format(count=other.pop(), width=width))
    words = list(chain.from_iterable(rows))
    for removed, column in enumerate(unused):
        if column in edges and "".join(words[column :: width - removed]).strip():
            raise InputError(_("it fills a column that the first rows leave empty"))
        del words[column :: width - removed]
    if point is None:
        return words
    return [tidied(word, point) for word in words]


def tidied(word: str, point: str) -> str:
    if GROUPS[point].fullmatch(word):
        return re.sub(rf"[^-+\d{point}]", "", word).replace(",", ".")
    if point == "," and "." in word:
        message = _("{word} has a decimal point where other numbers have a comma")
        raise elision() if "..." in word else InputError(message.format(word=quoted(word)))
    return word.replace(",", ".") if point == "," else word


def check_line(
    text: str, line: str, row: list[str], width: int, unused: list[int], edges: list[int], point: str | None
) -> None:
    """Raises what is wrong with this line, with its number."""
    try:
        if "..." in line:
            raise elision()
        for word in words_of([row], width, unused, edges, point):
            read_cell(word)
    except InputError as error:
        number = text.splitlines().index(line) + 1
        raise InputError(_("line {number:,}: {error}").format(number=number, error=error)) from None
