"""A list of numbers that was passed in. It may stand for an array, or be meant as a list.

It computes as an array, and is tested, sliced and copied as a list. Where both readings run and
disagree, as in `xs + [1.0]`, it is refused.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from floatlab.i18n import _
from floatlab.simulation.frames import STORE
from floatlab.simulation.run import refusal
from floatlab.simulation.values import Operand, Simulated, call

_LIST_METHODS = set(dir(list)) - set(dir(np.ndarray))
_WRITING = {"copyto", "fill_diagonal", "put_along_axis", "at"}  # to their first argument


def _is_asked_by_user() -> bool:
    """The simulation's own steps always mean an array."""
    return STORE in sys._getframe(2).f_globals


def _ambiguous(what: str) -> Exception:
    message = _(
        "{what} is not the same for a list and an array: "
        "pass in a NumPy array, or begin with np.array(x) or list(x)"
    )
    return refusal(message.format(what=f"`{what}`"))


class NumberList(Simulated):
    __slots__ = ()

    @classmethod
    def of(cls, array: Simulated) -> "NumberList":
        return cls(array.value, array.precision, array.shadow)

    def __bool__(self) -> bool:
        return len(self) > 0

    def __getitem__(self, index: Operand) -> Operand:
        part = super().__getitem__(index)
        if not (part.ndim and _is_plain_index(index) and _is_asked_by_user()):
            return part
        return NumberList.of(part.copy() if self.ndim == 1 else part)  # nested lists share rows

    def __setitem__(self, index: Operand, value: Operand) -> None:
        if _is_plain_index(index) and _is_sequence(value) and _is_asked_by_user():
            # A list would take another length, or another row while the old one lives on.
            is_list = isinstance(value, list | tuple | NumberList)
            if is_list if self.ndim > 1 else super().__getitem__(index).shape != (len(value),):
                raise _ambiguous("x[...] = [...]")
        super().__setitem__(index, value)

    def __contains__(self, item: Operand) -> bool:
        if self.ndim > 1:
            raise _ambiguous("in")
        return super().__contains__(item)

    def __getattr__(self, name: str) -> Any:
        if name in _LIST_METHODS and not name.startswith("_"):
            raise _ambiguous(f".{name}()")
        if name == "copy" and _is_asked_by_user():
            return self.__copy__
        return super().__getattr__(name)

    def __copy__(self, memo: object = None) -> Operand:
        if self.ndim > 1:  # a list's copy would share its rows
            raise _ambiguous("copy")
        return self.__deepcopy__()

    def __deepcopy__(self, memo: object = None) -> Operand:
        return NumberList.of(call(np.copy, self))

    def sort(self, *args: Any, **options: Any) -> None:
        if self.ndim > 1 or args or options:
            raise _ambiguous(".sort()")
        super().sort()


def as_arrays(function: Any, args: tuple[Operand, ...]) -> tuple[Operand, ...]:
    """NumPy's functions make a new array of a list, so `np.asarray(xs)` is no view of it."""
    if NumberList not in map(type, args) or getattr(function, "__name__", "") in _WRITING:
        return args
    inputs = getattr(function, "nin", len(args))  # a ufunc writes to those after them
    return tuple(
        call(np.copy, x) if type(x) is NumberList and place < inputs else x
        for place, x in enumerate(args)
    )


def _is_plain_index(index: Operand) -> bool:
    return isinstance(index, int | np.integer | slice)


def _is_list(x: Operand) -> bool:
    return isinstance(x, list | NumberList)


def _is_count(x: Operand) -> bool:
    return isinstance(x, int | np.integer)


def _is_sequence(x: Operand) -> bool:
    return isinstance(x, list | tuple | range) or bool(getattr(x, "ndim", 0))


def _guard(name: str, sign: str, suits_a_list: Callable[[Operand], bool]) -> None:
    on_array = getattr(Simulated, f"__{name}__")

    def method(self: NumberList, other: Operand) -> Operand:
        if suits_a_list(other) and _is_asked_by_user():
            raise _ambiguous(sign)
        return on_array(self, other)

    setattr(NumberList, f"__{name}__", method)


_guard("add", "+", _is_list)
_guard("radd", "+", _is_list)
_guard("iadd", "+=", _is_sequence)
_guard("mul", "*", _is_count)
_guard("rmul", "*", _is_count)
_guard("imul", "*=", _is_count)
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _guard(_name, _sign, _is_list)
