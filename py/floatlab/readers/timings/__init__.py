"""Timings from hyperfine, pytest-benchmark or llama-bench, or from a list or a table."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.readers.encoding import decode_text
from floatlab.readers.hints import Hints
from floatlab.readers.jsonlines import load_json_values
from floatlab.readers.timings.plain import read_runs
from floatlab.readers.timings.series import Series, printable
from floatlab.readers.timings.tools import from_tool

MAX_TIMINGS_BYTES = 100_000_000
MAX_BENCHMARKS = 10_000

_JSON_OBJECT = re.compile(r'\{\s*+"')


def read_timings(
    text: str | bytes, hints: Hints | None = None, column: str | None = None
) -> list[Series]:
    """Every benchmark in the text, each with a name of its own. Blank text has none.

    `hints` and `column` are for a list or a table.
    """
    if len(text if isinstance(text, bytes) else text.encode(errors="replace")) > MAX_TIMINGS_BYTES:
        raise InputError(_("timings are at most {n:,} bytes").format(n=MAX_TIMINGS_BYTES))
    text = (decode_text(text) if isinstance(text, bytes) else text).removeprefix("\ufeff")
    if not _JSON_OBJECT.search(text):
        return [read_runs(text, hints or Hints(), column)] if text.strip() else []
    try:
        data = load_json_values(re.sub(r"(?m)^```.*", "", text))  # as copied from Markdown
    except ValueError as error:
        raise InputError(_("this is not JSON: {reason}").format(reason=error)) from None
    try:
        found = list(from_tool(data))
    except (LookupError, TypeError, AttributeError):
        message = _("this JSON is not as hyperfine, pytest-benchmark or llama-bench writes it")
        raise InputError(message) from None
    if not 0 < len(found) <= MAX_BENCHMARKS:
        message = _("the file holds {n:,} benchmarks, and from 1 to {most:,} can be read")
        raise InputError(message.format(n=len(found), most=MAX_BENCHMARKS))
    return list(_with_unique_names(found))


def _with_unique_names(found: list[Series]) -> Iterator[Series]:
    """Number repeated names: "make", then "make #2"."""
    seen: Counter[str] = Counter()
    for series in found:
        name = printable(series.name)
        seen[name] += 1
        yield replace(series, name=name if seen[name] == 1 else f"{name} #{seen[name]}")
