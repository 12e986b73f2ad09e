"""A page as one Panel component: its prose and cards, with its plots and widgets as children.

`site/js/component.js` is the browser's side. It runs the site's own scripts in a shadow root.
"""

import asyncio
import base64
import json
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import panel as pn
import param
from bokeh.document import Document
from panel.custom import JSComponent
from panel.viewable import Child

from floatlab.apps import PAGES
from floatlab.apps.kit import assets
from floatlab.apps.kit.exchange import Exchange, ServedPage
from floatlab.apps.kit.inbox import Inbox
from floatlab.apps.kit.prose import Prose, site_template
from floatlab.apps.kit.views import View, names_in
from floatlab.i18n import TAGS, catalog

_STYLES = ("page.css", "figures.css", "editor.css", "plots.css")
_IMPORT = re.compile(r'(?<=from ")\./([\w-]+\.js)')


def _script(name: str) -> str:
    return _IMPORT.sub(r"floatlab/\1", assets.read(name))


def _import_map(name: str) -> dict[str, str]:
    """The modules that a script needs, as data: addresses, since no server has their files."""
    found = {}
    for module in _IMPORT.findall(assets.read(name)):
        encoded = base64.b64encode(_script(module).encode()).decode()
        found[f"floatlab/{module}"] = f"data:text/javascript;base64,{encoded}"
        found |= _import_map(module)
    return found


def _style(chapter: str) -> str:
    """The site's sheets, for a shadow root that may be narrower than the window."""
    own = {f"{chapter}.css"} & assets.site_paths().keys()
    text = "\n".join(map(assets.read, [*_STYLES, *own, "component.css"]))
    return re.sub(r"@media (?=\(max-width: \w+\) \{)", "@container page ", text).replace(
        ":root", "html"
    )


class ChapterComponent(JSComponent):
    markup = param.String(doc="The page as it opens.")
    css = param.String()
    views = Child(doc="A column of the plots and widgets that have been drawn.")

    _esm = _script("component.js")
    _importmap: ClassVar = {"imports": _import_map("component.js")}

    def __init__(self, page: ServedPage, language: str, on_gpu: bool) -> None:
        super().__init__(  # type: ignore[no-untyped-call]
            views=pn.Column(), sizing_mode="stretch_width", margin=0
        )
        self._children: dict[str, tuple[View, pn.viewable.Viewable]] = {}
        self._page, self._inbox, self._display = page, Inbox(), ""

        page.work(0)  # the quick figures are on show at once, and stay in a saved notebook
        chapter = type(page).__module__.removeprefix("floatlab.apps.").removesuffix(".page")
        prose = Prose.of(chapter, language) if chapter in PAGES else _cards_only(page)
        self.css = _style(chapter)
        self.markup = site_template("component.html").render(
            _=catalog(language).gettext,
            language=language,
            language_tag=TAGS[language],
            name=chapter,
            device="GPU" if on_gpu else "CPU",
            body=prose.with_figures(defaultdict(str, page.figures)),
        )
        self._add_children(page.figures)
        self._exchange = _ComponentExchange(page, self._send_reply)
        if pn.state.curdoc and pn.state.curdoc.session_context:
            pn.state.on_session_destroyed(self._close)

    def _close(self, context: object) -> None:
        self._page.close()
        self._inbox.clear()

    def _handle_msg(self, data: dict[str, Any]) -> None:
        # Not at once: while Panel handles a message, a notebook misses changes to Bokeh's models.
        _call_soon(partial(self._receive, data))

    def _receive(self, data: dict[str, Any]) -> None:
        """Take a request, or a piece of a file. A long request comes as a file."""
        if "piece" in data:
            self._inbox.append(data["file"], base64.b64decode(data["piece"]))
            self._send_msg({"display": data["display"], "stored": True})
            return
        if data["display"] != self._display:  # it may have been rendered from an old copy
            self._display = data["display"]
            self._exchange.resend_all()
        self._exchange.answer(data.get("request") or json.loads(self._inbox.take(data["file"])))

    def _send_reply(self, figures: dict[str, str], status: dict[str, object]) -> None:
        self._add_children(figures)
        self._send_msg({"display": self._display, "reply": {"figures": figures, **status}})

    def _add_children(self, figures: dict[str, str]) -> None:
        for name in (name for markup in figures.values() for name in names_in(markup)):
            view = self._page.views.by_name[name]
            if name not in self._children or self._children[name][0] is not view:
                self._children[name] = view, _named(view, name)
        children = [child for _view, child in self._children.values()]
        if children != self.views.objects:
            self.views.objects = children


def _named(view: View, name: str) -> pn.viewable.Viewable:
    """The view as a child whose Bokeh model has the name of its slot."""
    if isinstance(view, pn.viewable.Viewable):
        return pn.Column(view, name=name, sizing_mode="stretch_width")
    view.update(name=name, frame_align=False)  # or the column gives all plots the widest margin
    if not view.syncable:  # nor its parts: a notebook's late echo would undo a newer update
        for model in view.references():
            model.syncable = False
    return pn.pane.Bokeh(view)


def _cards_only(page: ServedPage) -> Prose:
    """For a page that is not in the book, and so has no text."""
    names = (name for name in page.scheduler.figures if name != "qr_code")
    return Prose("", "", "".join(f"<p>{{{{ {name} }}}}</p>" for name in names), [])


class _ComponentExchange(Exchange):
    slice_seconds = 0.1  # each reply is many messages to Jupyter, which drops any past its rate

    def __init__(
        self, page: ServedPage, send: Callable[[dict[str, str], dict[str, object]], None]
    ) -> None:
        super().__init__(page, _call_soon)
        self._send = send

    def resend_all(self) -> None:
        self._unsent.update(self.page.figures)

    def _reply(self, figures: dict[str, str], status: dict[str, object]) -> None:
        self._send(figures, status)


def _call_soon(function: Callable[[], None]) -> None:
    document = pn.state.curdoc
    if document and document.session_context:
        pn.state.execute(partial(_call_while_held, document, function), schedule=True)
    else:  # a notebook's kernel, which takes its waiting messages in the pause
        asyncio.get_running_loop().call_later(0.01, function)


def _call_while_held(document: Document, function: Callable[[], None]) -> None:
    """Otherwise Panel's messages overtake Bokeh's, and a reply comes before its plots' data."""
    document.hold("collect")
    try:
        function()
    finally:
        document.unhold()
