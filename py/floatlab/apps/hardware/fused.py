"""a × b + c, with two roundings and with one."""

from markupsafe import Markup

from floatlab.apps.hardware.state import HardwareState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    join,
    literal,
    number,
    say,
    sentence,
    snippet,
    table,
    tag,
    tinted,
)
from floatlab.apps.kit.section import Section, figure
from floatlab.experiments import kernels
from floatlab.floats.text import show
from floatlab.i18n import _


class FusedMultiplyAdd(Section):
    state: HardwareState

    @figure("entries")
    def fused(self) -> Markup:
        state = self.state
        defaults = dict(zip("abc", kernels.fma_sensitive_operands(state.format), strict=True))
        a, b, c = (
            x if getattr(state, name) is None else getattr(state, name)
            for name, x in defaults.items()
        )
        product, separate, fused = kernels.multiply_add(a, b, c, state.format)
        boxes = (
            ui.labelled(
                name,
                ui.text_box(state, name, placeholder=show(x)),
                ui.problem(state, name),
                kind="medium",
            )
            for name, x in defaults.items()
        )
        rows = [
            (
                _("Two roundings"),
                tag("code", "round(round(a × b) + c)"),
                tinted(number(separate), "a"),
            ),
            (_("Fused"), tag("code", "round(a × b + c)"), tinted(number(fused), "b")),
        ]
        if show(separate) == show(fused):
            why = say(
                _("They agree: rounding the product to {product} makes no difference here."),
                product=number(product),
            )
        else:
            why = say(
                _(
                    "They differ. The product was rounded to {product} before c was added; "
                    "the fused operation kept all its digits."
                ),
                product=number(product),
            )
        operands = ", ".join(map(literal, (a, b, c)))
        return join(
            ui.row(boxes, ui.format_choice(state)),
            table(["", "", _("Result")], rows, "cards"),
            sentence(why),
            snippet(
                "from floatlab.experiments.kernels import multiply_add",
                "from floatlab.floats.formats import FORMATS",
                "",
                f"product, separate, fused = multiply_add({operands}, "
                f'FORMATS["{state.format.name}"])',
                "print(separate, fused)",
            ),
        )
