"""Buggy 2-bit decoders, checked by a range test, a correlation and known answers."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floatlab.experiments.oracles.programs import loaded, patched
from floatlab.floats.arrays import Array
from floatlab.i18n import for_later

# Worked out from the format's definition, with no program: the bytes, and their weights over d.
_PACKED = bytes([0b11_10_01_00, 0b00_01_11_01, 0b01_11_00_10, 0b10_00_01_10])
_STEPS = np.array([-1, 0, 1, 2, 0, 2, 0, -1, 1, -1, 2, 0, 1, 0, -1, 1])

WEIGHT_COUNT = len(_STEPS)
SANE_STEPS = 4
GOOD_CORRELATION = 0.99

DECODERS = {
    "correct": patched("two_bit", for_later("Correct")),
    "no-minus-one": patched("two_bit", for_later("No −1"), ("(code - 1) * d", "code * d")),
    "high-bits-first": patched(
        "two_bit", for_later("High bits first"), ("[0, 2, 4, 6]", "[6, 4, 2, 0]")
    ),
    "no-mask": patched("two_bit", for_later("No mask"), ("ravel() & 3", "ravel()")),
}


class StoredCode(NamedTuple):
    place: int  # of its byte in the file
    byte: int
    shift: int  # of its two bits in that byte
    code: int


def stored_code(index: int) -> StoredCode:
    """Where the file keeps a weight: four to a byte, from the low bits up."""
    place, pair = divmod(index, 4)
    return StoredCode(place, _PACKED[place], 2 * pair, _PACKED[place] >> 2 * pair & 3)


@dataclass(frozen=True)
class Decoding:
    decoder: str
    d: float

    @cached_property
    def actual(self) -> Array:
        return loaded(DECODERS[self.decoder]).decode(_PACKED, self.d)

    @property
    def expected(self) -> Array:
        return _STEPS * self.d

    @property
    def steps_off(self) -> list[int]:
        return [round(error / self.d) for error in (self.actual - self.expected).tolist()]

    @property
    def correlation(self) -> float:
        """Pearson's correlation, with exact sums, so that it is the same on every platform."""
        a, b = (x - math.fsum(x) / len(x) for x in (self.actual, self.expected))
        return math.fsum(a * b) / math.sqrt(math.fsum(a * a) * math.fsum(b * b))

    @property
    def passed(self) -> dict[str, bool]:
        return {
            "sane": bool((abs(self.actual) <= SANE_STEPS * self.d).all()),
            "correlated": self.correlation > GOOD_CORRELATION,
            "known": np.array_equal(self.actual, self.expected),
        }
