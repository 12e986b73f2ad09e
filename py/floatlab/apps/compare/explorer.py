"""The two plots whose points are elements: zooming the map, and opening an element."""

import numpy as np
from markupsafe import Markup

from floatlab.apps.compare import findings
from floatlab.apps.compare.elements import element_details, element_sentence
from floatlab.apps.compare.gap_plot import GapPlot
from floatlab.apps.compare.map_plot import MapPlot, spans_in_view
from floatlab.apps.compare.positions import index_text, zoom_text
from floatlab.apps.compare.results import with_report
from floatlab.apps.compare.state import SHOWN, CompareState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import join, note, sentence, tag
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.compare.comparison import Comparison
from floatlab.compare.measure.elements import Elements
from floatlab.compare.measure.error_map import MAP_COLUMNS, MAP_ROWS, ErrorMap, map_window
from floatlab.compare.measure.windows import Window, worst_place
from floatlab.compare.report import Report
from floatlab.compare.work import Work, finish
from floatlab.i18n import _


class Explorer(Section):
    state: CompareState
    _zoomed: tuple[Comparison, ErrorMap] | None = None  # the last window that was measured

    @figure(*SHOWN, "element")
    def mismatches(self) -> Slow:
        def draw(report: Report) -> Markup:
            tensor = self.state.chosen(report)
            opened = self._opened(tensor)
            words = opened and element_sentence(opened, tensor.scan.layout)
            plot = tensor.charts and [
                self.views.plot(GapPlot).update(tensor.charts, opened, "pick"),
                tag("p", words or _("Click a dot, or an index, to open it."), class_="opened"),
            ]
            return findings.mismatches(tensor, plot, lambda at, index: ui.button(index, "pick", at))

        return with_report(self.state, draw)

    @figure(*SHOWN, "zoom", "element")
    def places(self) -> Slow:
        def draw(report: Report) -> Slow:
            tensor = self.state.chosen(report)
            assert tensor.charts
            whole, window = tensor.charts.map, self._window(tensor)
            shown = whole if window.is_whole else (yield from self._measured(tensor, window))
            plot = self.views.plot(MapPlot).update(whole, shown, self._place(tensor), "pick", "pan")
            return findings.places(tensor, [plot, note(_extent(shown))])

        return with_report(self.state, draw)

    @figure("entries")
    def element_settings(self) -> Markup:
        arrows = [
            ui.button(arrow, "step", offsets, aria_label=label, title=label)
            for arrow, offsets, label in (
                ("←", "0,-1", _("Previous column")),
                ("→", "0,1", _("Next column")),
                ("↑", "-1,0", _("Previous row")),
                ("↓", "1,0", _("Next row")),
            )
        ]
        return ui.row(
            ui.entry(self.state, "element", _("Index"), kind="index"),
            tag("div", arrows, class_="beside"),
            tag(
                "div",
                ui.button(_("Worst in view"), "worst"),
                ui.button(_("Zoom to it"), "closer"),
                class_="beside",
            ),
        )

    @figure(*SHOWN, "element")
    def opened_element(self) -> Slow:
        report = yield from self.state.result()
        if not isinstance(report, Report):
            return join()
        tensor = self.state.chosen(report)
        if opened := self._opened(tensor):
            return join(
                sentence(element_sentence(opened, tensor.scan.layout)),
                element_details(opened, self.state.pair(tensor), tensor.scan.tolerance),
            )
        if self.state.element is None:
            return note(_("Click a cell to open its worst element, or type an index."))
        message = _("There is no element {index} in a tensor of shape {shape}.").format(
            index=list(self.state.element), shape=tensor.scan.layout.shape
        )
        return tag("p", message, class_="says problem", role="alert")

    def do_pan(self, limits: str) -> None:
        """The reader has zoomed or moved the map."""
        plot, spans = self.views.plot(MapPlot), spans_in_view(limits)
        if plot.in_view:
            plot.in_view = Window.inside(plot.in_view.layout, *spans)
            self.state.enter("zoom", zoom_text(plot.in_view))
        elif tensor := self._tensor():  # it was the pre-rendered map, and Python's is yet to come
            self.state.enter("zoom", zoom_text(Window.inside(tensor.scan.layout, *spans)))

    def do_pick(self, corners: str) -> None:
        """Open the worst element between some flat positions."""
        places = [int(place) for place in corners.split(",")]
        if (tensor := self._tensor()) and max(places) < tensor.scan.layout.size:
            self._open(tensor, self._worst(tensor, Window.between(tensor.scan.layout, *places)))

    def do_worst(self, _text: str) -> None:
        if tensor := self._tensor():
            self._open(tensor, self._worst(tensor, self._window(tensor)))

    def do_closer(self, _text: str) -> None:
        if tensor := self._tensor():
            self._open(tensor, place := self._place_or_worst(tensor))
            window = Window.around(tensor.scan.layout, place, MAP_ROWS // 2, MAP_COLUMNS // 2)
            self.state.enter("zoom", zoom_text(window))

    def do_step(self, offsets: str) -> None:
        """Open a neighbour. The map follows if that one is out of view."""
        if not (tensor := self._tensor()):
            return
        layout, window = tensor.scan.layout, self._window(tensor)
        down, across = map(int, offsets.split(","))
        row, column = divmod(self._place_or_worst(tensor), layout.width)
        row = min(max(row + down, 0), layout.height - 1)
        column = min(max(column + across, 0), layout.width - 1)
        self._open(tensor, place := row * layout.width + column)
        if row not in window.rows or column not in window.columns:
            moved = Window.around(layout, place, len(window.rows), len(window.columns))
            self.state.enter("zoom", zoom_text(moved))

    def _tensor(self) -> Comparison | None:
        report = self.state.finished_report()
        return self.state.chosen(report) if report else None

    def _window(self, tensor: Comparison) -> Window:
        layout, zoom = tensor.scan.layout, self.state.zoom
        return Window.inside(layout, *zoom) if zoom else Window.whole(layout)

    def _measured(self, tensor: Comparison, window: Window) -> Work[ErrorMap]:
        if not self._zoomed or (self._zoomed[0], self._zoomed[1].window) != (tensor, window):
            work = map_window(self.state.pair(tensor), tensor.scan.tolerance, window)
            self._zoomed = tensor, (yield from work)
        return self._zoomed[1]

    def _worst(self, tensor: Comparison, window: Window) -> int:
        if window.is_whole and tensor.scan.worst:  # the comparison has found it already
            return tensor.scan.worst[0].place
        return finish(worst_place(self.state.pair(tensor), tensor.scan.tolerance, window))

    def _place(self, tensor: Comparison) -> int | None:
        index = self.state.element
        return None if index is None else tensor.scan.layout.place(index)

    def _place_or_worst(self, tensor: Comparison) -> int:
        place = self._place(tensor)
        return self._worst(tensor, self._window(tensor)) if place is None else place

    def _open(self, tensor: Comparison, place: int) -> None:
        self.state.enter("element", index_text(tensor.scan.layout, place))

    def _opened(self, tensor: Comparison) -> Elements | None:
        if (place := self._place(tensor)) is None:
            return None
        return Elements.at(self.state.pair(tensor), tensor.scan.tolerance, np.array([place]))


def _extent(shown: ErrorMap) -> str:
    if shown.elements:
        return _("Each cell is one element.")
    message = _("Each cell covers up to {rows:,} × {columns:,} elements. Zoom in for single ones.")
    rows, columns = (int(np.diff(edges).max()) for edges in shown.edges)
    return message.format(rows=rows, columns=columns)
