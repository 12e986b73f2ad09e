"""Finds the user's line that is running, and refuses what cannot be simulated there."""

import sys
from pathlib import PurePath
from types import FrameType

from floatlab.errors import InputError
from floatlab.i18n import _

# A global that `rebinding` adds to each of the user's functions. It also marks their frames.
STORE = "__floatlab_store__"
_LIBRARIES = sys.stdlib_module_names | {"floatlab", "numpy", "scipy", "cupy", "torch"}


class UnsupportedError(InputError):
    """A step that would leave the simulated arithmetic. `file` and `line` say where it is."""

    def __init__(self, reason: str, file: str = "", line: int = 0) -> None:
        place = _("{file}, line {line}: {reason}")
        super().__init__(place.format(file=PurePath(file).name, line=line, reason=reason))
        self.reason, self.file, self.line = reason, file, line

    def __reduce__(self) -> tuple[type, tuple[str, str, int]]:
        return type(self), (self.reason, self.file, self.line)


def is_library(module: object) -> bool:
    """Whether the module of that name is Python's or a numerical library's, and not the user's."""
    return str(module).partition(".")[0] in _LIBRARIES


def user_frame() -> FrameType:
    """The innermost frame that runs the user's code."""
    frame = sys._getframe(2)
    while STORE not in frame.f_globals and frame.f_back:
        if not is_library(frame.f_globals.get("__name__")):
            break
        frame = frame.f_back
    return frame
