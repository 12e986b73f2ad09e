"""Python's end of `site/js/client.js`, whatever carries the messages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol, TypedDict

from floatlab.apps.kit.scheduler import SLICE_SECONDS, Scheduler
from floatlab.apps.kit.views import Views

CallSoon = Callable[[Callable[[], None]], object]


class Request(TypedDict):
    serial: int  # counts the browser's requests
    events: list[tuple[str, str]]


class ServedPage(Protocol):
    """What an exchange needs of a `Page`."""

    figures: dict[str, str]
    views: Views
    scheduler: Scheduler
    on_paint: Callable[[str], None]

    @property
    def status(self) -> Mapping[str, object]: ...
    def receive(self, events: Iterable[tuple[str, str]]) -> None: ...
    def work(self, seconds: float) -> None: ...
    def close(self) -> object: ...


class Exchange(ABC):
    """Answers the browser's requests, and draws a slice at a time between them."""

    slice_seconds = SLICE_SECONDS

    def __init__(self, page: ServedPage, call_soon: CallSoon) -> None:
        """`call_soon` runs a function once any input that is waiting has been taken."""
        self.page, self._call_soon = page, call_soon
        self._serial, self._is_scheduled = 0, False
        self._unsent: set[str] = set()
        page.scheduler.on_stale = self._schedule  # a Panel widget changes params by itself
        page.on_paint = self._unsent.add

    def answer(self, request: Request) -> None:
        self.page.receive(request["events"])
        self._serial = request["serial"]
        self._work(seconds=0)  # one step of slow work can be long, so the browser is told first

    @abstractmethod
    def _reply(self, figures: dict[str, str], status: dict[str, object]) -> None:
        """Send the browser the markup that has changed, with its views, and the status."""

    def _schedule(self) -> None:
        if not self._is_scheduled:
            self._is_scheduled = True
            self._call_soon(self._resume)

    def _resume(self) -> None:
        self._is_scheduled = False
        if self.page.scheduler.jobs or self.page.scheduler.idle_jobs:
            self._work(self.slice_seconds)

    def _work(self, seconds: float) -> None:
        self.page.work(seconds)
        figures = {name: self.page.figures[name] for name in self._unsent}
        self._unsent.clear()
        self._reply(figures, {"serial": self._serial, **self.page.status})
        if self.page.scheduler.jobs or self.page.scheduler.idle_jobs:
            self._schedule()
