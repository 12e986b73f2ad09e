"""Arithmetic on numbers, such as (0.1 + 0.2) * 2^-3. The text is parsed, and never run as code."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from floatlab.errors import InputError, quoted
from floatlab.floats.text import TO_ASCII, parse_exact
from floatlab.i18n import _

MAX_CHARACTERS, MAX_NUMBERS, MAX_DEPTH = 2000, 32, 16

_SIGNS = TO_ASCII | str.maketrans("×÷", "*/")
_TOKEN = re.compile(
    r"""0x[\w.]* (?: (?<=p) [-+] [\w.]* )?    # the sign of an exponent is no operator
      | [\w.]+ (?: (?<=[\d.]e) [-+] [\w.]* )?
      | \S""",
    re.VERBOSE | re.IGNORECASE,
)
_PRECEDENCE = (("+", "-"), ("*", "/"))  # the loosest first


@dataclass(frozen=True)
class Operation:
    """`symbol` is one of + - * /. A minus with one operand negates it."""

    symbol: str
    operands: tuple["Expression", ...]


Expression: TypeAlias = Operation | Fraction | float  # a float only for zeros, infinities and NaN


def parse_expression(text: str) -> Expression:
    """Parse one number, or numbers joined by + - * / and brackets. Raises InputError.

    Operations group as in Python. 2^N, or 2**N, is a way to write one number, as 1eN is.
    """
    try:
        return parse_exact(text)
    except InputError:
        plain = text.translate(_SIGNS).replace("**", "^")
        if not re.search(r"[-+*/^]", plain):
            raise
    if len(text) > MAX_CHARACTERS:
        raise InputError(_("more than {most:,} characters").format(most=MAX_CHARACTERS))
    return _Parser(_TOKEN.findall(plain)).whole()


class _Parser:
    """Recursive descent. Past the end, the next token is ""."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = ["", *reversed(tokens)]
        self.numbers = self.depth = 0

    def whole(self) -> Expression:
        expression = self._chain()
        self._close("")
        return expression

    def _take(self, *symbols: str) -> str:
        """The next token if it is one of these, or else ""."""
        return self.tokens.pop() if self.tokens[-1] in symbols else ""

    def _close(self, expected: str) -> None:
        token = self.tokens.pop()
        if token == expected:
            return
        if token in ("", ")"):
            raise InputError(_("the brackets do not match"))
        if token == "^":
            raise _bad_power()
        raise InputError(_("expected + - * or / before {token}").format(token=quoted(token)))

    def _chain(self, level: int = 0) -> Expression:
        """Operands joined from the left by the operators of one level of precedence."""
        if level == len(_PRECEDENCE):
            return self._signed()
        left = self._chain(level + 1)
        while symbol := self._take(*_PRECEDENCE[level]):
            left = Operation(symbol, (left, self._chain(level + 1)))
        return left

    def _signed(self) -> Expression:
        is_negative = False
        while sign := self._take("+", "-"):
            is_negative ^= sign == "-"
        operand = self._bracketed() if self._take("(") else self._number()
        return Operation("-", (operand,)) if is_negative else operand

    def _bracketed(self) -> Expression:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(_("brackets are nested more than {most} deep").format(most=MAX_DEPTH))
        inner = self._chain()
        self._close(")")
        self.depth -= 1
        return inner

    def _number(self) -> Fraction | float:
        self.numbers += 1
        if self.numbers > MAX_NUMBERS:
            raise InputError(_("an expression has at most {most} numbers").format(most=MAX_NUMBERS))
        token = self.tokens.pop()
        if not token:
            raise InputError(_("a number is missing at the end"))
        if not re.match(r"[\w.]", token):
            raise InputError(_("expected a number before {token}").format(token=quoted(token)))
        if re.fullmatch(r"0x[^p]*", token, re.IGNORECASE):  # on its own, it may be a bit pattern
            raise InputError(_("in an expression, hexadecimal needs an exponent, as in 0x1.8p1"))
        return self._power(token) if self._take("^") else parse_exact(token)

    def _power(self, base: str) -> Fraction:
        is_bracketed = self._take("(")
        exponent = self._take("+", "-") + self.tokens.pop()
        is_whole = re.fullmatch(r"[-+]?[0-9]{1,4}", exponent)
        if not (base == "2" and is_whole and -1074 <= int(exponent) <= 1023):
            raise _bad_power()
        if is_bracketed and not self._take(")"):
            raise _bad_power()
        return Fraction(2) ** int(exponent)


def _bad_power() -> InputError:
    return InputError(_("the only powers are whole powers of 2, from 2^-1074 to 2^1023"))
