"""Finds overflow, underflow, absorption and cancellation in one operation."""

import math
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from floatlab.floats.arrays import Array
from floatlab.floats.formats import Format
from floatlab.simulation.exactly import Exact, decimals, without_noise
from floatlab.simulation.shadows import Shadow, Value, relative_error, relative_errors

_CANCELLED = 8  # a sum this many times smaller than a term has cancelled
_HARMFUL = 4  # and that matters if it is then this many steps of the format from the truth


def range_events(result: Shadow, operands: Sequence[Shadow], format: Format) -> list[str]:
    """Overflow and underflow. A division by zero is neither."""
    value, local, events = result.value, result.local, []
    if np.any(large := np.logical_not(np.abs(value) < format.largest)):
        # Infinities that came in were reported where they began, and a mask's are meant.
        is_new = all(np.isfinite(each.value).all() for each in operands)
        pairs = zip(np.asarray(value)[large].tolist(), np.asarray(local)[large], strict=True)
        limit = Decimal(format.largest) * Decimal(1 + format.epsilon / 2)
        if is_new and any(
            true.is_finite() and (abs(true) > limit or not math.isfinite(held))
            for held, true in pairs
        ):
            events.append("overflow")
    if np.any(small := np.abs(value) < format.smallest_normal):
        pairs = zip(np.asarray(value)[small].tolist(), np.asarray(local)[small], strict=True)
        limit = Decimal(format.smallest_normal)
        if any(abs(true) < limit and true != Decimal(held) for held, true in pairs):
            events.append("underflow")
    return events


def scalar_addition_event(result: Shadow, a: float, b: float, format: Format) -> str | None:
    """`addition_events` for two floats, without the cost of arrays."""
    size, a, b = abs(float(result.value)), abs(a), abs(b)
    if size * _CANCELLED < a:
        result.exact = without_noise(result.exact, Decimal(a))
        error = relative_error(result.decimal_value(), result.exact)
        return "cancellation" if error > _HARMFUL * format.epsilon else None
    if a < b:
        a, b = b, a
    return "absorption" if size == a and 0 < b < a / 2 and a < math.inf else None


def addition_events(result: Shadow, a: Value, b: Value, format: Format) -> list[str]:
    large, small = np.maximum(np.abs(a), np.abs(b)), np.minimum(np.abs(a), np.abs(b))
    is_absorbed = (np.abs(result.value) == large) & (small > 0) & (small < large / 2)
    absorption = ["absorption"] * bool(np.any(is_absorbed & np.isfinite(large)))
    return absorption + _cancellation(result, large, format)


def sum_events(result: Shadow, small: Value, large: Value, format: Format) -> list[str]:
    """For many terms, whose sizes run from `small` to `large`."""
    below_a_step = small <= np.maximum(np.abs(result.value), large) * format.epsilon / 2
    absorption = _is_harmed(result, result.local, below_a_step & np.isfinite(result.value), format)
    return ["absorption"] * absorption + _cancellation(result, large, format)


def _cancellation(result: Shadow, large: Value, format: Format) -> list[str]:
    if not np.any(cancelled := np.abs(result.value) * _CANCELLED < large):
        return []
    if isinstance(result.value, float):
        result.exact = without_noise(result.exact, Decimal(float(large)))
    else:
        sizes = decimals(np.asarray(large)[cancelled])
        result.exact[cancelled] = without_noise(result.exact[cancelled], sizes)
    return ["cancellation"] * _is_harmed(result, result.exact, cancelled, format)


def _is_harmed(result: Shadow, truth: Exact, where: Array, format: Format) -> bool:
    values, truth = decimals(np.asarray(result.value)[where]), np.asarray(truth)[where]
    return bool(np.any(relative_errors(values, truth, format) > _HARMFUL * format.epsilon))
