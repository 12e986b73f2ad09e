"""What the reader has chosen: a pair and its tolerances, and the runs to calibrate on."""

from collections.abc import Iterator
from dataclasses import replace

from floatlab.apps.kit.fields import (
    accumulator_field,
    counter,
    field,
    format_field,
    one_of,
    optional,
    tolerance_field,
    whole_number,
)
from floatlab.apps.kit.state import State
from floatlab.apps.tolerance.programs import PROGRAMS
from floatlab.compare.calibration import ErrorSamples
from floatlab.experiments.assertions import PairAssertion
from floatlab.experiments.calibration import INPUTS, measure, measure_steps
from floatlab.floats.closeness import RULES, Judgement, Rule
from floatlab.floats.text import parse_number

PAIR = ("actual", "expected", "rtol", "atol", "rule", "format")
EVIDENCE = ("format", "accumulator", "length", "threshold")


class ToleranceState(State):
    actual = field("99.9990463256836", parse_number)
    expected = field("100", parse_number)
    rtol = tolerance_field("1e-6", "rtol", -12, 0)
    atol = tolerance_field("1e-8", "atol", -12, 1)
    rule = field("math", one_of(RULES))
    format = format_field()
    accumulator = accumulator_field()
    length = counter("256", 16, 2048, [16, 32, 64, 128, 256, 512, 1024, 2048])
    threshold = tolerance_field("", "atol", -8, 2)
    program = field("", optional(one_of(list(PROGRAMS))))
    input = field("", optional(whole_number(1, INPUTS)))

    def assertion(self, rule: Rule) -> PairAssertion:
        tolerances = rule.tolerances(self.rtol, self.atol, self.format)
        return PairAssertion(rule, self.actual, self.expected, *tolerances)

    def judgement(self, rule: Rule) -> Judgement:
        """The rule's inequality, with the answer of the real function."""
        judged = rule.judge(self.actual, self.expected, self.rtol, self.atol, self.format)
        return replace(judged, passed=self.assertion(rule).passes)

    def measuring(self) -> Iterator[float]:
        """Make the runs one at a time, after which `clouds` is quick."""
        return measure_steps(self.format, self.accumulator, self.length, self.xp)

    @property
    def clouds(self) -> ErrorSamples:
        return measure(self.format, self.accumulator, self.length, self.xp)

    @property
    def threshold_in_use(self) -> float:
        return self.clouds.best_threshold if self.threshold is None else self.threshold

    @property
    def opened_run(self) -> tuple[str, int] | None:
        """A program, and the number of its input: by default the one that is hardest to judge."""
        if self.program is None:
            return None
        errors = PROGRAMS[self.program].errors(self.clouds)
        hardest = errors.argmin() if PROGRAMS[self.program].is_bug else errors.argmax()
        return self.program, self.input or int(hardest) + 1
