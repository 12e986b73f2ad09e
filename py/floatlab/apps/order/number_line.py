"""A magnified number line: a tick for each value of the format, with long stretches cut out."""

import math
from collections.abc import Sequence
from fractions import Fraction

from markupsafe import Markup

from floatlab.apps.kit.markup import about, join, tag, unseen
from floatlab.apps.kit.svg import DOT, canvas, text_at
from floatlab.experiments.sums import Exact, place_of
from floatlab.floats.formats import Format
from floatlab.floats.spacing import to_bits
from floatlab.i18n import _

MARGIN = 2  # ticks on each side of a marked number
LONGEST_GAP = 16  # more ticks than this between two marks are cut out
CUT = 7  # the width of a cut, in ticks
HEIGHTS = {"a": 14, "b": 34, "truth": 88}  # percent from the top
LINE = 58


def number_line(marks: Sequence[tuple[Exact, str, str]], format: Format) -> Markup | None:
    """Each mark is a number, its label and its colour. Those out of range are left out."""
    placed = [(p.rung, label, colour) for x, label, colour in marks if (p := place_of(x, format))]
    if not placed:
        return None
    ticks, cuts = lay_out(sorted(rung for rung, _label, _colour in placed), format)
    width = max(ticks.values()) + 1

    def percent(at: float) -> float:
        return min(max(100 * (at + 0.5) / width, 0), 100)

    def stroke(x0: float, y0: float, x1: float, y1: float, kind: str) -> str:
        return f'<path class="line {kind}" d="M{percent(x0):.2f} {y0}L{percent(x1):.2f} {y1}"/>'

    shapes, labels, start = [], [], -1.0
    for at, skipped in cuts:
        left, right = at - CUT / 2 + 0.6, at + CUT / 2 - 0.6
        shapes += [stroke(start, LINE, left, LINE, "ink thin")]
        shapes += [stroke(left, LINE, right, LINE, "waiting")]
        count = _("{count} more").format(count=about(Fraction(skipped), 2))
        labels.append(text_at(percent(at), LINE, count, "tick", "middle", dy=18))
        start = right
    shapes.append(stroke(start, LINE, width, LINE, "ink thin"))
    shapes += [stroke(at, LINE - 4.5, at, LINE + 4.5, "ink thin") for at in ticks.values()]
    for rung, label, colour in placed:
        at, height = ticks[math.floor(rung)] + float(rung % 1), HEIGHTS[colour]
        x = percent(at)
        shapes.append(stroke(at, LINE, at, height if label else LINE, f"{colour} thin"))
        shapes.append(f'<path class="dots marker {colour}" d="M{x:.2f} {LINE}{DOT}"/>')
        side = "start" if x < 35 else "end" if x > 65 else "middle"
        dy = -5 if height < LINE else 15
        labels.append(text_at(x, height, label, f"strong {colour}", side, dy=dy))
    description = _("The results on a line of {format} values").format(format=format.label)
    return join(
        tag("div", canvas(shapes, labels, description), class_="number-line"),
        unseen(label for _rung, label, _colour in sorted(placed) if label),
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
