"""Runs a case, and says how accurate each line is. All results are JSON, to leave a sandbox."""

import io
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import islice
from typing import Any, TypedDict

import numpy as np

from floatlab.experiments.formulas.cases import Case
from floatlab.experiments.formulas.inputs import LineError, read_inputs
from floatlab.experiments.formulas.sweep import POINTS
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
    first_line: int  # of its `def`, where the inputs are rounded
    takes: list[str]  # the inputs that it has parameters for
    result: Sample
    error: float  # relative, of the worst element; missing if no exact answer is finite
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
        reading: Reading = {
            "name": definition.name,
            "first_line": definition.lineno,
            "takes": [name for name in names if name in read_inputs(case.inputs).values],
            "result": _sample(traced.result, traced.exact, format),
            "exact": _flat(traced.exact)[:64].tolist(),
            "lines": [_line(line, format) for line in traced.lines if line.file == case.file],
            "guilty": guilty.number if guilty and guilty.file == case.file else None,
        }
        if traced.error > 0 or np.isfinite(_flat(traced.exact)).any():
            reading["error"] = float(traced.error)
        return reading
    except UnsupportedError as refusal:
        return {"problem": (refusal.reason, refusal.line if refusal.file == case.file else 0)}
    except LineError as error:
        return {"problem": (str(error), error.line)}
    except (Exception, SystemExit) as error:
        message, _file, line = describe(error, [case.file])
        return {"problem": (message, line)}


def errors_over(case: Case, name: str, points: Sequence[float]) -> Iterator[float | None]:
    """The relative error with the input `name` at each point, or None where there is none."""
    inputs = read_inputs(case.inputs)
    for point in points:
        with redirect_stdout(io.StringIO()):
            reading = read(replace(case, inputs=inputs.with_number(name, compact(point))))
        yield reading.get("error")


def reports(
    cases: Sequence[Mapping[str, Any]], sweeps: Sequence[Mapping[str, Any]]
) -> Iterator[dict[str, object]]:
    """The sandbox's job: read each case, named by its place, and then report all errors so far."""
    broken = set()
    for place, fields in enumerate(cases):
        if "problem" in (reading := read(case := Case(**fields))):
            broken.add(case.file)
        yield {"case": place, "reading": reading}
    # The sweeps take turns, so that both get as far as a point that is too slow.
    running = [
        errors_over(Case(**sweep["case"]), sweep["name"], sweep["points"])
        if sweep["case"]["file"] not in broken
        else iter(())
        for sweep in sweeps
    ]
    found: list[list[float | None]] = [[] for _sweep in sweeps]
    due = time.perf_counter() + _REPORT_SECONDS
    for _turn in range(POINTS):
        for errors, points in zip(found, running, strict=True):
            errors += islice(points, 1)
            if time.perf_counter() > due:
                yield {"errors": found}
                due = time.perf_counter() + _REPORT_SECONDS
    yield {"errors": found, "done": True}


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
        errors = np.where(
            (values == exacts) | np.isnan(exacts), 0, np.abs((values - exacts) / exacts)
        )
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
