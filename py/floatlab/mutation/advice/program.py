"""A user's function, and the helpers that it calls, compiled anew for each run.

Only their `def` statements run again, never the rest of their module.
"""

import __future__

import ast
import contextlib
import copy
import inspect
import linecache
import textwrap
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, SimpleNamespace
from typing import cast

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.i18n import _
from floatlab.mutation.budget import STEP, Budget, compile_counted
from floatlab.mutation.generator import generate_mutants
from floatlab.mutation.patches import Mutant
from floatlab.simulation.classes import is_plain
from floatlab.simulation.frames import STORE, is_library
from floatlab.simulation.nested import MUTABLE
from floatlab.simulation.variables import Stores

Function = Callable[..., object]


class Program:
    """A helper is a plain function of the same file that is called by its own name."""

    def __init__(self, function: object) -> None:
        if not isinstance(function, FunctionType) or function.__code__.co_name == "<lambda>":
            message = _("a test can be suggested only for a function written with def, not {what}")
            raise InputError(message.format(what=quoted(function)))
        self.function, self.name = function, function.__code__.co_name
        self.file = function.__code__.co_filename
        linecache.checkcache(self.file)
        self.source = "".join(linecache.getlines(self.file, function.__globals__))
        try:
            self._definitions = _definitions(self.source)
        except SyntaxError:
            self._definitions = []
        self._places: set[int] = set()  # in `_definitions`, of the function and its helpers
        self.outside: dict[str, object] = {}  # all else that they use, by name
        if not self._take(function):
            message = _(
                "the source of {name} cannot be used: it must be in a file or a notebook, "
                "unchanged since it was run, and have no decorator"
            )
            raise InputError(message.format(name=function.__name__))

    @property
    def texts(self) -> list[str]:
        """The source of the function and of each helper."""
        lines = self.source.split("\n")
        return [
            textwrap.dedent("\n".join(lines[span.start - 1 : span.stop - 1]))
            for span in self._spans
        ]

    def mutants(self) -> list[Mutant]:
        spans = self._spans
        return [m for m in generate_mutants(self.source) if any(m.line in span for span in spans)]

    def compiled(self, source: str) -> CodeType:
        """The definitions as they stand in `source`, with their lines, and counting their steps."""
        definitions = _definitions(source)  # no mutant adds or removes one
        module = ast.Module([definitions[place] for place in sorted(self._places)], [])
        # `simulate` adds the stores itself only to code that is the same as its file.
        return compile_counted(
            Stores().visit(module), self.file, __future__.annotations.compiler_flag
        )

    def loaded(self, code: CodeType, budget: Budget) -> Function:
        """The function from `compiled`. It has its own copy of any global data."""
        outside = {name: _copy_of_data(value) for name, value in self.outside.items()}
        names = self.function.__globals__ | outside | {STEP: budget.step}
        builtins = self.function.__builtins__  # type: ignore[attr-defined]
        names["__builtins__"] = builtins | {STORE: lambda x, *_options: x}  # unless simulated
        exec(code, names)
        return cast(Function, names[self.name])

    @property
    def _spans(self) -> list[range]:
        nodes = (self._definitions[place] for place in sorted(self._places))
        return [range(node.lineno, (node.end_lineno or 0) + 1) for node in nodes]

    def _take(self, function: FunctionType) -> bool:
        """Add the function and its helpers. Return False if its source is not here as it runs."""
        code = function.__code__
        if code.co_filename != self.file or hasattr(function, "__wrapped__"):
            return False
        for place, node in enumerate(self._definitions):
            if (node.name, node.lineno) == (code.co_name, code.co_firstlineno):  # not if decorated
                if place not in self._places:
                    self._places.add(place)
                    self._take_names(function, node)
                return True
        return False

    def _take_names(self, function: FunctionType, node: ast.FunctionDef) -> None:
        known = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
        local = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        for name in _names_in(node):
            if name in known and name not in local:
                value = known[name]
                is_named = isinstance(value, FunctionType) and value.__code__.co_name == name
                if not (is_named and self._take(value)):
                    self.outside[name] = _copy_of_data(value)


def _copy_of_data(value: object) -> object:
    """Also of an object that holds settings or weights, which a mutant could otherwise change."""
    is_object = is_plain(type(value)) and not is_library(type(value).__module__)
    is_object &= not hasattr(value, "__name__")  # a wrapped function, which the test imports
    if is_object or isinstance(value, (np.ndarray, tuple, set, SimpleNamespace, *MUTABLE)):
        with contextlib.suppress(
            TypeError, RuntimeError
        ):  # it holds a module, a lock or an open file
            return copy.deepcopy(value)
    return value


def _definitions(source: str) -> list[ast.FunctionDef]:
    found = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    return sorted(found, key=lambda node: node.lineno)


def _names_in(node: ast.AST) -> Iterator[str]:
    return (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
