"""One call of a simulated function: its settings, its random draws, and its arithmetic."""

import math
import operator
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arrays import Array, Namespace, to_host
from floatlab.floats.formats import FP32, FP64, Format
from floatlab.floats.modes import NEAREST, Mode
from floatlab.floats.operations import Operations
from floatlab.floats.products import Product
from floatlab.floats.rounding import round_array
from floatlab.floats.seeded import Draws
from floatlab.floats.summation import Summation
from floatlab.floats.tensor_cores import CHIPS
from floatlab.floats.unrounded import addition_error
from floatlab.i18n import _
from floatlab.simulation.frames import UnsupportedError, user_frame
from floatlab.simulation.recorder import Recorder
from floatlab.simulation.shadows import Value

BASIC: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}
# As much of NumPy as a mode's rule needs, for one Python float and at a tenth of the cost.
_SCALARS = SimpleNamespace(
    floor=lambda x, out=None: math.floor(x),
    ceil=lambda x, out=None: math.ceil(x),
    trunc=lambda x, out=None: math.trunc(x),
    rint=lambda x, out=None: round(x),
    copysign=lambda x, sign, out=None: math.copysign(x, sign),
)


@dataclass(frozen=True)
class Settings:
    format: Format
    order: str
    accumulator: Format | None
    mode: Mode
    seed: int


class Run:
    def __init__(self, settings: Settings, xp: Namespace, recorder: Recorder | None) -> None:
        self.settings, self.xp, self.recorder = settings, xp, recorder
        self.draws = Draws(settings.seed)
        self.refusal: UnsupportedError | None = None
        self.has_foreign_arrays = False  # such as tensors, which arrive as NumPy's
        self._precisions: dict[Format, Precision] = {}
        self.working = self.precision(settings.format)

    def precision(self, format: Format) -> "Precision":
        if format not in self._precisions:
            self._precisions[format] = Precision(self, format)
        return self._precisions[format]

    def settled(self, values: Value) -> Value:
        """A single number is held as a Python float, on either device."""
        if isinstance(values, float):
            return float(values)
        return values if values.ndim else float(to_host(values))

    def array(self, values: Value) -> Array:
        return self.xp.asarray(values)


class Precision:
    """The operations of one format during one run. Their operands are values of that format."""

    def __init__(self, run: Run, format: Format) -> None:
        self.run, self.format, self.mode = run, format, run.settings.mode
        self.operations = Operations(format, self.mode, run.draws)
        # With over twice the digits, rounding to nearest in float64 first changes no result.
        self.is_quick = self.mode is NEAREST and format.is_ordinary
        self._is_short = format.is_ordinary and format is not FP64
        self._low, self._high = format.smallest_normal, format.largest
        self._splitter = format.splitter

    @cached_property
    def accumulator(self) -> Format:
        """Values that were cast to a wider format are not summed in a narrower one."""
        chosen = self.run.settings.accumulator
        if chosen is None or (self is not self.run.working and self.format.holds(chosen)):
            return self.format
        return chosen

    @cached_property
    def product(self) -> Product:
        """Tensor cores take the simulated format alone, so a cast to another adds forward."""
        order = self.run.settings.order
        if order in CHIPS and self is not self.run.working:
            order = "forward"
        return Product.of(self.format, order, self.accumulator, None, self.mode, self.run.draws)

    def summation(self, output: Format) -> Summation:
        """Beside tensor cores, sums are in lanes, as a GPU's are."""
        order, seed = self.run.settings.order, self.run.settings.seed
        order = "strided" if order in CHIPS else order
        return Summation.of(output, order, self.accumulator, seed=seed, mode=self.mode)

    def round(self, x: Value) -> Value:
        """Round any float64 values. In FP64 an array comes back as it is, and is not copied."""
        if self.format is FP64:
            return x
        if not isinstance(x, float):
            return round_array(x, self.format, self.mode, self.run.draws)
        if self._low <= abs(x) <= self._high:
            if self.is_quick:
                spread = x * self._splitter  # Veltkamp's split
                return spread - (spread - x)
            step = math.ldexp(self.format.epsilon, math.frexp(x)[1] - 1)
            draws = self.run.draws.take(1).tolist() if self.mode.is_random else ()
            return self.mode.to_whole(_SCALARS, x / step, *draws) * step
        if x == 0 and self.format.has_negative_zero:
            return x
        return float(self.operations.round(x))

    def basic(self, name: str, a: Value, b: Value) -> Value:
        """One of the `BASIC` operations, rounded once."""
        if not (self.is_quick or self._float64_suffices(name, a, b)):
            return self.run.settled(getattr(self.operations, name)(a, b))
        try:
            return self.round(BASIC[name](a, b))
        except ZeroDivisionError:
            return self.round(float(np.divide(a, b)))

    def _float64_suffices(self, name: str, a: Value, b: Value) -> bool:
        """In any mode, for scalars: whether float64's result rounds as the exact one does."""
        if not (self._is_short and type(a) is float and type(b) is float):
            return False
        if name in ("multiply", "divide"):  # a product is exact, and a quotient near no boundary
            return True
        b = b if name == "add" else -b
        return not addition_error(a, b, a + b) and (a != -b or self.mode.is_random)

    def sqrt(self, x: Value) -> Value:
        if self.is_quick and isinstance(x, float) and x >= 0:
            return self.round(math.sqrt(x))
        return self.run.settled(self.operations.sqrt(x))

    def promoted(self, other: "Precision") -> "Precision":
        """The precision of an operation on one value of each."""
        if self.format.holds(other.format):
            return self
        if other.format.holds(self.format):
            return other
        fits = FP32.holds(self.format) and FP32.holds(other.format)
        return self.run.precision(FP32 if fits else FP64)


RUN: ContextVar[Run] = ContextVar("run")


def current_run() -> Run:
    try:
        return RUN.get()
    except LookupError:
        raise InputError(_("a simulated value was used outside its function: return it")) from None


def refusal(reason: str) -> UnsupportedError:
    """The error to raise. The run keeps it too, since NumPy or the user's code may swallow it."""
    frame, run = user_frame(), current_run()
    error = UnsupportedError(reason, frame.f_code.co_filename, frame.f_lineno)
    run.refusal = run.refusal or error
    return error


def unsupported(name: str) -> UnsupportedError:
    message = _("{name} cannot be simulated: write it with operators and NumPy's basic functions")
    return refusal(message.format(name=name))
