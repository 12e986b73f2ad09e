"""Lets one Python run many jobs, without one of them changing the next one's result.

Settings, random generators and the folder are new for a job. Whatever else it changed in a
module that it could import is only noticed, and then this Python is not used again.
"""

import contextvars
import importlib
import json
import operator
import pkgutil
import random
import sys
import warnings
from contextlib import chdir
from tempfile import TemporaryDirectory

import numpy as np

from floatlab.sandbox import usercode
from floatlab.sandbox.jobs import Send, run_job

# Not floatlab, whose caches hand out objects that can be changed: importing it ends the reuse.
_WATCHED = (
    *(name for name in usercode.MODULES if name != "floatlab"),
    *("__future__", "collections.abc", "numpy.fft", "numpy.linalg", "numpy.random", "numpy.typing"),
)


def prepare(text: str) -> None:
    """Import what a job like this one needs, before it is asked for."""
    for name in _WATCHED:
        importlib.import_module(name)
    pkgutil.resolve_name(json.loads(text)["entry"])


def run_reusably(text: str, send: Send, on_print: Send) -> bool:
    """As `run_job`. Return whether this Python is fit for another job."""
    prepare(text)
    usercode.imported.clear()
    before = _contents()
    with TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings():
        # NumPy keeps its error handling and its print options in the context.
        contextvars.copy_context().run(run_job, text, send, on_print)
    after = _contents()
    is_same = len(before) == len(after) and all(map(operator.is_, before, after))
    if not is_same or "floatlab" in usercode.imported:
        return False
    random.seed()
    np.random.seed()
    return True


def _contents() -> list[object]:
    """Return what the watched modules hold, and what their classes, dicts and lists hold."""
    found: list[object] = []
    for module in _WATCHED:
        for name, value in vars(sys.modules[module]).items():
            # Python itself adds submodules as they are imported, and a record of warnings.
            if name.startswith("_") or value is sys.modules.get(f"{module}.{name}"):
                continue
            found.append(value)
            if isinstance(value, type):
                found += (each for key, each in vars(value).items() if key != "__slotnames__")
            elif isinstance(value, dict | list):
                found += value.values() if isinstance(value, dict) else value
    return found
