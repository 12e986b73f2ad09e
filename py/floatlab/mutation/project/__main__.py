"""A worker's program: it takes a job, and then calls of the worker's methods, from a socket."""

import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from floatlab.mutation.project import processes
from floatlab.mutation.project.guard import remove
from floatlab.mutation.project.worker import Worker

caller, caller_id, folder = Connection(int(sys.argv[1])), int(sys.argv[2]), Path(sys.argv[3])
worker: Worker | None = None


def leave(*_arguments: object) -> NoReturn:
    """Clean up and exit. The worker does this itself, in case the caller has been killed."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGALRM})
    try:
        if worker:
            worker.close()
        remove(folder)
        with suppress(OSError):  # only the last one succeeds
            folder.parent.rmdir()
    finally:
        os._exit(0)


def look_for_caller(*_arguments: object) -> None:
    if os.getppid() != caller_id:
        leave()


signal.signal(signal.SIGTERM, leave)
signal.signal(signal.SIGALRM, look_for_caller)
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
    leave()
