"""Owns one copy of the project, and puts it back as it was after every run of the tests."""

import os
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from floatlab.errors import SetupError
from floatlab.i18n import _
from floatlab.mutation.guard import remove
from floatlab.mutation.patches import Edit
from floatlab.mutation.project import processes
from floatlab.mutation.project.isolation import Isolation
from floatlab.mutation.project.landlock import Protection
from floatlab.mutation.project.messages import (
    IMPORT,
    Baseline,
    Job,
    Result,
    Results,
    Route,
    Trial,
    TrialReply,
    TrialRequest,
    has_failure,
    receive,
    send,
)
from floatlab.mutation.project.server import ForkServer
from floatlab.mutation.project.workspace import Stamp, Workspace, stamp_of
from floatlab.mutation.runner import HANG


class Worker:
    def __init__(self, job: Job, folder: Path, caller: Connection) -> None:
        self.job, self.caller, self.baseline = job, caller, Baseline()
        self.workspace = Workspace(job.layout, folder / "copy", job.path)
        self.isolation = Isolation(self.workspace, folder)
        self.began = time.time_ns()
        self.writes: set[str] = set()
        self.route: Route | None = None  # of the server
        self.server: Connection | None = None
        self.ready: Result | None = None
        self.temp_files: dict[Path, Stamp] = {}  # that the server has made
        self.controls: dict[tuple[Route, Trial], Results | None] = {}

    # What the caller asks for

    def fill(self, donor: Path | None) -> Path:
        self.workspace.fill(donor)
        return self.workspace.base

    def survey(self, route: Route, traced: bool) -> tuple[Results | None, list[str]]:
        """All the tests on the unmutated code, and the files outside the copy that they write."""
        (results,) = self.observe(route, [Trial(first_kill=True, traced=traced)])
        if results is not None and route is Route.COLLECTED and self.ready:
            results = {IMPORT: self.ready, **results}
        # C code and other programs raise no audit event, but what they write in the project shows.
        return results, sorted({*self.writes, *self.job.layout.changed_since(self.began)})

    def warm_up(self) -> None:
        """Collect the tests, with no writes outside the copy, while another worker surveys them."""
        self.isolation.journal.restrict(None)
        self._start(Route.COLLECTED)

    def learn(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.isolation.journal.restrict(list(baseline.writes))
        if self.server:
            send(self.server, baseline)

    def observe(self, route: Route, trials: Sequence[Trial]) -> list[Results | None]:
        return self._batch(lambda trial: self._run(route, trial, None), trials)

    def judge(self, route: Route, trials: Sequence[Trial]) -> list[Results | None]:
        """None for a trial that needs a slower route."""
        return self._batch(lambda trial: self._judge(route, trial), trials)

    def close(self) -> None:
        processes.end_descendants()
        self.isolation.undo()

    # Runs

    def _batch(
        self, run: Callable[[Trial], Results | None], trials: Sequence[Trial]
    ) -> list[Results | None]:
        while True:
            answers = list(map(run, trials))
            if not self.workspace.restore_bulk():
                return answers
            self.controls.clear()
            self._stop()  # a run may have read what another wrote, so all are made again

    def _judge(self, route: Route, trial: Trial) -> Results | None:
        """Run a mutant, with a control: a failure counts only if the unmutated code passes."""
        # The chosen tests may depend on the others, or write outside the copy from C.
        levels = list(Protection)[1:] if _any_missing(self.baseline.writes) else list(Protection)
        for protection, tests in product(levels, (trial.tests, None)):
            attempt = replace(trial, tests=tests, protection=protection)
            control = Trial(tests=tests, first_kill=True, protection=protection)
            if (route, control) not in self.controls:
                if tests is None:  # the survey has timed them, and a pass needs no control
                    results = self._run_mutant(route, attempt, self.baseline.results)
                    if results is None or not has_failure(results):
                        return results
                self.controls[route, control] = self._run(route, control, None)
            usual = self.controls[route, control]
            if usual is not None and not has_failure(usual):
                return self._run_mutant(route, attempt, usual)
        return None

    def _run_mutant(self, route: Route, trial: Trial, usual: Results) -> Results | None:
        self.writes.clear()
        results = self._run(route, trial, usual)
        if trial.protection is Protection.STRICT and _any_missing(self.writes):
            # It was refused a new file that the journal can remove, which is no reason to fail.
            return self._run(route, replace(trial, protection=Protection.NEW_FILES), usual)
        return results

    def _run(self, route: Route, trial: Trial, usual: Results | None) -> Results | None:
        results: dict[str, Result] = {}
        while True:  # again after a test that took its process down
            self._start(route)
            if not (self.server and self.ready):
                return None
            hung = any(result.outcome.kind == HANG for result in results.values())
            self._write(trial.edits)
            try:
                send(self.server, TrialRequest(trial, usual, set(results), hung))
                reply: TrialReply = receive(self.server)
            except (EOFError, ConnectionError):
                raise SetupError(_("the test process ended early")) from None
            self._clean()
            if reply.results is None:
                return None
            results |= reply.results
            if reply.finished or trial.first_kill or results.get(IMPORT, Result()).outcome.failed:
                return results

    def _write(self, edits: Sequence[Edit]) -> None:
        text = self.job.module.edited(edits).replace("\n", self.job.newline)
        self.workspace.write_module(text.encode(self.job.encoding))

    def _clean(self) -> None:
        self.workspace.restore_core()
        self.writes.update(self.isolation.undo())
        if self._clean_temp(self.isolation.temp) != len(self.temp_files):
            self._stop()

    def _clean_temp(self, folder: Path) -> int:
        """Removes what a run left, and counts the server's own files that are intact."""
        intact = 0
        folder.mkdir(exist_ok=True)
        for path in folder.iterdir():
            if path not in self.temp_files or self.temp_files[path] != _temp_stamp(path):
                remove(path)
            else:
                intact += 1 + (self._clean_temp(path) if self.temp_files[path] is None else 0)
        return intact

    # The server

    def _start(self, route: Route) -> None:
        if route is self.route:
            return
        self._stop()
        self._write(())
        self.route, (self.server, other_end) = route, Pipe()

        def serve() -> None:
            self.caller.close()
            for number in (signal.SIGALRM, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            ForkServer(self.job, self.baseline, self.isolation, other_end).main(route)

        with other_end:
            processes.fork(serve)
        try:
            self.ready = (
                receive(self.server) if self.server.poll(max(self.job.timeout, 10)) else None
            )
        except EOFError:
            self.ready = None
        self.temp_files = {path: _temp_stamp(path) for path in self.isolation.temp.rglob("*")}
        # What getting ready wrote would be missing from the clean copy that each run starts with.
        writes = self.isolation.undo()
        if writes or not self.ready or self.workspace.restore_core():
            self.writes.update(writes)
            self._stop()
            self.route = route  # so that it is not tried again

    def _stop(self) -> None:
        processes.end_descendants()
        if self.server:
            self.server.close()
        self.route, self.server, self.ready, self.temp_files = None, None, None, {}
        self._clean()


def _any_missing(paths: Iterable[str]) -> bool:
    return not all(map(os.path.lexists, paths))


def _temp_stamp(path: Path) -> Stamp:
    return None if path.is_dir() and not path.is_symlink() else stamp_of(path)
