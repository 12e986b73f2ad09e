"""Runs a case, and says how accurate each line is. All results are JSON, to leave a sandbox."""

import io
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from floatlab.experiments.formulas.cases import Case
from floatlab.experiments.formulas.inputs import LineError, read_inputs
from floatlab.floats.arrays import Array
from floatlab.floats.formats import Format, format_named
from floatlab.floats.text import compact
from floatlab.i18n import _
from floatlab.sandbox.usercode import describe
from floatlab.simulation.frames import UnsupportedError
from floatlab.simulation.simulator import simulate
from floatlab.simulation.trace import LineTrace, Trace

_REPORT_SECONDS = 0.1  # between two reports of a sweep


class Sample(TypedDict):
    """A number and its exact value. An array's is its first, or its worst if that lost a digit."""

    value: float
    exact: float
    index: int
    count: int


class LineReading(Sample):
    number: int
    digits_lost: float
    events: list[str]


class Reading(TypedDict, total=False):
    """Either a `problem`, which is a message and its line or 0, or all the rest."""

    problem: tuple[str, int]
    name: str  # of the function
    takes: list[str]  # the inputs that it has parameters for
    result: Sample
    error: float  # relative, of the worst element
    exact: list[float]  # the first few, to tell whether two formulas are equal on paper
    lines: list[LineReading]
    guilty: int | None


def digits_of(format: Format) -> int:
    """About how many decimal digits the format keeps."""
    return round(-math.log10(format.epsilon / 2))


def digits_lost(error: float, format: Format) -> int:
    """How many of those a relative error takes away, beyond the error of one rounding."""
    if not error < 1:
        return digits_of(format)
    return min(round(math.log10(max(error / (format.epsilon / 2), 1))), digits_of(format))


def differ_on_paper(a: Reading, b: Reading, format: Format) -> bool:
    """Whether the exact results are further apart than rounding the constants would explain."""
    if a["result"]["count"] != b["result"]["count"]:
        return True
    return not np.allclose(a["exact"], b["exact"], 4 * format.epsilon, 1e-40, equal_nan=True)


def trace(case: Case) -> Trace:
    function, arguments = case.load()
    simulated = simulate(
        function,
        case.format,
        case.order,
        accumulator=case.accumulator,
        mode=case.mode,
        seed=case.seed,
    )
    if "print" in case.source:  # a trace may run the formula again, and would print it all twice
        simulated(*arguments)
    with redirect_stdout(io.StringIO()):
        return simulated.trace(*arguments)


def read(case: Case) -> Reading:
    """Never raises for a fault of the formula's."""
    try:
        traced, format = trace(case), format_named(case.format)
        if not _flat(traced.result).size:
            raise LineError(_("the formula returns no number"), case.definition().end_lineno or 1)
        guilty, definition = traced.guilty, case.definition()
        names = [each.arg for each in definition.args.args]
        return {
            "name": definition.name,
            "takes": [name for name in names if name in read_inputs(case.inputs).values],
            "result": _sample(traced.result, traced.exact, format),
            "error": float(traced.error),
            "exact": _flat(traced.exact)[:64].tolist(),
            "lines": [_line(line, format) for line in traced.lines if line.file == case.file],
            "guilty": guilty.number if guilty and guilty.file == case.file else None,
        }
    except UnsupportedError as refusal:
        return {"problem": (refusal.reason, refusal.line if refusal.file == case.file else 0)}
    except LineError as error:
        return {"problem": (str(error), error.line)}
    except (Exception, SystemExit) as error:
        message, _file, line = describe(error, [case.file])
        return {"problem": (message, line)}


def errors_over(case: Case, name: str, points: Sequence[float]) -> Iterator[float | None]:
    """The relative error with the input `name` at each point, or None where the formula raises."""
    inputs = read_inputs(case.inputs)
    for point in points:
        with redirect_stdout(io.StringIO()):
            reading = read(replace(case, inputs=inputs.with_number(name, compact(point))))
        yield reading.get("error")


def reports(
    cases: Sequence[Mapping[str, Any]], sweeps: Sequence[Mapping[str, Any]]
) -> Iterator[dict[str, object]]:
    """The sandbox's job: read each case, and then run each sweep. Reports name them by place."""
    broken = set()
    for place, fields in enumerate(cases):
        if "problem" in (reading := read(case := Case(**fields))):
            broken.add(case.file)
        yield {"case": place, "reading": reading}
    for place, sweep in enumerate(sweeps):
        if (case := Case(**sweep["case"])).file in broken:
            continue
        errors, due = [], time.perf_counter() + _REPORT_SECONDS
        for error in errors_over(case, sweep["name"], sweep["points"]):
            errors.append(error)
            if time.perf_counter() > due:
                yield {"sweep": place, "errors": errors}
                errors, due = [], time.perf_counter() + _REPORT_SECONDS
        yield {"sweep": place, "errors": errors}


def _line(line: LineTrace, format: Format) -> LineReading:
    return {
        **_sample(line.value, line.exact, format),
        "number": line.number,
        "digits_lost": float(line.digits_lost),
        "events": list(line.events),
    }


def _sample(value: object, exact: object, format: Format) -> Sample:
    values, exacts = _flat(value), _flat(exact)
    if not values.size:
        return {"value": math.nan, "exact": math.nan, "index": 0, "count": 0}
    with np.errstate(all="ignore"):
        errors = np.where(values == exacts, 0, np.abs((values - exacts) / exacts))
    worst = int(np.argmax(errors))  # a NaN counts as the largest
    at = worst if digits_lost(errors[worst], format) else 0
    return {
        "value": values[at].item(),
        "exact": exacts[at].item(),
        "index": at,
        "count": len(values),
    }


def _flat(value: object) -> Array:
    """All the numbers in a result, which may be nested."""
    if isinstance(value, tuple | list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return np.concatenate([np.empty(0), *map(_flat, parts)])
    array = np.ravel(np.asarray(value))
    return array.astype(float) if array.dtype.kind in "biuf" else np.empty(0)
