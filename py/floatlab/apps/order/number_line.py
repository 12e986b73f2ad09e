"""A magnified number line: a tick for each value of the format, with long stretches cut out."""

import math
from collections.abc import Sequence
from fractions import Fraction

from markupsafe import Markup

from floatlab.apps.kit.markup import about
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.experiments.sums import Exact, place_of
from floatlab.floats.formats import Format
from floatlab.floats.spacing import to_bits
from floatlab.i18n import _

MARGIN = 2  # ticks on each side of a marked number
LONGEST_GAP = 16  # more ticks than this between two marks are cut out
CUT = 7  # the width of a cut, in ticks
HEIGHTS = {"a": 0.86, "b": 0.66, "truth": 0.12}
LINE = 0.42


def number_line(marks: Sequence[tuple[Exact, str, str]], format: Format) -> Markup | None:
    """Each mark is a number, its label and its colour. Those out of range are left out."""
    placed = [(p.rung, label, colour) for x, label, colour in marks if (p := place_of(x, format))]
    if not placed:
        return None
    ticks, cuts = lay_out(sorted(rung for rung, _label, _colour in placed), format)
    plot = Plot(Axis(-0.5, max(ticks.values()) + 0.5), Axis(0, 1))
    start = -1.0
    for at, skipped in cuts:
        plot.line([start, at - CUT / 2 + 0.6], LINE, "ink thin")
        plot.line([at - CUT / 2 + 0.6, at + CUT / 2 - 0.6], LINE, "waiting")
        plot.label(
            at,
            LINE,
            _("{count} more").format(count=about(Fraction(skipped), 2)),
            "tick",
            18,
            "middle",
        )
        start = at + CUT / 2 - 0.6
    plot.line([start, math.inf], LINE, "ink thin")
    for at in ticks.values():
        plot.line(at, [LINE - 0.045, LINE + 0.045], "ink thin")
    for rung, label, colour in placed:
        at, height = ticks[math.floor(rung)] + float(rung % 1), HEIGHTS[colour]
        plot.line(at, [LINE, height if label else LINE], f"{colour} thin")
        plot.dots(at, LINE, f"marker {colour}")
        side = (
            "start" if plot.x.percent(at) < 35 else "end" if plot.x.percent(at) > 65 else "middle"
        )
        plot.label(at, height, label, f"strong {colour}", -5 if height > LINE else 15, side)
    plot.told += [label for _rung, label, _colour in sorted(placed) if label]
    return plot.draw(
        _("The results on a line of {format} values").format(format=format.label), "line-only"
    )


def lay_out(
    rungs: list[Fraction], format: Format
) -> tuple[dict[int, int], list[tuple[float, int]]]:
    """The place of each rung that is drawn; and the middle of each cut, with the steps in it."""
    top = to_bits(format.largest, format)
    ticks: dict[int, int] = {}
    cuts, shift, last = [], 0, None
    for rung in rungs:
        first = max(math.floor(rung) - MARGIN, -top)
        if last is None:
            shift = first
        elif first - last > LONGEST_GAP:
            cuts.append((last - shift + CUT / 2, first - last))
            shift += first - last - CUT
        else:
            first = last
        last = min(math.ceil(rung) + MARGIN, top)
        ticks |= {each: each - shift for each in range(first, last + 1)}
    return ticks, cuts
