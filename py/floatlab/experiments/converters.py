"""Four FP32-to-BF16 converters, on bit patterns (uint32 arrays). One of them is right."""

from collections.abc import Callable
from dataclasses import dataclass

from floatlab.floats.arrays import Array, namespace_of
from floatlab.i18n import for_later
from floatlab.translated import Translated


def no_nan_guard(bits: Array) -> Array:
    rounded = bits >> 16
    rounded &= 1  # the last bit kept: a tie goes up only if it is odd
    rounded += 0x7FFF
    rounded += bits
    rounded >>= 16
    return rounded


def right(bits: Array) -> Array:
    return guard_nan(bits, no_nan_guard(bits))


def truncating(bits: Array) -> Array:
    return guard_nan(bits, bits >> 16)


def ties_away(bits: Array) -> Array:
    rounded = bits + 0x8000
    rounded >>= 16
    return guard_nan(bits, rounded)


def guard_nan(bits: Array, rounded: Array) -> Array:
    rounded[namespace_of(bits).isnan(bits.view("float32"))] = 0x7FC0
    return rounded


@dataclass(frozen=True)
class Converter:
    _label: str
    convert: Callable[[Array], Array]
    calls: tuple[Callable[..., Array], ...] = ()  # shown with it

    label = Translated()


CONVERTERS = {
    "right": Converter(for_later("Right"), right, (no_nan_guard, guard_nan)),
    "truncating": Converter(for_later("Truncating"), truncating, (guard_nan,)),
    "ties-away": Converter(for_later("Ties away"), ties_away, (guard_nan,)),
    "no-nan-guard": Converter(for_later("No NaN guard"), no_nan_guard),
}
