"""The worker processes, as the caller sees them."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Self

from floatlab.errors import SetupError
from floatlab.i18n import _
from floatlab.mutation.guard import remove
from floatlab.mutation.project.messages import Job, Results, Route, Trial

# The processes use the cores, and thread pools do not survive a fork.
_DEFAULTS = {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")}
_DEFAULTS["PYTHONHASHSEED"] = "0"  # so that every process collects the tests in one order
_BATCH = 16  # trials that a worker takes at once, and after which it checks the bulk files
_PATHS_PER_RUN = 200  # a batch has one more trial for so many files, to spread that cost


class Pool:
    def __init__(self, job: Job, size: int) -> None:
        self.job, self.size = job, size
        # The workers make it, so that it never exists with no one there to remove it.
        self.scratch = Path(tempfile.gettempdir(), f"floatlab-{os.urandom(4).hex()}").resolve()
        self.programs: list[subprocess.Popen[bytes]] = []
        self.workers: list[Connection] = []

    def start(self) -> None:
        for number in range(self.size):
            worker, other_end = Pipe()
            self.workers.append(worker)
            arguments = other_end.fileno(), os.getpid(), self.scratch / str(number)
            with other_end:
                self.programs.append(
                    subprocess.Popen(
                        [sys.executable, "-P", "-m", __package__, *map(str, arguments)],
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                        pass_fds=[other_end.fileno()],
                        env=_DEFAULTS | os.environ,
                        start_new_session=True,  # Ctrl-C is for the caller, who then ends them
                    )
                )
        for worker in self.workers:
            _send(worker, self.job)
        with self.others_doing("fill", self.ask_first("fill", None)):
            pass  # no test may touch the first one's files before they are linked

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        for program in self.programs:
            program.terminate()
        for program in self.programs:
            program.wait()
        for worker in self.workers:
            worker.close()
        with suppress(OSError):
            remove(self.scratch)

    def ask_first(self, method: str, *arguments: object) -> Any:
        _send(self.workers[0], (method, arguments))
        return _receive(self.workers[0])

    def ask_all(self, method: str, *arguments: object) -> None:
        for worker in self.workers:
            _send(worker, (method, arguments))
        for worker in self.workers:
            _receive(worker)

    @contextmanager
    def others_doing(self, method: str, *arguments: object) -> Iterator[None]:
        """Have all workers but the first call that method while the block runs."""
        for worker in self.workers[1:]:
            _send(worker, (method, arguments))
        yield
        for worker in self.workers[1:]:
            _receive(worker)

    def map(
        self, method: str, route: Route, trials: Sequence[Trial]
    ) -> Iterator[tuple[int, Results | None]]:
        """Each trial's index and answer, as they come."""
        usable = self.workers[: self.size]
        longest = _BATCH + len(self.job.layout.files) // _PATHS_PER_RUN
        busy: dict[Connection, int] = {}
        start = 0
        while start < len(trials) or busy:
            for worker in usable:
                if start < len(trials) and worker not in busy:
                    # Shorter toward the end, so that the workers finish together.
                    length = min(longest, 1 + (len(trials) - start) // (2 * len(usable)))
                    _send(worker, (method, (route, trials[start : start + length])))
                    busy[worker], start = start, start + length
            for worker in set(busy).intersection(wait(list(busy))):
                yield from enumerate(_receive(worker), busy.pop(worker))


def _send(worker: Connection, message: object) -> None:
    with suppress(ConnectionError):  # receiving reports it
        worker.send(message)


def _receive(worker: Connection) -> Any:
    try:
        answer = worker.recv()
    except (EOFError, ConnectionError):
        raise SetupError(_("the test process ended early")) from None
    if isinstance(answer, Exception):
        raise answer
    return answer
