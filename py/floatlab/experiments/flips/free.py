"""Free running: each side reads what it wrote, so one flip changes everything after it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from floatlab.errors import InputError
from floatlab.experiments.flips.contenders import Contender
from floatlab.floats.arrays import Array
from floatlab.i18n import _
from floatlab.model.generation import generate
from floatlab.model.text import decode, encode

LONGEST_PROMPT = 200
PATIENCE = 120  # tokens: if the sides agree so far, give up
AFTERWARDS = 40  # tokens written once they have parted


class Writing:
    """One side's likeliest continuation. It goes on from wherever it was left."""

    def __init__(self, contender: Contender, prompt: tuple[int, ...]) -> None:
        self.logits: list[Array] = []
        self.steps = generate(contender.engine(), prompt, PATIENCE + AFTERWARDS, self.pick)

    def pick(self, logits: Array, step: int) -> int:
        self.logits.append(logits)
        return int(logits.argmax())

    def token(self, step: int) -> int | None:
        """None if the logits are NaN or infinite, which leaves nothing to choose from."""
        while len(self.logits) <= step:
            next(self.steps)
        return int(self.logits[step].argmax()) if np.isfinite(self.logits[step].max()) else None


writing = lru_cache(maxsize=6)(Writing)


@dataclass(frozen=True)
class Parting:
    step: int
    margin: float  # by how much expected preferred its own token to actual's
    error: float  # the largest difference of a logit at that step


@dataclass(frozen=True)
class Race:
    actual: str = ""
    expected: str = ""
    parting: Parting | None = None
    broken: bool = False  # a side's next logits were not finite

    @property
    def length(self) -> int:
        """At which it will stop, as far as is known."""
        return self.parting.step + 1 + AFTERWARDS if self.parting else PATIENCE

    @property
    def later_matches(self) -> int:
        """How many characters after the parting happen to be the same."""
        start = self.parting.step if self.parting else len(self.actual)
        return sum(a == b for a, b in zip(self.actual[start:], self.expected[start:], strict=True))


def checked_prompt(prompt: str) -> str:
    if len(prompt) > LONGEST_PROMPT or not 0 < len(encode(prompt)) <= LONGEST_PROMPT:
        raise InputError(_("a prompt has from 1 to {most} characters").format(most=LONGEST_PROMPT))
    return prompt


def racing(actual: Contender, expected: Contender, prompt: str) -> Iterator[Race]:
    """Both texts so far, after each token."""
    tokens, race = tuple(encode(checked_prompt(prompt))), Race()
    a, b = writing(actual, tokens), writing(expected, tokens)
    while (step := len(race.actual)) < race.length:
        ours, theirs, parting = a.token(step), b.token(step), race.parting
        if ours is None or theirs is None:
            yield Race(race.actual, race.expected, parting, broken=True)
            return
        if ours != theirs and not parting:
            row, error = b.logits[step], abs(a.logits[step] - b.logits[step]).max()
            parting = Parting(step, float(row[theirs] - row[ours]), float(error))
        race = Race(race.actual + decode([ours]), race.expected + decode([theirs]), parting)
        yield race


def free_running(actual: Contender, expected: Contender, prompt: str) -> Race:
    *_earlier, race = racing(actual, expected, prompt)
    return race
