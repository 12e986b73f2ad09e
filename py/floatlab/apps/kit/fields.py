"""A page's state. Each field is a param that is set from text: a control's, or a link's."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import param

from floatlab.errors import InputError, look_up, quoted
from floatlab.floats.closeness import checked_tolerance
from floatlab.floats.formats import FORMATS
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _, for_later


class Field(param.Parameter):  # type: ignore[type-arg]
    """`read` turns text into the value, or raises InputError. `stops` are a slider's positions."""

    __slots__ = ("read", "stops", "text")

    def __init__(self, text: str, read: Callable[[str], Any], stops: Sequence[str] = ()) -> None:
        super().__init__(default=read(text))
        self.text, self.read, self.stops = text, read, stops


def field(text: str, read: Callable[[str], Any], stops: Sequence[str] = ()) -> Any:
    """Typed as Any because, on a page, the attribute is the value."""
    return Field(text, read, stops)


def optional(read: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda text: read(text) if text.strip() else None


def one_of(options: Iterable[str] | dict[str, Any]) -> Callable[[str], Any]:
    table = options if isinstance(options, dict) else {name: name for name in options}
    return lambda text: look_up(text, table, for_later("choice"))


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        number = parse_number(text)
        if not (low <= number <= high and number.is_integer()):
            message = _("{text} is not a whole number from {low:,} to {high:,}")
            raise InputError(message.format(text=quoted(text), low=low, high=high))
        return int(number)

    return read


def counter(text: str, low: int, high: int, stops: Iterable[int] = ()) -> Any:
    return field(text, whole_number(low, high), [str(stop) for stop in stops])


def seed_field(text: str = "0") -> Any:
    return counter(text, 0, 2**32)


def format_field(names: Iterable[str] = FORMATS) -> Any:
    return field("fp32", one_of({name: FORMATS[name] for name in names}))


def accumulator_field() -> Any:
    return field("", optional(one_of(FORMATS)))


def tolerance_field(text: str, name: str, lowest: int, highest: int) -> Any:
    """Blank means the default. The slider runs from 0, then by powers of ten."""
    marks = (1, 1.5, 2, 3, 5, 7)
    stops = [brief(mark * 10.0**power) for power in range(lowest, highest) for mark in marks]
    read = optional(lambda typed: checked_tolerance(parse_number(typed), name))
    return field(text, read, ["0", *stops, brief(10.0**highest)])


def nearest_stop(stops: Sequence[str], value: float) -> int:
    def size(number: float) -> float:
        return math.log(min(max(number, 1e-300), 1e300))

    return min(range(len(stops)), key=lambda index: abs(size(float(stops[index])) - size(value)))
