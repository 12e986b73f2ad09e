"""Teacher forcing: both sides read the same text, whatever they would have written."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from floatlab.compare.logits import LogitsReport, LogitsTally
from floatlab.compare.measure.logits import Routes, errors_before_rerouting
from floatlab.errors import InputError
from floatlab.experiments.flips.contenders import Contender, narrowest
from floatlab.floats.arrays import Array, to_host
from floatlab.i18n import _
from floatlab.model.engine import Output
from floatlab.model.text import encode
from floatlab.model.weights import CHOSEN_EXPERTS, CONTEXT, LAYERS, VOCABULARY, WIDTH

_CHUNK = 64  # tokens
_CANDIDATES = 3  # of each side


class _ForcedPass:
    """One side's pass over a text, computed lazily in chunks."""

    def __init__(self, contender: Contender, tokens: tuple[int, ...]) -> None:
        self.engine, self.tokens = contender.engine(), tokens
        self.logits = np.empty((0, VOCABULARY))
        self.hidden = np.empty((LAYERS, 0, WIDTH), np.float32)  # widened if a chunk is wider
        self.routes = np.empty((LAYERS, 0, CHOSEN_EXPERTS), np.int8)

    def up_to(self, end: int) -> Output:
        """The output at the positions before `end`."""
        while (start := len(self.logits)) < min(end, len(self.tokens)):
            output = self.engine.feed(self.tokens[start : start + _CHUNK])
            self.logits = np.concatenate([self.logits, to_host(output.logits)])
            self.hidden = np.concatenate([self.hidden, to_host(output.hidden)], axis=1)
            self.routes = np.concatenate([self.routes, to_host(output.routes)], axis=1)
        return Output(self.logits[:end], self.hidden[:, :end], self.routes[:, :end])


_cached_pass = lru_cache(maxsize=24)(_ForcedPass)  # so that changing one side costs one side's time


class TokenProbabilities(NamedTuple):
    token: int
    expected: float  # its probability
    actual: float


@dataclass(frozen=True)
class ForcedRun:
    """Both sides' logits and their report. Row i predicts token i + 1."""

    tokens: tuple[int, ...]
    actual: Array
    expected: Array
    report: LogitsReport

    @property
    def share_done(self) -> float:
        return self.report.rows / (len(self.tokens) - 1)

    def candidates(self, position: int) -> list[TokenProbabilities]:
        return _candidates(self.actual[position], self.expected[position])


@np.errstate(all="ignore")
def _candidates(actual: Array, expected: Array) -> list[TokenProbabilities]:
    """The likeliest tokens of either side, in expected's order."""
    rows = np.stack([expected, actual])
    likeliest = np.argsort(-rows, axis=1, kind="stable")[:, :_CANDIDATES]
    odds = np.exp(rows - rows.max(axis=1, keepdims=True))
    shares = odds / odds.sum(axis=1, keepdims=True)
    tokens = dict.fromkeys(likeliest.ravel().tolist())
    return [TokenProbabilities(token, *shares[:, token].tolist()) for token in tokens]


def teacher_forced_steps(actual: Contender, expected: Contender, text: str) -> Iterator[ForcedRun]:
    """Yield the comparison so far, after each chunk."""
    tokens = tuple(encode(text))
    if not 2 <= len(tokens) <= CONTEXT + 1:
        message = _("the text needs from 2 to {most} characters, and has {count:,}")
        raise InputError(message.format(most=CONTEXT + 1, count=len(tokens)))
    sides = _cached_pass(actual, tokens[:-1]), _cached_pass(expected, tokens[:-1])
    tally = LogitsTally(narrowest(actual, expected))
    for start in range(0, len(tokens) - 1, _CHUNK):
        a, b = (side.up_to(start + _CHUNK) for side in sides)
        tally.add(a.logits[start:], b.logits[start:], tokens[start + 1 : start + 1 + _CHUNK])
        layer_errors = errors_before_rerouting(a.hidden, b.hidden, a.routes, b.routes)
        report = tally.report(Routes.between(a.routes, b.routes), layer_errors)
        yield ForcedRun(tokens, a.logits, b.logits, report)


def teacher_forced(actual: Contender, expected: Contender, text: str) -> ForcedRun:
    """Feed both sides the text, and compare their logits."""
    *_earlier, forced = teacher_forced_steps(actual, expected, text)
    return forced
