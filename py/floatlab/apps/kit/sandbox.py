"""Asks `site/js/sandbox.js` to run the reader's code. Here, that code is only ever text."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

from floatlab.errors import InputError
from floatlab.i18n import _, for_later
from floatlab.sandbox.jobs import Entry, job_text
from floatlab.sandbox.usercode import LONGEST_CODE
from floatlab.translated import Messages

Report = dict[str, Any]  # JSON, in the entry point's own shape

_STOPS = Messages(
    {
        "button": for_later("You stopped it."),
        "superseded": for_later("It was stopped to make way for another run."),
        "time": for_later("Stopped after {seconds} seconds. Is there a loop that never ends?"),
        "memory": for_later("Stopped, because it needs more than 1 GB of memory."),
        "crash": for_later("Its worker failed: {reason}"),
        "app": for_later(
            "The sandbox for your code is on the book's site, and not in a notebook or a Panel "
            "app. Run floatlab serve for that."
        ),
        "server": for_later(
            "This server runs no code that it is sent. Start it without --device for that."
        ),
    }
)


def check_length(*texts: str) -> None:
    """Raise InputError if one of the reader's texts is too long to be run."""
    if any(len(text) > LONGEST_CODE for text in texts):
        raise InputError(_("A file may have {n:,} characters at most.").format(n=LONGEST_CODE))


class SandboxJob(TypedDict):
    """What the browser is asked to run."""

    id: int
    request: str
    seconds: float
    warm: bool


@dataclass(eq=False)
class Run:
    """What is known so far of one job."""

    seconds: float
    reports: list[Report] = field(default_factory=list)
    printed: str = ""
    done: bool = False
    stopped: str = ""  # a key of `_STOPS`
    reason: str = ""  # of a crash

    @property
    def over(self) -> bool:
        return bool(self.done or self.stopped)

    def take(self, report: Report) -> None:
        self.reports.append(report)
        for name in ("printed", "done", "stopped", "reason"):
            setattr(self, name, report.get(name, getattr(self, name)))

    def why_stopped(self) -> str:
        """Return a sentence for the reader, or "" if it was not stopped."""
        if not self.stopped:
            return ""
        return _STOPS[self.stopped].format(seconds=self.seconds, reason=self.reason)


class Sandbox:
    """A page's runs, one at a time."""

    def __init__(self) -> None:
        self.job: SandboxJob | None = None
        self._count = 0
        self._run = Run(0, done=True)
        self._on_report: Callable[[Report], object] = lambda report: None

    def start(
        self,
        entry: Entry,
        request: Mapping[str, object],
        *,
        seconds: float,
        on_report: Callable[[Report], object],
        warm: bool = False,
    ) -> Run:
        """Run `entry(**request)`, a generator of reports. Never call this for a link's code.

        It is stopped after `seconds` with no report. `on_report` hears of each, and of a stop.
        A `warm` run may reuse the worker of the last one; any other gets a fresh worker.
        """
        self.stop("superseded")
        self._count += 1
        text = job_text(entry, request)
        self.job = {"id": self._count, "request": text, "seconds": seconds, "warm": warm}
        self._run, self._on_report = Run(seconds), on_report
        return self._run

    def receive(self, text: str, job_id: int) -> None:
        """Take a report from the browser, unless its run is over."""
        if self.job and job_id == self.job["id"]:
            self._take(json.loads(text))

    def stop(self, cause: str) -> None:
        if self.job:
            self._take({"stopped": cause})

    def cancel(self, run: Run | None) -> None:
        """End `run` if it is still running, and tell no one."""
        if self.job and run is self._run:
            self.job, self._run.stopped = None, "superseded"

    def _take(self, report: Report) -> None:
        self._run.take(report)
        if self._run.over:
            self.job = None
        self._on_report(report)
