"""The number formats, as plain data. float64 holds every value of every one exactly."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import starmap

from floatlab.errors import InputError, plain_name, unknown_name
from floatlab.i18n import _, for_later


@dataclass(frozen=True, eq=False)
class Format:
    """A sign bit, an exponent and a fraction, with subnormals."""

    name: str
    exponent_bits: int
    fraction_bits: int
    dtype: str | None  # what array libraries call it
    has_infinity: bool = True  # if not, the top exponent holds numbers
    has_nan: bool = True
    has_negative_zero: bool = True  # if not, its bit pattern is the NaN
    extra_bias: int = 0  # beyond IEEE 754's

    @property
    def label(self) -> str:
        return self.name.upper()

    @property
    def bits(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1 + self.extra_bias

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
        top_exponent = (1 << self.exponent_bits) - (2 if self.has_infinity else 1)
        return 2.0 ** (top_exponent - self.bias)

    @cached_property
    def largest(self) -> float:
        last_is_nan = self.has_nan and self.has_negative_zero and not self.has_infinity
        return self.top_binade * (2 - self.epsilon * (2 if last_is_nan else 1))

    @cached_property
    def splitter(self) -> float:
        """Veltkamp's constant, which splits a float64 after this format's digits."""
        return 2.0 ** (52 - self.fraction_bits) + 1

    @property
    def overflow(self) -> float:
        """What a positive value too large to hold becomes."""
        return math.inf if self.has_infinity else math.nan if self.has_nan else self.largest

    @cached_property
    def is_ordinary(self) -> bool:
        """Whether it is FP64, or no wider than FP32 with NaN and -0, as the quick adders assume."""
        return self is FP64 or (FP32.holds(self) and self.has_nan and self.has_negative_zero)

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
E4M3FNUZ = Format("e4m3fnuz", 4, 3, "float8_e4m3fnuz", False, has_negative_zero=False, extra_bias=1)
E5M2FNUZ = Format("e5m2fnuz", 5, 2, "float8_e5m2fnuz", False, has_negative_zero=False, extra_bias=1)
E3M2 = Format("e3m2", 3, 2, "float6_e3m2fn", has_infinity=False, has_nan=False)
E2M3 = Format("e2m3", 2, 3, "float6_e2m3fn", has_infinity=False, has_nan=False)
E2M1 = Format("e2m1", 2, 1, "float4_e2m1fn", has_infinity=False, has_nan=False)

FORMATS = {format.name: format for format in (FP64, FP32, TF32, FP16, BF16, E4M3, E5M2)}
MORE_FORMATS = {format.name: format for format in (E4M3FNUZ, E5M2FNUZ, E3M2, E2M3, E2M1)}
NAMED_FORMATS = FORMATS | MORE_FORMATS

EXPONENT_BITS, FRACTION_BITS = range(2, 12), range(1, 53)  # of the formats that float64 holds
_IEEE_DTYPES = {(4, 3): "float8_e4m3", (3, 4): "float8_e3m4"}
_WIDTHS = re.compile(r"e([0-9]{1,9})m([0-9]{1,9})(ieee)?")
_BLOCK_NAME = re.compile(r"(mx|nv)(fp|int)[468](_e.m.)?|int[48]")


@cache
def ieee_format(exponent_bits: int, fraction_bits: int, /) -> Format:
    """The format of those widths with infinities and NaN, as IEEE 754 would define it.

    Its name is eXmY, or eXmYieee where OCP has given that name to a format without infinities.
    """
    widths, name = (exponent_bits, fraction_bits), f"e{exponent_bits}m{fraction_bits}"
    if exponent_bits not in EXPONENT_BITS or fraction_bits not in FRACTION_BITS:
        message = _("a format has 2 to 11 exponent bits and 1 to 52 fraction bits, unlike {name}")
        raise InputError(message.format(name=name))
    for format in FORMATS.values():
        if format.has_infinity and (format.exponent_bits, format.fraction_bits) == widths:
            return format
    return Format(name + "ieee" * (name in NAMED_FORMATS), *widths, _IEEE_DTYPES.get(widths))


FORMAT_OF_DTYPE = {
    format.dtype: format
    for format in (*NAMED_FORMATS.values(), *starmap(ieee_format, _IEEE_DTYPES))
    if format.dtype
}


def format_named(format: str | Format, also: Iterable[str] = ()) -> Format:
    """The format of that name, or the format itself. Raises InputError for an unknown name.

    `also` are further names that the caller takes, for the message to list.
    """
    if isinstance(format, Format):
        return format
    name = plain_name(getattr(format, "name", format))
    if name in NAMED_FORMATS:
        return NAMED_FORMATS[name]
    if widths := _WIDTHS.fullmatch(name):
        return ieee_format(int(widths[1]), int(widths[2]))
    if _BLOCK_NAME.fullmatch(name) and not also:
        message = _(
            "{name} is a block format, whose values share a scale: "
            "apply it with round_to, and name a format such as fp32 here"
        )
        raise InputError(message.format(name=name))
    raise unknown_name(format, [*NAMED_FORMATS, "eXmY", *also], for_later("format"))
