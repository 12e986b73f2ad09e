"""Runs work in forks, with limits on time and memory, and leaves no process behind."""

import ctypes
import math
import mmap
import os
import pickle
import resource
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from floatlab.mutation.project.messages import dump_message, load_message

Send = Callable[[object], None]
_PR_SET_CHILD_SUBREAPER = 36
TICK = 0.1  # seconds between looks at the clock


class Supervisor:
    """Enforces a fork's deadline from outside it, where no test can cancel or block the timer."""

    def __init__(self) -> None:
        self.deadline = memoryview(mmap.mmap(-1, 8)).cast("d")  # shared with the forks

    def allow(self, seconds: float) -> None:
        """Set the deadline to that many seconds from now. The fork calls this."""
        self.deadline[0] = now() + seconds

    def run(self, work: Callable[[Send], object]) -> tuple[list[object], int | None]:
        """Run the work in a fork. Returns the messages that it sent, and its exit code.

        The code is minus a signal's number if it was killed, and None if it ran out of time.
        """
        self.allow(math.inf)
        # A file, since a pipe would stay open in whatever the work started and left running.
        with tempfile.TemporaryFile(buffering=0) as file:
            child = fork(lambda: work(lambda message: dump_message(message, file)))

            def check(*_arguments: object) -> None:
                if now() > self.deadline[0]:
                    _end_group(child)

            previous = signal.signal(signal.SIGALRM, check)
            signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
            late = status == -signal.SIGKILL and now() > self.deadline[0]
            _end_group(child)
            end_descendants()
            file.seek(0)
            messages = []
            with suppress(EOFError, pickle.UnpicklingError):  # the last may have been cut short
                while True:
                    messages.append(load_message(file))
        return messages, None if late else status


def now() -> float:
    """The monotonic time, without `time.monotonic`, which a test may have frozen."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def fork(work: Callable[[], object]) -> int:
    """Starts the work in a process group of its own."""
    if child := os.fork():
        return child
    try:
        os.setpgid(0, 0)
        work()
        os._exit(0)
    finally:
        os._exit(1)


def adopt_orphans() -> None:
    """Become a subreaper on Linux, so that even a test's daemon remains a descendant."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def end_descendants() -> None:
    while has_children():
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def limit_memory(most: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    with suppress(ValueError):  # the hard limit is lower already
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def peak_memory() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
