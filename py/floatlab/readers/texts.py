"""Any text that holds numbers: a table, a printout or JSON."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.text import plain_text
from floatlab.i18n import _
from floatlab.readers import printed
from floatlab.readers.cells import elided_values_error, is_name
from floatlab.readers.consoles import Printout, rewritten
from floatlab.readers.delimited import read_table
from floatlab.readers.hints import Hints
from floatlab.readers.labels import Labels
from floatlab.readers.members import read_json
from floatlab.readers.table import Places, Table, title_notes
from floatlab.readers.tensors import Source, Tensor

_MAX_TITLE = 10_000  # characters before an array
_JSON_OBJECT = re.compile(r"(?m)^[\s\[]{0,200}\{\s*[\"}]")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
_FENCE = re.compile(r"(?m)^```\w*")  # around text that was copied from Markdown
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # in text that was copied from a terminal


def read_text(text: str, hints: Hints | None = None) -> Source:
    """Read one side of a comparison. `aligned` later resolves ambiguities by the other side."""
    printout = printout_of(text, hints or Hints())
    titles, array = split_at_array(printout.text)
    if array is None:
        table = read_table(printout.text, printout.hints)
        source = Source.of("", {"": _with_other_readings(table, printout)})
        return replace(
            source, notes=[*table.notes, *_doubt_notes(table)], doubts=frozenset(table.doubts)
        )
    source = read_arrays(array, printout)

    def titled(load: Callable[[], Tensor]) -> Tensor:
        tensor = load()
        return replace(tensor, labels=replace(tensor.labels, titles=titles))

    if titles and not printout.hints.ignores_labels:
        source = replace(
            source, loaders={x: partial(titled, source.loaders[x]) for x in source.loaders}
        )
    return replace(source, notes=[*title_notes(titles), *source.notes])


def printout_of(text: str, hints: Hints) -> Printout:
    """The text with plain characters, and with a console's printout rewritten."""
    if "\0" in text:
        raise InputError(
            _("it is not UTF-8 text: save it as that, or name bare binary values .bin")
        )
    text = plain_text(text)
    text = _FENCE.sub("", text) if "```" in text else text
    return rewritten(_COLOUR.sub("", text) if "\x1b" in text else text, hints)


def split_at_array(text: str) -> tuple[list[str], str | None]:
    """The lines before a bracketed array or JSON, and the rest. That is None for a table."""
    top = text[:_MAX_TITLE]
    if not (start := _JSON_OBJECT.search(top) or printed.START.search(top)):
        return [], None
    titles = [line.strip() for line in text[: start.start()].split("\n") if line.strip()]
    if numbers := next((x for x in titles if not any(map(is_name, re.split(r"[\s,;]", x)))), None):
        raise InputError(_("{text} stands before the array").format(text=quoted(numbers)))
    return titles, text[start.start() :]


def read_arrays(text: str, printout: Printout) -> Source:
    """Read the JSON or printed array that `split_at_array` found."""
    if _JSON_OBJECT.match(text):
        return read_json(text, printout.hints)
    return Source.of("", {"": printed.read_printed(text, printout.hints, printout.dtype)})


def _tensor_from(table: Table, printout: Printout) -> Tensor:
    """Convert a table to a tensor. One row or one column becomes a vector."""
    if any(len(places) > 1 for places in table.ellipses):
        raise elided_values_error()
    gaps = [next(iter(places), None) for places in table.ellipses]
    axes = [at for at in (0, 1) if table.values.shape[at] > 1 or gaps[at] is not None] or [0]
    values = table.values.reshape([table.values.shape[axis] for axis in axes])
    whole = printout.shape and tuple((*printout.shape, 1)[axis] for axis in axes)
    tensor = printed.text_as(printout.dtype, values, table.printing, table.integers)
    tensor = replace(
        tensor,
        nans_are_empty=bool(table.empty.any() and (np.isnan(table.values) == table.empty).all()),
        shapeless=len(axes) == 1,
        labels=_labels_of(table, printout.hints),
    )
    return printed.with_gaps(tensor, tuple(gaps[axis] for axis in axes), whole or None)


def _labels_of(table: Table, hints: Hints) -> Labels:
    is_counting = bool(table.columns) and all(x == str(at) for at, x in enumerate(table.columns))
    labels = Labels(
        blanks=_counted(table.blanks),
        has_counting_headings=is_counting,
        headings_may_be_values=is_counting and "header" in table.doubts,
    )
    if hints.ignores_labels:
        return labels
    labels = replace(
        labels,
        rows=table.rows,
        columns=table.columns,
        corner=table.corner,
        titles=table.titles,
        holes=_counted(table.holes),
        keeps_spaces=table.keeps_spaces,
        long_integers=table.long_integers,
    )
    if len(table.columns) == 1:  # there is no other to mistake it for, so it is only a title
        return replace(labels, columns=(), titles=[*table.titles, *table.columns[is_counting:]])
    if len(table.values) == 1 and not table.rows:  # its headings name the values of a vector
        return replace(labels, rows=[name.casefold() for name in table.columns], columns=())
    return labels


def _counted(places: Places) -> Counter[tuple[int, int]]:
    return Counter((axis, place) for axis in (0, 1) for place in places[axis])


def _with_other_readings(table: Table, printout: Printout) -> Tensor:
    def with_blanks() -> Tensor:
        return _tensor_from(table.with_blanks(), printout)

    def with_answer(hint: str, answer: bool) -> Tensor:
        hints = replace(printout.hints, **{hint: answer})  # type: ignore[arg-type]
        return _tensor_from(read_table(printout.text, hints), printout)

    readings: list[Callable[[], Tensor]] = [
        partial(with_answer, hint, not assumed) for hint, assumed in table.doubts.items()
    ]
    # That answer is for both files, and one that starts with fractions may have no headings.
    if printout.hints.header and any(map(_FRACTION.fullmatch, table.columns)):
        readings.append(partial(with_answer, "header", False))
    if any(table.blanks) and table.values.dtype.kind in "fc" and not any(table.ellipses):
        readings.append(with_blanks)
    return replace(_tensor_from(table, printout), other_readings=tuple(readings))


def _doubt_notes(table: Table) -> list[str]:
    notes = {
        "header": _("its first row may be headings or values: the other side's shape decides"),
        "index": _(
            "its first column may name the rows: it is compared if the other side has it too"
        ),
    }
    return [notes[hint] for hint in table.doubts]
