"""One number in one format of any widths, field by field."""

import math

from markupsafe import Markup

from floatlab.apps.bits.patterns import bit_buttons, in_hex
from floatlab.apps.bits.state import BitsState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import about, fold, join, minus, say, sentence, snippet, tag, tinted
from floatlab.apps.kit.section import Section, figure
from floatlab.experiments.inspector import StoredNumber, decimal_digits, flipped, stepped, store
from floatlab.floats.formats import EXPONENT_BITS, FRACTION_BITS, NAMED_FORMATS, ieee_format
from floatlab.floats.spacing import bit_fields
from floatlab.floats.text import in_full
from floatlab.i18n import _


class CloseUp(Section):
    state: BitsState

    def do_toggle(self, bit: str) -> None:
        self.state.enter("number", flipped(self.state.number, self.state.format, int(bit)))

    def do_step(self, by: str, part: str) -> None:
        self.state.enter("number", stepped(self.state.number, self.state.format, part, int(by)))

    def do_width(self, bits: str, part: str) -> None:
        format = self.state.format
        widths = {"exponent": format.exponent_bits, "fraction": format.fraction_bits}
        self.state.enter("format", ieee_format(*(widths | {part: int(bits)}).values()).name)

    @figure("entries")
    def close_up_settings(self) -> Markup:
        format = self.state.format
        main = {name: NAMED_FORMATS[name].label for name in ui.MAIN_FORMATS}
        others = {name: each.label for name, each in NAMED_FORMATS.items() if name not in main}
        return join(
            ui.row(
                ui.entry(self.state, "number", _("Number"), kind="wide"),
                ui.radios("format", _("Format"), main, format.name, "segments"),
                _width_slider("exponent", _("Exponent bits"), EXPONENT_BITS, format.exponent_bits),
                _width_slider("fraction", _("Fraction bits"), FRACTION_BITS, format.fraction_bits),
            ),
            fold(
                _("More formats"),
                ui.row(ui.radios("format", _("Other formats"), others, format.name, "chips")),
            ),
        )

    @figure("number", "format")
    def close_up(self) -> Markup:
        typed, format = self.state.number, self.state.format
        stored = store(typed, format)
        reach = say(
            _("With {n} bits, {format} reaches from {low} to {high}, in about {digits} digits."),
            n=format.bits,
            format=format.label,
            low=about(format.smallest_subnormal),
            high=about(format.largest),
            digits=f"{decimal_digits(format):.1f}",
        )
        return join(
            stored.pattern is not None and _fields(stored, stored.pattern),
            sentence(reach, _outcome(stored)),
            snippet(
                "from floatlab.experiments.inspector import read_typed, store",
                "from floatlab.floats.formats import format_named",
                "from floatlab.floats.spacing import bit_fields",
                "",
                f'format = format_named("{format.name}")',
                f"stored = store(read_typed({typed.text!r}), format)",
                "print(stored.value, format.bias)",
                "if stored.pattern is not None:",
                "    print(hex(stored.pattern), bit_fields(stored.pattern, format))",
            ),
        )


def _width_slider(part: str, label: str, widths: range, width: int) -> Markup:
    track = tag(
        "input",
        type="range",
        name=f"width:{part}",
        min=widths[0],
        max=widths[-1],
        value=width,
        aria_label=label,
    )
    return ui.labelled(label, tag("div", track, tag("b", width)), kind=f"slider width {part}")


def _outcome(stored: StoredNumber) -> Markup:
    if stored.pattern is None:
        return say(_("It has no pattern for NaN."))
    if stored.exact:
        return say(_("It holds your number exactly."))
    if stored.error is None:
        return say(_("Your number comes out as {value}."), value=about(stored.value))
    return say(_("Your number is stored with an error of {error}."), error=about(stored.error))


def _fields(stored: StoredNumber, pattern: int) -> Markup:
    """The strip of bits, and under it what each field holds and what that means."""
    format = stored.format
    sign, exponent, fraction = bit_fields(pattern, format)
    if math.isfinite(stored.value):
        template = (
            _("{power}, since {exponent} − bias {bias} = {difference}")
            if exponent
            else _("{power}, since 0 counts as 1 in a subnormal: 1 − bias {bias} = {difference}")
        )
        difference = minus(str(max(exponent, 1) - format.bias))
        power = tag("b", "× 2", tag("sup", difference))
        scale = say(
            template, power=power, exponent=exponent, bias=format.bias, difference=difference
        )
        digits = tag("b", f"{min(exponent, 1)} + {fraction}/2", tag("sup", format.fraction_bits))
    else:
        scale = digits = say(_("a pattern kept for {value}"), value=about(abs(stored.value)))
    rows = (
        (tinted(_("sign"), "ink"), tag("span", sign), tag("b", "+−"[sign])),
        (tinted(_("exponent"), "b"), _stepper("exponent", _("exponent"), exponent), scale),
        (tinted(_("fraction"), "a"), _stepper("fraction", _("fraction"), fraction), digits),
        (
            tinted(_("all bits"), "ink"),
            _stepper("pattern", _("all bits"), in_hex(pattern, format)),
            tag("b", "=\xa0", minus(in_full(stored.value)), data_says=True),
        ),
    )
    return join(
        bit_buttons(pattern, format, "toggle", _("bit")),
        tag(
            "dl",
            ((tag("dt", name), tag("dd", held), tag("dd", means)) for name, held, means in rows),
            class_="fields",
        ),
    )


def _stepper(part: str, name: str, held: object) -> Markup:
    less, more = (
        ui.button(text, f"step:{part}", by, aria_label=f"{name} {text}")
        for text, by in (("−1", -1), ("+1", 1))
    )
    return join(less, tag("span", held), more)
