"""Keeps code that runs in the caller's process from hanging it, or from changing files."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from functools import cache

from floatlab.mutation import guard
from floatlab.mutation.budget import Budget, OutOfSteps

_STARTING_PROGRAMS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork")
_refused: ContextVar[list[str] | None] = ContextVar("refused", default=None)


class GrowthBudget(Budget):
    """Also stops a loop that doubles a value, which fills the memory within a few steps."""

    def __init__(self, steps: int, largest: int) -> None:
        self.largest = largest
        self.reset(steps)

    def step(self, line: int) -> None:
        super().step(line)
        if (
            self.used % 2
            and max(map(_size, sys._getframe(1).f_locals.values()), default=0) > self.largest
        ):
            raise OutOfSteps


def _size(value: object) -> int:
    if isinstance(value, int):
        return value.bit_length()
    size = len(value) if isinstance(value, list | tuple | str) else getattr(value, "size", 0)
    return size if isinstance(size, int) else 0


@contextmanager
def without_effects() -> Iterator[list[str]]:
    """Drop prints and warnings, and refuse to change a file or to start a program.

    The list gets the name of each thing refused, since the code may catch the PermissionError.
    """
    _install_hook()
    refused: list[str] = []
    token = _refused.set(refused)
    try:
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            yield refused
    finally:
        _refused.reset(token)


@cache
def _install_hook() -> None:
    """Python cannot remove an audit hook, so this one does nothing outside `without_effects`."""
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[object, ...]) -> None:
    if (refused := _refused.get()) is None:
        return
    if event in _STARTING_PROGRAMS:
        refused.append(event)
        raise PermissionError(event)
    if event in guard.EVENTS and (paths := guard.changed_by(event, arguments)):
        # An import goes on without its cached bytecode.
        refused += (path.name for path in paths if "__pycache__" not in path.parts)
        raise PermissionError(paths[0])
