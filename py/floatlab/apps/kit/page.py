"""A chapter as a Panel app: its state, its sections, and the scheduler that draws them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

import numpy as np
import panel as pn
from markupsafe import Markup

from floatlab.apps.kit.sandbox import SandboxJob
from floatlab.apps.kit.scheduler import SLICE_SECONDS, Scheduler, error_message
from floatlab.apps.kit.section import Section
from floatlab.apps.kit.sharing import Sharing
from floatlab.apps.kit.snippets import Snippets
from floatlab.apps.kit.state import SavedInput, State
from floatlab.apps.kit.views import Views
from floatlab.errors import InputError
from floatlab.floats.arrays import Namespace
from floatlab.i18n import current_language, using_language


class Status(TypedDict):
    """What the browser shows around the figures. `site/js/outdated.js` reads the last three."""

    link: str
    unlinked: list[str]
    notices: list[str]
    progress: dict[str, float]
    sandbox_job: SandboxJob | None
    pending: list[str]
    changed: list[str]
    refused: dict[str, list[str]]


@dataclass(frozen=True)
class SavedPage:
    """What a new page of the same chapter needs to carry on where the reader left off."""

    input: SavedInput
    kept: list[dict[str, object]]  # of the state, then of each section


class Page(pn.viewable.Viewer):
    state_class: type[State] = State
    section_classes: tuple[type[Section], ...] = ()
    previewed: tuple[str, ...] = ()  # radio buttons that are answered before Python arrives

    def __init__(self, xp: Namespace = np, language: str | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.language = language or current_language()
        self.saved: SavedPage | None = None  # restored when the first link arrives
        self.views = Views()
        with using_language(self.language):
            self.state = self.state_class(xp)
            classes: list[type[Section]] = [Sharing, *self.section_classes]
            self.sections = [cls(self.state, self.views) for cls in classes]
        self._snippets = Snippets(self.state, self.views, self._repaint)
        self._parts: list[State | Section] = [self.state, *self.sections, self._snippets]

        owners = {
            name: part
            for part in self._parts
            for cls in type(part).__mro__[::-1]
            for name, member in vars(cls).items()
            if hasattr(member, "figure_params")
        }
        methods = {name: getattr(part, name) for name, part in owners.items()}
        self.figures: dict[str, str] = {}  # the markup of those that have been drawn
        self._drawn: dict[str, str] = {}  # the same, before `Snippets.decorate`
        self.on_paint: Callable[[str], None] = lambda name: None
        self.scheduler = Scheduler(methods, self._paint)
        self._params = {name: method.figure_params for name, method in methods.items()}
        for name, part in owners.items():
            for each in self._params[name]:
                owner = part if each in part.param else self.state
                owner.param.watch(partial(self.scheduler.mark_stale, name), each, onlychanged=False)

    def __panel__(self) -> pn.viewable.Viewable:
        """Each display gets a page of its own, since a Bokeh figure can be in only one place."""
        from floatlab.apps.kit.component import ChapterComponent  # the site has no use for it

        page = type(self)(self.state.xp, self.language)
        page.receive([("link", self.state.link)])
        return ChapterComponent(page, self.language, on_gpu=self.state.xp is not np)

    show = pn.viewable.ServableMixin.show  # type: ignore[assignment]  # a display for each visitor

    def receive(self, events: Iterable[tuple[str, str]]) -> None:
        """Take input. Each event is a field and its text, a slider and its stop, or an action."""
        self.state.notices, outdated = [], self._outdated_figures()
        with using_language(self.language):
            for target, text in events:
                try:
                    self._dispatch(target, text)
                except InputError as error:
                    self.state.notices.append(str(error))
                except Exception as error:  # a fault of ours must not take the page down
                    self.state.notices.append(error_message(error))
        for name in outdated ^ self._outdated_figures():
            self.scheduler.mark_stale(name)

    def work(self, seconds: float = SLICE_SECONDS) -> None:
        """Draw for one slice of time."""
        with using_language(self.language):
            if self.scheduler.jobs:
                self.scheduler.work(seconds)
            elif self.scheduler.idle_jobs and seconds:
                self.scheduler.work_while_idle()

    def render(self) -> dict[str, str]:
        """Finish all work, and return every figure's markup."""
        while self.scheduler.jobs:
            self.work()
        return dict(self.figures)

    def prerender(self) -> dict[str, str]:
        """As `render`, with each plot's JSON in its markup, so that it needs no Python."""
        return {name: self.views.with_snapshots(html) for name, html in self.render().items()}

    @property
    def status(self) -> Status:
        state, scheduler = self.state, self.scheduler
        return {
            "link": state.link,
            "unlinked": state.unlinked + self._snippets.unlinked,
            "notices": list(state.notices),
            "progress": {name: float(scheduler.progress.get(name, 0)) for name in scheduler.jobs},
            "sandbox_job": state.sandbox.job,
            "pending": [name for name in scheduler.stale if self._params[name] != ("entries",)],
            "changed": list(self._outdated_figures()),
            "refused": {field: self.dependents(field) for field in state.refused},
        }

    def dependents(self, field: str) -> list[str]:
        """The figures that are drawn again when the field changes."""
        return [name for name, params in self._params.items() if field in params]

    def close(self) -> SavedPage:
        """Stop all work."""
        with using_language(self.language):
            self.state.sandbox.stop("button")
            for section in self.sections:
                section.close()
        self.scheduler.jobs.clear()
        self.scheduler.idle_jobs.clear()
        kept = [{name: getattr(part, name) for name in part.kept} for part in self._parts]
        return self.saved or SavedPage(self.state.save(), kept)

    def _dispatch(self, target: str, text: str) -> None:
        name, _colon, detail = target.partition(":")
        if name == "link":
            self._open_link(text)
        elif name in self.state.fields:
            is_stop = detail == "stop"
            self.state.enter(name, self.state.fields[name].stops[int(text)] if is_stop else text)
        else:
            owner = next((part for part in self._parts if hasattr(part, f"do_{name}")), self.state)
            getattr(owner, f"do_{name}")(text, *([detail] if detail else []))

    def _open_link(self, fragment: str) -> None:
        saved, self.saved = self.saved, None
        self.state.do_link(fragment)
        for section in self.sections:
            section.link_opened(fragment)
        if saved:
            self.state.restore(saved.input, fragment)
            for part, kept in zip(self._parts, saved.kept, strict=True):
                for name, value in kept.items():
                    setattr(part, name, value)
            if any(value for kept in saved.kept for value in kept.values()):
                for name in self._params:
                    self.scheduler.mark_stale(name)

    def _outdated_figures(self) -> set[str]:
        return {name for section in self.sections for name in section.outdated_figures()}

    def _paint(self, name: str, drawn: object) -> None:
        markup = drawn if isinstance(drawn, Markup) else self.views.place(name, drawn)
        self._drawn[name] = str(markup)
        self._repaint(name, always=markup is not drawn)  # a new view has the same slot

    def _repaint(self, name: str, always: bool = False) -> None:
        """Show a figure as it was last drawn, with its code's editor as it is now."""
        if name not in self._drawn:  # the reader has it pre-rendered
            if name in self.scheduler.idle_jobs:
                self.scheduler.mark_stale(name)
            return
        markup = self._snippets.decorate(name, self._drawn[name])
        if always or self.figures.get(name) != markup:
            self.figures[name] = markup
            self.on_paint(name)
