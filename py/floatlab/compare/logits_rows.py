"""What two rows of logits say about one position. docs/flips.md states the rules."""

import math
from typing import NamedTuple

import numpy as np

from floatlab.compare.metrics import Errors
from floatlab.floats.arrays import Array, namespace_of, to_host

NO_TOKEN = -1  # the choice of a row with no distribution, and the target of a row with none
MASK_DEPTH = 5000  # under the row's best: masks are written as -inf, -1e4 and all between


class Positions(NamedTuple):
    """One entry for each position. Where a side has no distribution, the floats are NaN."""

    actual_top: Array  # the likeliest token; in a tie, the first
    expected_top: Array
    tied: Array  # whether either side has several likeliest tokens
    margin: Array  # expected's best logit less its second best
    swing: Array  # how far actual moves that best token's lead: a flip takes at least the margin
    kl: Array  # KL(expected || actual), in nats
    actual_loss: Array  # -log of the target's probability; NaN without a target
    expected_loss: Array
    error: Array  # the standard deviation of actual - expected: softmax ignores a shared shift
    shift: Array  # the mean of actual - expected
    spread: Array  # the standard deviation of expected
    size: Array  # the root mean square of expected
    unmatched_masks: Array  # how many tokens are masked on one side only

    @property
    def compared(self) -> Array:
        return (self.actual_top != NO_TOKEN) & (self.expected_top != NO_TOKEN)

    @property
    def flipped(self) -> Array:
        return self.compared & (self.actual_top != self.expected_top)


class Side:
    """A block of one side's logits, as float64."""

    def __init__(self, logits: Array) -> None:
        xp = namespace_of(logits)
        self.logits, self.rows = logits, xp.arange(len(logits))
        top, best = logits.argmax(axis=1), logits.max(axis=1)
        self.usable = xp.isfinite(best)  # not with a NaN, with +inf, or with every token masked
        self.top = xp.where(self.usable, top, NO_TOKEN)
        self.scores = logits - best[:, None]
        self.scores[self.rows, top] = -math.inf
        self.margin = 0.0 - self.scores.max(axis=1)
        self.scores[self.rows, top] = 0.0
        self.open = self.scores > -MASK_DEPTH
        self.odds = xp.exp(self.scores)
        self.total = self.odds.sum(axis=1)

    def lead_of(self, tokens: Array) -> Array:
        """Over the best of the other tokens."""
        xp = namespace_of(self.scores)
        return xp.where(tokens == self.top, self.margin, self.scores[self.rows, tokens])

    def loss(self, targets: Array) -> Array:
        xp = namespace_of(self.scores)
        loss = xp.log(self.total) - self.scores[self.rows, xp.maximum(targets, 0)]
        return xp.where(targets == NO_TOKEN, math.nan, loss)


@np.errstate(all="ignore")
def measure(actual: Array, expected: Array, targets: Array, errors: Errors) -> Positions:
    """For float64 blocks of (positions, vocabulary). It also adds their open pairs to `errors`."""
    xp, a, b = namespace_of(actual), Side(actual), Side(expected)
    both = a.open & b.open
    counts = both.sum(axis=1)
    gaps, values = xp.where(both, actual - expected, 0.0), xp.where(both, expected, 0.0)
    errors.add(actual[both], expected[both])
    shift, error = moments(gaps, both, counts)
    level, spread = moments(values, both, counts)
    usable = a.usable & b.usable
    floats = (
        b.margin,
        abs(b.margin - a.lead_of(b.top)),
        divergence(a, b),
        a.loss(targets),
        b.loss(targets),
        error,
        shift,
        spread,
        xp.hypot(level, spread),
    )
    columns = (
        a.top,
        b.top,
        usable & ((a.margin == 0) | (b.margin == 0)),
        *(xp.where(usable, values, math.nan) for values in floats),
        xp.where(usable, (a.open != b.open).sum(axis=1), 0),
    )
    return Positions(*map(to_host, columns))


def moments(values: Array, kept: Array, counts: Array) -> tuple[Array, Array]:
    """Each row's mean and standard deviation, where the values that are not kept are 0."""
    xp = namespace_of(values)
    mean = values.sum(axis=1) / counts
    centred = xp.where(kept, values - mean[:, None], 0.0)
    return mean, xp.sqrt((centred * centred).sum(axis=1) / counts)


def divergence(a: Side, b: Side) -> Array:
    """KL(b || a), as a sum of terms that are never negative: p (r - 1 - log r), where r = q / p.

    The textbook's p log(p / q) has terms of both signs, which cancel and leave only their own
    rounding when the sides agree to seven digits.
    """
    xp = namespace_of(a.scores)
    p, q = b.odds / b.total[:, None], a.odds / a.total[:, None]
    log_r = a.scores - b.scores - xp.log(a.total / b.total)[:, None]
    terms = xp.where(log_r < 1, p * xp.expm1(log_r), q - p) - xp.where(p > 0, p * log_r, 0.0)
    return terms.sum(axis=1)
