"""A parsed table: its values, labels and titles."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Array
from floatlab.i18n import _, listing
from floatlab.readers.tensors import Printing

# Of rows, and of columns, that are not among the values: each by the place that it stood before.
Places = tuple[Sequence[int], Sequence[int]]

_MAX_NOTES = 5  # on titles


@dataclass(frozen=True)
class Table:
    values: Array  # a matrix; NaN where a cell is empty
    empty: Array  # a boolean for each value
    columns: Sequence[str] = ()  # a heading for each column of values
    rows: Sequence[str] = ()  # a name for each row, with the spaces around it
    corner: str = ""  # the heading of those names
    titles: Sequence[str] = ()  # and comments
    start: int = 0  # how many lines stand above the numbers
    printing: Printing | None = None
    blanks: Places = ((), ())  # that are wholly empty
    holes: Places = ((), ())  # those blanks that may be missing values as well as layout
    ellipses: Places = ((), ())
    integers: Array | np.bool_ = np.False_  # as in `Tensor`
    long_integers: Sequence[int] = ()  # as in `Labels`
    keeps_spaces: bool = False  # as in `Labels`
    doubts: dict[str, bool] = field(default_factory=dict)  # as in `Outline`
    units: Sequence[str] = ()  # in reading order

    @property
    def numbers(self) -> Array:
        """The values as a vector, without the empty cells."""
        return self.values[~self.empty]

    @property
    def notes(self) -> list[str]:
        """Sentences on what was read as labels, or was empty."""
        notes = title_notes(self.titles)
        if self.columns:
            notes.append(_("took {names} for headings").format(names=_some(self.columns)))
        if self.rows:
            rows = self.rows if self.keeps_spaces else [name.strip() for name in self.rows[:20]]
            notes.append(_("took {names} for row names").format(names=_some(rows)))
        if self.empty.any():
            row, column = divmod(int(self.empty.argmax()), self.values.shape[1])
            message = _("row {row:,} of the numbers has an empty cell, in column {column:,}")
            notes.append(message.format(row=row + 1, column=column + 1))
        if inner := [place for place in self.blanks[0] if 0 < place < len(self.values)]:
            notes.append(_("row {row:,} of the numbers is empty").format(row=inner[0] + 1))
        return notes

    def with_blanks(self) -> "Table":
        """A copy with the empty rows and columns put back, as NaN."""
        values, empty, names = self.values, self.empty, [self.rows, self.columns]
        for axis, places in enumerate(self.blanks):
            values = np.insert(values, places, np.nan, axis)
            empty = np.insert(empty, places, True, axis)
            names[axis] = (
                names[axis] and np.insert(np.array(names[axis], object), places, "").tolist()
            )
        integers = self.integers
        integers = np.insert(integers, self.blanks[1], False) if integers.ndim else integers
        table = replace(self, values=values, empty=empty, rows=names[0], columns=names[1])
        return replace(table, integers=integers, blanks=((), ()), holes=((), ()))

    def column(self, name: str) -> "Table":
        """The column with that heading, in any letter case."""
        headings = [heading.casefold() for heading in self.columns]
        if headings.count(wanted := name.strip().casefold()) != 1:
            message = _("no single column is headed {name}: the headings are {names}")
            raise InputError(message.format(name=quoted(name), names=_some(self.columns)))
        at = headings.index(wanted)
        one = slice(at, at + 1)
        values, empty, columns = self.values[:, one], self.empty[:, one], self.columns[one]
        return replace(self, values=values, empty=empty, columns=columns, doubts={})


def title_notes(titles: Sequence[str]) -> list[str]:
    return [_("took {text} for a title").format(text=quoted(x)) for x in titles[:_MAX_NOTES]]


def _some(names: Sequence[str]) -> str:
    return quoted(listing(names[:20]))
