"""Connects a page to a Bokeh document, which `site/js/connect.js` mirrors in the browser.

The document's roots are the page's views, and a channel for its native controls and its markup.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypedDict

from bokeh.core.properties import Any as AnyValue
from bokeh.core.properties import Dict, String
from bokeh.document import Document
from bokeh.model import DataModel, Model

from floatlab.apps.kit.page import Page
from floatlab.apps.kit.scheduler import SLICE_SECONDS
from floatlab.apps.kit.views import View, names_in


class Request(TypedDict):
    serial: int  # counts the browser's requests
    events: list[tuple[str, str]]


class Channel(DataModel):  # type: ignore[misc]
    request = Dict(String, AnyValue, help="The browser's latest input.")
    reply = Dict(String, AnyValue, help="The page's status, and the markup that has changed.")


class Exchange(ABC):
    """Answers the requests of `site/js/client.js`, and draws a slice at a time between them."""

    def __init__(self, page: Page, call_soon: Callable[[Callable[[], None]], object]) -> None:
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
            self._work(SLICE_SECONDS)

    def _work(self, seconds: float) -> None:
        self.page.work(seconds)
        figures = {name: self.page.figures[name] for name in self._unsent}
        self._unsent.clear()
        self._reply(figures, {"serial": self._serial, **self.page.status})
        if self.page.scheduler.jobs or self.page.scheduler.idle_jobs:
            self._schedule()


class Session(Exchange):
    def __init__(
        self, page: Page, document: Document, call_soon: Callable[[Callable[[], None]], object]
    ) -> None:
        super().__init__(page, call_soon)
        self.document = document
        self._roots: dict[str, tuple[View, Model]] = {}
        self._channel = Channel(name="channel")
        self._channel.on_change("request", lambda attr, old, new: self.answer(new))
        document.add_root(self._channel)

    def _reply(self, figures: dict[str, str], status: dict[str, object]) -> None:
        for markup in figures.values():
            for name in names_in(markup):
                self._add_root(name)
        self._channel.reply = {"figures": figures, **status}

    def _add_root(self, name: str) -> None:
        view, (shown, root) = self.page.views.by_name[name], self._roots.get(name, (None, None))
        if view is not shown:
            if root:
                self.document.remove_root(root)
            self._roots[name] = view, self.page.views.model(name, self.document)
            self.document.add_root(self._roots[name][1])
