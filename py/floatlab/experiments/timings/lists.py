"""A plain list of timings, perhaps under a heading, perhaps with units."""

import re
from itertools import takewhile

from floatlab.errors import InputError, quoted
from floatlab.experiments.timings.series import SECONDS, UNIT, Series, in_seconds, unit_named
from floatlab.floats.text import SEPARATORS, TO_ASCII, parse_numbers
from floatlab.i18n import _

STARTS_WITH_NUMBER = re.compile(r"""[\s\[(",;]*([-+]?(\.?\d|nan\b|inf\b)|$)""", re.IGNORECASE)
UNIT_AFTER_NUMBER = re.compile(rf"(?<=[\d.])[^\S\n]?({UNIT})(?![\w/])", re.IGNORECASE)
UNIT_IN_HEADING = re.compile(rf"(?<![a-z\d'’])({UNIT})(?![a-z\d])", re.IGNORECASE)
LONGEST_HEADING = 2000


def read_list(text: str) -> Series:
    lines = [line for line in text.translate(TO_ASCII).splitlines() if line.strip(' \t,;"')]
    heading = list(takewhile(lambda line: not STARTS_WITH_NUMBER.match(line), lines))
    rows = [line.partition("#")[0] for line in lines[len(heading) :]]
    body = "\n".join(rows)
    units = UNIT_AFTER_NUMBER.findall(body)
    body = UNIT_AFTER_NUMBER.sub("", body) if units else body
    values = parse_numbers(body)
    if not len(values) or sum(map(len, heading)) > LONGEST_HEADING:
        message = _("found no list of timings in the text that starts {start}")
        raise InputError(message.format(start=quoted(text.strip())))
    refuse_table(body, heading)

    title = " ".join(" ".join(heading).split())
    names = {written: unit_named(written) for written in set(units)}
    if len(distinct := set(names.values())) < 2:
        said = [*map(unit_named, UNIT_IN_HEADING.findall(title)), *distinct]
        return Series(values, said[-1] if said else "", heading=title)
    if len(units) != len(values) or not distinct <= set(SECONDS):
        message = _("the units are mixed ({units}): give every number a unit of time, or use one")
        raise InputError(message.format(units=quoted(", ".join(sorted(distinct)))))
    return Series(in_seconds(values, [SECONDS[names[unit]] for unit in units]), "s", heading=title)


def refuse_table(body: str, heading: list[str]) -> None:
    """Columns such as "run, seconds" would quietly be pooled into one list."""
    if body.lstrip().startswith("[") and body.count("[") == 1:
        return  # a printed list, which may wrap
    rows = [row for row in body.translate(SEPARATORS).splitlines() if row.strip()]
    wide = next((row for row in rows if len(row.split(maxsplit=1)) > 1), None)
    named_columns = heading and re.search(r"\w\"?[,;\t] ?\"?\w", heading[-1])
    if wide and (len(rows) > 1 or named_columns or body.count("[") > 1):
        message = _("the row {row} has several columns: keep only the column of timings")
        raise InputError(message.format(row=quoted(" ".join(wide[:200].split()))))
