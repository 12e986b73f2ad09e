"""Connects a page to a Bokeh document, which `site/js/connect.js` mirrors in the browser.

The document's roots are the page's views, and a channel for its native controls and its markup.
"""

from bokeh.core.properties import Any as AnyValue
from bokeh.core.properties import Dict, String
from bokeh.document import Document
from bokeh.model import DataModel, Model

from floatlab.apps.kit.exchange import CallSoon, Exchange
from floatlab.apps.kit.page import Page
from floatlab.apps.kit.views import View, names_in


class Channel(DataModel):  # type: ignore[misc]
    request = Dict(String, AnyValue, help="The browser's latest input.")
    reply = Dict(String, AnyValue, help="The page's status, and the markup that has changed.")


class Session(Exchange):
    def __init__(self, page: Page, document: Document, call_soon: CallSoon) -> None:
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
