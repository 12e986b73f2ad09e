"""Controls that several of the page's cards have."""

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.links import fragment_of
from floatlab.apps.order.state import READINGS, OrderState
from floatlab.errors import AmbiguousError, InputError
from floatlab.experiments.presets import PRESETS
from floatlab.i18n import _
from floatlab.readers.hints import Hints
from floatlab.readers.lists import read_numbers


def preset_choice(state: OrderState) -> Markup:
    options = {
        fragment_of(preset=name, a="forward", b=preset.rival): preset.label
        for name, preset in PRESETS.items()
    } | {fragment_of(preset="random"): _("Random"), fragment_of(preset="own"): _("Yours")}
    lit = next(key for key in options if key.split("&")[0] == f"preset={state.preset}")
    return ui.radios("set", _("Numbers to add"), options, lit, "chips")


def format_choice(state: OrderState) -> Markup:
    return ui.format_choice(state, dict.fromkeys([*ui.MAIN_FORMATS, state.format.name]))


def readings(state: OrderState) -> Markup:
    """A button for each reading of a text that has several."""
    try:
        if "values" in state.refused:
            read_numbers(state.refused["values"][0], Hints(**state.answers))
    except AmbiguousError as error:
        action, options = f"answer:{error.hint}", READINGS[error.hint].items()
        return ui.row(*(ui.button(_(label), action, str(key)) for key, label in options))
    except InputError:
        pass
    return Markup()
