"""One number as each format stores it."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from floatlab.errors import InputError, quoted
from floatlab.experiments.evaluation import exact_value, round_number, rounded_value
from floatlab.floats.formats import Format, format_named
from floatlab.floats.spacing import from_bits, neighbour, step_near, to_bits
from floatlab.floats.text import in_full, parse_exact
from floatlab.i18n import _
from floatlab.readers.expressions import Operation, parse_expression

_PATTERN = re.compile(r"\s*(?:(\w+):\s*)?0x([0-9a-f]{1,16})\s*", re.IGNORECASE)
_FORMAT_BY_DIGITS = {8: "fp32", 16: "fp64"}  # of a pattern that names none


@dataclass(frozen=True)
class TypedNumber:
    """A number, an expression, or a pattern such as "fp32:0x7f800001", which can name any NaN."""

    text: str
    number: Fraction | float  # exact; a float only for zeros, infinities and NaN
    bits: tuple[Format, int] | None = None
    expression: Operation | None = None


def read_typed(text: str) -> TypedNumber:
    """Parse any of the three. Bare hex of 8 or 16 digits is an FP32 or FP64 pattern."""
    match = _PATTERN.fullmatch(text)
    if match and not match[1] and len(match[2]) == 4:
        message = _("two formats have 16 bits: write fp16:{bits} or bf16:{bits}")
        raise InputError(message.format(bits=text.strip()))
    if not (match and (name := match[1] or _FORMAT_BY_DIGITS.get(len(match[2])))):
        parsed = parse_expression(text)
        expression = parsed if isinstance(parsed, Operation) else None
        return TypedNumber(text, exact_value(parsed), expression=expression)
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
    pattern: int | None  # None for NaN in a format that has none

    @property
    def error(self) -> Fraction | None:
        if math.isfinite(self.value) and is_finite(self.number):
            return Fraction(self.value) - Fraction(self.number)
        return None

    @property
    def exact(self) -> bool:
        return self.error == 0 or self.fate == "special"

    @property
    def fate(self) -> str:
        if not is_finite(self.number):
            return "special" if str(self.number) == str(self.value) else "overflow"
        if not math.isfinite(self.value):
            return "overflow"
        if self.value == 0:
            return "underflow" if self.number else "zero"
        return "subnormal" if abs(self.value) < self.format.smallest_normal else "normal"

    @property
    def step(self) -> float | None:
        return step_near(self.value, self.format) if math.isfinite(self.value) else None

    @property
    def neighbours(self) -> list[float]:
        """The values below and above. A format that stops at its largest has only one there."""
        around = (neighbour(self.value, steps, self.format) for steps in (-1, 1))
        return [value for value in around if value != self.value]


def is_finite(number: Fraction | float) -> bool:
    """Unlike `math.isfinite`, this takes a fraction too large for a float."""
    return isinstance(number, Fraction) or math.isfinite(number)


def store(typed: TypedNumber, format: Format) -> StoredNumber:
    """Round the number from all its typed digits. An expression is rounded at every step."""
    if typed.expression is None:
        return store_exact(typed, format)
    return _stored(typed, format, rounded_value(typed.expression, format))


def store_exact(typed: TypedNumber, format: Format) -> StoredNumber:
    """As `store`, but an expression is computed exactly, and then rounded once."""
    return _stored(typed, format, round_number(typed.number, format))


def _stored(typed: TypedNumber, format: Format, value: float) -> StoredNumber:
    if typed.bits and typed.bits[0] is format:
        return StoredNumber(format, typed.number, value, typed.bits[1])
    has_pattern = format.has_nan or not math.isnan(value)
    return StoredNumber(
        format, typed.number, value, to_bits(value, format) if has_pattern else None
    )


def decimal_digits(format: Format) -> float:
    """The format's precision, as a count of decimal digits."""
    return (format.fraction_bits + 1) * math.log10(2)


def flipped(typed: TypedNumber, format: Format, bit: int) -> str:
    """The text of the number with one stored bit flipped."""
    return _text_of((store(typed, format).pattern or 0) ^ (1 << bit % format.bits), format)


def stepped(typed: TypedNumber, format: Format, part: str, by: int) -> str:
    """The text of the number with `by` added to its "exponent", "fraction" or whole "pattern".

    That part counts as an unsigned integer, which wraps around at its ends.
    """
    lowest, width = {
        "exponent": (format.fraction_bits, format.exponent_bits),
        "fraction": (0, format.fraction_bits),
        "pattern": (0, format.bits),
    }[part]
    pattern, mask = store(typed, format).pattern or 0, ((1 << width) - 1) << lowest
    return _text_of((pattern & ~mask) | ((pattern + (by << lowest)) & mask), format)


def _text_of(pattern: int, format: Format) -> str:
    value = from_bits(pattern, format)
    if math.isnan(value) or len(text := in_full(value)) > 60:
        return f"{format.name}:{pattern:#x}"
    return text
