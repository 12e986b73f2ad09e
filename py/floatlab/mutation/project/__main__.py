"""A worker's program: it takes a job, and then calls of the worker's methods, from a socket."""

import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from floatlab.mutation.guard import remove
from floatlab.mutation.project import processes
from floatlab.mutation.project.worker import Worker

caller, caller_id, folder = Connection(int(sys.argv[1])), int(sys.argv[2]), Path(sys.argv[3])
worker: Worker | None = None


def _clean_up_and_exit(*_arguments: object) -> NoReturn:
    """The worker removes its own files, in case the caller has been killed."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGALRM})
    try:
        if worker:
            worker.close()
        remove(folder)
        with suppress(OSError):  # only the last one succeeds
            folder.parent.rmdir()
    finally:
        os._exit(0)


def _exit_if_orphaned(*_arguments: object) -> None:
    if os.getppid() != caller_id:
        _clean_up_and_exit()


signal.signal(signal.SIGTERM, _clean_up_and_exit)
signal.signal(signal.SIGALRM, _exit_if_orphaned)
signal.setitimer(signal.ITIMER_REAL, processes.TICK, processes.TICK)
processes.adopt_orphans()
try:
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    worker = Worker(caller.recv(), folder, caller)
    while True:
        method, arguments = caller.recv()
        try:
            answer = getattr(worker, method)(*arguments)
        except Exception as error:
            answer = error
        caller.send(answer)
finally:
    _clean_up_and_exit()
