"""Runs the book in Pyodide's web worker, a page at a time.

The changes to the page's Bokeh document go out and come in as JSON.
"""

import asyncio
import importlib
import json
import os
import pickle
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import panel as pn
from bokeh.core.serialization import Serializer
from bokeh.document import Document
from bokeh.document.events import ModelChangedEvent

from floatlab.apps.kit.page import Page
from floatlab.i18n import current_language

THE_PAGE: Any = object()  # marks the changes that came from it, so that they are not sent back
QUIET_SECONDS = 0.05


class Book:
    def __init__(self, send: Callable[[str], object]) -> None:
        self.send, self.language = send, current_language()
        self.page: Page | None = None
        self.document = Document()  # one for all: Panel holds on to a document's styles
        self.document.on_change(self.forward)
        self.left_behind: dict[str, dict[str, Any]] = {}  # by page: what no link can bring back
        self.shelved: dict[str, dict[str, ModuleType]] = {}  # floatlab in the other languages

    def open(self, name: str, language: str, visit: int, drawn: bool) -> None:
        """If the default figures are `drawn` already, only those that change will be sent."""
        self.close()
        if language != self.language:
            self.speak(language)
        page_class = importlib.import_module("floatlab.apps").page_class(name)
        page = page_class()
        if drawn:
            page.jobs.clear()
            self.warming = asyncio.ensure_future(self.warm_up(page, page_class))
        page.earlier = self.left_behind.pop(name, {})
        self.name, self.page, self.layout = name, page, page.__panel__()
        self.document.add_root(self.layout.get_root(self.document))
        self.send(json.dumps({"document": self.document.to_json(deferred=False), "visit": visit}))

    def close(self) -> None:
        if self.page:
            self.left_behind[self.name] = self.page.leave()
            (root,) = self.document.roots
            self.layout._cleanup(root)  # as Panel's server does when a session ends
            del pn.state._views[root.ref["id"]]
            self.document.remove_root(root)
            self.page = None

    def receive(self, patch: str) -> None:
        self.document.apply_json_patch(json.loads(patch), setter=THE_PAGE)

    def forward(self, event: Any) -> None:
        if isinstance(event, ModelChangedEvent) and event.setter is not THE_PAGE:
            references = self.document.models.synced_references
            encoded = Serializer(references=references, deferred=False).encode(event)
            self.send(json.dumps({"patch": {"events": [encoded]}}))

    async def warm_up(self, page: Page, page_class: type[Page]) -> None:
        """While the reader reads, an unseen copy draws, to make the first click a quick one."""
        await asyncio.sleep(4 * QUIET_SECONDS)
        copy = page_class()
        while self.page is page and copy.jobs:
            if not page.jobs:
                copy.advance(next(iter(copy.jobs)))
            await asyncio.sleep(QUIET_SECONDS if page.jobs else 0.001)

    def speak(self, language: str) -> None:
        """Labels are translated as a module is imported, so each language has its own modules."""
        left_behind = pickle.dumps(self.left_behind)
        ours = [name for name in sys.modules if name.partition(".")[0] == "floatlab"]
        self.shelved[self.language] = {n: sys.modules.pop(n) for n in ours}
        sys.modules.update(self.shelved.pop(language, {}))
        self.language = os.environ["FLOATLAB_LANGUAGE"] = language
        self.left_behind = pickle.loads(left_behind)
