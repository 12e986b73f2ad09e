"""Loads a reader's text as a module, and finds the line of an error in it."""

import builtins
import linecache
import traceback
from collections.abc import Collection
from types import ModuleType
from typing import Any

from floatlab.i18n import _, listing

MODULES = (
    *("numpy", "floatlab", "math", "copy", "itertools", "functools", "operator", "collections"),
    *("dataclasses", "typing", "fractions", "statistics", "random"),
)
LONGEST_CODE = 100_000  # characters
_LONGEST_MESSAGE = 300

imported: set[str] = set()  # every package that a reader's code has asked for in this process


def load(source: str, file: str, **given: object) -> ModuleType:
    """Run the text as a new module, which has the `given` names and may import only `MODULES`."""
    module = ModuleType("__main__")
    vars(module).update(given)
    replaced = {"__import__": _restricted_import, "input": _refuse_input}
    vars(module)["__builtins__"] = vars(builtins) | replaced
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    exec(compile(source, file, "exec"), vars(module))
    return module


def _restricted_import(name: str, *rest: Any) -> ModuleType:
    """Refuse modules that the worker may lack. This is no security measure: the worker is."""
    package = name.partition(".")[0]
    if package not in (*MODULES, "__future__"):
        message = _("{name} cannot be imported here, only {modules}")
        raise ImportError(message.format(name=name, modules=listing(MODULES)))
    imported.add(package)
    return __import__(name, *rest)


def _refuse_input(_prompt: object = "") -> str:
    raise EOFError(_("input() cannot ask for anything here: put the text in its place, in quotes"))


def describe(error: BaseException, files: Collection[str]) -> tuple[str, str, int]:
    """Return the error's type and text, and its innermost file and line among `files`.

    The file is "" and the line 0 if it arose in none of them.
    """
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 0))
    file, line = next((place for place in reversed(places) if place[0] in files), ("", 0))
    return f"{type(error).__name__}: {error_text(error)}".removesuffix(": "), file, line


def error_text(error: BaseException) -> str:
    """Return an error's own words, as one short line."""
    text = str(error.msg if isinstance(error, SyntaxError) else error)
    return " ".join(text[: 4 * _LONGEST_MESSAGE].split())[:_LONGEST_MESSAGE]
