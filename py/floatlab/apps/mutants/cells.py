"""The frame of a table of versions against tests, and the badge in each cell."""

from collections.abc import Callable, Mapping
from itertools import starmap

from markupsafe import Markup

from floatlab.apps.kit.markup import badge, join, table, tag
from floatlab.mutation.styles import OUTCOMES, STYLES
from floatlab.mutation.versions import Version


def cell_table(
    rows: Mapping[str, str], columns: Mapping[str, str], cell: Callable[[str, str], Markup]
) -> Markup:
    """Rows and columns are names, each with its summary."""

    def heading(name: str, summary: str) -> Markup:
        return join(tag("b", name.replace("_", "_\u200b")), tag("small", summary))

    body = [[heading(row, rows[row]), *(cell(row, test) for test in columns)] for row in rows]
    kind = "matrix wide" if len(columns) > len(STYLES) else "matrix"
    return table(["", *starmap(heading, columns.items())], body, kind, names=["", *columns])


def outcome_badge(version: Version, passed: bool) -> tuple[str, Markup]:
    """Return the cell's tint and its badge."""
    good = passed != version.is_bug
    return "good" if good else "bad", badge(good, OUTCOMES[version.is_bug, passed])
