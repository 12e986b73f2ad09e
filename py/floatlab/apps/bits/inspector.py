"""One number, as the bits of every format."""

import math

from markupsafe import Markup

from floatlab.apps.bits.patterns import bit_buttons, in_hex
from floatlab.apps.bits.state import BitsState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    about,
    fold,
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
from floatlab.experiments.inspector import StoredNumber, TypedNumber, flipped, store, store_exact
from floatlab.floats.formats import FORMATS, MORE_FORMATS, NAMED_FORMATS
from floatlab.floats.spacing import bit_fields
from floatlab.floats.text import in_full, show
from floatlab.i18n import _, listing

_EXAMPLES = {
    "0.1": "0.1",
    "1/3": "1/3",
    "0.1+0.2": "0.1+0.2",
    "70000": "70000",
    "65520": "65520",
    "1e-7": "1e-7",
    "−0": "-0",
    "NaN": "nan",
}


class Inspector(Section):
    state: BitsState

    def do_flip(self, bit: str, format: str) -> None:
        self.state.enter("value", flipped(self.state.value, NAMED_FORMATS[format], int(bit)))

    @figure("entries")
    def settings(self) -> Markup:
        examples = {label: {"value": text} for label, text in _EXAMPLES.items()}
        return ui.row(
            ui.entry(self.state, "value", _("Type a number, or click a bit"), kind="wide"),
            ui.presets(self.state, _("Examples"), examples),
        )

    @figure("value")
    def inspector(self) -> Markup:
        typed = self.state.value
        stored = [store(typed, format) for format in FORMATS.values()]
        more = [store(typed, format) for format in MORE_FORMATS.values()]
        key = note(
            tinted(_("sign"), "ink"),
            "·",
            tinted(_("exponent"), "b"),
            "·",
            tinted(_("fraction"), "a"),
        )
        return join(
            tag("p", number(stored[0].value), class_="unseen", data_says=True),
            _of_expression(typed, stored) if typed.expression else _of_number(typed, stored),
            key,
            (_format_row(typed, each) for each in stored[1:] + stored[:1]),
            fold(_("More formats: FNUZ, FP6, FP4"), (_format_row(typed, each) for each in more)),
            snippet(
                "from floatlab.experiments.inspector import read_typed, store",
                "from floatlab.floats.formats import FORMATS",
                "",
                f"number = read_typed({typed.text!r})",
                "for format in FORMATS.values():",
                "    stored = store(number, format)",
                '    print(format.name, f"{stored.pattern:0{format.bits}b}", stored.value)',
            ),
        )


def _of_number(typed: TypedNumber, stored: list[StoredNumber]) -> Markup:
    exact = [each.format.label for each in stored if each.exact]
    parts = [
        say(_("{formats} can hold it exactly."), formats=listing(exact))
        if exact
        else _("No format holds it exactly: each stores its nearest value.")
    ]
    if math.isnan(stored[0].value):
        parts = [_("This is NaN. Most formats have many patterns for it; FP6 and FP4 have none.")]
    for fate, message in (
        ("overflow", _("It overflows {formats}.")),
        ("underflow", _("It becomes zero in {formats}.")),
        ("subnormal", _("It is subnormal in {formats}, so it has fewer digits there.")),
    ):
        if names := [each.format.label for each in stored if each.fate == fate]:
            parts.append(say(message, formats=listing(names)))
    source = typed.bits and _("Read as bits of {format}.").format(format=typed.bits[0].label)
    return sentence(source, *parts)


def _of_expression(typed: TypedNumber, stored: list[StoredNumber]) -> Markup:
    differing = [each.format.label for each in stored if _rounded_once(typed, each) is not None]
    stepwise = _("Each number and each operation is rounded, as in a program: FP64 gives {result}.")
    once = (
        _("Rounding the exact result, {exact}, only once would give another value in {formats}.")
        if differing
        else _("Rounding the exact result, {exact}, only once would give the same values.")
    )
    return sentence(
        say(stepwise, result=tag("b", number(stored[0].value))),
        say(once, exact=number(typed.number), formats=listing(differing)),
    )


def _rounded_once(typed: TypedNumber, stored: StoredNumber) -> float | None:
    """An expression's exact result in the format, if that is not what its steps gave."""
    once = store_exact(typed, stored.format) if typed.expression else stored
    return None if once.pattern == stored.pattern else once.value


def _format_row(typed: TypedNumber, stored: StoredNumber) -> Markup:
    format, pattern = stored.format, stored.pattern
    if pattern is None:
        missing = note(_("{format} has no NaN").format(format=format.label))
        return tag("div", tag("b", format.label), missing, class_="format-row")
    facts = {_("stores"): minus(in_full(stored.value))}
    if stored.step is not None:
        sign, exponent, fraction = bit_fields(pattern, format)
        power = minus(str(max(exponent, 1) - format.bias))
        facts[_("as")] = Markup("{}({} + {}/2<sup>{}</sup>) × 2<sup>{}</sup>").format(
            "−" * sign, min(exponent, 1), fraction, format.fraction_bits, power
        )
        if stored.error is not None:
            facts[_("error")] = about(stored.error)
        facts[_("step")] = about(stored.step)
        if len(stored.neighbours) == 2:
            below, above = (minus(show(value)) for value in stored.neighbours)
            facts[_("between")] = _("{below} and {above}").format(below=below, above=above)
    if stored.fate == "overflow" or abs(stored.value) == format.largest:
        facts[_("largest")] = about(format.largest, 4)
    facts[_("hex")] = in_hex(pattern, format)
    if (once := _rounded_once(typed, stored)) is not None:
        facts[_("rounded only once")] = number(once)
    return tag(
        "div",
        tag("b", format.label),
        bit_buttons(
            pattern, format, f"flip:{format.name}", _("{format} bit").format(format=format.label)
        ),
        tag(
            "dl",
            (tag("div", tag("dt", name), tag("dd", fact)) for name, fact in facts.items()),
            class_="facts",
        ),
        class_="format-row",
    )
