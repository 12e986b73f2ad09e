"""The array that a simulated function computes with. NumPy hands every call on it back to us.

It only routes: the other modules fill `HANDLERS` with what each NumPy function does.
"""

import operator
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NoReturn, TypeAlias, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from floatlab.floats.arrays import to_host
from floatlab.i18n import _
from floatlab.simulation.dtypes import FloatType
from floatlab.simulation.events import scalar_addition_event
from floatlab.simulation.run import BASIC, Precision, current_run, refusal, unsupported
from floatlab.simulation.shadows import CONSTANT, Shadow

Operand: TypeAlias = Any  # whatever NumPy takes as an array: simulated or not, a list, a number
_Handler = TypeVar("_Handler", bound=Callable[..., object])

HANDLERS: dict[object, Callable[..., Any]] = {}
# Methods that do what NumPy's function of the same name does.
_METHODS = """all any argmax argmin argpartition argsort clip conj conjugate copy cumprod cumsum
diagonal dot max mean min nonzero prod ravel repeat round searchsorted squeeze std sum swapaxes
take trace var""".split()  # noqa: SIM905


def handles(*functions: object) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        HANDLERS.update(dict.fromkeys(functions, handler))
        return handler

    return register


def call(function: object, *args: Operand, **kwargs: Operand) -> Operand:
    """Simulate a call of a NumPy function."""
    return HANDLERS[call](function, args, kwargs)


def _scalar_beside(x: "Simulated", other: Operand) -> float | None:
    """`other` as a float in the precision of x, if both are plainly scalars."""
    if type(x.value) is not float or x.precision is None:
        return None
    if type(other) is Simulated:
        return (
            other.value if other.precision is x.precision and type(other.value) is float else None
        )
    return x.precision.round(float(other)) if type(other) in (int, float) else None  # type: ignore[return-value]


def _operator(ufunc: np.ufunc, reflected: bool = False) -> Callable[..., Operand]:
    """+, −, × or ÷, with a short path for the scalars of a loop over elements."""
    name = ufunc.__name__
    exactly, is_addition = BASIC[name], name in ("add", "subtract")

    def method(self: "Simulated", other: Operand) -> Operand:
        a, b, precision = self.value, _scalar_beside(self, other), self.precision
        if b is None or precision is None:
            return call(ufunc, other, self) if reflected else call(ufunc, self, other)
        value = precision.basic(name, b, a) if reflected else precision.basic(name, a, b)
        if (recorder := precision.run.recorder) is None:
            return Simulated(value, precision)
        second = (
            other.shadow
            if type(other) is Simulated
            else Shadow(float(other), Decimal(other), None, CONSTANT)
        )
        operands = (second, self.shadow) if reflected else (self.shadow, second)
        shadow = recorder.record(exactly, operands, value, precision.format)
        if is_addition and (event := scalar_addition_event(shadow, a, b, precision.format)):
            recorder.line.events.add(event)
        return Simulated(value, precision, shadow)

    return method


def _in_place(ufunc: np.ufunc, on_scalar: Callable[..., Operand]) -> Callable[..., Operand]:
    def method(self: "Simulated", other: Operand) -> Operand:
        if type(self.value) is float:  # a scalar is replaced, as Python's and NumPy's are
            return on_scalar(self, other)
        return call(ufunc, self, other, out=self)

    return method


def _comparison(ufunc: np.ufunc, compare: Callable[..., bool]) -> Callable[..., Operand]:
    def method(self: "Simulated", other: Operand) -> Operand:
        if other is None or isinstance(other, str):
            return NotImplemented
        b = _scalar_beside(self, other)
        if b is None:
            return call(ufunc, self, other)
        if type(other) is Simulated:
            other.tested()
        return np.bool_(compare(self.tested(), b))

    return method


class Simulated(NDArrayOperatorsMixin):
    """A float, or a float64 array, that holds values of one format.

    Arrays of integers or booleans are wrapped too, with no precision, since a float that is made
    from them must be rounded. `constant` is the Python number that a variable was set from.
    """

    __slots__ = ("constant", "precision", "shadow", "value")

    def __init__(self, value: Any, precision: Precision | None, shadow: Any = None) -> None:
        self.value, self.precision, self.shadow = value, precision, shadow
        self.constant: float | None = None

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Operand:
        return call(ufunc if method == "__call__" else getattr(ufunc, method), *args, **kwargs)

    def __array_function__(self, function: object, types: object, args: Any, kwargs: Any) -> Any:
        return call(function, *args, **kwargs)

    @classmethod
    def __torch_function__(cls, *call: object, **options: object) -> NoReturn:
        raise unsupported("PyTorch")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if self.precision is None:
            return np.array(to_host(self.value), dtype)
        return np.array(float(self), dtype)

    def __float__(self) -> float:
        if self.constant is None:
            raise _escape()
        return self.constant

    def __int__(self) -> int:
        return int(self._number())

    def __index__(self) -> int:
        if self.ndim:
            raise TypeError(_("an array is not a single index"))
        return int(call(operator.index, self))

    def __bool__(self) -> bool:
        return bool(self.value if type(self.value) is float else to_host(self.value))

    def __round__(self, digits: int | None = None) -> Operand:
        return round(self._number()) if digits is None else call(np.round, self, digits)

    def __floor__(self) -> int:
        return int(self._number().__floor__())

    def __ceil__(self) -> int:
        return int(self._number().__ceil__())

    __trunc__ = __int__

    def tested(self) -> Any:
        """The bare values, for a comparison or a search."""
        if self.precision and (recorder := self.precision.run.recorder):
            recorder.tested(self.shadow)
        return self.value

    def _number(self) -> float:
        """On the way to an integer, a constant such as n / 2 is a count, and is not rounded."""
        return self._on_host().item() if self.constant is None else self.constant

    def _on_host(self) -> Any:
        return to_host(self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return str(self._on_host())

    def __format__(self, spec: str) -> str:
        return format(self._on_host()[()], spec)

    def __len__(self) -> int:
        return len(self.value)

    def __iter__(self) -> Iterator[Operand]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Operand) -> Operand:
        return HANDLERS[operator.getitem](self, index)

    def __setitem__(self, index: Operand, value: Operand) -> None:
        call(operator.setitem, self, index, value)

    def __contains__(self, item: Operand) -> bool:
        return bool(call(np.any, self == item))

    def __copy__(self, memo: object = None) -> Operand:
        return call(np.copy, self)

    __deepcopy__ = __copy__

    def __getattr__(self, name: str) -> Any:
        if name in ("var", "std") and current_run().has_foreign_arrays:
            message = _("{name}() divides by n - 1 in PyTorch and pandas: use numpy.{name}")
            raise refusal(message.format(name=name))
        if name in _METHODS:
            return lambda *args, **kwargs: call(getattr(np, name), self, *args, **kwargs)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            return object.__getattribute__(self, name)
        raise unsupported(f"ndarray.{name}")

    shape = property(lambda self: getattr(self.value, "shape", ()))
    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: getattr(self.value, "size", 1))
    real = property(lambda self: self)
    T = property(lambda self: call(np.transpose, self))
    mT = property(lambda self: call(np.swapaxes, self, -1, -2))  # noqa: N815

    @property
    def dtype(self) -> Any:
        if self.precision is None:
            return self.value.dtype
        return FloatType(self.precision.format, np.float64, HANDLERS[FloatType])

    def astype(self, dtype: object, copy: bool = True) -> Operand:
        return call(np.array, self, dtype, copy=copy or None)

    def reshape(self, *shape: Operand, **options: str) -> Operand:
        return call(np.reshape, self, shape[0] if len(shape) == 1 else shape, **options)

    def transpose(self, *axes: Operand) -> Operand:
        return call(np.transpose, self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self, order: str = "C") -> Operand:
        return self.ravel(order).copy()

    def fill(self, value: Operand) -> None:
        self[...] = value

    def sort(self, axis: int = -1, kind: str | None = None) -> None:
        self[...] = call(np.sort, self, axis)

    def is_integer(self) -> bool:
        return float(self._number()).is_integer()

    @property
    def flat(self) -> Operand:
        if self.ndim and not self.value.flags.c_contiguous:  # a write to it would reach a copy
            raise unsupported(_("`.flat` of a transposed or strided array"))
        return self.ravel()

    def item(self, *index: int) -> Operand:
        if not index and self.size != 1:
            raise ValueError(_("only an array of one element is a single number"))
        element = self[index] if len(index) > 1 else self.ravel()[index[0] if index else 0]
        return element if self.precision else element.item()

    def tolist(self) -> Operand:
        if self.precision is None:
            return self._on_host().tolist()
        return [each.tolist() for each in self] if self.ndim else self


def _escape() -> Exception:
    return refusal(
        _(
            "a simulated value would become a plain float64 here: make the array inside the "
            "function or pass it in, and call only NumPy, math and your own functions"
        )
    )


for _name, _ufunc in {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
}.items():
    setattr(Simulated, f"__{_name}__", _forward := _operator(_ufunc))
    setattr(Simulated, f"__r{_name}__", _operator(_ufunc, reflected=True))
    setattr(Simulated, f"__i{_name}__", _in_place(_ufunc, _forward))
for _name, _ufunc in {"pow": np.power, "mod": np.remainder, "floordiv": np.floor_divide}.items():
    setattr(Simulated, f"__i{_name}__", _in_place(_ufunc, getattr(operator, _name)))
for _name, _ufunc in {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}.items():
    setattr(Simulated, f"__{_name}__", _comparison(_ufunc, getattr(operator, _name)))
