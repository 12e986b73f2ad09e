"""Measures the correct runs, sets a tolerance above them, and tries it on each mutant."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType

import numpy as np

from floatlab.compare.calibration import atol_for, rtol_above
from floatlab.compare.work import Work, finish, subtask
from floatlab.errors import InputError
from floatlab.floats import seeded
from floatlab.floats.arrays import Array
from floatlab.floats.closeness import isclose, narrower_format
from floatlab.floats.formats import FORMATS, FP32, FP64, Format, format_named
from floatlab.floats.modes import mode_named
from floatlab.floats.text import brief
from floatlab.i18n import _, spaced
from floatlab.mutation.advice.noise import RULE, SLACK, Noise, gaps, least_rtol
from floatlab.mutation.advice.program import Program
from floatlab.mutation.advice.result import (
    CAUGHT,
    EQUIVALENT,
    HIDDEN,
    Advice,
    CorrectRun,
    MutantRun,
)
from floatlab.mutation.advice.runs import (
    Arithmetic,
    Result,
    Runner,
    in_high_precision,
    natively,
    nudged,
    rounded_input,
)
from floatlab.mutation.advice.writing import Writer
from floatlab.mutation.generator.numerical import does_not_apply
from floatlab.mutation.patches import Mutant
from floatlab.mutation.runner import HANG

_MOST_TRACED = 4096  # input values; for more, float64 is the truth of the narrower formats
_TRACED_EPSILON = 1e-45
_NUDGES = 8


def suggest_test(
    function: object,
    *inputs: object,
    format: str | Format | None = None,
    accumulator: str | Format | None = None,
    mode: str = "nearest",
    seed: int = 0,
) -> Advice:
    """Suggest a tolerance and a pytest test for `function(*inputs)`. Print the result.

    `format` defaults to the narrowest dtype of the inputs. The other options are `simulate`'s.
    The function and its mutants run in this process, on copies of the inputs, with a limit on
    their steps, and may not change files. Raises InputError if the function has no source, fails,
    is not repeatable, or cannot be simulated.
    """
    options = {"format": format, "accumulator": accumulator}
    return finish(suggestion_steps(function, *inputs, **options, mode=mode, seed=seed))


def suggestion_steps(
    function: object,
    *inputs: object,
    format: str | Format | None = None,
    accumulator: str | Format | None = None,
    mode: str = "nearest",
    seed: int = 0,
) -> Work[Advice]:
    """As `suggest_test`, yielding the fraction done between runs."""
    format = format_named(format or narrower_format(*(x for x in inputs if hasattr(x, "dtype"))))
    wide = format_named(accumulator) if accumulator else None
    arithmetic = Arithmetic(format, wide, mode_named(mode), seeded.checked_seed(seed))
    program = Program(function)
    runner = Runner(program, [rounded_input(x, format) for x in inputs])
    yield 0.0
    is_traced = format.fraction_bits > FP32.fraction_bits or runner.input_size <= _MOST_TRACED
    expected = runner.checked(in_high_precision) if is_traced else runner.in_float64
    if not np.isfinite(values := expected.values).any():
        message = _("{name} returns no finite number for these inputs, so there is nothing to test")
        raise InputError(message.format(name=program.name))

    ways, apart = arithmetic.correct_ways(), []
    for _kind, _name, way in ways:
        yield 0.7 * len(apart) / len(ways)
        if (result := runner.run(way)).unsupported:
            raise result.unsupported
        apart.append(_gaps_of(result, expected))
    sensitivity = yield from subtask(_sensitivity(runner, arithmetic), 0.7, 0.05)
    epsilon = _TRACED_EPSILON if is_traced else FP64.epsilon
    noise = Noise(format, values, epsilon, np.max(apart, axis=0), sensitivity, runner.input_size)
    size = 0.0 if noise.is_answer_lost else noise.best_size()
    correct = [
        CorrectRun(kind, name, least_rtol(each, values, size))
        for (kind, name, _way), each in zip(ways, apart, strict=True)
    ]
    if noise.is_answer_lost:
        return Advice(program.name, format.name, correct, refusal=_refusal(noise, correct))

    rtol = rtol_above(noise.level(size))
    test = _Test(runner, arithmetic, expected, rtol, size)
    mutants = [mutant for mutant in program.mutants() if not _widens(mutant, format)]
    tried, untried = [], 0
    for done, mutant in enumerate(mutants):
        yield 0.75 + 0.25 * done / len(mutants)
        code = program.compiled(mutant.source)
        result = runner.run(arithmetic.as_tested, code)
        if result.refused or result.unsupported:
            untried += 1
        elif not does_not_apply(mutant, [result.outcome]):
            tried.append(test.judge(mutant, code, result))
    writer, notes = Writer(program, arithmetic), list(_notes(noise, test.atol, untried))
    text = writer.test(runner.inputs, expected, rtol, test.atol)
    return Advice(
        program.name,
        format.name,
        correct,
        tried,
        rtol,
        test.atol,
        text,
        notes=notes,
        data=writer.data(),
    )


@dataclass(frozen=True)
class _Test:
    runner: Runner
    arithmetic: Arithmetic
    expected: Result
    rtol: float
    size: float

    @property
    def atol(self) -> float:
        return atol_for(self.rtol, self.size)

    def judge(self, mutant: Mutant, code: CodeType, result: Result) -> MutantRun:
        error = self._error(result, self.expected)
        passes = (
            error < math.inf
            and isclose(
                result.values, self.expected.values, rtol=self.rtol, atol=self.atol, rule=RULE.name
            ).all()
        )
        fate = CAUGHT if not passes else EQUIVALENT if self._is_equivalent(code) else HIDDEN
        failure = _failure(result, self.expected) if error == math.inf else ""
        return MutantRun(
            mutant.name, mutant.line, mutant.summary, mutant.diff, fate, error, failure
        )

    def _is_equivalent(self, code: CodeType) -> bool:
        """Whether its difference from the function shrinks in float64, as noise does."""
        error = self._error(self.runner.run(natively(FP64), code), self.runner.in_float64)
        return error <= SLACK * self.rtol * FP64.epsilon / self.arithmetic.format.epsilon

    def _error(self, result: Result, expected: Result) -> float:
        return least_rtol(_gaps_of(result, expected), expected.values, self.size)


def _gaps_of(result: Result, expected: Result) -> Array:
    if result.outcome.failed or result.shapes != expected.shapes:
        return np.full_like(expected.values, np.inf)
    return gaps(result.values, expected.values)


def _sensitivity(runner: Runner, arithmetic: Arithmetic) -> Work[Array]:
    moved = np.zeros_like(runner.in_float64.values)
    for n in range(_NUDGES):
        yield n / _NUDGES
        result = runner.run(nudged(arithmetic.format.epsilon, (arithmetic.seed + n) % 2**64))
        apart = _gaps_of(result, runner.in_float64)
        moved = np.maximum(moved, np.where(np.isinf(apart), 0.0, apart))
    return moved


def _widens(mutant: Mutant, format: Format) -> bool:
    """Whether it adds in float32 or float16, though the data is no wider. That is no bug."""
    new = mutant.edits[0][2] if mutant.kind == "accumulator" else ""
    wider = (each for each in FORMATS.values() if each.holds(format))
    return any(f'"{each.dtype}"' in new for each in wider)


def _failure(result: Result, expected: Result) -> str:
    if result.outcome.kind == HANG:
        return _("it never ends")
    if result.outcome.failed:
        return result.outcome.message or "AssertionError"
    if result.shapes != expected.shapes:
        return _("its result has another shape")
    if np.isinf(gaps(result.values, expected.values)).any():
        return _("it has a NaN or an infinity in another place")
    return _("it misses an exact 0")


def _refusal(noise: Noise, correct: list[CorrectRun]) -> str:
    """Say how the answer is lost, and whether the order of the sums is to blame."""
    worst = max(correct, key=lambda run: run.error)
    if np.isinf(noise.seen).any():
        cause = _("In {format}, a correct run ({run}) overflows, gives NaN, fails or never ends.")
    else:
        cause = _("In {format}, a correct run ({run}) is off by {error} times the true value.")
    summed_exactly = next(run for run in correct if run.name == "exact")
    if summed_exactly.error < noise.most_relative / 4 and worst.kind == "order":
        remedy = _("With exact sums it does well, so add in a wider accumulator.")
    else:
        remedy = _("Rewrite the formula, or use a wider format.")
    details = cause.format(format=noise.format.label, run=worst.name, error=brief(worst.error, 2))
    return spaced(details) + remedy


def _notes(noise: Noise, atol: float, untried: int) -> Iterator[str]:
    count = noise.expected.size
    if (near_zero := np.count_nonzero((noise.sizes <= atol) & (noise.bounds > 0))) == count:
        yield _(
            "The result is within atol of 0, so a function that returned 0 would pass too. "
            "Add a test on other inputs."
        )
    elif near_zero:
        message = _("Values within atol of 0, whose digits are not tested: {n} of {count}.")
        yield message.format(n=near_zero, count=count)
    if noise.unexplained.max(where=noise.sizes > atol, initial=0) > math.sqrt(noise.format.epsilon):
        yield _(
            "The formula loses over half of the format's digits, which these inputs do not "
            "explain. A more stable one could have a tighter test."
        )
    if untried:
        message = _("Mutants left out, since they change a file or cannot be simulated: {n}.")
        yield message.format(n=untried)
