"""Single elements: as the columns of a plot's tooltips, and opened."""

import math

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from floatlab.apps.kit.links import fragment_of
from floatlab.apps.kit.markup import about, badge, in_a_row, join, minus, say, table, tag
from floatlab.compare.measure.elements import Elements, stored_bits
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.tolerance import Tolerance
from floatlab.floats.arrays import Array
from floatlab.floats.formats import FORMATS
from floatlab.floats.spacing import NO_DISTANCE
from floatlab.floats.text import show
from floatlab.i18n import _, ngettext
from floatlab.readers.tensors import Layout


def element_tooltips() -> dict[str, str]:
    """The names in `element_columns`, by label."""
    return {_("Index"): "at", _("Actual"): "actual", _("Expected"): "expected", _("Gap"): "gap"}


def element_columns(elements: Elements, layout: Layout) -> dict[str, Array]:
    return {
        "key": elements.places,
        "at": np.array([str(layout.index(place)) for place in elements.places.tolist()]),
        "actual": _for_browser(elements.actual),
        "expected": _for_browser(elements.expected),
        "gap": elements.gaps,
    }


def outcomes(failing: ArrayLike) -> Array:
    return np.where(failing, _("fails"), _("passes"))


def _for_browser(values: Array) -> Array:
    """JavaScript's numbers hold every float, but no complex number and not every integer."""
    return values if values.dtype.kind == "f" else np.array(list(map(_exact, values.tolist())))


def _exact(value: complex) -> str:
    return minus(show(value) if isinstance(value, float) else str(value).strip("()"))


def element_sentence(element: Elements, layout: Layout) -> Markup:
    """What one element holds, and why it passes or fails."""
    gap, failing, steps = element.gaps.item(), element.failing.item(), int(element.ulps[0])
    values = say(
        _("At {index}, actual is {actual} and expected is {expected}."),
        index=tag("b", str(layout.index(element.places.item()))),
        actual=_exact(element.actual.item()),
        expected=_exact(element.expected.item()),
    )
    message = _("The gap is {gap}, and the rule allows {allowed}.")
    allowed = say(message, gap=_exact(gap), allowed=about(element.allowed.item()))
    apart = ngettext(
        "In {format} they are {n:,} ULP apart.", "In {format} they are {n:,} ULPs apart.", steps
    )
    is_finite, format = element.finite.item(), element.format
    return in_a_row(
        badge(not failing, _("Not close.") if failing else _("Close.")),
        values,
        is_finite and allowed,
        is_finite and format and steps != NO_DISTANCE and say(apart, format=format.label, n=steps),
    )


def element_details(element: Elements, pair: Pair, tolerance: Tolerance) -> Markup:
    """One element's stored bits, and a link that takes its two values to tolerance/."""
    place = element.places.item()
    a, b = (" ".join(stored_bits(side, place)) for side in (pair.actual, pair.expected))
    is_alike = pair.actual.dtype == pair.expected.dtype and len(a) == len(b)
    rows = [
        [
            name,
            tag("code", side.dtype, class_="dtype"),
            tag("code", _marked(bits, other) if is_alike else bits),
        ]
        for name, side, bits, other in (
            (_("Actual"), pair.actual, a, b),
            (_("Expected"), pair.expected, b, a),
        )
    ]
    return join(table(["", _("Type"), _("Bits")], rows, "stored"), _onward(element, tolerance))


def _marked(bits: str, others: str) -> Markup:
    return join(
        bit if bit == other else tag("mark", bit) for bit, other in zip(bits, others, strict=True)
    )


def _onward(element: Elements, tolerance: Tolerance) -> Markup | None:
    actual, expected, format = element.actual.item(), element.expected.item(), element.format
    are_floats = all(isinstance(x, float) and math.isfinite(x) for x in (actual, expected))
    if not (are_floats and format and format.name in FORMATS):
        return None
    link = fragment_of(
        actual=show(actual),
        expected=show(expected),
        rtol=show(tolerance.rtol),
        atol=show(tolerance.atol),
        format=format.name,
    )
    label = _("Take these two to the tolerance chapter →")
    return tag("a", label, href=f"../tolerance/#{link}", class_="onward")
