"""The exact value that follows each simulated one, and how far apart the two are."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import TypeAlias

import numpy as np

from floatlab.floats.arrays import Array
from floatlab.floats.formats import Format
from floatlab.simulation.exactly import Exact, decimals

Value: TypeAlias = Array | float
Place: TypeAlias = tuple[str, int]  # a file and a line
NO_PASS = -1
CONSTANT = -2  # in place of a pass: the number is as it was written, and no line has rounded it


class Blame:
    """A value's error, and the digits that each line cost it. An array's views share one.

    `measured` is the value that the error is of, until something is written to it.
    """

    __slots__ = ("error", "losses", "measured")

    def __init__(self) -> None:
        self.error = 0.0
        self.measured: Value | None = None
        self.losses: dict[Place, float] = {}


class Shadow:
    """`exact` is what exact arithmetic gives from the function's inputs.

    `local` is what it gives from the inputs of one line, and holds only during that line's pass.
    """

    __slots__ = ("blame", "exact", "held", "local", "pass_number", "value")

    def __init__(
        self,
        value: Value,
        exact: Exact,
        local: Exact = None,
        pass_number: int = NO_PASS,
        blame: Blame | None = None,
    ) -> None:
        self.value, self.exact, self.local, self.pass_number = value, exact, local, pass_number
        self.blame = blame or Blame()
        self.held: Decimal | None = None  # a scalar's value as a Decimal, once it has been needed

    def decimal_value(self) -> Exact:
        if not isinstance(self.value, float):
            return decimals(self.value)  # an array may have been written to since the last time
        if self.held is None:
            self.held = Decimal(self.value)
        return self.held

    def moved(self, value: Value, move: Callable[[Exact], Exact], pass_number: int) -> "Shadow":
        """The shadow of the same numbers after `move`, which selects or rearranges them."""
        if self.pass_number != pass_number:
            return Shadow(value, move(self.exact), None, NO_PASS, self.blame)
        return Shadow(value, move(self.exact), move(self.local), pass_number, self.blame)


def relative_error(value: Decimal, exact: Decimal, least: Decimal | None = None) -> float:
    """|value - exact| / |exact|, where |exact| counts as `least` at least. Never NaN."""
    error = float(abs(value - exact) / (max(abs(exact), least) if least else abs(exact)))
    if error == error:
        return error
    return 0.0 if value == exact or (value.is_nan() and exact.is_nan()) else math.inf


_relative_errors: Callable[..., Array] = np.frompyfunc(relative_error, 3, 1)


def relative_errors(values: Exact, exact: Exact, format: Format) -> Array:
    """Beside ordinary numbers, one too small for the format is not all wrong for being 0."""
    if not isinstance(exact, np.ndarray):
        return np.array(relative_error(values, exact))[()]
    least = Decimal(format.smallest_normal)
    least = next((least for x in exact.flat if abs(x) >= least), Decimal(0))
    return np.asarray(_relative_errors(values, exact, least), np.float64)


def worst_error(values: Exact, exact: Exact, format: Format) -> float:
    if not isinstance(exact, np.ndarray):
        return relative_error(values, exact)
    return float(relative_errors(values, exact, format).max(initial=0))
