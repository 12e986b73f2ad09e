"""A diagram of one step of a tensor core: a row of bits for each term, and where they are cut."""

import math

from markupsafe import Markup

from floatlab.apps.kit.markup import about, join, tag, unseen
from floatlab.apps.kit.svg import canvas, text_at
from floatlab.experiments.tensor_cores import Step, Term
from floatlab.i18n import _

_FILLED = 0.8  # of a cell's width and height


def alignment(step: Step, kept_bits: int) -> Markup:
    """Each column is a power of two, so the terms are lined up as the core lines them up."""
    last = len(step.products) + 2.5  # gaps set the total and the sum apart
    rows = {0.0: step.total, **{n + 1.5: x for n, x in enumerate(step.products)}, last: step.sum}
    cut = int(math.log2(step.total.unit))
    places = [place for term in rows.values() for place in term.bits]
    highest, lowest = max([cut + kept_bits, *places]), min([cut - 8, *places])
    width, height = 100 / (highest - lowest + 1), 100 / (last + 1)

    def cells(is_cut: bool, is_one: bool) -> str:
        across, down = f"{_FILLED * width:.2f}", f"{_FILLED * height:.2f}"
        outline = "".join(
            f"M{(highest - place + 0.1) * width:.2f} {(row + 0.1) * height:.2f}"
            f"h{across}v{down}h-{across}z"
            for row, term in rows.items()
            for place, bit in term.bits.items()
            if (2.0**place < term.unit, bit) == (is_cut, is_one)
        )
        kind = f"cells {'loss' if is_cut else 'kept'} {'one' if is_one else 'zero'}"
        return tag("path", d=outline, class_=kind)

    def edge(term: Term) -> float:
        return min(100, (highest + 1 - math.log2(term.unit)) * width)

    rule = (last - 0.5) * height
    upper, lower = edge(step.total), edge(step.sum)
    lines = f"M{upper:.2f} -1V{rule:.2f}M0 {rule:.2f}H100M{lower:.2f} {rule:.2f}V101"
    shapes = [cells(is_cut, is_one) for is_cut in (False, True) for is_one in (False, True)]
    names = {0.0: _("total"), last: _("sum")}
    labels = (
        text_at(
            0,
            (row + 0.5) * height,
            f"{names.get(row, '')} {about(term.value).lstrip('≈').strip()}",
            "strong ink" if row in names else "",
            "end",
            dx=-6,
            dy=4,
        )
        for row, term in rows.items()
    )
    marks = [
        *labels,
        text_at(upper, 0, _("← kept"), "strong", "end", dx=-6, dy=-8),
        text_at(upper, 0, _("cut off →"), "strong loss", "start", dx=6, dy=-8),
    ]
    picture = canvas(
        [*shapes, tag("path", d=lines, class_="thin ink")],
        marks,
        _("The bits of the total and of each product, lined up, and those that are cut off"),
    )
    in_words = _("{value} loses {lost}")
    return join(
        tag("div", picture, class_="alignment", style=f"--rows: {last + 1}"),
        unseen(in_words.format(value=about(x.value), lost=about(x.lost)) for x in rows.values()),
    )
