"""Measures the correct runs, sets a tolerance above them, and tries it on each mutant."""

import math
from dataclasses import dataclass
from types import CodeType

import numpy as np

from floatlab.compare.calibration import MOST_NOISE, atol_for, rtol_above
from floatlab.compare.work import Work, finish, subtask
from floatlab.errors import InputError
from floatlab.floats import seeded
from floatlab.floats.arrays import Array
from floatlab.floats.closeness import isclose, narrower_format
from floatlab.floats.formats import FP16, FP32, FP64, Format, format_named
from floatlab.floats.modes import mode_named
from floatlab.i18n import _
from floatlab.mutation.advice import words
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
from floatlab.mutation.advice.writing import Writer, as_written
from floatlab.mutation.generator.numerical import does_not_apply
from floatlab.mutation.patches import Mutant

_MOST_TRACED = 4096  # input values; for more, float64 is the truth of the narrower formats
_TRACED_EPSILON = 1e-45
_NUDGES, _LEAST_NUDGE = 8, 2.0**-44  # float64 must be able to hold a nudge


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
    return finish(
        suggestion_steps(
            function, *inputs, format=format, accumulator=accumulator, mode=mode, seed=seed
        )
    )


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
    if format.epsilon >= MOST_NOISE:
        message = _("{format} has too few digits for a tolerance: test it bit for bit")
        raise InputError(message.format(format=format.label))
    wide = format_named(accumulator) if accumulator else None
    arithmetic = Arithmetic(format, wide, mode_named(mode), seeded.checked_seed(seed))
    program = Program(function)
    runner = Runner(program, [rounded_input(x, format) for x in inputs])
    yield 0.0
    is_traced = _is_wide(format) or runner.input_size <= _MOST_TRACED
    expected = runner.checked(in_high_precision) if is_traced else runner.in_float64
    if not np.isfinite(values := expected.values).any():
        message = _("{name} returns no finite number for these inputs, so there is nothing to test")
        raise InputError(message.format(name=program.name))

    ways = arithmetic.correct_ways()
    apart: list[Array] = []
    failures: list[str] = []
    for _kind, _name, way in ways:
        yield 0.7 * len(apart) / len(ways)
        if (result := runner.run(way)).unsupported:
            raise result.unsupported
        apart.append(_gaps_of(result, expected))
        failures.append(words.failure(result, expected))
    sensitivity = yield from subtask(_sensitivity(runner, arithmetic, expected), 0.7, 0.05)
    epsilon = _TRACED_EPSILON if is_traced else FP64.epsilon
    noise = Noise(format, values, epsilon, np.max(apart, axis=0), sensitivity, runner.input_size)
    size = 0.0 if noise.is_answer_lost else noise.best_size()
    correct = [
        CorrectRun(kind, name, least_rtol(each, values, size))
        for (kind, name, _way), each in zip(ways, apart, strict=True)
    ]
    if noise.is_answer_lost:
        refusal = words.refusal(noise, correct, failures)
        return Advice(program.name, format.name, correct, refusal=refusal)

    is_exact = runner.in_float64.is_whole and not noise.seen.any()  # as a count or an index is
    rtol = 0.0 if is_exact else rtol_above(noise.level(size))
    test = _Test(
        runner, arithmetic, expected if is_exact else as_written(expected, format), rtol, size
    )
    mutants, untried = yield from subtask(test.try_mutants(), 0.75, 0.25)
    notes = list(words.notes(noise, correct, size, test.atol))
    if untried:
        message = _("Mutants left out, since they change a file or cannot be simulated: {n}.")
        notes.append(message.format(n=untried))
    writer = Writer(program, arithmetic)
    text = writer.test(runner.inputs, test.expected, rtol, test.atol)
    if writer.has_blanks:
        notes.append(_("Fill in each ... in the test: those values could not be written out."))
    return Advice(
        program.name, format.name, correct, mutants, rtol, test.atol, text, "", notes, writer.data()
    )


@dataclass(frozen=True)
class _Test:
    """The suggested test, which judges a mutant just as its text will."""

    runner: Runner
    arithmetic: Arithmetic
    expected: Result
    rtol: float
    size: float

    @property
    def atol(self) -> float:
        return atol_for(self.rtol, self.size)

    def try_mutants(self) -> Work[tuple[list[MutantRun], int]]:
        """Return those that were tried, and the number that could not be."""
        program, tried, untried = self.runner.program, [], 0
        mutants = [each for each in program.mutants() if not _widens(each, self.arithmetic)]
        for done, mutant in enumerate(mutants):
            yield done / len(mutants)
            code = program.compiled(mutant.source)
            result = self.runner.run(self.arithmetic.as_tested, code)
            if result.refused or result.unsupported:
                untried += 1
            elif not does_not_apply(mutant, [result.outcome]):
                tried.append(self._judge(mutant, code, result))
        return tried, untried

    def _judge(self, mutant: Mutant, code: CodeType, result: Result) -> MutantRun:
        error = self._error(result, self.expected)
        passes = (
            error < math.inf
            and isclose(
                result.values, self.expected.values, rtol=self.rtol, atol=self.atol, rule=RULE.name
            ).all()
        )
        fate = CAUGHT if not passes else EQUIVALENT if self._is_equivalent(code) else HIDDEN
        failure = words.failure(result, self.expected)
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


def _sensitivity(runner: Runner, arithmetic: Arithmetic, expected: Result) -> Work[Array]:
    """How far each value of the result moves when the inputs move by a step of the format."""
    format, way, usual = arithmetic.format, natively(FP64), runner.in_float64
    if _is_wide(format):  # the noise of float64 would pass for sensitivity
        way, usual = in_high_precision, expected
    by, moved = max(format.epsilon, _LEAST_NUDGE), np.zeros_like(expected.values)
    for n in range(_NUDGES):
        yield n / _NUDGES
        apart = _gaps_of(runner.run(nudged(way, by, (arithmetic.seed + n) % 2**64)), usual)
        moved = np.maximum(moved, np.where(np.isinf(apart), 0.0, apart))
    return moved * (format.epsilon / by)


def _is_wide(format: Format) -> bool:
    return format.fraction_bits > FP32.fraction_bits


def _widens(mutant: Mutant, arithmetic: Arithmetic) -> bool:
    """Whether it adds in float32 or float16, though the sums had no more digits. That is no bug."""
    new = mutant.edits[0][2] if mutant.kind == "accumulator" else ""
    bits = (arithmetic.accumulator or arithmetic.format).fraction_bits
    return any(f'"{each.dtype}"' in new for each in (FP32, FP16) if each.fraction_bits >= bits)
