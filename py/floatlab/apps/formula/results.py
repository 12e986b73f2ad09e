"""The results of the formulas: from this Python if they are ours, and else from the sandbox.

Each is stored under all that it depends on, so none can be shown for another input.
"""

from collections.abc import Callable, Generator
from dataclasses import asdict, replace
from typing import TypeVar

from floatlab.apps.formula.drafts import SIDES
from floatlab.apps.formula.state import FormulaState
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.sandbox import Report, Run
from floatlab.experiments.formulas import readings
from floatlab.experiments.formulas.cases import Case
from floatlab.experiments.formulas.readings import Reading
from floatlab.experiments.formulas.sweep import POINTS, Sweep

Errors = list[float | None]  # at the first points of a sweep, so far
Curve = tuple[Case, Sweep]
Key = TypeVar("Key")
Value = TypeVar("Value")

SECONDS = 5  # for one run of a formula
_MOST_KEPT = 100


class Results:
    def __init__(self, state: FormulaState, on_report: Callable[[Report], object]) -> None:
        self.state, self._on_report = state, on_report
        self.run: Run | None = None  # the sandbox's, for the present input
        self._asked: object = None  # what that input is
        self._readings: dict[Case, Reading] = {}
        self._printed: dict[Case, str] = {}
        self._errors: dict[Curve, Errors] = {}

    def reading(self, side: str) -> Reading | None:
        """None until it has been worked out."""
        state, case = self.state, self.state.case(side)
        if state.is_held or state.inputs_problem:
            return None
        if case not in self._readings and state.runs_here:
            _keep(self._readings, case, readings.read(case))
        return self._readings.get(case)

    def printed(self, side: str) -> str:
        if self.reading(side):
            return self._printed.get(self.state.case(side), "")
        return self._printed_since() if side == self.waiting_for else ""

    def errors(self, side: str) -> Errors:
        curve = self._curve(side)
        return self._errors.get(curve, []) if curve and self._works(side) else []

    @property
    def waiting_for(self) -> str | None:
        """The first side that has no reading."""
        return next((side for side in SIDES if not self.reading(side)), None)

    def sweep_here(self) -> Generator[float, None, None]:
        """Work out our own formulas' errors, yielding the fraction that is done."""
        for side in SIDES if self.state.runs_here else ():
            if (curve := self._unfinished_curve(side)) and self._works(side):
                errors = yield from remembered(repr(curve), self._collect(curve))
                _keep(self._errors, curve, errors)

    def _collect(self, curve: Curve) -> Generator[float, None, Errors]:
        case, sweep = curve
        errors = _keep(self._errors, curve, list(self._errors.get(curve, [])))
        for error in readings.errors_over(case, sweep.name, sweep.points[len(errors) :]):
            errors.append(error)
            yield sum(len(self.errors(side)) for side in SIDES) / (len(SIDES) * POINTS)
        return errors

    def request(self, again: bool = False) -> None:
        """Ask the sandbox for what is missing: once for each input, unless `again`."""
        state = self.state
        asked = (state.case("a"), state.case("b"), state.swept, state.is_held)
        if asked == self._asked and not again:
            return
        state.sandbox.cancel(self.run)
        self._asked, self.run = asked, None
        if state.is_held or state.inputs_problem or state.runs_here:
            return
        cases = [state.case(side) for side in SIDES if not self.reading(side)]
        sides = [side for side in SIDES if self._works(side) or not self.reading(side)]
        curves = [curve for side in sides if (curve := self._unfinished_curve(side))]
        if cases or curves:
            self._start(cases, curves)

    def _start(self, cases: list[Case], curves: list[Curve]) -> None:
        errors = [list(self._errors.get(curve, [])) for curve in curves]
        sweeps = [
            {"case": asdict(case), "name": sweep.name, "points": sweep.points[len(so_far) :]}
            for (case, sweep), so_far in zip(curves, errors, strict=True)
        ]

        def take(report: Report) -> None:
            if "reading" in report:
                _keep(self._readings, cases[report["case"]], report["reading"])
                _keep(self._printed, cases[report["case"]], self._printed_since())
                self._printed_count = len(report["printed"])
            for curve, earlier, new in zip(curves, errors, report.get("errors", []), strict=False):
                _keep(self._errors, curve, earlier + new)
            self._on_report(report)

        self._printed_count = 0  # how much of the run's output belongs to finished cases
        request = {"cases": list(map(asdict, cases)), "sweeps": sweeps}
        self.run = self.state.sandbox.start(
            readings.reports, request, seconds=SECONDS, warm=True, on_report=take
        )

    def _printed_since(self) -> str:
        return self.run.printed[self._printed_count :] if self.run else ""

    def _works(self, side: str) -> bool:
        return "result" in (self.reading(side) or {})

    def _curve(self, side: str) -> Curve | None:
        """It does not depend on the present value of the swept input."""
        if not (sweep := self.state.swept):
            return None
        inputs = self.state.parsed_inputs.with_number(sweep.name, "0")
        return replace(self.state.case(side), inputs=inputs), sweep

    def _unfinished_curve(self, side: str) -> Curve | None:
        curve = self._curve(side)
        return curve if curve and len(self._errors.get(curve, [])) < POINTS else None


def _keep(store: dict[Key, Value], key: Key, value: Value) -> Value:
    """Store the value, and forget the oldest if there are too many."""
    store.pop(key, None)
    store[key] = value
    if len(store) > _MOST_KEPT:
        del store[next(iter(store))]
    return value
