"""One benchmark's runs, from the row or column of numbers that `read_numbers` finds."""

import re

import numpy as np

from floatlab.errors import AmbiguousError, InputError, quoted
from floatlab.floats.arrays import Array
from floatlab.i18n import _, listing
from floatlab.readers.hints import Hints
from floatlab.readers.lists import read_numbers
from floatlab.readers.table import Table
from floatlab.readers.timings.headings import read_heading
from floatlab.readers.timings.series import (
    PER,
    SECONDS,
    UNIT,
    Series,
    in_english,
    in_seconds,
    is_rate,
    unit_named,
)

_UNIT_AFTER_NUMBER = re.compile(
    rf"(?i)(?=[ \xa0a-zµ/])(?<=[\d.])[ \xa0]?({UNIT})(?:{PER}[a-z]+)?(?![\w/])"
)
_LINE_OF_NUMBERS = re.compile(r"""(?m)^[ \t\[【("]*[-+]?\.?\d""")
_LETTER = re.compile(r"[^\W\d_]")
# A first run that went wrong, or that has a name, must not pass for a heading.
_LOST_RUN = re.compile(
    rf"(?i)\W*(error|fail(ed)?|timeout|(运行)?(失败|超时|出错)|错误|无)\W*|[^#].*\.\d+ ?({UNIT})"
)


def read_runs(text: str, hints: Hints, column: str | None) -> Series:
    start = found.start() if (found := _LINE_OF_NUMBERS.search(text)) else 0
    above, body = text[:start], in_english(text[start:])
    # Every unit has one of these letters, and looking for them is far quicker.
    unit_pattern = _UNIT_AFTER_NUMBER if any(map(body.lower().count, "smh")) else None
    table = read_numbers(above + body, hints, unit_pattern, column)
    _check_one_series(table, text)
    lines = _heading_lines(table, above)
    if lines and _LOST_RUN.fullmatch(in_english(lines[-1])):
        message = _("{line} is not a number: mend it, or if it is a heading, start it with #")
        raise InputError(message.format(line=quoted(lines[-1])))
    if not table.columns and hints.header is None and _starts_with_lone_zero(table.values):
        message = _(
            "its first 0 may be pandas' heading or a run: delete it, or put a name above it"
        )
        raise AmbiguousError(message, "header")

    if table.units and column:
        raise InputError(_("with --column, a unit must be in the heading, not in the cells"))
    values, (unit, known) = table.numbers, read_heading(lines) if lines else ("", True)
    if table.units:
        values, written = _in_one_unit(table, body)
        disagree = lines and known and is_rate(unit) != is_rate(written)
        unit, known = written, not disagree
    return Series(values, unit, heading="".join(lines[-1:]), unclear=not known, notes=table.notes)


def _check_one_series(table: Table, text: str) -> None:
    """Raise if the table holds several things, such as "run, seconds" or "min" and "max"."""
    height, width = table.values.shape
    if table.empty.all():
        raise InputError(_("it holds no numbers"))
    if width > 1 and (height > 1 or table.columns or _is_ragged(text, width)):
        names = table.columns[:20] or [f"{value:g}" for value in table.values[0, :20]]
        message = _("it has several columns, {names}: keep one, or name it with --column")
        raise InputError(message.format(names=quoted(listing(names))))
    if len({re.sub(r"\d+", "", name) for name in table.rows}) > 1:
        message = _("its rows, {names}, are not numbered runs of one thing: keep only the runs")
        raise InputError(message.format(names=quoted(listing(table.rows[:20]))))


def _is_ragged(text: str, count: int) -> bool:
    """Whether a list of so many numbers is a table with a short row: no brackets join its lines."""
    return 1 < len(_LINE_OF_NUMBERS.findall(text)) < count and not re.search("[]】]", text)


def _heading_lines(table: Table, above: str) -> list[str]:
    """The lines that may name the unit, nearest last, without later comments or pandas' 0."""
    titles = [line for line in table.titles if not line.startswith("#") or line in above]
    titles.sort(key=lambda line: above.find(line) % (len(above) + 1))
    headings = [name for name in table.columns if name not in ("", "0")]
    # With no heading, the rows' own name may be the unit, as in "tok_s: 5.5" or "900 IOPS".
    return [*titles, *(headings or filter(_LETTER.search, table.rows[:1]))]


def _starts_with_lone_zero(values: Array) -> bool:
    return len(values) > 1 and np.flatnonzero(values == 0).tolist() == [0]


def _in_one_unit(table: Table, body: str) -> tuple[Array, str]:
    """Convert the values to one unit. A list on one line may have its unit once, at the end."""
    values, units = table.numbers, table.units
    is_shared = len(units) == len(table.values) == 1 and body.rstrip("] \r\n").endswith(units[0])
    if len(units) != len(values) and not is_shared:
        raise InputError(_("only some numbers have a unit: give one to all of them, or to none"))
    names = {written: unit_named(written) for written in set(units)}
    if len(distinct := set(names.values())) == 1:
        return values, distinct.pop()
    if not distinct <= set(SECONDS):
        message = _("rates are mixed with other units: {units}")
        raise InputError(message.format(units=quoted(", ".join(sorted(distinct)))))
    return in_seconds(values, [SECONDS[names[unit]] for unit in units]), "s"
