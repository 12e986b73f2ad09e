"""Plots as SVG. Positions are percentages, so a plot fits any width and its text keeps its size."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit.markup import minus, tag, unseen
from floatlab.apps.kit.svg import DOT, canvas, text_at
from floatlab.floats.arrays import Array
from floatlab.floats.text import brief
from floatlab.i18n import _, clauses, titled

ZERO_STRIP = 7  # percent of a log axis that is set aside for 0
#   # not "h0": on a zoomed page, Firefox draws a stroke of no length as a long one


@dataclass(frozen=True)
class Axis:
    """On a log axis, `low` and `high` are powers of ten."""

    low: float
    high: float
    label: str = ""
    log: bool = False
    zero: bool = False
    ticks: Mapping[float, str] = field(default_factory=dict)

    @classmethod
    def covering(cls, values: Iterable[float], label: str, zero: bool = False) -> "Axis":
        powers = [math.log10(value) for value in values if 0 < value < math.inf] or [0]
        low, high = math.floor(min(powers) - 0.1), math.ceil(max(powers) + 0.1)
        return cls(max(low, -323), min(high, 308), label, log=True, zero=zero)

    def percent(self, values: Array) -> Array:
        """Whatever is off the scale sits at its end."""
        values = np.asarray(values, dtype=float)
        with np.errstate(all="ignore"):
            along = ((np.log10(values) if self.log else values) - self.low) / (self.high - self.low)
        start = ZERO_STRIP if self.zero else 0
        return np.where(self.zero & (values == 0), 0, start + (100 - start) * along.clip(0, 1))

    def value_at(self, fraction: float) -> float:
        """The inverse, on a log axis."""
        start = ZERO_STRIP if self.zero else 0
        along = (100 * min(fraction, 1) - start) / (100 - start)
        return 0.0 if along < 0 else float(10 ** (self.low + along * (self.high - self.low)))

    def tick_labels(self, most: int) -> Mapping[float, str]:
        if self.ticks or not self.log:
            return self.ticks
        every = math.ceil((self.high - self.low + 1) / most)
        first = math.ceil(self.low) + self.zero  # leave room for the label of 0
        powers = [power for power in range(first, int(self.high) + 1) if power % every == 0]
        labels = {10.0**p: brief(10.0**p) if -3 < p < 3 else f"1e{p}" for p in powers}
        return {0: "0"} | labels if self.zero else labels


class Plot:
    def __init__(self, x: Axis, y: Axis) -> None:
        self.x, self.y = x, y
        self.shapes: list[str] = []  # stretched with the plot
        self.marks: list[Markup] = []  # placed on it
        self.told: list[str] = []  # the same in words

    def points(self, xs: Array, ys: Array) -> list[str]:
        across, up = np.broadcast_arrays(self.x.percent(xs), 100 - self.y.percent(ys))
        pairs = zip(across.ravel().tolist(), up.ravel().tolist(), strict=True)
        return [f"{x:.2f} {y:.2f}" for x, y in pairs if not math.isnan(x + y)]

    def path(self, commands: str, kind: str) -> None:
        self.shapes.append(f'<path class="{kind}" d="{commands}"/>')

    def line(self, xs: Array, ys: Array, kind: str) -> None:
        if len(set(points := self.points(xs, ys))) > 1:
            self.path("M" + "L".join(points), f"line {kind}")

    def band(self, xs: Array, lows: Array, highs: Array, kind: str) -> None:
        if points := self.points(xs, lows) + self.points(xs, highs)[::-1]:
            self.path("M" + "L".join(points) + "Z", f"band {kind}")

    def dots(self, xs: Array, ys: Array, kind: str) -> None:
        self.path("".join(f"M{point}{DOT}" for point in self.points(xs, ys)), f"dots {kind}")

    def bars(self, xs: Array, heights: Array, kind: str) -> None:
        pairs = zip(self.points(xs, 0), self.points(xs, heights), strict=True)
        self.path("".join(f"M{foot}L{top}" for foot, top in pairs), f"bars {kind}")

    def upright(self, x: float, kind: str, top: float = math.inf) -> None:
        self.line(x, [-math.inf if not self.y.log else 0, top], kind)

    def label(
        self, x: float, y: float, text: str, kind: str = "", dy: int = -9, side: str = ""
    ) -> None:
        """Unless a side is given, a label near an edge turns inwards."""
        across, up = float(self.x.percent(x)), float(self.y.percent(y))
        if not math.isnan(across + up):
            side = side or inwards(across)
            self.marks.append(text_at(across, 100 - up, text, kind, side, dy=dy))

    def mark(self, x: float, y: float, text: str, kind: str, dy: int = -12) -> None:
        self.dots(x, y, f"halo {kind}")
        self.dots(x, y, f"large {kind}")
        self.label(x, y, text, f"strong {kind}", dy)

    def tell(self, name: str, xs: Array, ys: Array, most: int = 12) -> None:
        """A series in words. Of a long one, evenly spaced points, with both ends."""
        places = np.linspace(0, len(xs) - 1, min(len(xs), most)).round().astype(int).tolist()
        point = _("{y} at {x}")
        points = clauses(point.format(x=in_words(xs[n]), y=in_words(ys[n])) for n in places)
        self.told.append(titled(name, points))

    def tell_range(self, name: str, values: Array) -> None:
        """A cloud of dots in words."""
        if len(values):
            ordered = np.sort(values)
            low, middle, high = (in_words(ordered[n]) for n in (0, (len(values) - 1) // 2, -1))
            message = _("{name}: {n:,} in all, from {low} to {high}, with {middle} in the middle")
            self.told.append(
                message.format(name=name, n=len(values), low=low, middle=middle, high=high)
            )

    def draw(self, description: str, kind: str = "", pick: str | None = None) -> Markup:
        """With `pick`, a click sends that action its place, as fractions of the two axes."""
        grid, ticks = [], []
        for value, text in self.x.tick_labels(7).items():
            across = float(self.x.percent(value))
            grid.append(f"M{across:.2f} 0V100")
            side = "middle" if len(text) < 10 else inwards(across)
            ticks.append(text_at(across, 100, minus(text), "tick", side, dy=18))
        for value, text in self.y.tick_labels(6).items():
            down = 100 - float(self.y.percent(value))
            grid.append(f"M0 {down:.2f}H100")
            ticks.append(text_at(0, down, text, "tick", "end", dx=-7, dy=4))
        shapes = [
            f'<path class="grid" d="{"".join(grid)}"/>',
            '<path class="axis" d="M0 100H100"/>',
        ]
        picture = canvas([*shapes, *self.shapes], [*ticks, *self.marks], description)
        return tag(
            "div",
            self.y.label and tag("div", "↑ ", self.y.label, class_="y-label"),
            tag("div", picture, class_="area", data_pick=pick),
            self.x.label and tag("div", self.x.label, " →", class_="x-label"),
            unseen(self.told),
            class_=f"plot svg {kind}",
        )


def in_words(value: float | str) -> str:
    return value if isinstance(value, str) else minus(brief(value, 4))


def inwards(across: float) -> str:
    return "start" if across < 18 else "end" if across > 82 else "middle"
