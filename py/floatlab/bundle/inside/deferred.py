"""Runs a module that `deferring.py` rewrote: each top-level name is made when it is first used."""

import builtins
import marshal
import sys
from types import ModuleType
from typing import Any

failures: list[object] = []  # Panel may swallow one, so the build looks here


class Scope(dict[str, Any]):
    """Stands in for the builtins, which is where Python looks for a global that it lacks."""

    def __init__(self, names: dict[str, Any], waiting: dict[str, bytes]) -> None:
        super().__init__(vars(builtins))
        self.names, self.waiting = names, waiting
        for shadowed in waiting.keys() & self.keys():
            del self[shadowed]

    def __missing__(self, name: str) -> Any:
        statement = self.waiting.pop(name)
        try:
            exec(marshal.loads(statement), self.names)
        except Exception as error:
            self.waiting[name] = statement
            failures.append((self.names["__name__"], name, error))
            raise
        return self.names[name]


class Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        scope = vars(self)["__builtins__"]
        if name not in scope.waiting:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return scope[name]

    def __setattr__(self, name: str, value: object) -> None:
        # After `from .state import state`, the name is not the submodule's.
        if not (isinstance(value, ModuleType) and name in vars(self)["__builtins__"].waiting):
            super().__setattr__(name, value)


def run(names: dict[str, Any], at_once: bytes, waiting: dict[str, bytes]) -> None:
    names["__builtins__"] = Scope(names, waiting)
    sys.modules[names["__name__"]].__class__ = Module
    exec(marshal.loads(at_once), names)
