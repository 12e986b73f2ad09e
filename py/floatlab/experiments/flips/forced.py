"""Teacher forcing: both sides read the same text, whatever they would have written."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from floatlab.compare.logits import LogitsReport, LogitsTally
from floatlab.compare.logits_summary import Routes
from floatlab.errors import InputError
from floatlab.experiments.flips.contenders import Contender, narrowest
from floatlab.floats.arrays import Array, to_host
from floatlab.i18n import _
from floatlab.model.text import encode
from floatlab.model.weights import CONTEXT

CHUNK = 64  # tokens
CANDIDATES = 3  # of each side


class Reading:
    """One side's pass over a text. It goes on from wherever it was left."""

    def __init__(self, contender: Contender, tokens: tuple[int, ...]) -> None:
        self.engine, self.tokens = contender.engine(), tokens
        self.chunks: list[tuple[Array, Array]] = []

    def chunk(self, index: int) -> tuple[Array, Array]:
        """Its logits and its routes."""
        while len(self.chunks) <= index:
            start = CHUNK * len(self.chunks)
            output = self.engine.feed(self.tokens[start : start + CHUNK])
            self.chunks.append((to_host(output.logits).astype(np.float64), to_host(output.routes)))
        return self.chunks[index]


reading = lru_cache(maxsize=12)(Reading)  # so that changing one side costs one side's time


class Candidate(NamedTuple):
    token: int
    expected: float  # its probability
    actual: float


@dataclass(frozen=True)
class Forced:
    """Row i of the logits is each side's guess at token i + 1."""

    tokens: tuple[int, ...]
    actual: Array
    expected: Array
    report: LogitsReport

    def candidates(self, position: int) -> list[Candidate]:
        return candidates(self.actual[position], self.expected[position])


@np.errstate(all="ignore")
def candidates(actual: Array, expected: Array) -> list[Candidate]:
    """The likeliest tokens of either side, in expected's order."""
    rows = np.stack([expected, actual])
    likeliest = np.argsort(-rows, axis=1, kind="stable")[:, :CANDIDATES]
    odds = np.exp(rows - rows.max(axis=1, keepdims=True))
    shares = odds / odds.sum(axis=1, keepdims=True)
    tokens = dict.fromkeys(likeliest.ravel().tolist())
    return [Candidate(token, *shares[:, token].tolist()) for token in tokens]


def forcing(actual: Contender, expected: Contender, text: str) -> Iterator[tuple[float, Forced | None]]:
    """The share done, after each side's chunk. After both sides', the comparison so far too."""
    tokens = tuple(encode(text))
    if not 2 <= len(tokens) <= CONTEXT + 1:
        message = _("the text needs from 2 to {most} characters, and has {count:,}")
        raise InputError(message.format(most=CONTEXT + 1, count=len(tokens)))
    sides = reading(actual, tokens[:-1]), reading(expected, tokens[:-1])
    tally, starts = LogitsTally(narrowest(actual, expected)), range(1, len(tokens), CHUNK)
    for index, start in enumerate(starts):
        logits = sides[0].chunk(index)[0]
        yield (index + 0.5) / len(starts), None
        tally.add(logits, sides[1].chunk(index)[0], tokens[start : start + CHUNK])
        so_far = [list(zip(*side.chunks[: index + 1], strict=True)) for side in sides]
        routes = Routes.between(*(np.concatenate(side[1], axis=1) for side in so_far))
        a, b = (np.concatenate(side[0]) for side in so_far)
        yield (index + 1) / len(starts), Forced(tokens, a, b, tally.report(routes))


def teacher_forced(actual: Contender, expected: Contender, text: str) -> Forced:
    *_earlier, (_done, forced) = forcing(actual, expected, text)
    assert forced
    return forced
