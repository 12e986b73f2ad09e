"""Traces which functions of the module a test, or the import of the tests, depends on."""

import linecache
import os
import resource
import sys
import threading
from types import FrameType, FunctionType
from typing import Any

from floatlab.mutation.project.messages import Usage

_SPAWNING = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.exec"}
_WATCHED = {"object.__getattr__", "exec", "open", *_SPAWNING}
# They read source to import it, to quote it, or for ideas for random inputs. None of them runs it.
_SOURCE_READERS = {"importlib", "doctest", "_pytest", "traceback", "warnings", "hypothesis"}


class Tracer:
    def __init__(self, path: str, base: str) -> None:
        self.path, self.base = path, base
        self.is_module: dict[str, bool] = {}  # by file name, of which links may give it several
        self.usage: Usage | None = None
        self.collecting, self.trace = False, self._call
        sys.addaudithook(self._audit)

    def start(self, collecting: bool = False) -> None:
        self.usage, self.collecting, self.children = Usage(), collecting, _children_used()
        for name in self.filenames():  # so that the next reader opens the file, and is seen
            linecache.cache.pop(name, None)
        threading.settrace(self.trace)
        if not collecting:  # or else from the module's import, since tracing is slow
            sys.settrace(self.trace)

    def stop(self) -> Usage:
        usage, self.usage = self.usage or Usage(), None
        # By a debugger, or a RecursionError.
        displaced = sys.gettrace() is not self.trace and (usage.imported or not self.collecting)
        sys.settrace(None)
        threading.settrace(None)
        # multiprocessing raises no audit event when it spawns.
        spawned = not self.collecting and _children_used() != self.children
        usage.everything |= displaced or spawned
        return usage

    def filenames(self) -> set[str]:
        return {self.path, *(name for name, same in self.is_module.items() if same)}

    def _is_module(self, filename: str) -> bool:
        if filename not in self.is_module:
            self.is_module[filename] = os.path.realpath(filename) == self.path
        return self.is_module[filename]

    def _call(self, frame: FrameType, event: str, argument: object) -> None:
        # Not `f_code`, which raises an audit event, and would double the cost of every call.
        if self.usage and self._is_module(str(frame.f_globals.get("__file__"))):
            code = frame.f_code
            if code.co_name != "<module>" and self._is_module(code.co_filename):
                self.usage.lines.add(code.co_firstlineno)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED or not (usage := self.usage):
            return
        self.usage = None  # what follows raises events too
        try:
            if event == "object.__getattr__" and type(arguments[0]) is FunctionType:
                code = arguments[0].__code__  # Numba and torch.compile translate it, and call that
                if self._is_module(code.co_filename) and _caller():
                    usage.lines.add(code.co_firstlineno)
            elif event == "exec" and self._is_module(getattr(arguments[0], "co_filename", "")):
                usage.imported = True
                sys.settrace(self.trace)
            elif event == "open" and isinstance(arguments[0], str | os.PathLike):
                usage.everything |= self._is_module(str(arguments[0])) and bool(_caller())
            elif event in _SPAWNING:  # libraries start programs on import, but not the user's
                by_user = str(_caller().get("__file__")).startswith(self.base)
                usage.everything |= by_user or not self.collecting
        finally:
            self.usage = usage


def _caller() -> dict[str, object]:
    """The globals of the nearest caller outside the standard library; {} for a source reader."""
    frame: FrameType | None = sys._getframe(2)
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package in _SOURCE_READERS or package.startswith("_frozen_importlib"):
            break
        if package not in sys.stdlib_module_names:
            return frame.f_globals
        frame = frame.f_back
    return {}


def _children_used() -> int:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
