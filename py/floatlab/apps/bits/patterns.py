"""A bit pattern, as a strip of buttons and in hexadecimal."""

from markupsafe import Markup

from floatlab.apps.kit.markup import tag
from floatlab.floats.formats import Format


def bit_buttons(pattern: int, format: Format, action: str, label: str) -> Markup:
    """Each button sends its bit's place to `action`, and is named by `label` and that place."""
    colours = ["ink"] + ["b"] * format.exponent_bits + ["a"] * format.fraction_bits
    label = Markup.escape(label)
    buttons = "".join(  # as plain text, since there are about 200 of them to a repaint
        f'<button type="button" name="{action}" value="{format.bits - 1 - index}" '
        f'class="{colour}" aria-label="{label} {format.bits - 1 - index}: {bit}" '
        f'tabindex="{-1 if index else 0}" '
        f'aria-pressed="{"true" if bit == "1" else "false"}">{bit}</button>'
        for index, (bit, colour) in enumerate(
            zip(f"{pattern:0{format.bits}b}", colours, strict=True)
        )
    )
    return tag("div", Markup(buttons), class_="pattern", role="toolbar", aria_label=format.label)


def in_hex(pattern: int, format: Format) -> Markup:
    return tag("code", f"0x{pattern:0{(format.bits + 3) // 4}X}")
