"""One number, as the bits of every format."""

import math

from markupsafe import Markup

from floatlab.apps.bits.state import BitsState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    about,
    join,
    minus,
    note,
    number,
    say,
    sentence,
    snippet,
    tag,
    tinted,
)
from floatlab.apps.kit.section import Section, figure
from floatlab.experiments.inspector import StoredNumber, flipped, store
from floatlab.floats.formats import FORMATS
from floatlab.floats.spacing import bit_fields
from floatlab.floats.text import in_full, show
from floatlab.i18n import _, listing

_EXAMPLES = {
    "0.1": "0.1",
    "70000": "70000",
    "65520": "65520",
    "1e-7": "1e-7",
    "−0": "-0",
    "NaN": "nan",
}


class Inspector(Section):
    state: BitsState

    def do_flip(self, bit: str, format: str) -> None:
        self.state.enter("value", flipped(self.state.value, FORMATS[format], int(bit)))

    @figure("entries")
    def settings(self) -> Markup:
        examples = {label: {"value": text} for label, text in _EXAMPLES.items()}
        return ui.row(
            ui.entry(self.state, "value", _("Type a number, or click a bit"), kind="wide"),
            ui.presets(self.state, _("Examples"), examples),
        )

    @figure("value")
    def inspector(self) -> Markup:
        stored = [store(self.state.value, format) for format in FORMATS.values()]
        exact = [each.format.label for each in stored if each.exact]
        parts = [
            say(_("{formats} can hold it exactly."), formats=listing(exact))
            if exact
            else _("No format holds it exactly: each stores its nearest value.")
        ]
        if math.isnan(stored[0].value):
            parts = [_("This is NaN. Every format has one, and most have many patterns for it.")]
        for fate, message in (
            ("overflow", _("It overflows {formats}.")),
            ("underflow", _("It becomes zero in {formats}.")),
            ("subnormal", _("It is subnormal in {formats}, so it has fewer digits there.")),
        ):
            if names := [each.format.label for each in stored if each.fate == fate]:
                parts.append(say(message, formats=listing(names)))
        bits = self.state.value.bits
        key = note(
            tinted(_("sign"), "ink"),
            "·",
            tinted(_("exponent"), "b"),
            "·",
            tinted(_("fraction"), "a"),
        )
        return join(
            tag("p", number(stored[0].value), class_="unseen", data_says=True),
            sentence(bits and _("Read as bits of {format}.").format(format=bits[0].label), *parts),
            key,
            map(_format_row, stored[1:] + stored[:1]),
            snippet(
                "from floatlab.experiments.inspector import read_typed, store",
                "from floatlab.floats.formats import FORMATS",
                "",
                f"number = read_typed({self.state.value.text!r})",
                "for format in FORMATS.values():",
                "    stored = store(number, format)",
                '    print(format.name, f"{stored.pattern:0{format.bits}b}", stored.value)',
            ),
        )


def _format_row(stored: StoredNumber) -> Markup:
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
