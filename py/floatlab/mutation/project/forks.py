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
    scratch = tempfile.mkdtemp()
    # A file, since a pipe would stay open in whatever the work started and left running.
    with tempfile.TemporaryFile("w+", buffering=1, encoding="utf-8") as file:
        if (child := os.fork()) == 0:
            try:
                os.setpgid(0, 0)
                tempfile.tempdir = scratch
                for ending in (signal.SIGALRM, signal.SIGTERM):  # even in a hang inside C code
                    signal.signal(ending, signal.SIG_DFL)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                work(lambda message: print(json.dumps(message), file=file))
                os._exit(0)
            finally:
                os._exit(1)

        def end_too(*_arguments: object) -> None:
            end_group(child)
            os._exit(1)

        signal.signal(signal.SIGTERM, end_too)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        end_group(child)
        file.seek(0)
        told = [json.loads(line) for line in file if line.endswith("\n")]
    shutil.rmtree(scratch, ignore_errors=True)
    return told, status


def end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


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
        elif event == "os.mkdir" and not os.path.lexists(arguments[0]):
            paths = arguments[:1]
        else:
            return
        for path in paths:
            if isinstance(path, str | bytes | os.PathLike):
                place = Path(os.fsdecode(path)).resolve()
                if not place.is_relative_to(scratch) and not place.is_char_device():
                    on_write(place)

    sys.addaudithook(audit)
