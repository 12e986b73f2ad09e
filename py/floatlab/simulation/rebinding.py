"""Copies a function, and all that it refers to, into a world where NumPy is the simulation.

NumPy's protocols pass us every call that has a simulated argument. They miss `np.zeros(n)`,
`np.asarray(x)` and `math.exp(x)`, so the copy's globals name stand-ins for those. Neither NumPy
nor the user's function is changed.
"""

import builtins
import contextlib
import inspect
import operator
import sys
from collections.abc import Callable
from copy import copy as shallow_copy
from functools import cache, partial
from types import (
    CellType,
    CodeType,
    FunctionType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from floatlab.floats.formats import Format
from floatlab.simulation import classes, dispatch, stand_ins
from floatlab.simulation.dtypes import FORMAT_OF_DTYPE, FloatType
from floatlab.simulation.frames import STORE, is_library
from floatlab.simulation.lists import as_arrays
from floatlab.simulation.nested import MUTABLE, map_parts, refilled
from floatlab.simulation.operands import is_array
from floatlab.simulation.run import Run
from floatlab.simulation.values import HANDLERS, Simulated
from floatlab.simulation.variables import global_names, with_stores

_CACHED: Any = type(cache(id))


class _Module:
    """A module whose members are rebound when they are first used."""

    def __init__(self, module: ModuleType, rebind: Callable[[object], object]) -> None:
        self.__module, self.__rebind = module, rebind

    def __getattr__(self, name: str) -> object:
        vars(self)[name] = member = self.__rebind(getattr(self.__module, name))
        return member


class _NumpyFunction:
    """Goes to the simulation even when no argument is simulated yet."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.real = function

    def __call__(self, *args: object, **kwargs: object) -> object:
        return dispatch.dispatch(self.real, as_arrays(self.real, args), kwargs)

    def __getattr__(self, name: str) -> object:
        member = getattr(self.real, name)  # such as np.add.reduce
        return _NumpyFunction(member) if callable(member) else member


class Rebinder:
    def __init__(self, run: Run, load: Callable[[Any], object]) -> None:
        """`load` brings in an array that the function refers to."""
        self.run, self.load = run, load
        self.packages: set[str] = set()  # installed or not, these are the user's
        self.copies: dict[int, tuple[object, Any]] = {}  # the original is kept to keep its id
        self.namespaces: dict[int, dict[str, Any]] = {}
        self.builtins = stand_ins.BUILTINS | {"float": self(float), "__import__": self._import}

    def entry(self, function: Any) -> Any:
        inner = inspect.unwrap(function)
        while isinstance(inner, partial):
            inner = inner.func
        if isinstance(getattr(inner, "__func__", inner), FunctionType) or not _is_numpy(inner):
            self.packages.add(_package(inner))
        return self(function)

    def __call__(self, value: Any) -> Any:
        if value is None or isinstance(value, int | float | str | bytes | Simulated):
            return value
        if id(value) not in self.copies:
            self._keep(value, self._copy(value))
        return self.copies[id(value)][1]

    def rekeyed(self, container: Any) -> Any:
        """A dict's keys are rebound too, or the copy of an object would not find its entry."""
        if isinstance(container, dict):
            items = list(container.items())
            container.clear()
            for key, part in items:
                container[self(key)] = part
        return container

    def _keep(self, value: object, copy: Any) -> Any:
        self.copies[id(value)] = value, copy
        return copy

    def _copy(self, value: Any) -> Any:
        if is_array(value) or (hasattr(type(value), "__array__") and not np.isscalar(value)):
            return self.load(value)
        if isinstance(value, ModuleType):
            return _Module(value, self) if self._is_rebound(value) else value
        if isinstance(value, tuple):
            parts = map_parts(self, value)
            return value if all(map(operator.is_, parts, value)) else parts
        if isinstance(value, MUTABLE):
            # Never shared, or a cache would keep one format's values for the next.
            return self.rekeyed(refilled(self._keep(value, shallow_copy(value)), self))
        if type(value) in (set, frozenset):
            return type(value)(map(self, value))
        if isinstance(value, type):
            format = self._format_of(value)
            if format:
                return FloatType(format, value, HANDLERS[FloatType])
            if self._is_users_class(value):
                return self._class(value)
            return _NumpyFunction(value) if value in HANDLERS else value
        if isinstance(value, partial):
            return partial(self(value.func), *self(value.args), **self(value.keywords))
        if callable(value) and _is_numpy(value):
            return _NumpyFunction(value)
        if callable(value) and getattr(value, "__module__", None) == "math":
            return stand_ins.math_function(value)
        if value is sum:
            return stand_ins.BUILTINS["sum"]
        if isinstance(value, np.vectorize):
            return HANDLERS[np.vectorize](self(value.pyfunc))
        if isinstance(value, FunctionType):
            return self._function(value) if self._is_users(value) else value
        if isinstance(value, _CACHED) and self._is_users(value.__wrapped__):
            return cache(self(value.__wrapped__))  # its own cache holds plain floats
        if isinstance(value, MethodType):
            return MethodType(self(value.__func__), self(value.__self__))
        return self._instance(value)

    def _format_of(self, kind: type) -> Format | None:
        if kind is float:
            return self.run.settings.format
        return FORMAT_OF_DTYPE.get(kind.__name__) if issubclass(kind, np.generic) else None

    def _is_rebound(self, module: ModuleType) -> bool:
        name, file = module.__name__, getattr(module, "__file__", None) or ""
        if name.partition(".")[0] in (
            "numpy",
            "math",
            "cmath",
            "ml_dtypes",
            "scipy",
            *self.packages,
        ):
            return True
        return not is_library(name) and "-packages" not in file

    def _is_users(self, function: object) -> bool:
        if not isinstance(function, FunctionType) or STORE in function.__globals__:
            return False  # compiled, or already a copy
        if _package(function) in self.packages:
            return True
        if self._is_users(getattr(function, "__wrapped__", None)):
            return True  # under a library's decorator, such as np.errstate
        is_installed = "-packages" in function.__code__.co_filename
        return not is_installed and not is_library(function.__globals__.get("__name__"))

    def _function(self, function: FunctionType) -> FunctionType:
        original = function.__globals__
        namespace = self.namespaces.setdefault(
            id(original),
            {
                name: original[name]
                for name in ("__name__", "__package__", "__spec__")
                if name in original
            }
            | {"__builtins__": self.builtins, STORE: stand_ins.store},
        )
        cells = function.__closure__ or ()
        fresh = [cell for cell in cells if id(cell) not in self.copies]
        for cell in fresh:
            self._keep(cell, CellType())
        code = with_stores(function.__code__, self._literal)
        closure = tuple(self.copies[id(cell)][1] for cell in cells)
        # Kept before what it refers to, which may be itself.
        copy = self._keep(function, FunctionType(code, namespace, function.__name__, None, closure))
        copy.__defaults__ = self(function.__defaults__)
        copy.__kwdefaults__ = self(function.__kwdefaults__)
        vars(copy).update(vars(function))
        for cell in fresh:
            with contextlib.suppress(ValueError):  # a variable that has not been set yet
                self.copies[id(cell)][1].cell_contents = self(cell.cell_contents)
        for name in global_names(code):
            if name in original and name not in namespace:
                namespace[name] = self(original[name])
        return copy

    def _literal(self, value: float, code: CodeType, line: int) -> object:
        recorder = self.run.recorder
        if recorder is None:
            return stand_ins.store(value)
        with recorder.at((code.co_filename, line)):
            return stand_ins.store(value)

    def _is_users_class(self, kind: type) -> bool:
        if not classes.is_plain(kind) or classes.original(kind) is not kind:
            return False
        if any(map(self._is_users, vars(kind).values())):
            return True
        file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
        return not is_library(kind.__module__) and "-packages" not in file

    def _class(self, kind: type) -> type:
        twin = classes.empty_twin(kind, self)
        # A method of a base may refer to this class, which is then already there.
        if id(kind) not in self.copies:
            classes.fill_twin(self._keep(kind, twin), kind, self)
        return self.copies[id(kind)][1]  # type: ignore[no-any-return]

    def _instance(self, value: Any) -> Any:
        """One of the user's objects, as a copy whose arrays and methods are rebound."""
        kind = type(value)
        if kind is not SimpleNamespace and not self._is_users_class(kind):
            return value
        twin = self(kind)
        if id(value) not in self.copies:  # as its class may have referred to it
            copy = self._keep(value, twin.__new__(twin))
            vars(copy).update(map_parts(self, classes.attributes(value)))
        return self.copies[id(value)][1]

    def _import(self, *args: Any, **kwargs: Any) -> object:
        return self(builtins.__import__(*args, **kwargs))


def _package(function: object) -> str:
    names = getattr(function, "__globals__", None)
    name = names.get("__name__") if names else getattr(function, "__module__", None)
    return str(name).partition(".")[0]


def _is_numpy(function: object) -> bool:
    owner = getattr(function, "__self__", function)
    if isinstance(owner, np.ufunc):
        return True
    is_function = hasattr(function, "__name__") and not isinstance(function, np.vectorize)
    module = getattr(function, "__module__", None) or type(owner).__module__
    return is_function and module.partition(".")[0] == "numpy"
