"""Runs a program on fixed inputs: in float64, in many correct ways, and as its test will."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import TypeGuard

import numpy as np

from floatlab.errors import InputError
from floatlab.floats import seeded
from floatlab.floats.arrays import Array, as_float64, as_numbers, is_torch, to_host
from floatlab.floats.formats import FP16, FP32, FP64, Format
from floatlab.floats.modes import NEAREST, Mode
from floatlab.floats.orders import ORDERS
from floatlab.floats.rounding import round_to
from floatlab.i18n import _, titled
from floatlab.mutation.advice.program import Function, Program
from floatlab.mutation.advice.restraint import GrowthBudget, without_effects
from floatlab.mutation.budget import allowance
from floatlab.mutation.runner import Outcome, attempt
from floatlab.simulation.frames import UnsupportedError
from floatlab.simulation.simulator import simulate

Way = Callable[[Function, list[object]], object]  # calls a function on inputs, in some arithmetic

MOST_STEPS = 200_000  # of the unchanged function
_SHUFFLES, _RANDOM_ROUNDINGS = 6, 12
_LEAST_GROWTH_LIMIT = 2**24  # values in one variable


@dataclass(frozen=True)
class Arithmetic:
    """What all correct versions have in common."""

    format: Format
    accumulator: Format | None
    mode: Mode
    seed: int

    @property
    def is_native(self) -> bool:
        """Whether NumPy itself computes like this, so that a test needs no simulation."""
        return self.format in (FP64, FP32, FP16) and not self.accumulator and self.mode is NEAREST

    @property
    def as_tested(self) -> Way:
        return natively(self.format) if self.is_native else self.simulated("forward")

    def simulated(self, order: str, draw: int = 0, mode: str = "") -> Way:
        seed, mode = (self.seed + draw) % 2**64, mode or self.mode.name
        return lambda function, inputs: simulate(
            function, self.format, order, accumulator=self.accumulator, mode=mode, seed=seed
        )(*inputs)

    def correct_ways(self) -> list[tuple[str, str, Way]]:
        """Each has a kind and a name.

        Random rounding stands for all that correct versions differ in besides the order of a sum:
        a fused multiply-add, another library's exp, a product taken the other way round.
        """
        ways = [("order", order, self.simulated(order)) for order in ORDERS]
        for n in range(1, _SHUFFLES + 1):
            ways.append(("order", f"shuffled {n + 1}", self.simulated("shuffled", n)))
        for n in range(1, _RANDOM_ROUNDINGS + 1):
            way = self.simulated("shuffled", _SHUFFLES + n, "stochastic")
            ways.append(("rounding", _("random rounding {n}").format(n=n), way))
        if self.is_native:
            ways.append(("order", f"NumPy {self.format.dtype}", self.as_tested))
        return ways


def natively(format: Format) -> Way:
    def call(function: Function, inputs: list[object]) -> object:
        return function(*(x.astype(format.dtype) if is_data(x) else x for x in inputs))

    return call


def in_high_precision(function: Function, inputs: list[object]) -> object:
    return simulate(function, FP64).trace(*inputs).exact


def nudged(way: Way, by: float, seed: int) -> Way:
    """That way, with each input value moved at random by up to `by` of itself."""

    def moved(x: Array, stream: int) -> Array:
        shifts = by * (2 * seeded.uniform(x.size, seed, stream) - 1)
        result: Array = x * (1 + shifts.reshape(x.shape))
        return result

    return lambda function, inputs: way(
        function, [moved(x, at) if is_data(x) else x for at, x in enumerate(inputs)]
    )


def is_data(value: object) -> TypeGuard[Array]:
    """Whether a value from `rounded_input` is one that the format holds."""
    return isinstance(value, np.ndarray | np.floating) and value.dtype.kind == "f"


def rounded_input(value: object, format: Format) -> object:
    """Floats and lists of numbers become float64 arrays of the format's values. The rest stays."""
    if isinstance(value, dict | tuple):
        members = value.values() if isinstance(value, dict) else value
        if any(is_data(rounded_input(each, format)) for each in members):
            raise InputError(_("pass each array or float as its own input, not in a tuple or dict"))
    is_sequence = isinstance(value, list)
    if not (is_sequence or isinstance(value, float) or hasattr(value, "dtype") or is_torch(value)):
        return value
    array = to_host(as_numbers(value))
    if array.dtype.kind == "b" or (array.dtype.kind in "iu" and not is_sequence):
        return array[()]
    rounded = round_to(array, format)
    if (np.isfinite(as_float64(array)) & ~np.isfinite(rounded)).any():
        raise InputError(_("an input is too large for {format}").format(format=format.label))
    return rounded


@dataclass
class Result:
    """How one run ended."""

    outcome: Outcome = field(default_factory=Outcome)
    parts: list[Array] = field(default_factory=list)  # several, if it returned a tuple
    is_tuple: bool = False
    is_whole: bool = False  # whether it returned only integers or Booleans
    refused: list[str] = field(default_factory=list)  # the files and programs that it asked for
    error: BaseException | None = None

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [part.shape for part in self.parts]

    @property
    def values(self) -> Array:
        return np.concatenate([np.empty(0), *(part.ravel() for part in self.parts)])

    @property
    def unsupported(self) -> UnsupportedError | None:
        return self.error if isinstance(self.error, UnsupportedError) else None


class Runner:
    """Each run gets its own copy of the inputs, and a limit on its steps."""

    def __init__(self, program: Program, inputs: Sequence[object]) -> None:
        self.program, self.inputs = program, list(inputs)
        self.input_size = sum(x.size for x in inputs if is_data(x))
        self.unchanged = program.compiled(program.source)
        self._budget = GrowthBudget(MOST_STEPS, max(_LEAST_GROWTH_LIMIT, 16 * self.input_size))
        self.in_float64 = self.checked(natively(FP64), MOST_STEPS)
        self._steps = allowance(self._budget.used)
        original = self.checked(lambda _copy, inputs: natively(FP64)(program.function, inputs))
        if not np.array_equal(original.values, self.in_float64.values, equal_nan=True):
            message = _(
                "{name} gave two results for the same inputs: seed its random numbers, "
                "or reload it if its file has changed"
            )
            raise InputError(message.format(name=program.name))

    def run(self, way: Way, code: CodeType | None = None, steps: int = 0) -> Result:
        result = Result()

        def call() -> None:
            try:
                function = self.program.loaded(code or self.unchanged, self._budget)
                returned = way(function, copy.deepcopy(self.inputs))
                result.is_tuple = isinstance(returned, tuple)
                parts = returned if isinstance(returned, tuple) else [returned]
                if any(isinstance(part, dict | str) for part in parts):
                    raise TypeError(_("it must return a number, an array, or a tuple of them"))
                result.parts = [np.asarray(part, np.float64) for part in parts]
                result.is_whole = all(np.asarray(part).dtype.kind in "biu" for part in parts)
            except Exception as error:
                result.error = error
                raise

        self._budget.reset(steps or self._steps)
        with without_effects() as result.refused:
            result.outcome = attempt(call, [self.program.file])
        return result

    def checked(self, way: Way, steps: int = 0) -> Result:
        """Run the unchanged function, and raise an InputError unless it returns."""
        result, name = self.run(way, steps=steps), self.program.name
        if result.refused:
            message = _(
                "{name} changes a file or starts a program ({what}): "
                "give a function that only computes"
            )
            raise InputError(message.format(name=name, what=result.refused[0]))
        if result.unsupported:
            raise result.unsupported
        if result.outcome.failed:
            place = _("{name} fails at line {n}") if result.outcome.line else _("{name} fails")
            message = titled(
                place.format(name=name, n=result.outcome.line),
                result.outcome.message or result.outcome.kind,
            )
            raise InputError(message) from result.error
        return result
