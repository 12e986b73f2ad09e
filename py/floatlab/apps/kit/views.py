"""The Bokeh figures and Panel objects of a page. Markup holds a named slot for each."""

import json
import re
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from bokeh.document import Document
from bokeh.embed import json_item
from bokeh.model import Model
from bokeh.models import Plot as BokehPlot
from markupsafe import Markup

from floatlab.apps.kit.markup import tag
from floatlab.apps.kit.plots import Plot
from floatlab.apps.kit.shipped import check_shipped

if TYPE_CHECKING:
    from panel.viewable import Viewable

View: TypeAlias = "BokehPlot | Viewable"
AnyPlot = TypeVar("AnyPlot", bound=Plot)

_SLOT = re.compile(r'<div data-bokeh="([\w-]+)"')  # in a reader's text, "<" would be escaped


class Views:
    def __init__(self) -> None:
        self.by_name: dict[str, View] = {}
        self._plots: dict[str, Plot] = {}
        self._placed: dict[str, object] = {}  # what a figure's method returned, if not markup
        self._roots: dict[str, Model] = {}  # and its model

    def plot(self, kind: type[AnyPlot], key: str = "") -> AnyPlot:
        """The page's one plot of this class and key, which is built on first use."""
        name = f"{kind.__name__}-{key}".rstrip("-")
        if not isinstance(plot := self._plots.get(name), kind):
            plot = self._plots[name] = kind()
            plot.figure.name, self.by_name[name] = name, plot.figure
        return plot

    def place(self, name: str, content: object) -> Markup:
        """A slot for a Bokeh figure, or for anything else that Panel can show."""
        import panel as pn  # a saved report has only Bokeh figures, and is made sooner without it

        if self._placed.get(name) is not content:
            self._placed[name], view = content, self.by_name.get(name)
            if isinstance(content, BokehPlot):
                self.by_name[name] = content
            elif isinstance(view, pn.Column):
                view[:] = [content]  # Panel then lets go of what was there
                if name in self._roots:
                    check_shipped(name, self._roots[name])
            else:
                self.by_name[name] = pn.Column(content)
        return tag("div", data_bokeh=name, data_own=True, class_="view")

    @property
    def has_widgets(self) -> bool:
        """Whether the browser needs more scripts than Bokeh's first."""
        return not all(isinstance(view, BokehPlot) for view in self.by_name.values())

    def model(self, name: str, document: Document) -> Model:
        """The view as a root for `document`."""
        view = self.by_name[name]
        root: Model = view if isinstance(view, BokehPlot) else view.get_root(document)
        if name in self._placed:
            check_shipped(name, root)
            self._roots[name] = root
        root.name = name
        return root

    def with_snapshots(self, markup: str) -> str:
        """Put each Bokeh figure's JSON in its slot. A widget would be of no use without Python."""

        def filled(slot: re.Match[str]) -> str:
            if not isinstance(view := self.by_name[slot[1]], BokehPlot):
                return slot[0]
            document = json_item(view)["doc"]
            document.pop("defs", None)  # other models than Bokeh's own, which a figure does not use
            text = _renumbered(json.dumps(document, separators=(",", ":")))
            for character in "&'<":
                text = text.replace(character, f"&#{ord(character)};")
            return f"{slot[0]} data-snapshot='{text}'"

        return _SLOT.sub(filled, markup)


def names_in(markup: str) -> list[str]:
    """The views that have a slot in the markup."""
    return _SLOT.findall(markup)


def _renumbered(document: str) -> str:
    """Bokeh's ids count all models ever made. With these, equal figures have equal JSON."""
    ids: dict[str, int] = {}
    return re.sub(r'"id":"[^"]+"', lambda id: f'"id":"{ids.setdefault(id[0], len(ids))}"', document)
