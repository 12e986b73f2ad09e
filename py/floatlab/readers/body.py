"""The rows of a table, below its headings."""

import re
from collections.abc import Iterator
from itertools import chain, compress, takewhile

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arrays import Array
from floatlab.floats.notation import Notation
from floatlab.i18n import _
from floatlab.readers.cells import (
    ELIDED,
    ELLIPSES,
    EMPTY,
    NUMERIC,
    Cells,
    elided_values_error,
    is_name,
)
from floatlab.readers.labels import spaces_matter
from floatlab.readers.outline import INDEX_HEADING, TextRow, are_integers, trimmed
from floatlab.readers.table import Table

PIECE = 200_000  # characters that are split at a time
STUDIED_COLUMNS = 1000  # among which the row names are looked for

_QUOTED = re.compile(r'"([^"]*)"')


class Body:
    """Reads a table's rows a piece at a time, so that its words are never all in memory."""

    def __init__(self, notation: Notation, labels: list[int], top: list[TextRow]) -> None:
        self.notation, self.labels, self.top = notation, labels, top
        is_narrow = len(top[0]) < STUDIED_COLUMNS
        self.width = len(top[0]) * is_narrow  # 0 until a whole row has been counted
        self.used = max(len(trimmed(row)) for row in top if len(row) == len(top[0])) * is_narrow
        self.cells = Cells()
        self.names: list[list[str]] = [[] for _column in labels]
        self.quotes_spaces = False
        self.quoted_rows: list[int] = []  # with only "" in their cells, which is pandas' NaN

    def read(self, text: str, start: int) -> None:
        while start < len(text):
            end = text.rfind("\n", start, start + PIECE)
            if end < 0 or not self.width:  # one line alone
                end = text.find("\n", start) % (len(text) + 1)
            try:
                if end - start > PIECE:
                    self.add_long_line(pieces_of(text, start, end, self.notation))
                else:
                    self.add_lines(text[start:end])
            except InputError as error:
                raise self.located(error, text, start, end) from None
            start = end + 1

    def located(self, error: InputError, text: str, start: int, end: int) -> InputError:
        """The error with its line number, found by reading the piece again line by line."""
        number = text.count("\n", 0, start) + 1
        for line in text[start:end].split("\n") if end - start <= PIECE else ():
            try:
                self.add_lines(line)
            except InputError as found:
                error = found
                break
            number += 1
        return InputError(_("line {number:,}: {error}").format(number=number, error=error))

    def add_lines(self, text: str) -> None:
        lines = text.split("\n")
        if "\0" in text:
            lines = [line.removesuffix("\0") for line in lines if line != "\0"]
        rows = self.notation.split(lines)
        self.width = self.width or max((len(row) for row in rows if trimmed(row)), default=0)
        if set(map(len, rows)) != {self.width}:
            rows = [row if len(row) == self.width else self.fitted(row) for row in rows]
        if '"' in text:
            self.note_quotes(lines, rows)
        self.add(list(chain.from_iterable(rows)), self.width)

    def note_quotes(self, lines: list[str], rows: list[TextRow]) -> None:
        """Record quoted spaces and quoted empty cells, which are content and not layout."""
        quoted = _QUOTED.findall("\n".join(lines)) if self.labels else []
        self.quotes_spaces |= any(cell != cell.strip() for cell in quoted)
        if self.width > len(self.labels):
            first = self.cells.count // (self.width - len(self.labels))
            filled = enumerate(compress(lines, rows), first)
            self.quoted_rows += [at for at, line in filled if line.strip(" \t,;|").endswith('""')]

    def add_long_line(self, pieces: Iterator[str]) -> None:
        count = 0
        for piece in pieces:
            (words,) = self.notation.split([piece])
            length = len(words)
            self.add(words, 0 if count else length)
            count += length
        self.width = self.width or count
        if count != self.width:
            raise self.ragged(count)

    def add(self, words: list[str], width: int) -> None:
        """Add whole rows of that width or, with width 0, the rest of a row after its names."""
        for removed, column in enumerate(self.labels if width else ()):
            cells = slice(column - removed, None, width - removed)
            self.names[removed] += words[cells]
            del words[cells]
        self.cells.add(self.notation.tidied(words))

    def fitted(self, row: TextRow) -> TextRow:
        """Pad or trim a row to the table's width. Raises if that would lose or invent a value."""
        filled = trimmed(row)
        if not filled:  # a line with no delimiter is an empty cell only in a single column
            return [""] * self.width * (len(row) > 1 or self.width == 1)
        if ELLIPSES.issuperset(filter(None, map(str.strip, row))):
            return ["..."] * self.width
        if self.notation.delimiter is None and self.labels[:1] == [0]:
            row = filled = with_one_name(row)
        if not (0 < self.used <= len(row) and len(filled) <= self.width):
            raise self.ragged(len(row))
        return filled + [""] * (self.width - len(filled))

    def ragged(self, count: int) -> InputError:
        message = _("it has {count:,} cells where the first row has {width:,}")
        return InputError(message.format(count=count, width=self.width))

    def table(self, headings: list[str]) -> Table:
        if not self.cells.count:
            raise InputError(_("it holds no numbers"))
        # In the order of their headings, so that the order of the columns does not matter.
        named = [
            (headings[at] if headings else "", x)
            for at, x in zip(self.labels, self.names, strict=True)
        ]
        named = [(heading, names) for heading, names in named if any(map(str.strip, names))]
        named.sort(key=lambda each: "" if INDEX_HEADING.fullmatch(each[0]) else each[0].casefold())
        corner = " ".join(
            heading for heading, _names in named if not INDEX_HEADING.fullmatch(heading)
        )
        rows = [" ".join(filter(None, x)) for x in zip(*(x for _h, x in named), strict=True)]
        columns = [heading for at, heading in enumerate(headings) if at not in self.labels]

        kinds = self.cells.kinds.reshape(-1, self.width - len(self.labels))
        values = self.cells.values().reshape(kinds.shape)
        blanks, ellipses, kept = [], [], []
        for axis, names in enumerate((rows, columns)):
            is_blank = (kinds == EMPTY).all(1 - axis)
            if names and is_blank.any():
                is_blank &= np.array([not name.strip() for name in names])
            is_blank[self.quoted_rows if axis == 0 else []] = False
            is_elided = (kinds == ELIDED).any(1 - axis) & (kinds != NUMERIC).all(1 - axis)
            kept.append(~(is_blank | is_elided))
            blanks.append(_places(is_blank, kept[-1]))
            ellipses.append(_places(is_elided, kept[-1]))
        if not all(map(np.all, kept)):
            values, kinds = (each[kept[0]][:, kept[1]] for each in (values, kinds))
            rows, columns = (list(compress(*x)) for x in zip((rows, columns), kept, strict=True))
        if (kinds == ELIDED).any() or not kinds.size:
            raise elided_values_error()
        empty = kinds == EMPTY
        if empty.any() and values.dtype.kind in "iu":
            raise InputError(_("a cell is empty, and 64-bit integers have no NaN to stand for it"))
        # A blank line is layout, and so is a column with no heading among others that have one.
        holes = [
            [place for place in places if may_be_values and 0 < place < length]
            for places, length, may_be_values in zip(
                blanks, values.shape, (self.width > 1, not columns), strict=True
            )
        ]
        return Table(
            values,
            empty,
            columns,
            rows,
            corner,
            printing=self.cells.printing,
            blanks=(blanks[0], blanks[1]),
            holes=(holes[0], holes[1]),
            ellipses=(ellipses[0], ellipses[1]),
            integers=self.integers(values, kept[1], is_named=bool(columns)),
            long_integers=self.cells.long_integers if values.dtype.kind == "f" else (),
            keeps_spaces=self.quotes_spaces or any(map(spaces_matter, (*self.names, columns))),
        )

    def integers(self, values: Array, kept: Array, is_named: bool) -> Array | np.bool_:
        """Whether the values are written as integers: one flag for all, or one for each column."""
        height, width = values.shape
        if self.cells.is_integer or width == 1 or not self.used or (height == 1 and not is_named):
            return np.bool_(self.cells.is_integer)
        top = zip(*(row for row in self.top if len(row) == self.width), strict=True)
        written = [are_integers([cells]) for at, cells in enumerate(top) if at not in self.labels]
        whole = np.array(written)[kept]
        whole[whole] = ~(abs(values[:, whole] - values[:, whole].round()) > 0).any(0)
        return whole


def _places(chosen: Array, kept: Array) -> list[int]:
    """For each chosen one, how many kept ones come before it."""
    return np.cumsum(kept)[chosen].tolist() if chosen.any() else []


def pieces_of(text: str, start: int, end: int, notation: Notation) -> Iterator[str]:
    """Yield one line in pieces, cutting a long one at delimiters outside quotation marks."""
    between = re.compile(re.escape(notation.delimiter) if notation.delimiter else r"[\s;]")
    while cut := between.search(text, start + PIECE, end):
        while cut and text.count('"', start, cut.start()) % 2:
            cut = between.search(text, text.find('"', cut.end(), end) + 1 or end, end)
        if not cut:
            break
        yield text[start : cut.start()]
        start = cut.end()
    yield text[start:end].removesuffix("\0")


def with_one_name(row: TextRow) -> TextRow:
    """Join a space-separated row's leading words, such as "layer norm", into one name."""
    names = list(takewhile(is_name, row))
    return [" ".join(names), *row[len(names) :]] if names else row
