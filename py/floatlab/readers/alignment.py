"""Brings two tensors into one shape and order, or says why they do not match."""

from dataclasses import replace

from floatlab.i18n import _
from floatlab.readers.tensors import ShapeError, Tensor, check_not_empty


def aligned(actual: Tensor, expected: Tensor) -> tuple[Tensor, Tensor]:
    """Nothing is broadcast. Only a file that could not record a shape takes the other's."""
    if actual.shape == expected.shape:
        check_not_empty(actual.shape)
        return in_order_of(actual, expected.columns), expected
    if actual.layout.size == expected.layout.size:
        if takes_shape(actual, expected):
            return replace(actual, stored=actual.stored.reshape(expected.shape)), expected
        if takes_shape(expected, actual):
            return actual, replace(expected, stored=expected.stored.reshape(actual.shape))
    message = _("the shapes differ, {actual} against {expected}, and nothing is broadcast")
    if len(actual.shape) > 1 and sorted(actual.shape) == sorted(expected.shape):
        message = _("the shapes differ, {actual} against {expected}: is one of them transposed?")
    elif any(side.shapeless and not side.untyped_text for side in (actual, expected)):
        message = _(
            "the shapes differ, {actual} against {expected}: "
            "are the bare values of another type, or truncated?"
        )
    raise ShapeError(message.format(actual=actual.shape, expected=expected.shape))


def in_order_of(tensor: Tensor, columns: tuple[str, ...]) -> Tensor:
    """Two tables with the same headings are compared column by name."""
    places = {name: place for place, name in enumerate(tensor.columns)}
    if tensor.columns == columns or sorted(places) != sorted(columns) or len(places) < 2:
        return tensor
    order = [places[name] for name in columns]
    return replace(tensor, stored=tensor.stored[..., order], columns=columns)


def takes_shape(tensor: Tensor, other: Tensor) -> bool:
    """Bare values take any shape. A line or a column of text is one row, and stays one."""
    return tensor.shapeless and (not tensor.untyped_text or other.layout.height == 1)
