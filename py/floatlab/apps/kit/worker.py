"""Runs the book in Pyodide's web worker, a page at a time.

The page's Bokeh document goes out as JSON, and patches to it go both ways.
"""

import asyncio
import json
from collections.abc import Callable
from typing import cast

from bokeh.core.serialization import Serializer
from bokeh.document import Document
from bokeh.document.events import DocumentChangedEvent, DocumentPatchedEvent

from floatlab.apps import page_class
from floatlab.apps.kit.page import Page, SavedPage
from floatlab.apps.kit.session import Session

_BROWSER = cast(None, object())  # marks the changes that came from it, which are not sent back


class Book:
    def __init__(self, send: Callable[[str], object]) -> None:
        self.page: Page | None = None
        self.document = Document()  # one for all pages: Panel holds on to a document's styles
        self._send, self._name, self._visit = send, "", 0
        self._saved: dict[str, SavedPage] = {}
        self._changes: list[DocumentPatchedEvent] = []
        self.document.on_change(self._collect)

    def open(self, name: str, language: str, visit: int, drawn: bool) -> None:
        """`drawn` says that the browser has the default figures already."""
        self.close()
        self.page, self._name, self._visit = page_class(name)(language=language), name, visit
        self.page.saved = self._saved.pop(name, None)
        if drawn:
            self.page.scheduler.assume_prerendered()
        Session(self.page, self.document, self._call_soon)
        self._changes.clear()
        self._post(document=self.document.to_json(deferred=False))

    def close(self) -> None:
        if self.page:
            self._saved[self._name] = self.page.close()
            self.document.clear()
            self.page = None

    def receive(self, text: str) -> None:
        message = json.loads(text)
        if self.page and message["visit"] == self._visit:
            self.document.apply_json_patch(message["patch"], setter=_BROWSER)
            self._flush()

    def _call_soon(self, function: Callable[[], None]) -> None:
        def call() -> None:
            function()
            self._flush()

        asyncio.get_event_loop().call_later(0.001, call)  # the delay lets the next message in

    def _collect(self, event: DocumentChangedEvent) -> None:
        if isinstance(event, DocumentPatchedEvent) and event.setter is not _BROWSER:
            if not self._changes:  # a widget's coroutine runs outside any call that flushes
                asyncio.get_event_loop().call_soon(self._flush)
            self._changes.append(event)

    def _flush(self) -> None:
        """Send the changes as one patch, so that a plot and its words change in the same frame."""
        changes, self._changes = self._changes, []
        if changes and self.page:
            serializer = Serializer(
                references=self.document.models.synced_references, deferred=False
            )
            events = serializer.encode(changes)
            self.document.models.flush_synced(lambda model: not serializer.has_ref(model))
            self._post(patch={"events": events}, widgets=self.page.views.has_widgets)

    def _post(self, **message: object) -> None:
        self._send(json.dumps({"visit": self._visit, **message}))
