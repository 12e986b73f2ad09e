"""The library code that reproduces the page's sums."""

from markupsafe import Markup

from floatlab.apps.kit.markup import literal, snippet
from floatlab.apps.order.state import OrderState
from floatlab.i18n import _


def sums_snippet(state: OrderState, *lines: str, imports: str = "") -> Markup:
    """Code that sets `values` and the two sums `a` and `b`, followed by `lines`."""
    source, values = "", state.terms.values
    if len(values) <= 64:
        data = f"[{', '.join(map(literal, values.tolist()))}]"
    elif state.preset == "own":
        source = "from floatlab.floats.text import parse_numbers"
        request = _("Paste the numbers, on one line: ")
        data = f'parse_numbers(input("{request}"))'
    elif state.preset == "random":
        source = "from floatlab.experiments.presets import random_terms"
        data = f"random_terms({state.size}, spread={state.spread}, seed={state.seed}).values"
    else:
        source = (
            "from floatlab.experiments.presets import preset_terms\nfrom "
            "floatlab.floats.formats import FORMATS"
        )
        data = f'preset_terms("{state.preset}", FORMATS["{state.format.name}"]).values'
    a, b = (f"ordered_sum(values, {arguments(state, order.name)})" for order in (state.a, state.b))
    heading = filter(None, [f"from floatlab import ordered_sum{imports}", source])
    return snippet(*heading, "", f"values = {data}", f"a = {a}", f"b = {b}", *lines)


def arguments(state: OrderState, order: str) -> str:
    accumulator = f', accumulator="{state.accumulator.name}"' if state.accumulator else ""
    lanes = f", lanes={state.lanes}" if order == "strided" else ""
    return f'"{state.format.name}", "{order}"{accumulator}{lanes}'
