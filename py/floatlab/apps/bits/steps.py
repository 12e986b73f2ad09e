"""The step from one value to the next, at every size and in every format."""

import math

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup
from numpy.typing import NDArray

from floatlab.apps.bits.state import BitsState
from floatlab.apps.kit.layers import Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.markup import about, join, literal, say, sentence, snippet, tinted
from floatlab.apps.kit.plots import Plot, series_in_words
from floatlab.apps.kit.section import Section, figure
from floatlab.experiments.inspector import store_exact
from floatlab.floats.formats import BF16, E4M3, E5M2, FP16, FP32, FP64, TF32, Format
from floatlab.floats.rounding import step_at
from floatlab.i18n import _, listing

_TINTS = {  # in the order of drawing
    FP64: "faint",
    TF32: "faint",
    FP32: "faint",
    E4M3: "truth",
    E5M2: "loss",
    FP16: "a",
    BF16: "b",
}
_LABEL_PLACES = {  # dx, dy and alignment, clear of the neighbouring staircases
    E4M3: (0, -12, "right"),
    E5M2: (0, -12, "right"),
    FP16: (2, 12, "left"),
    BF16: (4, -5, "left"),
}
_Floats = NDArray[np.float64]


class Steps(Section):
    state: BitsState

    @figure("value")
    def steps(self) -> Markup:
        half, brain = store_exact(self.state.value, FP16), store_exact(self.state.value, BF16)
        names = {"fp16": tinted("FP16", "a", "FP16"), "bf16": tinted("BF16", "b", "BF16")}
        if half.step and brain.step:
            message = _("At your number {fp16} steps by {half}, and {bf16} by {brain}.")
            here = say(message, **names, half=about(half.step), brain=about(brain.step))
        elif math.isnan(half.value):
            here = say(_("NaN has no size, and so no step."))
        else:
            here = say(_("Your number is beyond {fp16}."), **names)
        ends = say(
            _("{fp16} ends at {half}; {bf16} goes on to {brain}."),
            **names,
            half=about(FP16.largest),
            brain=about(BF16.largest),
        )
        size = abs(store_exact(self.state.value, FP64).value)
        return join(
            self.views.plot(StepsPlot).update(size),
            sentence(here, ends),
            snippet(
                "from floatlab.floats.formats import BF16, FP16",
                "from floatlab.floats.spacing import step_near",
                "",
                f"print(step_near({literal(size)}, FP16), step_near({literal(size)}, BF16))",
            ),
        )


class StepsPlot(Plot):
    """A staircase for each format, from its smallest value to its largest."""

    def __init__(self) -> None:
        super().__init__(x="log", y="log")
        self.figure.update(min_border_right=62, min_border_top=22)
        self.stairs = Lines(self, "stairs")
        tooltips = {_("format"): "formats", _("size"): "x", _("step"): "y"}
        self.corners = Dots(self, "corners", alpha=0, tooltips=tooltips)
        self.ends = Dots(self, "ends", tint=Field("tint"))
        self.names = Labels(self)
        self.marker = Lines(self, "marker")
        self.marker_name = Labels(self, "marker_label")
        self._in_words: list[str] = []

    def update(self, size: float) -> Markup:
        """`size` is marked, and the axis grows to reach it within FP32's range."""
        before = self.x.low, self.x.high
        self.x.cover([2e-10, 5e9, *([size] if 1e-46 < size < 1e39 else [])])
        if (self.x.low, self.x.high) != before:  # most numbers move only the marker
            self.y.set(self.x.low / 1000, self.x.high / 10)
            self._show_formats()
        marked = [size] if self.x.low <= size <= self.x.high else []
        self.marker.show(Line(x, [0, math.inf], "ink", 1.25, dashed=True) for x in marked)
        self.marker_name.show(Label(x, math.inf, _("your number"), "ink", dy=-10) for x in marked)
        return self.markup(
            _("The step between values against their size, for each format"),
            self._in_words,
            x_label=_("size of the number"),
            y_label=_("step to the next value"),
            kind="tall",
        )

    def _show_formats(self) -> None:
        every = {format: self._corners(format) for format in _TINTS}
        shown = {format: corners for format, corners in every.items() if len(corners[0])}
        self.stairs.show(_staircase(format, *corners) for format, corners in shown.items())
        names = {format: _name(format, xs[-1], ys[-1]) for format, (xs, ys) in shown.items()}
        self.names.show(names.values())
        ends = [name for format, name in names.items() if name.x == format.largest]
        self.ends.show(
            [end.x for end in ends],
            [end.y for end in ends],
            tint=[end.tint for end in ends],
            series=[end.series for end in ends],
        )

        # FP16's stairs lie on TF32's, so one tooltip names both.
        sharing: dict[tuple[float, float], list[str]] = {}
        for format, (sizes, steps) in shown.items():
            for corner in zip(sizes.tolist(), steps.tolist(), strict=True):
                sharing.setdefault(corner, []).append(format.label)
        xs, ys = zip(*sharing, strict=True)
        self.corners.show(xs, ys, formats=[listing(labels) for labels in sharing.values()])
        self._in_words = [
            series_in_words(format.label, *corners, most=4) for format, corners in shown.items()
        ]

    def _corners(self, format: Format) -> tuple[_Floats, _Floats]:
        """Both ends of a staircase and the powers of two between, with the step at each."""
        low, high = max(format.smallest_subnormal, self.x.low), min(format.largest, self.x.high)
        sizes = np.array([low, *2.0 ** np.arange(math.frexp(low)[1], math.frexp(high)[1]), high])
        steps = step_at(format, sizes)
        return sizes[steps >= self.y.low], steps[steps >= self.y.low]


def _staircase(format: Format, sizes: _Floats, steps: _Floats) -> Line:
    width = 2.25 if format in (FP16, BF16) else 1.25
    xs, ys = np.repeat(sizes, 2)[1:], np.repeat(steps, 2)[:-1]
    return Line(xs, ys, _TINTS[format], width, series=format.label)


def _name(format: Format, size: float, step: float) -> Label:
    """At the end of a staircase, with an arrow if the format goes on beyond the plot."""
    tint = _TINTS[format].replace("faint", "muted")
    text = f"{format.label} →" if size < format.largest else format.label
    dx, dy, align = _LABEL_PLACES.get(format, (4, 5, "left"))
    return Label(size, step, text, tint, True, dx, dy, align, series=format.label)
