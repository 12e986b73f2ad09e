"""What the chapter's simulations share."""

from collections.abc import Callable

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import seed_field
from floatlab.apps.kit.markup import note, tag
from floatlab.apps.kit.state import State
from floatlab.errors import InputError, quoted
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _


def between(low: float, high: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        if not low <= (number := parse_number(text)) <= high:
            message = _("{text} is not a number from {low} to {high}")
            raise InputError(message.format(text=quoted(text), low=brief(low), high=brief(high)))
        return number

    return read


def simulated(*words: object) -> Markup:
    return note(tag("b", _("Simulated.")), *words)


class Seeded(State):
    seed = seed_field()

    def do_redraw(self, _value: str) -> None:
        self.enter("seed", str(self.seed + 1))

    def redraw_button(self, label: str) -> Markup:
        return tag("div", ui.button(label, "redraw"), class_="control end")
