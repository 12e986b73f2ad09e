"""The library code that reproduces the page's results."""

from collections.abc import Mapping

from markupsafe import Markup

from floatlab.apps.formula.state import FormulaState
from floatlab.apps.kit.markup import literal, snippet
from floatlab.experiments.formulas.cases import Case
from floatlab.experiments.formulas.inputs import read_inputs
from floatlab.experiments.formulas.readings import Reading


def trace_snippet(state: FormulaState, readings: Mapping[str, Reading]) -> Markup | None:
    lines = [
        f"inputs = read_inputs({_quoted(state.shown_inputs)}).values",
        "for formula, names in formulas:",
        "    trace = formula.trace(**{name: inputs[name] for name in names})",
        "    print(trace.result, trace.exact, trace.error)",
        "    for line in trace.lines:",
        '        print(f"  line {line.number} loses {line.digits_lost:.1f} digits", *line.events)',
    ]
    return _snippet(state, readings, lines)


def sweep_snippet(state: FormulaState, readings: Mapping[str, Reading]) -> Markup | None:
    if not (sweep := state.swept):
        return None
    lines = [
        f"written = read_inputs({_quoted(state.inputs)})",
        f"for point in [{', '.join(map(literal, sweep.points[::10]))}]:",
        f'    inputs = read_inputs(written.with_number("{sweep.name}", str(point))).values',
        "    for formula, names in formulas:",
        "        print(point, formula.trace(**{name: inputs[name] for name in names}).error)",
    ]
    return _snippet(state, readings, lines)


def advice_snippet(case: Case, name: str, defaults: Mapping[str, str]) -> Markup:
    """`defaults` has the source of a value for each parameter that no input is named after."""
    given = read_inputs(case.inputs).values
    arguments = (f'inputs["{each}"]' if each in given else defaults[each] for each in defaults)
    call = ", ".join([name, *arguments, f'format="{case.format}"', *_options(case)])
    return snippet(
        *(["import math"] if "math." in case.source else []),
        "import numpy as np",
        "from floatlab import suggest_test",
        "from floatlab.experiments.formulas.inputs import read_inputs",
        *("", case.source.strip(), ""),
        f"inputs = read_inputs({_quoted(case.inputs)}).values",
        f"print(suggest_test({call}))",
    )


def _snippet(state: FormulaState, readings: Mapping[str, Reading], end: list[str]) -> Markup | None:
    """The formulas that work, each simulated as on the page, and then the lines of `end`."""
    working = {side: reading for side, reading in readings.items() if "result" in reading}
    if not working:
        return None
    lines = [
        *(["import math"] if any("math." in state.texts[side] for side in working) else []),
        "import numpy as np",
        "from floatlab import simulate",
        "from floatlab.experiments.formulas.inputs import read_inputs",
    ]
    for side, reading in working.items():
        case = state.case(side)
        simulated = f"{side}_formula = simulate({reading['name']}, {_arithmetic(case)})"
        lines += ["", case.source.strip(), "", simulated]
    pairs = (f"({side}_formula, {reading['takes']})" for side, reading in working.items())
    return snippet(*lines, "", f"formulas = [{', '.join(pairs)}]".replace("'", '"'), *end)


def _arithmetic(case: Case) -> str:
    return ", ".join([f'"{case.format}", "{case.order}"', *_options(case)])


def _options(case: Case) -> list[str]:
    options = [
        case.accumulator and f'accumulator="{case.accumulator}"',
        case.mode != "nearest" and f'mode="{case.mode}"',
        case.seed and f"seed={case.seed}",
    ]
    return [str(option) for option in options if option]


def _quoted(text: str) -> str:
    is_plain = text.replace("\n", "").isprintable() and not set(text) & set('"\\')
    return f'"""\n{text.strip()}\n"""' if is_plain else repr(text)
