"""Controls that the table and the map of tolerances both have."""

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.mutants.state import MutantsState


def format_and_tolerances(state: MutantsState) -> Markup:
    rtol, atol = state.setup.tolerances
    sliders = ui.slider(state, "rtol", "rtol", rtol), ui.slider(state, "atol", "atol", atol)
    return ui.row(ui.format_choice(state), *sliders)
