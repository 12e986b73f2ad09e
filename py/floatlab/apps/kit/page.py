"""The base of every app: state in params, a pane for each figure, and work done in slices.

A figure is a method that returns markup, and names the params that it depends on. A slow one is a
generator: it yields its progress, and new input is taken up between yields. `site/js/wire.js` carries
the reader's input here and copies each pane into the pre-rendered page. `site/js/outdated.js` marks
the figures whose input was refused or has changed, so no page needs to.
"""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, urlencode

import numpy as np
import panel as pn
import param
from markupsafe import Markup

from floatlab.apps.kit.fields import Field
from floatlab.apps.kit.markup import tag
from floatlab.apps.kit.qr import qr_picture
from floatlab.apps.kit.uploads import check_count
from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Namespace
from floatlab.i18n import _

# It yields the fraction done, perhaps with a picture of the work so far.
Slow = Generator[float | tuple[float, Markup], None, Markup]
Method = TypeVar("Method", bound=Callable[..., Any])

SLICE_SECONDS = 0.04
LONGEST_LINK = 8000


def figure(*params: str) -> Callable[[Method], Method]:
    def mark(method: Method) -> Method:
        method.figure_params = params  # type: ignore[attr-defined]
        return method

    return mark


class Page(pn.viewable.Viewer):
    entries: Any = param.Event(doc="Fires on every entry, good or bad: controls depend on it.")
    previewed: tuple[str, ...] = ()  # radio buttons that are answered before Python arrives
    kept: tuple[str, ...] = ()  # attributes that outlast a change of chapter or language
    address: Any = param.String(doc="Where phones reach the page, while its QR code is on show.")

    def __init__(self, xp: Namespace = np) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.xp = xp
        members = [item for cls in type(self).__mro__[::-1] for item in vars(cls).items()]
        self.fields = {name: item for name, item in members if isinstance(item, Field)}
        self.texts = {name: field.text for name, field in self.fields.items()}  # the last good ones
        self.refused: dict[str, tuple[str, str]] = {}  # what was typed, and what is wrong with it
        self.notices: list[str] = []
        self.earlier: dict[str, Any] = {}  # how the reader left this page, until its link arrives
        self.errand: dict[str, Any] | None = None  # code for `site/js/sandbox.js` to run

        self.figures = {
            name: item.figure_params for name, item in members if hasattr(item, "figure_params")
        }
        self.panes = {name: pn.pane.HTML(tags=["figure", name]) for name in self.figures}
        self.status = pn.pane.HTML(tags=["status"])
        self.inbox = pn.widgets.TextInput(tags=["inbox"])
        self.jobs: dict[str, Slow | None] = dict.fromkeys(self.figures)  # None: not started
        self.stale: set[str] = set()  # figures not drawn at all since their params changed
        self.progress: dict[str, float] = {}
        self.serial, self.working = 0, False
        for name, params in self.figures.items():
            self.param.watch(partial(self.mark_stale, name), list(params), onlychanged=False)
        self.inbox.param.watch(self.on_message, "value")

    def __panel__(self) -> pn.Column:
        return pn.Column(self.inbox, self.status, *self.panes.values())

    # Input

    async def on_message(self, event: Any) -> None:
        message = json.loads(event.new)
        self.receive(message["events"])
        self.serial = message["serial"]
        self.work(seconds=0)  # one step of slow work can be long, so the page is told first
        if not self.working:
            self.working = True
            while self.jobs:
                await asyncio.sleep(0.001)  # lets the next message in
                self.work()
            self.working = False

    def receive(self, events: Iterable[tuple[str, str]]) -> None:
        """Each event is a field and its text, a slider and its stop, or an action."""
        self.notices, outdated = [], self.outdated_runs()
        for target, text in events:
            name, _colon, detail = target.partition(":")
            try:
                if name == "link" and self.earlier:
                    self.come_back(text)
                elif name not in self.fields:
                    getattr(self, f"do_{name}")(text, *([detail] if detail else []))
                elif detail == "stop":
                    self.enter(name, self.fields[name].stops[int(text)])
                else:
                    self.enter(name, text)
            except InputError as error:
                self.notices.append(str(error))
            except Exception as error:  # a fault of ours must not take the page down
                self.notices.append(apology(error))
        for name in outdated ^ self.outdated_runs():
            self.mark_stale(name)

    def enter(self, name: str, text: str, implying: bool = True) -> None:
        """Set a field from text. If the text is bad, keep it on show, and keep the old value."""
        try:
            value = self.fields[name].read(text)
        except InputError as error:
            self.refused[name] = text, str(error)
        else:
            self.refused.pop(name, None)
            if text != self.texts[name]:
                self.texts[name] = text
                setattr(self, name, value)
            if implying:
                self.entered(name)
        self.entries = True

    def entered(self, name: str) -> None:
        """A page overrides this where setting one field implies another."""

    def do_link(self, fragment: str) -> None:
        """Take the state of a link: what it names, and the defaults for the rest."""
        given = fields_of(fragment)
        for name, field in self.fields.items():
            # Text too long for a link is kept, since no link could bring it back.
            if name not in given and fits_link(self.texts[name]):
                self.enter(name, field.text, implying=False)
        self.do_set(fragment)

    def do_set(self, fragment: str) -> None:
        given = fields_of(fragment)
        for name in [name for name in given if name not in self.fields][:5]:
            self.notices.append(_("The link's field {name} is unknown.").format(name=quoted(name)))
        for name in filter(given.__contains__, self.fields):
            self.enter(name, given[name])
            if name in self.refused:
                message = _("The link's field {name} was not used: {reason}.")
                self.notices.append(message.format(name=quoted(name), reason=self.refused[name][1]))

    def linked_texts(self) -> dict[str, str]:
        return {name: text for name, text in self.texts.items() if text != self.fields[name].text}

    @property
    def unlinked(self) -> list[str]:
        """The fields whose text is too long for a link."""
        return [name for name, text in self.linked_texts().items() if not fits_link(text)]

    @property
    def link(self) -> str:
        texts = self.linked_texts()
        return fragment_of(**{name: text for name, text in texts.items() if fits_link(text)})

    def leave(self) -> dict[str, Any]:
        """What a new page of this kind needs, as its `earlier`, to carry on."""
        self.jobs.clear()
        typed = {name: text for name, (text, _reason) in self.refused.items()}
        kept = {name: getattr(self, name) for name in self.kept}
        return self.earlier or {
            "link": self.link,
            "texts": self.texts,
            "typed": typed,
            "kept": kept,
        }

    def come_back(self, fragment: str) -> None:
        """By the link that it was left at, all is as it was. Another link sets the fields."""
        earlier, self.earlier = self.earlier, {}
        self.do_link(fragment)
        given = fields_of(fragment)
        same = given == fields_of(earlier["link"])
        for name, text in earlier["texts"].items():
            if same or not (fits_link(text) or name in given):
                self.enter(name, text, implying=False)
        for name, text in earlier["typed"].items() if same else ():
            self.enter(name, text, implying=False)
        for name, value in earlier["kept"].items():
            setattr(self, name, value)
        for name in self.figures if any(earlier["kept"].values()) else ():
            self.mark_stale(name)

    def do_extra_files(self, count: str, *_control: str) -> None:
        """Several files were dropped where one is taken."""
        check_count(int(count), 1)

    def do_share(self, address: str) -> None:
        self.address = address

    @property
    def shared_link(self) -> str:
        return self.link

    @figure("address", "entries")
    def qr_code(self) -> Markup:
        address = f"{self.address}#{self.shared_link}".removesuffix("#")
        return qr_picture(address, bool(self.unlinked)) if self.address else Markup()

    # Output

    def mark_stale(self, name: str, *events: Any) -> None:
        self.jobs[name] = None
        self.stale.add(name)

    def outdated_runs(self) -> set[str]:
        """The figures that show a run which the reader started, and whose input has changed."""
        return set()

    def dependents(self, name: str) -> list[str]:
        return [figure for figure, params in self.figures.items() if name in params]

    def work(self, seconds: float = SLICE_SECONDS) -> None:
        """Draw every quick figure, then go on with the slow ones for one slice of time."""
        deadline = time.perf_counter() + seconds
        fresh = [name for name in self.panes if name in self.jobs and self.jobs[name] is None]
        for name in fresh:
            self.advance(name)
        for name in self.panes:
            while name in self.jobs and time.perf_counter() < deadline:
                self.advance(name)
        progress = {name: self.progress.get(name, 0) for name in self.jobs}
        self.status.object = json.dumps(
            {
                "serial": self.serial,
                "link": self.link,
                "unlinked": self.unlinked,
                "notices": self.notices,
                "progress": progress,
                "pending": [name for name in self.stale if self.figures[name] != ("entries",)],
                "changed": list(self.outdated_runs()),
                "refused": {name: self.dependents(name) for name in self.refused},
                "errand": self.errand,
            }
        )

    def advance(self, name: str) -> None:
        try:
            if (job := self.jobs[name]) is None:
                drawn = getattr(self, name)()
                if isinstance(drawn, Generator):
                    self.jobs[name], self.progress[name] = drawn, 0
                    return
            else:
                step = next(job)
                self.progress[name] = step[0] if isinstance(step, tuple) else step
                if isinstance(step, tuple):
                    self.paint(name, step[1])
                return
        except StopIteration as finished:
            drawn = finished.value
        except Exception as error:  # the other figures go on, and so does this one, next time
            drawn = tag("p", apology(error), class_="problem fault", role="alert")
        self.paint(name, drawn)
        del self.jobs[name]

    def paint(self, name: str, markup: Markup) -> None:
        self.panes[name].object = str(markup)
        self.stale.discard(name)

    def render(self) -> dict[str, str]:
        """Finish all work, and give every figure's markup."""
        while self.jobs:
            self.work()
        return {name: pane.object for name, pane in self.panes.items()}


def fragment_of(**texts: object) -> str:
    return urlencode(texts, safe=",:", quote_via=quote)


def fields_of(fragment: str) -> dict[str, str]:
    # A bare "+" in a hand-written link belongs to a number, such as 1e+8.
    pairs = parse_qsl(fragment.lstrip("#").replace("+", "%2B"), keep_blank_values=True)
    return {name.strip().lower(): text for name, text in pairs}


def fits_link(text: str) -> bool:
    return len(text) <= LONGEST_LINK and len(quote(text, safe=",:")) <= LONGEST_LINK


def apology(error: Exception) -> str:
    logging.getLogger("floatlab").error("an update failed", exc_info=error)
    message = _("This update failed, by a fault in floatlab ({kind}: {error}). Try other input.")
    return message.format(kind=type(error).__name__, error=error)
