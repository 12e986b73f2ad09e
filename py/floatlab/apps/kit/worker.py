"""Runs a page in Pyodide's web worker: its Bokeh document's changes go out and come in as JSON."""

import json
from collections.abc import Callable
from typing import Any

from bokeh.core.serialization import Serializer
from bokeh.document import Document

from floatlab.apps import page_class
from floatlab.apps.kit.page import Page

THE_PAGE: Any = object()  # marks the changes that came from it, so that they are not sent back


def connect(name: str, send: Callable[[str], object]) -> Callable[[str], None]:
    return connect_page(page_class(name)(), send)


def connect_page(page: Page, send: Callable[[str], object]) -> Callable[[str], None]:
    """Sends the document, then every change to it. Returns the function that takes the page's."""
    document = Document()
    document.add_root(page.__panel__().get_root(document))
    send(json.dumps({"document": document.to_json(deferred=False)}))

    def forward(event: Any) -> None:
        if event.setter is not THE_PAGE:
            serializer = Serializer(references=document.models.synced_references, deferred=False)
            send(json.dumps({"patch": {"events": [serializer.encode(event)]}}))

    document.on_change(forward)
    return lambda patch: document.apply_json_patch(json.loads(patch), setter=THE_PAGE)
