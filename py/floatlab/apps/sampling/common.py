"""Markup that several of the chapter's sections use."""

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import note, tag
from floatlab.i18n import _

PERCENTILE_TINTS = {50: "a", 95: "b", 99: "loss"}


def seconds(value: float) -> str:
    return _("{n:.2f} s").format(n=value)


def simulated(*words: object) -> Markup:
    return note(tag("b", _("Simulated.")), *words)


def redraw_button(label: str) -> Markup:
    return tag("div", ui.button(label, "redraw"), class_="control end")
