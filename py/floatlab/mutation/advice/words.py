"""Why a run failed, how an answer was lost, and what a tolerance leaves untested."""

import math
from collections.abc import Iterator

import numpy as np

from floatlab.floats.text import brief, compact
from floatlab.i18n import _, spaced
from floatlab.mutation.advice.noise import Noise, gaps
from floatlab.mutation.advice.result import CorrectRun
from floatlab.mutation.advice.runs import Result
from floatlab.mutation.runner import HANG


def failure(result: Result, expected: Result) -> str:
    """Why no tolerance at all passes the result, or ""."""
    if result.outcome.kind == HANG:
        return _("it never ends")
    if result.outcome.failed:
        return result.outcome.message or "AssertionError"
    if result.shapes != expected.shapes:
        return _("its result has another shape")
    wrong = result.values[np.isinf(gaps(result.values, expected.values))]
    if np.isfinite(wrong).all():
        return _("it is finite where the answer is not") if wrong.size else ""
    return _("it gives NaN") if np.isnan(wrong).any() else _("it overflows")


def refusal(noise: Noise, correct: list[CorrectRun], failures: list[str]) -> str:
    """`failures` has the `failure` of each correct run."""
    format, worst = noise.format.label, max(correct, key=lambda run: run.error)
    message = _("In {format}, a correct run ({run}) is off by {percent}%.")
    percent = compact(float(brief(100 * worst.error, 2)))
    cause = message.format(format=format, run=worst.name, percent=percent)
    if failed := [(run, how) for run, how in zip(correct, failures, strict=True) if how]:
        message = _("In {format}, a correct run ({run}) fails: {how}.")
        cause = message.format(format=format, run=failed[0][0].name, how=failed[0][1])
    if _sums_are_to_blame(noise, correct):
        return spaced(cause) + _("With exact sums it does well, so add in a wider accumulator.")
    return spaced(cause) + _("Rewrite the formula, or use a wider format.")


def notes(noise: Noise, correct: list[CorrectRun], size: float, atol: float) -> Iterator[str]:
    count, half_the_digits = noise.expected.size, math.sqrt(noise.format.epsilon)
    if (near_zero := np.count_nonzero((noise.sizes <= atol) & (noise.bounds > 0))) == count:
        yield _(
            "The result is within atol of 0, so a function that returned 0 would pass too. "
            "Add a test on other inputs."
        )
    elif near_zero:
        message = _("Values within atol of 0, whose digits are not tested: {n} of {count}.")
        yield message.format(n=near_zero, count=count)
    if noise.level(size) > half_the_digits / 2 and _sums_are_to_blame(noise, correct):
        yield _("Most of the noise is from the sums. A wider accumulator allows a tighter test.")
    elif noise.unexplained.max(where=noise.sizes > size, initial=0) > half_the_digits:
        yield _(
            "The formula loses over half of the format's digits, which these inputs do not "
            "explain. A more stable one could have a tighter test."
        )


def _sums_are_to_blame(noise: Noise, correct: list[CorrectRun]) -> bool:
    by_order = {run.name: run.error for run in correct if run.kind == "order"}
    return 4 * by_order["exact"] < min(max(by_order.values()), noise.most_relative)
