"""Reads the numbers of a single text, where no other side can resolve an ambiguity."""

import re
from dataclasses import replace

import numpy as np

from floatlab.errors import AmbiguousError, InputError, quoted
from floatlab.floats.arrays import Array, as_float64
from floatlab.floats.text import check_list_size, decimal_for_list, parse_numbers
from floatlab.i18n import _
from floatlab.readers.cells import elided_values_error
from floatlab.readers.consoles import Printout
from floatlab.readers.delimited import read_table, without_comments
from floatlab.readers.hints import Hints
from floatlab.readers.printed import text_as
from floatlab.readers.table import Table
from floatlab.readers.texts import printout_of, read_arrays, split_at_array

# A line that ends in a measurement, such as "cold: 1.5" or a mistyped "O.5".
_ENDS_IN_VALUE = re.compile(r"(?i)(\.\d+(e[-+]?\d+)?|[=:,;\t] *[-+]?\d+)\s*$")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|合计|总计):?")


def read_numbers(
    text: str,
    hints: Hints | None = None,
    unit: re.Pattern[str] | None = None,
    column: str | None = None,
) -> Table:
    """Reads what `read_text` reads, and also bare lists whose rows have unequal lengths.

    `unit` matches a unit after a number, and has it as its only group. `column` is the heading of
    the one column to read.
    """
    check_list_size(characters=len(text))
    hints = hints or Hints()
    printout = printout_of(text, replace(hints, decimal=decimal_for_list(text, hints.decimal)))
    written = printout.text
    if unit:
        printout = replace(printout, text=unit.sub("", written))
    table = _table_of(printout)
    table = replace(table, rows=[name.strip() for name in table.rows])
    table = table if column is None else table.column(column)
    check_list_size(terms=table.values.size)
    if any(table.ellipses):
        raise elided_values_error()
    _check_one_reading(table, hints)
    table = replace(table, values=as_float64(table.values))
    return _with_units(table, written, unit) if unit and written != printout.text else table


def _table_of(printout: Printout) -> Table:
    if not printout.text:
        return _plain_table(np.empty((1, 0)), [], 0)
    try:
        titles, array = split_at_array(printout.text)
        if array is None:
            table = read_table(printout.text, printout.hints)
            return replace(table, values=text_as(printout.dtype, table.values, None).stored)
        source = read_arrays(without_comments(array)[0], printout)
        if len(names := source.arrays) != 1:
            raise InputError(_("it holds {count:,} arrays: give one").format(count=len(names)))
        tensor = source.loaders[names[0]]()
    except AmbiguousError:
        raise
    except InputError as error:
        return _bare_list(printout, error)
    if tensor.is_partial:
        raise elided_values_error()
    start = printout.text.count("\n", 0, printout.text.index(array))
    values = tensor.stored.reshape(-1, tensor.layout.width)
    return _plain_table(values, [*titles, *filter(None, names)], start)


def _bare_list(printout: Printout, error: InputError) -> Table:
    """Parse the text as a flat list. If that fails too, raise `error`, which is more specific."""
    text, comments = without_comments(printout.text)
    try:
        values = parse_numbers(text, printout.hints.decimal)
    except AmbiguousError:
        raise
    except InputError:
        raise error from None
    return _plain_table(values.reshape(1, -1), comments, 0)


def _plain_table(values: Array, titles: list[str], start: int) -> Table:
    return Table(values, np.zeros(values.shape, bool), titles=titles, start=start)


def _check_one_reading(table: Table, hints: Hints) -> None:
    # Whether pandas' 0 above one column is its heading changes no sum.
    if "header" in table.doubts and table.values.shape[1] > 1:
        message = _("its first row may be headings or values: delete it, or put names above it")
        raise AmbiguousError(message, "header")
    if "index" in table.doubts:
        message = _(
            "its first column may be row numbers or values: delete it, or head it with index"
        )
        raise AmbiguousError(message, "index")
    if len(table.rows) == 1 and not (table.columns or hints.index or table.rows[0][-1] in ":="):
        message = _("{token} is not a number: if it is a name, put a colon after it")
        raise AmbiguousError(message.format(token=quoted(table.rows[0])), "index")
    if len(table.rows) > 1 and _TOTAL.fullmatch(table.rows[-1]):
        message = _("the row {name} repeats the others: delete it, or give it another name")
        raise InputError(message.format(name=quoted(table.rows[-1])))
    above = [line for line in table.titles if not line.startswith("#")]
    nearest = table.columns if len(table.columns) == 1 else () if table.columns else above[-1:]
    if line := next(filter(_ENDS_IN_VALUE.search, nearest), None):
        message = _("{line} is not a number: mend it, or if it is a heading, start it with #")
        raise InputError(message.format(line=quoted(line)))


def _with_units(table: Table, text: str, unit: re.Pattern[str]) -> Table:
    """Add the units to a table that was parsed without them, and restore them in its titles."""
    *above, rows = text.split("\n", table.start)
    written = {" ".join(unit.sub("", line).split()): line.strip() for line in above}
    titles, columns = (
        [written.get(" ".join(line.split()), line) for line in lines]
        for lines in (table.titles, table.columns)
    )
    units = unit.findall(without_comments(rows)[0])
    return replace(table, titles=titles, columns=columns, units=units)
