"""Many sums at once: a histogram over random orders, and error against length."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit.plot import Axis, Plot, text_at
from floatlab.floats.arrays import Array
from floatlab.floats.formats import Format
from floatlab.floats.text import brief, show
from floatlab.i18n import _, titled

BINS = 40


def histogram(results: Array, marks: Sequence[tuple[float, str, str]]) -> Markup | None:
    """Each mark is a number, its label and its colour."""
    finite = results[np.isfinite(results)]
    if not len(finite):
        return None
    marks = [mark for mark in marks if math.isfinite(mark[0])]
    ends = [*(x for x, _label, _colour in marks), float(finite.min()), float(finite.max())]
    low, high = min(ends), max(ends)

    def along(values: Array) -> Array:
        if low == high:
            return values * 0 + 0.5
        scale = 0.5 if high - low == math.inf else 1
        return (values * scale - low * scale) / (high * scale - low * scale)

    places = along(finite)
    if len(np.unique(places)) > BINS:
        places = np.rint(places * BINS) / BINS
    places, counts = np.unique(places, return_counts=True)
    digits = next(
        (
            n
            for n in range(3, 17)
            if abs(float(brief(low, n)) - low) + abs(float(brief(high, n)) - high)
            <= (high - low) / 20
        ),
        17,
    )
    ticks = {along(end): brief(end, digits) for end in (low, high)}
    if (
        len(places) <= 5
        and np.diff([0, *places[(places > 0) & (places < 1)], 1]).min() > 0.05 * digits
    ):
        ticks |= {along(x): brief(x, digits) for x in np.unique(finite).tolist()}
    tallest = int(counts.max())
    plot = Plot(
        Axis(-0.1, 1.1, _("result"), ticks=ticks),
        Axis(0, 1.55 * tallest, _("orders that gave it"), ticks={0: "0", tallest: str(tallest)}),
    )
    for index, (x, _label, colour) in enumerate(marks):
        plot.upright(along(x), f"{colour} thin dashed", tallest * (1.4 - 0.16 * index))
    plot.bars(places, counts, "few" if len(places) < 8 else "")
    for index, (x, label, colour) in enumerate(marks):
        plot.label(along(x), tallest * (1.4 - 0.16 * index), label, f"strong {colour}", -4)
    values, times = np.unique(finite, return_counts=True)
    if len(values) <= 12:
        plot.tell(plot.y.label, list(map(show, values.tolist())), times)
    else:
        plot.told.append(_("{low} to {high}").format(low=show(values[0]), high=show(values[-1])))
    plot.told += [titled(label, show(x)) for x, label, _colour in marks]
    return plot.draw(_("A histogram of the results of random orders"))


def growth(
    errors: Mapping[str, Sequence[float]],
    lengths: Sequence[int],
    format: Format,
    colours: Mapping[str, str],
) -> Markup:
    """A curve for each order, named at its end."""
    floor = math.floor(math.log10(format.epsilon / 30))
    worst = max((error for curve in errors.values() for error in curve if error > 0), default=1)
    y = Axis(floor, max(math.ceil(math.log10(worst)), floor + 3), _("relative error"), log=True)
    plot = Plot(Axis(1, math.log10(lengths[-1]), _("terms"), log=True), y)
    heights = {}
    for order in sorted(errors, key=colours.__contains__):
        curve = errors[order]
        plot.line(lengths[: len(curve)], curve, f"{colours.get(order, 'faint thin')} curve")
        plot.tell(order, lengths[: len(curve)], curve, most=4)
        if drawn := [error for error in curve if not math.isnan(error)]:
            heights[order] = float(y.percent(drawn[-1]))
    for order, height in spaced(heights, gap=5.6).items():
        kind = f"strong {colours[order]}" if order in colours else "tick"
        plot.marks.append(text_at(104, 100 - height, order, kind, "start", dx=2, dy=4))
        if not math.isnan(errors[order][-1]):
            leader = f"M100.6 {100 - heights[order]:.2f}L103.6 {100 - height:.2f}"
            plot.path(leader, f"line thin leader {colours.get(order, 'faint')}")
    return plot.draw(_("Relative error against the number of terms, for every order"), "named tall")


def spaced(heights: Mapping[str, float], gap: float) -> dict[str, float]:
    """Labels pushed apart: halfway between pushing them all up and all down."""
    names = sorted(heights, key=heights.__getitem__)
    room = gap * np.arange(len(names))
    packed = np.array([heights[name] for name in names]) - room
    middle = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    return dict(zip(names, middle.clip(0, 100 - room[-1]) + room, strict=True))
