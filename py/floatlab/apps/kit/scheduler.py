"""Draws a page's figures in slices of time, so that slow work never holds up input."""

import logging
import time
from collections.abc import Callable, Generator, Mapping

from floatlab.apps.kit.markup import tag
from floatlab.apps.kit.section import Slow
from floatlab.i18n import _

SLICE_SECONDS = 0.04

Jobs = dict[str, Slow | None]  # by figure; None is a job that has not started


class Scheduler:
    def __init__(
        self, figures: Mapping[str, Callable[[], object]], paint: Callable[[str, object], None]
    ) -> None:
        self.figures, self._paint = figures, paint
        self.jobs: Jobs = dict.fromkeys(figures)
        self.idle_jobs: Jobs = {}  # figures that the reader has already, pre-rendered
        self.stale: set[str] = set()  # not painted at all since their params changed
        self.progress: dict[str, float] = {}
        self.on_stale: Callable[[], None] = lambda: None

    def assume_prerendered(self) -> None:
        """The default figures are then drawn only in idle time, which builds their plots."""
        self.jobs, self.idle_jobs = {}, self.jobs

    def mark_stale(self, name: str, *_events: object) -> None:
        self.jobs[name] = None
        self.idle_jobs.pop(name, None)
        self.stale.add(name)
        self.on_stale()

    def work(self, seconds: float = SLICE_SECONDS) -> None:
        """Draw every quick figure, then go on with the slow ones for one slice of time."""
        deadline = time.perf_counter() + seconds
        for name in [name for name in self.figures if self.jobs.get(name, True) is None]:
            self.advance(name)
        for name in self.figures:
            while name in self.jobs and time.perf_counter() < deadline:
                self.advance(name)

    def work_while_idle(self) -> None:
        """Take one step of one idle job."""
        name = next(iter(self.idle_jobs))
        drawn = self._step(name, self.idle_jobs)
        if name not in self.idle_jobs:
            self._paint(name, drawn)

    def advance(self, name: str) -> None:
        """Take one step of a job."""
        if (drawn := self._step(name, self.jobs)) is not None:
            self._paint(name, drawn)
            self.stale.discard(name)

    def _step(self, name: str, jobs: Jobs) -> object:
        """Return what the step drew, if anything. A finished job is removed from `jobs`."""
        try:
            if job := jobs[name]:
                step = next(job)
                self.progress[name], picture = step if isinstance(step, tuple) else (step, None)
                return picture
            drawn = self.figures[name]()
            if isinstance(drawn, Generator):
                jobs[name], self.progress[name] = drawn, 0
                return None
        except StopIteration as finished:
            drawn = finished.value
        except Exception as error:  # the other figures go on, and so does this one, next time
            drawn = tag("p", error_message(error), class_="problem fault", role="alert")
        del jobs[name]
        return drawn


def error_message(error: Exception) -> str:
    """Log a fault of ours, and word it for the reader."""
    logging.getLogger("floatlab").error("an update failed", exc_info=error)
    message = _("This update failed, by a fault in floatlab ({kind}: {error}). Try other input.")
    return message.format(kind=type(error).__name__, error=error)
