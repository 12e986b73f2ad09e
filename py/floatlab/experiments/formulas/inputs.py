"""A formula's inputs: lines such as `x = offset + normal(16)`.

They look like Python, but are only read and never run, so they are safe to take from a link.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Array
from floatlab.floats.seeded import bell, uniform
from floatlab.i18n import _, listing

Value = float | int | Array

FUNCTIONS = ("normal", "uniform", "ones", "arange", "linspace", "array", "int")
MOST_NUMBERS = 20_000  # in all the inputs together
LONGEST_TEXT = 200_000  # characters

_MOST_SYNTAX = 500  # characters besides lists' numbers: deep nesting would overflow the parser
_NOT_SYNTAX = re.compile(r"#.*|(?<=[\[,])\s*[-+]?[\d.]+(e[-+]?\d+)?|[\w\s,]", re.IGNORECASE)
_CONSTANTS = {"pi": math.pi, "inf": math.inf, "nan": math.nan}
_OPERATORS: dict[type, Callable[[Array, Array], Array]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


class LineError(InputError):
    """An error at a line of a text, counted from 1."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Inputs:
    text: str
    values: Mapping[str, Value]
    places: Mapping[str, ast.expr]  # where each value is written

    @property
    def size(self) -> int:
        return sum(np.size(value) for value in self.values.values())

    @property
    def numbers(self) -> dict[str, float]:
        """The inputs that a sweep can vary: single numbers, written on one line."""
        return {
            name: value
            for name, value in self.values.items()
            if isinstance(value, float) and self.places[name].lineno == self.places[name].end_lineno
        }

    @property
    def has_computed_length(self) -> bool:
        """Whether the length of an array may depend on another input, as in `ones(n)`."""
        nodes = [node for place in self.places.values() for node in ast.walk(place)]
        lengths = [
            length
            for call in nodes
            if isinstance(call, ast.Call)
            for length in (call.args[-1:] if "linspace" in ast.unparse(call.func) else call.args)
        ]
        return any(isinstance(node, ast.Name) for each in lengths for node in ast.walk(each))

    def with_number(self, name: str, number: str) -> str:
        """The text, with another value for one of `numbers`."""
        place, lines = self.places[name], self.text.encode().splitlines(keepends=True)
        line = lines[place.lineno - 1]  # Python counts columns in bytes
        parts = line[: place.col_offset], number.encode(), line[place.end_col_offset :]
        lines[place.lineno - 1] = b"".join(parts)
        return b"".join(lines).decode()


@lru_cache(maxsize=8)
def read_inputs(text: str) -> Inputs:
    """Raises LineError. Numbers are floats unless written as `int(5)`, and arrays are read-only."""
    values: dict[str, Value] = {}
    places: dict[str, ast.expr] = {}
    for statement in _statements(text):
        try:
            match statement:
                case ast.Assign([ast.Name(name)], expression):
                    with np.errstate(all="ignore"):
                        value = _Reader(values).read(expression)
                case _:
                    raise InputError(_("write one input on each line, such as x = 0.5"))
            value.flags.writeable = False
            values[name], places[name] = value if value.ndim else value.item(), expression
            _check_size(sum(map(np.size, values.values())))
        except InputError as error:
            raise LineError(str(error), statement.lineno) from None
    return Inputs(text, values, places)


def _statements(text: str) -> list[ast.stmt]:
    if len(text) > LONGEST_TEXT or len(_NOT_SYNTAX.sub("", text)) > _MOST_SYNTAX:
        raise LineError(_("the inputs are too long to read"), 1)
    try:
        return ast.parse(text).body
    except SyntaxError as error:
        raise LineError(error.msg, error.lineno or 1) from None
    except (ValueError, RecursionError, MemoryError):
        raise LineError(_("the inputs cannot be read"), 1) from None


def _check_size(count: float) -> None:
    if count > MOST_NUMBERS:
        raise InputError(_("the inputs may hold {n:,} numbers at most").format(n=MOST_NUMBERS))


class _Reader:
    """Works out one line. Its random numbers depend on its place among the inputs."""

    def __init__(self, earlier: Mapping[str, Value]) -> None:
        self.known, self.seed, self.draws = _CONSTANTS | dict(earlier), len(earlier), 0

    def read(self, node: ast.expr) -> Array:
        try:
            return np.array(self._value(node))
        except InputError:
            raise
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(str(error)) from None

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(int(number) | float(number)):
                return float(number)
            case ast.Name(name) | ast.Attribute(ast.Name("np" | "math"), name):
                if name not in self.known:
                    raise InputError(_("{name} is not an input above").format(name=quoted(name)))
                return self.known[name]
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return self._value(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                if isinstance(sign, ast.Mult | ast.Add) and self._joins_lists(node):
                    raise InputError(_("for arithmetic on a list, write array([1, 2])"))
                first, second = (np.asarray(self._value(x), float) for x in (left, right))
                _check_size(math.prod(np.broadcast_shapes(first.shape, second.shape)))
                return _OPERATORS[type(sign)](first, second)
            case ast.List(items) | ast.Tuple(items):
                rows, count = [], 0
                for item in items:
                    rows.append(self._value(item))
                    _check_size(count := count + np.size(rows[-1]))
                return np.array(rows, float)
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np"), name), given, []) if (
                name in FUNCTIONS and 1 <= len(given) <= 4
            ):
                return self._call(name, [self._value(each) for each in given])
        message = _("an input is made of numbers, lists, + - * / **, and {functions}")
        raise InputError(message.format(functions=listing(f"{name}()" for name in FUNCTIONS)))

    @staticmethod
    def _joins_lists(node: ast.BinOp) -> bool:
        """In Python, `[0.1] * 3` and `[1] + [2]` make longer lists, and here they would not."""
        lists = [isinstance(side, ast.List | ast.Tuple) for side in (node.left, node.right)]
        return any(lists) if isinstance(node.op, ast.Mult) else all(lists)

    def _call(self, name: str, given: list[Value]) -> Value:
        match name, given:
            case "array", [values]:
                return values
            case "int", [float(number)]:
                return int(np.int64(int(number)))
            case "arange", [count]:
                return np.arange(*_shape([count]), dtype=float)
            case "linspace", [float(first), float(last), count]:
                return np.linspace(first, last, _shape([count])[0])
            case "ones", sides:
                return np.ones(_shape(sides))
            case "normal" | "uniform", sides:
                shape, self.draws = _shape(sides), self.draws + 1
                draw = bell if name == "normal" else uniform
                return draw(math.prod(shape), self.seed, self.draws).reshape(shape)
        raise InputError(_("{name}() does not take these arguments").format(name=name))


def _shape(sides: list[Value]) -> list[int]:
    lengths = np.asarray(sides, float).ravel().tolist()
    if not all(length >= 1 and length.is_integer() for length in lengths):
        raise InputError(_("a length is a whole number, 1 or more"))
    _check_size(math.prod(lengths))
    return list(map(int, lengths))
