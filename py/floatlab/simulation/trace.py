"""What a traced run found, as plain data. Every error is relative to the exact value."""

import linecache
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from floatlab.floats.arrays import Array
from floatlab.i18n import _, for_later, listing

EVENTS = (
    for_later("overflow"),
    for_later("underflow"),
    for_later("absorption"),
    for_later("cancellation"),
)


@dataclass(frozen=True, eq=False)
class LineTrace:
    """One line that computed something. An array's error is that of its worst element.

    In a loop, `own_error` and `events` cover every pass, and the rest describe the last.
    """

    file: str
    number: int
    value: Array
    exact: Array
    own_error: float  # against the same line, done exactly on the values that it was given
    carried_error: float  # against the whole function up to here, done exactly
    digits_lost: float  # decimal digits that were right before this line, and are wrong after it
    events: tuple[str, ...]  # from EVENTS
    passes: int

    @property
    def source(self) -> str:
        return linecache.getline(self.file, self.number).strip()


@dataclass(frozen=True, eq=False)
class Trace:
    """A result beside the exact one. `exact` and `errors` are nested and shaped as `result` is.

    `exact` is rounded to float64, after the errors were measured. They are all NaN if the shadow
    could not settle on an answer.
    """

    result: Any
    exact: Any
    error: float  # the largest of `errors`
    lines: tuple[LineTrace, ...]
    guilty: LineTrace | None  # the line that cost the result most digits, unless it lost few
    errors: Any

    def __str__(self) -> str:
        rows = [_("relative error of the result: {error}").format(error=f"{self.error:.2g}")]
        row = _("{place}: own error {own}, carried {carried}, digits lost {digits}")
        for line in self.lines:
            text = row.format(
                place=f"{PurePath(line.file).name}:{line.number}",
                own=f"{line.own_error:.2g}",
                carried=f"{line.carried_error:.2g}",
                digits=f"{line.digits_lost:.1f}",
            )
            marker = "> " if line is self.guilty else "  "
            rows.append(marker + listing([text, *map(_, line.events)]))
        return "\n".join(rows)
