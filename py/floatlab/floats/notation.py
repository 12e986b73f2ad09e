"""Infers how a text writes numbers: its delimiter, and what its commas mean."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from floatlab.errors import AmbiguousError, InputError, quoted
from floatlab.i18n import _

# What a user can say of a comma: it separates numbers, is the decimal mark, or groups thousands.
DECIMALS = ("point", "comma", "thousands")

_GROUPED = {  # by decimal mark
    ".": re.compile(r"\s*[-+]?[1-9]\d{0,2}([,' ]\d{3})+(\.\d*)?\s*"),
    ",": re.compile(r"\s*[-+]?[1-9]\d{0,2}([.' ]\d{3})+(,\d*)?\s*"),
}
_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d+,\d+([eE][-+]?\d+)?\s*")
_LOCAL = re.compile("|".join(each.pattern for each in (_DECIMAL_COMMA, *_GROUPED.values())))
_DECIMAL_POINT = re.compile(r"\s*[-+]?\d*\.\d*([eE][-+]?\d+)?\s*")
_SURELY_DECIMAL = re.compile(r"-0,\d+|-?\d+,0\d(\d\d+)?")  # no integer is written -0 or 05
_PLAIN_LIST = re.compile(r"[1-9]\d\d(,[1-9]\d\d){2,}")  # such as 100,200,300
_SPACED_THOUSANDS = re.compile(r"(?<!\S)-?[1-9]\d{0,2}( \d{3}){0,4} 0\d\d(?!\d)")
_TWO_DECIMAL_COMMAS = re.compile(r"(?<![\d.,])\d+,\d+[ ;]+[-+]?\d+,\d+(?![\d.,])")
_QUOTED = re.compile(r'"[^"]*"')
_QUOTED_TOKEN = re.compile(r'(?<!\S)" [^\W\d]+" ')  # whose space is no separator
_BETWEEN_FIELDS = re.compile(r"[\s;|]+|(?<!,), ")
_ONLY_NUMBERS = re.compile(r"[-+\d.eE\s,;]+")


@dataclass(frozen=True)
class Notation:
    """How the numbers of one text are written. A text keeps to one notation."""

    delimiter: str | None  # None is any run of separators
    mark: str | None  # the decimal mark; None if Python can read the numbers as they are

    @classmethod
    def of(cls, lines: Sequence[str], decimal: str | None = None) -> "Notation":
        """Infer the notation from some lines. The last counts most, as the first may be a title."""
        bare = [_QUOTED.sub('""', line).strip(" ") for line in lines if line.strip(' \t,;|"')]
        if not bare:
            return cls(None, None)
        delimiter = _delimiter(bare, decimal)
        if delimiter and any(_is_list(cell, bare, decimal) for cell in bare[-1].split(delimiter)):
            return cls(None, None)
        if delimiter == "," and "=" in bare[-1]:  # step=1, loss=0.5
            return cls(None, None)
        if not delimiter and any(map(_QUOTED_TOKEN.search, lines)):
            delimiter = " "
        if not (delimiter or decimal) and (spaced := _SPACED_THOUSANDS.search(bare[-1])):
            raise _one_or_several(spaced[0])
        rows = cls(delimiter, ".").split(lines)
        return cls(delimiter, _decimal_mark([cell for row in rows for cell in row], decimal))

    def split(self, lines: Sequence[str]) -> list[list[str]]:
        """The cells of each line."""
        text = "\n".join(lines)
        if self.delimiter is None:
            return [line.split() for line in self.blanked(text).split("\n")] if lines else []
        if '"' not in text:
            return [line.split(self.delimiter) for line in lines]
        # The reader's skipinitialspace would also take the space from a token such as " the".
        padded = rf'(?m)(?:^|(?<=[{self.delimiter}])) *+("(?:[^"\n]|"")*+")'
        text = re.sub(padded, r"\1", text) if ' "' in text else text
        try:
            rows = list(csv.reader(text.split("\n"), delimiter=self.delimiter))
        except csv.Error as error:
            raise InputError(_("it is not a table: {reason}").format(reason=error)) from None
        if len(rows) != len(lines):
            raise InputError(_("a quotation mark is not closed on its line"))
        return rows

    def blanked(self, text: str) -> str:
        """Replace every separator with a space, and put a space after every =."""
        for separator in ('"', ";", ", " if self.mark else ","):
            text = text.replace(separator, " ")
        return text.replace("=", "= ")

    def tidied(self, cells: list[str]) -> list[str]:
        """The numbers as Python would write them."""
        if self.mark is None or not cells:
            return cells
        text = "\n".join(cells)
        if self.mark == "," and not re.search(r"[^-+\d,eE\n]|,\d*,|,(?!\d)", text):  # the quick way
            return text.replace(",", ".").split("\n")
        return list(map(self._tidied, cells))

    def _tidied(self, cell: str) -> str:
        """Rewrite the numbers in Python's notation."""
        if self.mark and _GROUPED[self.mark].fullmatch(cell):
            return re.sub(rf"[^-+\d{self.mark}]", "", cell).replace(",", ".")
        if self.mark == "," and _DECIMAL_POINT.fullmatch(cell):
            message = _("{word} has a decimal point where other numbers have a comma")
            raise InputError(message.format(word=quoted(cell)))
        is_decimal = self.mark == "," and _DECIMAL_COMMA.fullmatch(cell)
        return cell.replace(",", ".") if is_decimal else cell


def is_local_number(text: str) -> bool:
    """Whether it is one number with a decimal comma, or with its thousands grouped."""
    return not _DECIMAL_POINT.fullmatch(text) and bool(_LOCAL.fullmatch(text))


def bracketed_with_points(text: str, decimal: str | None) -> str:
    """Remove decimal and thousands commas from bracketed text, where commas usually separate."""
    if not decimal and (suspect := _TWO_DECIMAL_COMMAS.search(text[:10_000])):
        raise _one_or_several(suspect[0])
    if decimal not in ("comma", "thousands"):
        return text
    fields = _BETWEEN_FIELDS.split(re.sub(r"[][(){}]", " ", text[:10_000]).strip(" ,"))
    if not all(is_local_number(field) for field in fields if "," in field.strip(",")):
        return text
    return re.sub(r"(?<=\d),(?=\d)", "." if decimal == "comma" else "", text)


def _delimiter(lines: Sequence[str], decimal: str | None) -> str | None:
    last = lines[-1]
    if delimiter := next((each for each in ";\t|" if each in last), None):
        return delimiter
    numeric = [*filter(_ONLY_NUMBERS.fullmatch, lines), last]
    has_commas = any("," in line for line in numeric)
    if has_commas and (decimal == "point" or _commas_separate(lines, numeric, decimal)):
        return ","
    return None if " " in last or "=" in last else ";"  # above one column, a title stays one cell


def _is_list(cell: str, lines: Sequence[str], decimal: str | None) -> bool:
    """Whether the cell is several numbers, as in "1, 2; 3 4"."""
    if not _ONLY_NUMBERS.fullmatch(cell) or len(re.findall(r"[^\s,;]+", cell)) < 2:
        return False
    if not is_local_number(cell):
        return all(re.fullmatch(r"[-+]?[\d.]+([eE].*)?", x) for x in re.findall(r"[^\s,;]+", cell))
    if len(lines) > 1 or "," in cell:
        return False
    if decimal is None:  # 100 200; 300 400
        raise _one_or_several(cell.strip())
    return decimal == "point"


def _commas_separate(lines: Sequence[str], numeric: Sequence[str], decimal: str | None) -> bool:
    """Whether commas are the delimiter, in a text with no other. `numeric` are its number lines."""
    fields = [field for line in lines for field in _BETWEEN_FIELDS.split(line) if "," in field]
    suspects = list(filter(is_local_number, fields))
    others = "\n".join(field for field in fields if not is_local_number(field))
    if not suspects or re.search(r"\d,|,[-+.\d]", others):
        return True
    if decimal or any(map(_SURELY_DECIMAL.fullmatch, suspects)):
        return False
    if all(map(_PLAIN_LIST.fullmatch, suspects)):
        return True
    if re.search(r",\S", others):  # a heading such as a,b
        return True
    is_column = not any(map(_BETWEEN_FIELDS.search, numeric))
    if is_column and len({line.count(",") for line in numeric}) > 1:
        return False  # as a table, its rows would have unequal lengths
    raise _one_or_several(suspects[0])


def _decimal_mark(cells: Sequence[str], decimal: str | None) -> str | None:
    """The decimal mark of cells in which no comma is a delimiter."""
    local = list(filter(is_local_number, cells))
    has_point = any(_DECIMAL_POINT.fullmatch(c) and not _GROUPED[","].fullmatch(c) for c in cells)
    if not local:  # the other side of a comparison may need `decimal`, and this one not
        return (
            "," if decimal == "comma" and not has_point else "." if decimal == "thousands" else None
        )
    if decimal:
        return "," if decimal == "comma" else "."
    if not all(map(_GROUPED["."].fullmatch, local)):
        return ","
    if has_point or not all(map(_DECIMAL_COMMA.fullmatch, local)):
        return "."
    message = _("{word} could be read in two ways: with a decimal comma, or as thousands")
    raise AmbiguousError(message.format(word=quoted(local[0].strip())), "decimal")


def _one_or_several(text: str) -> AmbiguousError:
    message = _(
        "{token} could be one number or several: write decimals with a point, "
        "leave out thousands separators, and put a space after a separating comma"
    )
    return AmbiguousError(message.format(token=quoted(text)), "decimal")
