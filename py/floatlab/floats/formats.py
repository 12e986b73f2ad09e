"""The number formats, as plain data. float64 holds every value of every one exactly."""

import math
from dataclasses import dataclass
from functools import cached_property

from floatlab.errors import look_up
from floatlab.i18n import for_later


@dataclass(frozen=True, eq=False)
class Format:
    """A sign bit, an exponent and a fraction, with subnormals and signed zeros."""

    name: str
    exponent_bits: int
    fraction_bits: int
    dtype: str | None  # what array libraries call it
    has_infinity: bool = True  # if not, the top exponent holds numbers, and one NaN

    @property
    def label(self) -> str:
        return self.name.upper()

    @property
    def bits(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1

    @cached_property
    def epsilon(self) -> float:
        """The step from 1 to the next value."""
        return 2.0**-self.fraction_bits

    @cached_property
    def smallest_normal(self) -> float:
        return 2.0 ** (1 - self.bias)

    @cached_property
    def smallest_subnormal(self) -> float:
        return self.smallest_normal * self.epsilon

    @cached_property
    def top_binade(self) -> float:
        """The largest power of two."""
        return 2.0 ** (self.bias if self.has_infinity else self.bias + 1)

    @cached_property
    def largest(self) -> float:
        return self.top_binade * (2 - self.epsilon * (1 if self.has_infinity else 2))

    @cached_property
    def splitter(self) -> float:
        """Veltkamp's constant, which splits a float64 after this format's digits."""
        return 2.0 ** (52 - self.fraction_bits) + 1

    @property
    def overflow(self) -> float:
        """What a positive value too large to hold becomes."""
        return math.inf if self.has_infinity else math.nan

    def holds(self, other: "Format") -> bool:
        """Whether every value of `other` is a value of this format too."""
        return self is other or (
            self.fraction_bits >= other.fraction_bits
            and self.largest >= other.largest
            and self.smallest_subnormal <= other.smallest_subnormal
        )


FP64 = Format("fp64", 11, 52, "float64")
FP32 = Format("fp32", 8, 23, "float32")
TF32 = Format("tf32", 8, 10, None)
FP16 = Format("fp16", 5, 10, "float16")
BF16 = Format("bf16", 8, 7, "bfloat16")
E4M3 = Format("e4m3", 4, 3, "float8_e4m3fn", has_infinity=False)
E5M2 = Format("e5m2", 5, 2, "float8_e5m2")

FORMATS = {format.name: format for format in (FP64, FP32, TF32, FP16, BF16, E4M3, E5M2)}


def format_named(format: str | Format) -> Format:
    """The format of that name, or the format itself. Raises InputError for an unknown name."""
    return format if isinstance(format, Format) else look_up(format, FORMATS, for_later("format"))
