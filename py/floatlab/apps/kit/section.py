"""A section of a chapter: figures that are drawn from the chapter's state."""

from collections.abc import Callable, Generator
from typing import TypeVar

import param
from markupsafe import Markup

from floatlab.apps.kit.state import State
from floatlab.apps.kit.views import Views

# A slow figure yields the fraction done, perhaps with a picture of the work so far.
Slow = Generator[float | tuple[float, Markup], None, Markup]
Method = TypeVar("Method", bound=Callable[..., object])


def figure(*params: str) -> Callable[[Method], Method]:
    """Mark a method as a figure that is drawn again when one of `params` changes.

    They are params of the section, or else of the state. The method returns markup, a Bokeh figure
    or a Panel object. If it is slow it is a generator, and input is taken up between its yields.
    """

    def mark(method: Method) -> Method:
        method.figure_params = params  # type: ignore[attr-defined]
        return method

    return mark


class Section(param.Parameterized):
    """Holds `@figure` methods, and the params and `do_` actions that no other section needs."""

    kept: tuple[str, ...] = ()  # attributes that outlast a change of chapter or language

    def __init__(self, state: State, views: Views) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.state, self.views = state, views

    def link_opened(self, fragment: str) -> None:
        """Called after the state has taken a link. Reset is the empty link."""

    def outdated_figures(self) -> set[str]:
        """The figures that show a run which the reader started, and whose input has changed."""
        return set()

    def close(self) -> None:
        """Called when the reader leaves the page, before `kept` is read."""
