"""Bit patterns, step sizes and a converter's counterexamples."""

import math

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit.markup import about, minus, number, table, tag
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.experiments.inspector import StoredNumber
from floatlab.experiments.sweep import KINDS, SweepCounts
from floatlab.floats.formats import BF16, E4M3, E5M2, FP16, FP32, FP64, TF32
from floatlab.floats.rounding import step_at
from floatlab.floats.spacing import bit_fields
from floatlab.floats.text import in_full, show
from floatlab.i18n import _


def format_row(stored: StoredNumber) -> Markup:
    format = stored.format
    colours = ["ink"] + ["b"] * format.exponent_bits + ["a"] * format.fraction_bits
    label = Markup.escape(_("{format} bit").format(format=format.label))
    buttons = "".join(  # as plain text, since there are 163 of them to a repaint
        f'<button type="button" name="flip:{format.name}" value="{format.bits - 1 - index}" '
        f'class="{colour}" aria-label="{label} {format.bits - 1 - index}: {bit}" '
        f'tabindex="{-1 if index else 0}" '
        f'aria-pressed="{"true" if bit == "1" else "false"}">{bit}</button>'
        for index, (bit, colour) in enumerate(
            zip(f"{stored.pattern:0{format.bits}b}", colours, strict=True)
        )
    )
    facts = {_("stores"): minus(in_full(stored.value))}
    if stored.step is not None and stored.error is not None:
        sign, exponent, fraction = bit_fields(stored.pattern, format)
        below, above = (minus(show(value)) for value in stored.neighbours)
        power = minus(str(max(exponent, 1) - format.bias))
        facts |= {
            _("as"): Markup("{}({} + {}/2<sup>{}</sup>) × 2<sup>{}</sup>").format(
                "−" * sign, min(exponent, 1), fraction, format.fraction_bits, power
            ),
            _("error"): about(stored.error),
            _("step"): about(stored.step),
            _("between"): _("{below} and {above}").format(below=below, above=above),
        }
    elif stored.fate == "overflow":
        facts[_("largest")] = about(format.largest, 4)
    return tag(
        "div",
        tag("b", format.label),
        tag("div", Markup(buttons), class_="pattern", role="toolbar", aria_label=format.label),
        tag(
            "dl",
            (tag("div", tag("dt", name), tag("dd", fact)) for name, fact in facts.items()),
            class_="facts",
        ),
        class_="format-row",
    )


def step_plot(size: float) -> Markup:
    """A staircase for each format, from its smallest value to its largest."""
    x = Axis.covering(
        [2e-10, 5e9, *([size] if 1e-46 < size < 1e39 else [])], _("size of the number")
    )
    plot = Plot(x, Axis(x.low - 3, x.high - 1, _("step to the next value"), log=True))
    colours = {
        FP64: "faint thin",
        TF32: "faint thin",
        FP32: "faint thin",
        E4M3: "truth thin",
        E5M2: "loss thin",
        FP16: "a",
        BF16: "b",
    }
    for format, colour in colours.items():
        low, high = max(format.smallest_subnormal, 10.0**x.low), min(format.largest, 10.0**x.high)
        edges = np.array([low, *2.0 ** np.arange(math.frexp(low)[1], math.frexp(high)[1]), high])
        sizes, steps = np.repeat(edges, 2)[1:-1], np.repeat(step_at(format, edges[:-1]), 2)
        shown = steps >= 10.0**plot.y.low
        if not shown.any():
            continue
        plot.line(sizes[shown], steps[shown], colour)
        plot.tell(format.label, sizes[shown], steps[shown], most=4)
        tint, ends = colour.split()[0].replace("faint", ""), high == format.largest
        if ends:
            plot.dots(high, steps[-1], tint)
            dy, side = (15, "start") if format is FP16 else (-7, "end")
            plot.label(high, steps[-1], format.label, f"strong {tint}", dy, side)
        else:
            dy = 0 if format is BF16 else 6
            plot.label(high, steps[-1], f"\xa0{format.label} →", f"strong {tint}", dy, "start")
    if 10.0**x.low <= size <= 10.0**x.high:
        plot.upright(size, "ink thin dashed")
        plot.label(size, math.inf, _("your number"), "ink", dy=-4)
    return plot.draw(_("The step between values against their size, for each format"), "tall named")


def counterexamples(tally: SweepCounts) -> Markup:
    rows = [
        (
            tag(
                "a",
                tag("code", f"0x{example.pattern:08X}"),
                href=f"#value=fp32:{example.pattern:#x}",
                data_adds=True,
                data_shows="settings",
                title=KINDS[example.kind],
            ),
            *map(number, (example.value, example.actual, example.expected)),
        )
        for example in tally.examples
    ]
    return table(
        [_("First counterexamples"), _("Value"), _("It gave"), _("Right answer")], rows, "cards"
    )
