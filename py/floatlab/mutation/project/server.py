"""A process in the copy that prepares once, and then forks for each run of the tests."""

import gc
import importlib
import linecache
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from multiprocessing.connection import Connection
from traceback import walk_stack
from types import FrameType

import psutil

from floatlab.i18n import _
from floatlab.mutation import guard
from floatlab.mutation.project import landlock, processes
from floatlab.mutation.project.isolation import Isolation
from floatlab.mutation.project.messages import (
    IMPORT,
    Baseline,
    Job,
    Result,
    Route,
    TrialReply,
    TrialRequest,
    receive,
    send,
)
from floatlab.mutation.project.processes import Send
from floatlab.mutation.project.suite import Suite, import_plugins
from floatlab.mutation.project.usage import Tracer
from floatlab.mutation.runner import ERROR, HANG, Outcome

_SLOWDOWN = 10  # a mutant's test may take this many times as long as usual, plus:
_SPARE_CPU_SECONDS, _SPARE_SECONDS = 1.0, 3.0
_SPARE_AFTER_A_HANG = 0.1  # of those, since the mutant's fate is settled
_SPARE_MEMORY = 4 * 2**30
_FINISHED, _NOT_SWAPPED = "finished", "not swapped"


class ForkServer:
    def __init__(
        self, job: Job, baseline: Baseline, isolation: Isolation, connection: Connection
    ) -> None:
        self.job, self.baseline, self.connection = job, baseline, connection
        self.isolation, self.supervisor = isolation, processes.Supervisor()
        self.base = str(isolation.workspace.base)
        self.path = str(isolation.workspace.place(job.path))
        self.tracer = Tracer(self.path, self.base)
        self.suite: Suite | None = None  # once it is collected

    def main(self, route: Route) -> None:
        """Prepare for the route, send the result of that, and then answer each request.

        The result is None if a fork would not behave like a new process.
        """
        self.isolation.enter()
        processes.adopt_orphans()
        self.known_modules = set(sys.modules)
        if route is not Route.COLLECTED:
            if route is Route.PRELOADED:
                self._preload()
            usable = not any(map(self._is_users, sys.modules))
            return self._serve(Result() if usable else None, self._collect_and_run)

        files = psutil.Process().open_files()
        finish = self._begin(traced=True, collecting=True)
        import_plugins()

        def use(suite: Suite) -> None:
            result, self.suite = finish(), suite
            suite.name_items(self.baseline.tests, self.base)
            swappable = self.job.module.find_loaded(self.tracer.filenames())
            self._preload()
            # A fork loses the threads, and shares the files' positions and the child processes.
            alone = threading.active_count() == 1 and not processes.has_children()
            usable = swappable and alone and psutil.Process().open_files() == files
            self._serve(result if usable else None, partial(self._swap_and_run, suite))

        self._start_pytest(use)
        send(self.connection, None)

    def _serve(self, ready: Result | None, work: Callable[[TrialRequest, Send], None]) -> None:
        send(self.connection, ready)
        gc.freeze()  # so that no fork's collector touches, and copies, all that is loaded
        while True:
            if isinstance(request := receive(self.connection), Baseline):
                self.baseline = request
                self._preload()
                if self.suite:
                    self.suite.name_items(request.tests, self.base)
                gc.freeze()
                continue
            messages, status = self.supervisor.run(partial(self._in_fork, work, request))
            results: dict[str, Result] = {}
            running = IMPORT
            for running, result in (message for message in messages if isinstance(message, tuple)):
                if result and not results.get(running, Result()).outcome.failed:
                    results[running] = result
            finished = _FINISHED in messages
            if not finished and not results.get(running, Result()).outcome.failed:
                results[running] = Result(_crash_outcome(status))
            send(
                self.connection, TrialReply(None if _NOT_SWAPPED in messages else results, finished)
            )

    # In the fork

    def _in_fork(
        self, work: Callable[[TrialRequest, Send], None], request: TrialRequest, report: Send
    ) -> None:
        self.connection.close()
        process = os.getpid()

        def report_once(message: object) -> None:
            if os.getpid() != process:  # a fork of a test's own has come back into pytest
                os._exit(0)
            report(message)

        if self.baseline.memory_limit:
            processes.limit_memory(self.baseline.memory_limit)
        free = [str(self.isolation.folder), *guard.DEVICE_FOLDERS]
        landlock.protect(request.trial.protection, free, self.baseline.writes)
        work(request, report_once)
        report_once(_FINISHED)

    def _swap_and_run(self, suite: Suite, request: TrialRequest, report: Send) -> None:
        linecache.checkcache(self.path)
        try:
            for edit in request.trial.edits:
                self.job.module.swap_in(edit)
        except (ValueError, SyntaxError):
            return report(_NOT_SWAPPED)
        self._run(suite, request, report)

    def _collect_and_run(self, request: TrialRequest, report: Send) -> None:
        self._limit(IMPORT, request, report)
        finish = self._begin(request.trial.traced, collecting=True)

        def use(suite: Suite) -> None:
            if not suite.items and request.usual:  # pytest's exit status is not 0
                report((IMPORT, Result(Outcome(ERROR, _("no tests were found to run")))))
            report((IMPORT, finish()))
            suite.name_items(self.baseline.tests, self.base)
            self._run(suite, request, report)
            report(_FINISHED)
            os._exit(0)

        broken = self._start_pytest(use) or Outcome(ERROR, _("see what pytest alone says"))
        report((IMPORT, Result(self._as_original(broken))))

    def _run(self, suite: Suite, request: TrialRequest, report: Send) -> None:
        names = suite.indices if request.trial.tests is None else request.trial.tests
        chosen = sorted(
            i for name in names if name not in request.done for i in suite.indices[name]
        )
        for index, following in zip_longest(chosen, chosen[1:]):
            self._limit(suite.names[index], request, report)
            finish = self._begin(request.trial.traced)
            outcome = self._as_original(suite.run(index, following, request.trial.first_kill))
            report((suite.names[index], replace(finish(), outcome=outcome, skipped=suite.skipped)))
            if outcome.failed and request.trial.first_kill:
                return

    def _limit(self, name: str, request: TrialRequest, report: Send) -> None:
        report((name, None))
        if request.usual is None:
            timeout = self.job.timeout
            return self.supervisor.allow(max(timeout, 10) if name == IMPORT else timeout)

        def out_of_time(_number: int, frame: FrameType | None) -> None:
            lines = (
                line for each, line in walk_stack(frame) if each.f_code.co_filename == self.path
            )
            line = next(lines, 0)
            report(
                (
                    name,
                    Result(
                        replace(
                            _crash_outcome(None), file=str(self.job.path) * bool(line), line=line
                        )
                    ),
                )
            )
            os._exit(1)

        usual = request.usual.get(name, Result(seconds=1, cpu_seconds=1))
        share = _SPARE_AFTER_A_HANG if request.hung else 1
        self.supervisor.allow(_SLOWDOWN * usual.seconds + _SPARE_SECONDS)
        # CPU time does not depend on how busy the machine is, so its limit can be tighter.
        signal.signal(signal.SIGPROF, out_of_time)
        signal.setitimer(
            signal.ITIMER_PROF, _SLOWDOWN * usual.cpu_seconds + share * _SPARE_CPU_SECONDS
        )

    # In either

    def _start_pytest(self, use: Callable[[Suite], None]) -> Outcome | None:
        suite = Suite(self.path, use)
        suite.start([self.isolation.redirect.move(each) for each in self.job.arguments])
        return suite.broken

    def _begin(self, traced: bool, collecting: bool = False) -> Callable[[], Result]:
        """Start measuring. Returns the function that stops, and gives the result."""
        began, cpu_began = processes.now(), time.process_time()
        if traced:
            self.tracer.start(collecting)

        def finish() -> Result:
            usage = self.tracer.stop() if traced else None
            seconds, cpu_seconds = processes.now() - began, time.process_time() - cpu_began
            result = Result(seconds=seconds, cpu_seconds=cpu_seconds, usage=usage)
            if self.baseline.tests:
                return result
            loaded = [name for name in list(sys.modules) if name not in self.known_modules]
            self.known_modules.update(loaded)
            memory = psutil.Process().memory_info().vms + max(
                _SPARE_MEMORY, 4 * processes.peak_memory()
            )
            imports = [name for name in loaded if not self._is_users(name)]
            return replace(result, imports=imports, memory_limit=memory)

        return finish

    def _preload(self) -> None:
        """Import the modules that libraries load lazily, so that each fork need not."""
        for name in self.baseline.imports:
            with suppress(Exception):
                importlib.import_module(name)

    def _is_users(self, name: str) -> bool:
        members = getattr(sys.modules.get(name), "__dict__", {})
        places = str(members.get("__file__") or members.get("__path__"))
        return self.base in places and os.path.realpath(places) != places.removeprefix(self.base)

    def _as_original(self, outcome: Outcome) -> Outcome:
        message, file = outcome.message.replace(self.base, ""), outcome.file.removeprefix(self.base)
        return replace(outcome, message=message, file=file)


def _crash_outcome(status: int | None) -> Outcome:
    if status is None:
        return Outcome(HANG, _("it ran out of time"))
    cause = signal.strsignal(-status) if status < 0 else _("exit code {n}").format(n=status)
    return Outcome(ERROR, _("the process ended: {cause}").format(cause=cause))
