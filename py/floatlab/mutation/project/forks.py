"""Runs a piece of work in a forked copy of this process, where it can do no lasting harm."""

import json
import os
import resource
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

Tell = Callable[[Any], object]

MOST_MEMORY = 4 * 2**30  # bytes, unless the unmutated code needs more than a quarter of it
WRITING = os.O_WRONLY | os.O_RDWR


def in_fork(work: Callable[[Tell], object]) -> tuple[list[Any], int]:
    """What the work told before it ended, and its exit code: minus the signal, if one ended it."""
    reader, writer = os.pipe()
    scratch = tempfile.mkdtemp()
    if (child := os.fork()) == 0:
        try:
            tempfile.tempdir = scratch
            signal.signal(signal.SIGALRM, signal.SIG_DFL)  # it ends even a hang inside C code
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with os.fdopen(writer, "w", buffering=1) as pipe:
                work(lambda message: print(json.dumps(message), file=pipe))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        told = [json.loads(line) for line in pipe if line.endswith("\n")]
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    shutil.rmtree(scratch, ignore_errors=True)
    return told, status


def limit_time(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_REAL, seconds)


def peak_memory() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def limit_memory(usual: int) -> None:
    with suppress(ValueError):  # the hard limit is lower already
        resource.setrlimit(resource.RLIMIT_DATA, (max(MOST_MEMORY, 4 * usual),) * 2)


def watch_writes(on_write: Callable[[Path], object]) -> None:
    """Calls `on_write` before Python writes, moves or removes anything outside the temp folder."""
    scratch = Path(os.environ["TMPDIR"]).resolve()

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            paths = arguments[:1] if arguments[2] & WRITING else ()
        elif event in ("os.remove", "os.rmdir"):
            paths = arguments[:1] if arguments[1] == -1 else ()  # else a part of an rmtree
        elif event in ("os.rename", "os.truncate", "shutil.rmtree"):
            paths = arguments[:2]
        else:
            return
        for path in paths:
            if isinstance(path, str | bytes | os.PathLike):
                place = Path(os.fsdecode(path)).resolve()
                if not place.is_relative_to(scratch) and not place.is_char_device():
                    on_write(place)

    sys.addaudithook(audit)
