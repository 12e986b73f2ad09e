"""Parsing and formatting of numbers."""

import math
import re
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from itertools import chain, islice

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Array
from floatlab.floats.notation import Notation, bracketed_with_points
from floatlab.i18n import _

MAX_TERMS = 1_000_000
_MAX_DIGITS = 1500  # of one number; the longest float64 has 1,074 decimals
MAX_CHARACTERS = 40 * MAX_TERMS

_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_FULL_WIDTH |= str.maketrans("、【】\u3000", ",[] ")
TO_ASCII = _FULL_WIDTH | str.maketrans({"−": "-", "–": "-", "∞": "inf", "\ufeff": " "})
_SEPARATORS = str.maketrans(dict.fromkeys(',;[](){}"', " "))
_NOT_ZERO = re.compile(r"[-+]?(0x[0._]*[1-9a-f]|[0._]*[1-9])", re.IGNORECASE)

_STUDIED = 100  # lines at each end of a text, from which its notation is learnt

_ACCOUNTANTS_MINUS = re.compile(r"\([\d.]+\)")
_BRACKETS = str.maketrans(dict.fromkeys("[](){}|", " "))
_NO_BREAK_GROUPS = re.compile(r"(?<![\d.])[1-9]\d{0,2}(?:[\xa0\u202f]\d{3})+(?!\d)")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_PAIR = re.compile(r"\s*[-+]?\d+,(?!\d{3}\b|0\d)\d+\s*")


def parse_numbers(text: str, decimal: str | None = None) -> Array:
    """Bare numbers, separated by commas, semicolons, spaces or lines, with or without brackets.

    `decimal` says what a comma is, where the text leaves that open: see `notation.DECIMALS`.
    """
    return np.fromiter(map(read_token, _tokens_of(text, decimal)), np.float64)


def written_sum(text: str, values: Array) -> Fraction:
    """The exact sum of the decimals in `text`, whose parsed, finite floats are `values`."""
    try:
        tokens = _tokens_of(text)
    except InputError:
        tokens = []
    if len(tokens) != len(values):  # it is no bare list; up to 15 digits, these are the same
        tokens = list(map(repr, values.tolist()))
    with localcontext(prec=_MAX_DIGITS + 1500):  # and float64's range, twice over
        return Fraction(sum(map(as_decimal, tokens, values.data)))


def _tokens_of(text: str, decimal: str | None = None) -> list[str]:
    """Split a bare list into its numbers, each in Python's notation."""
    check_list_size(characters=len(text))
    text = plain_text(text)
    if (match := _ACCOUNTANTS_MINUS.search(text)) and match[0] != text.strip():
        message = _("{token} could be negative: write it with a minus, or without the brackets")
        raise InputError(message.format(token=quoted(match[0])))
    if any(bracket in text for bracket in "[({"):
        text, notation = bracketed_with_points(text, decimal), Notation(None, None)
    else:
        notation = Notation.of(lines_to_study(text), decimal_for_list(text, decimal))
    if notation.mark and notation.delimiter:
        cells = chain.from_iterable(notation.split(text.split("\n")))
        tokens = list(islice(filter(None, map(str.strip, cells)), MAX_TERMS + 1))
    else:
        tokens = notation.blanked(text.translate(_BRACKETS)).split(maxsplit=MAX_TERMS)
    check_list_size(terms=len(tokens))
    return notation.tidied(tokens)


def decimal_for_list(text: str, decimal: str | None) -> str | None:
    """The `decimal` hint for a list: a text that is only 1,5 is two numbers, not one."""
    return decimal or ("point" if _PAIR.fullmatch(text) else None)


def check_list_size(characters: int = 0, terms: int = 0) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(_("more than {most:,} characters").format(most=MAX_CHARACTERS))
    if terms > MAX_TERMS:
        raise InputError(_("more than {most:,} terms").format(most=MAX_TERMS))


def plain_text(text: str) -> str:
    """Normalise digits and signs to ASCII, and line ends to a line feed."""
    if not text.isascii():
        text = _NO_BREAK_GROUPS.sub(lambda match: "".join(match[0].split()), text)
        text = _NOT_ASCII.sub(lambda match: match[0].translate(TO_ASCII), text)
    # Python's csv module ends lines with \r\r\n on Windows, unless told not to.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def lines_to_study(text: str, most: int = 20_000) -> list[str]:
    """Sample the first and last lines, about `most` characters of each, cutting no number."""
    if len(text) <= 2 * most:
        lines = text.split("\n")
    else:
        start, end = text[:most], text[-most:].rstrip()
        lines = start.split("\n")[:-1] or [_whole_cells(start)]
        lines += end.split("\n")[1:] or [_whole_cells(end[::-1])[::-1]]
    lines = list(filter(str.strip, lines))
    return lines if len(lines) <= 2 * _STUDIED else lines[:_STUDIED] + lines[-_STUDIED:]


def _whole_cells(start: str) -> str:
    """The start of a line, without the number or the quotation that was cut."""
    return start.rpartition('"')[0] if start.count('"') % 2 else start.rstrip("0123456789.+-eE")


def parse_number(text: str) -> float:
    """Parse exactly one number, or raise InputError."""
    return read_token(_single_token(text))


def parse_exact(text: str) -> Fraction | float:
    """Parse one number as an exact fraction. Zeros, infinities and NaN are floats."""
    token = _single_token(text)
    value = read_token(token)
    return Fraction(as_decimal(token, value)) if value and math.isfinite(value) else value


def as_decimal(token: str, value: float) -> Decimal:
    if value == 0:  # it may be written with any exponent
        return Decimal(0)
    if "x" not in token.lower():
        return Decimal(token)
    digits, _p, power = token.lower().partition("p")
    whole, _point, fraction = digits.partition(".")
    scale = Fraction(2) ** (int(power or 0) - 4 * len(fraction))
    return Decimal(in_full(int(whole + fraction, 16) * scale))


def _single_token(text: str) -> str:
    tokens = text.translate(TO_ASCII).translate(_SEPARATORS).split(maxsplit=1)
    if len(tokens) != 1:
        raise InputError(_("expected one number, got {text}").format(text=quoted(text)))
    return tokens[0]


def read_token(token: str) -> float:
    """Parse a decimal or hex float. Raises InputError if it overflows or underflows float64."""
    if len(token) > _MAX_DIGITS:
        raise InputError(_("{token} is too long for a number").format(token=quoted(token)))
    try:
        value = float.fromhex(token) if "0x" in token[:3].lower() else float(token)
        if math.isinf(value) and "inf" not in token.lower():
            raise OverflowError
    except ValueError:
        raise InputError(_("{token} is not a number").format(token=quoted(token))) from None
    except OverflowError:
        message = _("{token} is too large even for FP64; write inf if that is meant")
        raise InputError(message.format(token=quoted(token))) from None
    if value == 0 and _NOT_ZERO.match(token):
        message = _("{token} is too small even for FP64; write 0 if that is meant")
        raise InputError(message.format(token=quoted(token)))
    return value


def show(value: float) -> str:
    """The shortest text that reads back as the same float64."""
    return _tidy(repr(float(value)).removesuffix(".0"))


def compact(value: float) -> str:
    """`show`, with a long run of zeros as an exponent: 1e8."""
    text = show(value)
    return _tidy(f"{Decimal(text).normalize():e}") if text.endswith("00000") else text


def brief(value: float | Fraction, digits: int = 3) -> str:
    """Format with that many significant digits."""
    if isinstance(value, Fraction) and value and (digits > 15 or not 1e-300 < abs(value) < 1e300):
        context = Context(prec=digits)
        return _tidy(f"{context.normalize(context.divide(*value.as_integer_ratio())):g}")
    return _tidy(f"{float(value):.{digits}g}")


def in_full(value: float | Fraction) -> str:
    """Format with every decimal digit, of which sums of floats and decimals have finitely many."""
    if isinstance(value, float) and (value == 0 or not math.isfinite(value)):
        return show(value)
    top, bottom = value.as_integer_ratio()
    exact = Context(prec=top.bit_length() + bottom.bit_length()).divide(top, bottom)
    return f"{exact:f}" if exact.adjusted() > -8 else _tidy(f"{exact:e}")


def _tidy(text: str) -> str:
    return re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", text)
