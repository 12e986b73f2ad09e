"""Free running: each side reads what it wrote, so one flip changes everything after it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from floatlab.errors import InputError
from floatlab.experiments.flips.contenders import Contender
from floatlab.floats import seeded
from floatlab.floats.arrays import Array
from floatlab.i18n import _
from floatlab.model.generation import generate
from floatlab.model.text import decode, encode
from floatlab.model.weights import VOCABULARY

_LONGEST_PROMPT = 40
_MAX_EQUAL_TOKENS = 160  # generation stops if the sides agree this far
_TOKENS_AFTER_DIFFERENCE = 40  # generated after the first difference
TEMPERATURE = 0.6


def _gumbel_noise(seed: int) -> Array:
    """Gumbel noise: the argmax of the logits plus this is a sample of their softmax."""
    # Never 0, whose logarithm is infinite.
    draws = (
        seeded.uniform((_MAX_EQUAL_TOKENS + _TOKENS_AFTER_DIFFERENCE) * VOCABULARY, seed) + 2.0**-54
    )
    return -TEMPERATURE * np.log(-np.log(draws)).reshape(-1, VOCABULARY)


class _Continuation:
    """One side's generated tokens, computed lazily."""

    def __init__(self, contender: Contender, prompt: tuple[int, ...], seed: int | None) -> None:
        self.scores: list[Array] = []
        self.noise = (
            np.zeros(_MAX_EQUAL_TOKENS + _TOKENS_AFTER_DIFFERENCE)
            if seed is None
            else _gumbel_noise(seed)
        )
        self.steps = generate(contender.engine(), prompt, len(self.noise), self.pick)

    def pick(self, logits: Array, step: int) -> int:
        self.scores.append(logits + self.noise[step])
        return int(self.scores[step].argmax())

    def token(self, step: int) -> int | None:
        """The token at that step, or None if the logits are NaN or infinite."""
        while len(self.scores) <= step:
            next(self.steps)
        return int(self.scores[step].argmax()) if np.isfinite(self.scores[step].max()) else None


_cached_continuation = lru_cache(maxsize=16)(_Continuation)


@dataclass(frozen=True)
class FirstDifference:
    """The first step at which the two sides chose different tokens."""

    step: int
    margin: float  # by how much expected preferred its own token to actual's
    error: float  # the largest difference of a logit at that step


@dataclass(frozen=True)
class FreeRun:
    """The two sides' generated texts."""

    actual: str = ""
    expected: str = ""
    first_difference: FirstDifference | None = None
    broken: bool = False  # a side's next logits were not finite

    @property
    def length(self) -> int:
        """The length at which generation will stop, as far as is known yet."""
        return (
            self.first_difference.step + 1 + _TOKENS_AFTER_DIFFERENCE
            if self.first_difference
            else _MAX_EQUAL_TOKENS
        )

    @property
    def later_matches(self) -> int:
        """How many characters after the first difference are the same."""
        start = self.first_difference.step + 1 if self.first_difference else len(self.actual)
        return sum(a == b for a, b in zip(self.actual[start:], self.expected[start:], strict=True))


def checked_prompt(prompt: str) -> str:
    if len(prompt) > _LONGEST_PROMPT or not 0 < len(encode(prompt)) <= _LONGEST_PROMPT:
        raise InputError(_("a prompt has from 1 to {most} characters").format(most=_LONGEST_PROMPT))
    return prompt


def free_running_steps(
    actual: Contender, expected: Contender, prompt: str, seed: int | None = None
) -> Iterator[FreeRun]:
    """Yield both texts after each token. With a seed, both sample with the same noise."""
    tokens, run = tuple(encode(checked_prompt(prompt))), FreeRun()
    a, b = _cached_continuation(actual, tokens, seed), _cached_continuation(expected, tokens, seed)
    while (step := len(run.actual)) < run.length:
        ours, theirs, first_difference = a.token(step), b.token(step), run.first_difference
        if ours is None or theirs is None:
            yield FreeRun(run.actual, run.expected, first_difference, broken=True)
            return
        if ours != theirs and not first_difference:
            row, error = b.scores[step], abs(a.scores[step] - b.scores[step]).max()
            first_difference = FirstDifference(step, float(row[theirs] - row[ours]), float(error))
        run = FreeRun(
            run.actual + decode([ours]), run.expected + decode([theirs]), first_difference
        )
        yield run


def free_running(
    actual: Contender, expected: Contender, prompt: str, seed: int | None = None
) -> FreeRun:
    """Let both sides continue the prompt, until a little after their first difference."""
    *_earlier, run = free_running_steps(actual, expected, prompt, seed)
    return run
