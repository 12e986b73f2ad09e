"""One number as each format stores it."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from floatlab.errors import InputError, quoted
from floatlab.floats.formats import Format, format_named
from floatlab.floats.rounding import round_to
from floatlab.floats.spacing import from_bits, neighbour, round_exact, step_near, to_bits
from floatlab.floats.text import in_full, parse_exact
from floatlab.i18n import _

_PATTERN = re.compile(r"\s*(?:(\w+):\s*)?0x([0-9a-f]{1,16})\s*", re.IGNORECASE)
_FORMAT_BY_DIGITS = {8: "fp32", 16: "fp64"}  # of a pattern that names none


@dataclass(frozen=True)
class TypedNumber:
    """A number; or a bit pattern written "fp32:0x7f800001", the only way to name a given NaN."""

    text: str
    number: Fraction | float  # a float only for zeros, infinities and NaN
    bits: tuple[Format, int] | None = None


def read_typed(text: str) -> TypedNumber:
    """Parse a number or a bit pattern. Bare hex of 8 or 16 digits is an FP32 or FP64 pattern."""
    match = _PATTERN.fullmatch(text)
    if match and not match[1] and len(match[2]) == 4:
        message = _("two formats have 16 bits: write fp16:{bits} or bf16:{bits}")
        raise InputError(message.format(bits=text.strip()))
    if not (match and (name := match[1] or _FORMAT_BY_DIGITS.get(len(match[2])))):
        return TypedNumber(text, parse_exact(text))
    format, pattern = format_named(name), int(match[2], 16)
    if pattern >> format.bits:
        message = _("{text} has more than {format}'s {n} bits")
        raise InputError(message.format(text=quoted(text), format=format.label, n=format.bits))
    return TypedNumber(text, parse_exact(from_bits(pattern, format).hex()), (format, pattern))


@dataclass(frozen=True)
class StoredNumber:
    format: Format
    number: Fraction | float
    value: float
    pattern: int

    @property
    def error(self) -> Fraction | None:
        return Fraction(self.value) - Fraction(self.number) if math.isfinite(self.value) else None

    @property
    def exact(self) -> bool:
        return self.error == 0 or (self.error is None and self.fate != "overflow")

    @property
    def fate(self) -> str:
        if not math.isfinite(self.value):
            return "special" if str(self.number) == str(self.value) else "overflow"
        if self.value == 0:
            return "underflow" if self.number else "zero"
        return "subnormal" if abs(self.value) < self.format.smallest_normal else "normal"

    @property
    def step(self) -> float | None:
        return step_near(self.value, self.format) if math.isfinite(self.value) else None

    @property
    def neighbours(self) -> tuple[float, float]:
        return neighbour(self.value, -1, self.format), neighbour(self.value, 1, self.format)


def store(typed: TypedNumber, format: Format) -> StoredNumber:
    """Round the number to the format, from all its typed digits."""
    number = typed.number
    value = (
        round_exact(number, format)
        if isinstance(number, Fraction)
        else float(round_to(number, format))
    )
    pattern = typed.bits[1] if typed.bits and typed.bits[0] is format else to_bits(value, format)
    return StoredNumber(format, number, value, pattern)


def flipped(typed: TypedNumber, format: Format, bit: int) -> str:
    """The text of the number with one stored bit flipped."""
    pattern = store(typed, format).pattern ^ (1 << bit % format.bits)
    value = from_bits(pattern, format)
    if math.isnan(value) or len(text := in_full(value)) > 60:
        return f"{format.name}:{pattern:#x}"
    return text
