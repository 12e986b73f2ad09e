"""Aligns two tensors in shape and label order, or raises an error that says why they differ."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from floatlab.errors import AmbiguousError, InputError, quoted
from floatlab.floats.arrays import namespace_of
from floatlab.i18n import _, clauses, listing, titled
from floatlab.readers.labels import Labels, differing_titles, unpadded
from floatlab.readers.tensors import LabelError, ShapeError, Tensor, check_not_empty

_NO_LABELS = Labels()


class HeadingError(AmbiguousError):
    """The two sides would agree in shape only if one's first number were a heading."""

    def __init__(self, message: object) -> None:
        super().__init__(message, "header")


def aligned(actual: Tensor, expected: Tensor) -> tuple[Tensor, Tensor]:
    """Return the two tensors in one shape and order. Nothing is broadcast.

    Actual's rows and columns are put in expected's order, by name. A label that only one side has
    is not compared. Raises ShapeError unless the shapes and labels agree.
    """
    _check_texts(actual.labels, expected.labels)
    if actual.is_partial or expected.is_partial:
        actual, expected = _shown_by_both(actual, expected)
    fitting = (_in_one_shape(a, e) for a in _readings(actual) for e in _readings(expected))
    pair = next(filter(None, fitting), None)
    actual, expected = pair or (actual, expected)
    # A missing name says more than a shape does, so this comes first.
    a, e = actual.labels, expected.labels
    keeps_spaces = a.keeps_spaces or e.keeps_spaces
    rows = _order(a.rows, e.rows, keeps_spaces, any_case=False)
    columns = _order(a.columns, e.columns, keeps_spaces, any_case=True)
    if not pair:
        raise _shape_error(actual, expected)
    _check_nothing_dropped(a, e)
    _check_long_integers(a, e)
    check_not_empty(actual.shape)
    stored, integers = actual.stored, actual.integers
    if rows:
        stored = stored.reshape(len(rows), -1)[rows].reshape(actual.shape)
    if columns:
        stored = stored.reshape(-1, len(columns))[:, columns].reshape(actual.shape)
    if isinstance(integers, np.ndarray) and (order := columns or (stored.ndim == 1 and rows)):
        integers = integers[order]
    if rows or columns:
        actual = replace(actual, stored=stored, integers=integers, labels=e, other_readings=())
    return actual, expected


def _readings(tensor: Tensor) -> Iterator[Tensor]:
    yield tensor
    for read in tensor.other_readings:
        yield read()


def _in_one_shape(actual: Tensor, expected: Tensor) -> tuple[Tensor, Tensor] | None:
    """Reshape a side whose file recorded no shape to the other's. None if they cannot match."""
    if _blanks_differ(actual.labels, expected.labels) or actual.layout.size != expected.layout.size:
        return None
    if actual.shape == expected.shape:
        return actual, expected
    if _takes_shape(actual, expected):
        return replace(actual, stored=actual.stored.reshape(expected.shape)), expected
    if _takes_shape(expected, actual):
        return actual, replace(expected, stored=expected.stored.reshape(actual.shape))
    return None


def _takes_shape(tensor: Tensor, other: Tensor) -> bool:
    """Whether it can take the other's shape: raw values take any, a text vector only a row's."""
    is_text = tensor.untyped_text or tensor.labels != _NO_LABELS
    return tensor.shapeless and (not is_text or other.layout.height == 1)


def _blanks_differ(actual: Labels, expected: Labels) -> bool:
    """Whether each side has empty lines that the other lacks, which means missing values."""
    return not (actual.blanks <= expected.blanks or expected.blanks <= actual.blanks)


def _check_nothing_dropped(actual: Labels, expected: Labels) -> None:
    """Raise if one side alone has a skipped row or column that may hold values."""
    for side, one, other in ((_("actual"), actual, expected), (_("expected"), expected, actual)):
        if one.headings_may_be_values and not other.has_counting_headings:
            message = _(
                "only {side} has a first row that counts from 0, which may be pandas' headings or "
                "extra values: if it is headings, delete it"
            )
            raise HeadingError(message.format(side=side))
        if holes := one.holes - other.blanks:
            axis, place = min(holes)
            message = (
                _(
                    "only {side} has an empty column after column {place:,} of the numbers: "
                    "delete it, or if values are missing, write nan in it"
                )
                if axis
                else _(
                    "only {side} has an empty row after row {place:,} of the numbers: "
                    "delete it, or if values are missing, write nan in it"
                )
            )
            raise LabelError(message.format(side=side, place=place))


def _check_long_integers(actual: Labels, expected: Labels) -> None:
    """Raise if two different integers round to the same float64, and so would compare equal."""
    for a, e in zip(sorted(actual.long_integers), sorted(expected.long_integers), strict=False):
        if a != e and float(a) == float(e):
            message = _("the whole numbers differ: {actual} against {expected}")
            raise LabelError(message.format(actual=a, expected=e))


def _shape_error(actual: Tensor, expected: Tensor) -> ShapeError:
    if _blanks_differ(actual.labels, expected.labels):
        a, e = actual.labels.blanks, expected.labels.blanks
        _axis, place = min((a - e) + (e - a))
        message = _(
            "the empty rows or columns are in different places, the first after number {place:,}: "
            "delete them, or write nan in them"
        )
        return LabelError(message.format(place=place))
    message = _("the shapes differ, {actual} against {expected}, and nothing is broadcast")
    if len(actual.shape) > 1 and sorted(actual.shape) == sorted(expected.shape):
        message = _("the shapes differ, {actual} against {expected}: is one of them transposed?")
    elif any(side.shapeless and not side.untyped_text for side in (actual, expected)):
        message = _(
            "the shapes differ, {actual} against {expected}: "
            "are the bare values of another type, or truncated?"
        )
    shapes = (side.full_shape or side.shape for side in (actual, expected))
    return ShapeError(message.format(actual=next(shapes), expected=next(shapes)))


def _check_texts(actual: Labels, expected: Labels) -> None:
    if actual.text != expected.text:
        a, e = (_("numbers") if x.text is None else quoted(x.text) for x in (actual, expected))
        raise LabelError(
            _("the texts differ: {actual} against {expected}").format(actual=a, expected=e)
        )
    if actual.corner and expected.corner and actual.corner.casefold() != expected.corner.casefold():
        raise _names_error([actual.corner], [expected.corner])
    if titles := differing_titles(actual.titles, expected.titles):
        message = _("the numbers in the titles or comments differ: {actual} against {expected}")
        raise LabelError(message.format(actual=quoted(titles[0]), expected=quoted(titles[1])))


def _order(
    labels: Sequence[object], others: Sequence[object], keeps_spaces: bool, any_case: bool
) -> list[int] | None:
    """The position in `labels` of each of `others`. None if in order, or a side has none."""
    if not (labels and others) or labels == others:
        return None
    names, wanted = ([_spelled(name, keeps_spaces) for name in side] for side in (labels, others))
    if any_case and set(names) != set(wanted):
        names, wanted = ([name.casefold() for name in side] for side in (names, wanted))
    if names == wanted:
        return None
    places = {name: place for place, name in enumerate(names)}
    if places.keys() != set(wanted):
        only = set(wanted)
        raise _names_error(
            [x for x in names if x not in only], [x for x in wanted if x not in places]
        )
    if not len(places) == len(names) == len(wanted):
        a, e = next((a, e) for a, e in zip_longest(names, wanted, fillvalue="") if a != e)
        message = _("the names differ in order, {actual} against {expected}, and some are repeated")
        raise LabelError(message.format(actual=quoted(a), expected=quoted(e)))
    return [places[name] for name in wanted]


def _spelled(name: object, keeps_spaces: bool) -> str:
    text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    return unicodedata.normalize("NFC", text if keeps_spaces else unpadded(text))


def _names_error(only_actual: Sequence[str], only_expected: Sequence[str]) -> LabelError:
    sides = {
        _("only actual has {names}"): only_actual,
        _("only expected has {names}"): only_expected,
    }
    parts = [x.format(names=listing(map(quoted, names[:3]))) for x, names in sides.items() if names]
    return LabelError(titled(_("the names of the rows or columns differ"), clauses(parts)))


def _shown_by_both(actual: Tensor, expected: Tensor) -> tuple[Tensor, Tensor]:
    """Reduce a complete side to the values that the other side's printout shows."""
    if not actual.is_partial:
        return _shown_as(expected, actual, _shape_error(actual, expected)), expected
    if not expected.is_partial:
        return actual, _shown_as(actual, expected, _shape_error(actual, expected))
    if actual.full_shape and expected.full_shape and actual.full_shape != expected.full_shape:
        raise _shape_error(actual, expected)
    if actual.gaps != expected.gaps:
        raise InputError(
            _(
                "the printouts leave out values (...) in different places: "
                "print both alike, or save the arrays"
            )
        )
    return actual, expected


def _shown_as(part: Tensor, whole: Tensor, error: ShapeError) -> Tensor:
    stored, integers, shape = whole.stored, whole.integers, part.full_shape
    if (
        shape
        and whole.shapeless
        and whole.layout.size == math.prod(shape)
        and not whole.untyped_text
    ):
        stored = stored.reshape(shape)
    if stored.ndim != len(part.shape) or shape not in (None, stored.shape):
        raise error
    places = []
    for shown, gap, length in zip(part.shape, part.gaps, stored.shape, strict=True):
        if shown != length if gap is None else shown >= length:
            raise error
        first = shown if gap is None else gap
        places.append([*range(first), *range(length - shown + first, length)])
    rows, columns = (
        [names[place] for place in some] if len(names) > 1 else names
        for names, some in ((whole.labels.rows, places[0]), (whole.labels.columns, places[-1]))
    )
    return replace(
        whole,
        stored=stored[tuple(map(namespace_of(stored).asarray, np.ix_(*places)))],
        labels=replace(whole.labels, rows=rows, columns=columns),
        integers=integers[places[-1]] if isinstance(integers, np.ndarray) else integers,
        is_partial=True,
        gaps=part.gaps,
        other_readings=(),
    )
