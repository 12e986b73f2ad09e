"""Per-position measurements of two sides' logits. docs/flips.md states the rules."""

import math
from typing import NamedTuple

import numpy as np

from floatlab.compare.measure.metrics import Errors
from floatlab.floats.arrays import Array, namespace_of, to_host
from floatlab.floats.rounding import EXPONENT_FIELD

NO_TOKEN = -1  # the choice of a row with no distribution, and the target of a row with none
MASK_DEPTH = 5000  # masks are written as -inf, as -1e4, and as much between
_LARGEST_EXPONENT = 500  # float64 holds e to this power, and any sum of such terms
BUFFER_COUNT = 5  # arrays that `measure_positions` works in
_SAMPLED = 128  # logits of a row: enough to tell the size of its steps


class Positions(NamedTuple):
    """One entry for each position. Where a side has no distribution, the floats are NaN."""

    actual_top: Array  # the likeliest token; in a tie, the first
    expected_top: Array
    ties: Array  # how many of the two sides have several likeliest tokens
    unmatched_masks: Array  # how many tokens are masked on one side only
    masked_share: Array  # the most probability that either side gives to those tokens
    margin: Array  # expected's best logit less its second best
    swing: Array  # how far actual moves that best token's lead: a flip takes at least the margin
    kl: Array  # KL(expected || actual), in nats
    actual_loss: Array  # -log of the target's probability; NaN without a target
    expected_loss: Array
    shift: Array  # the mean of actual - expected, which softmax ignores
    error: Array  # the standard deviation of actual - expected
    spread: Array  # the standard deviation of expected
    binade: Array  # times a format's epsilon, this is that format's usual step between the logits

    @classmethod
    def of(cls, table: Array) -> "Positions":
        return cls(*table[:4].astype(np.int32), *table[4:])

    @property
    def compared(self) -> Array:
        return (self.actual_top != NO_TOKEN) & (self.expected_top != NO_TOKEN)

    @property
    def flipped(self) -> Array:
        return self.compared & (self.actual_top != self.expected_top)

    @property
    def tied_flips(self) -> int:
        return int((self.flipped & (self.ties > 0)).sum())


class _Side:
    """A block of one side's logits, as a float64 copy that may be modified."""

    def __init__(self, logits: Array) -> None:
        xp = self.xp = namespace_of(logits)
        self.logits, self.rows, self.top = logits, xp.arange(len(logits)), logits.argmax(axis=1)
        self.best = self.at(self.top)
        self.usable = xp.isfinite(self.best)  # not with a NaN, +inf, or -inf throughout
        self.mask_level = xp.minimum(self.best, 0.0) - MASK_DEPTH
        self.is_plain = bool(to_host((self.usable & (logits.min(axis=1) >= self.mask_level)).all()))
        logits[self.rows, self.top] = -math.inf
        self.margin = self.best - logits.max(axis=1)
        logits[self.rows, self.top] = self.best

    def at(self, tokens: Array) -> Array:
        return self.logits[self.rows, tokens]

    def lead_of(self, tokens: Array) -> Array:
        """Each token's logit minus the best of the other tokens'."""
        return self.xp.where(tokens == self.top, self.margin, self.at(tokens) - self.best)

    def unmasked(self) -> Array:
        return (self.logits >= self.mask_level[:, None]) & self.usable[:, None]

    def softmax(self, out: Array) -> tuple[Array, Array]:
        """The probabilities, and -log of the best one."""
        odds = self.xp.subtract(self.logits, self.best[:, None], out)
        total = self.xp.exp(odds, odds).sum(axis=1)
        odds *= (1 / total)[:, None]
        return odds, self.xp.log(total)

    def loss(self, targets: Array, best_loss: Array) -> Array:
        loss = best_loss + (self.best - self.at(self.xp.maximum(targets, 0)))
        return self.xp.where(targets == NO_TOKEN, math.nan, loss)


@np.errstate(all="ignore")
def measure_positions(buffers: Array, targets: Array, errors: Errors) -> Array:
    """The fields of `Positions` as one table. It also adds the unmasked pairs to `errors`.

    `buffers` is BUFFER_COUNT float64 arrays of (positions, vocabulary): actual, expected and
    scratch space, since allocating a temporary of that size costs more than a pass over one.
    """
    actual, expected, gaps, p, spare = buffers
    xp, a, b = namespace_of(actual), _Side(actual), _Side(expected)
    gaps, values, kept = xp.subtract(actual, expected, gaps), expected, None
    unmatched = masked_share = xp.zeros(len(p))
    if a.is_plain and b.is_plain:
        errors.add_gaps(xp.absolute(gaps, spare).ravel(), xp.absolute(values, p).ravel())
    else:
        open_a, open_b = a.unmasked(), b.unmasked()
        kept, unmatched = open_a & open_b, (open_a != open_b).sum(axis=1)
        gaps, values = xp.where(kept, gaps, 0.0), xp.where(kept, values, 0.0)
        errors.add_gaps(abs(gaps[kept]), abs(values[kept]))
    shift, error = _moments(gaps, kept, spare)
    spread = _moments(values, kept, spare)[1]

    p, b_loss = b.softmax(p)
    kl, drift, is_far = _near_divergence(p, gaps, spare)
    a_loss = b_loss + (drift - (a.best - b.best)) + kl
    if to_host((is_far := is_far | (unmatched > 0)).any()):
        q, own_loss = a.softmax(spare)
        kl = xp.where(is_far, _far_divergence(p, a, own_loss, b, b_loss), kl)
        a_loss = xp.where(is_far, own_loss, a_loss)
        if kept is not None:
            masked_share = xp.maximum(_dot(p, ~kept), _dot(q, ~kept))

    usable = a.usable & b.usable
    counts = (
        xp.where(a.usable, a.top, NO_TOKEN),
        xp.where(b.usable, b.top, NO_TOKEN),
        (a.margin == 0) * 1 + (b.margin == 0),
        unmatched * usable,
    )
    floats = (
        masked_share,
        b.margin,
        abs(b.margin - a.lead_of(b.top)),
        kl,
        a.loss(targets, a_loss),
        b.loss(targets, b_loss),
        shift,
        error,
        spread,
        _binade(values, b.best),
    )
    return to_host(xp.concatenate([xp.stack(counts), xp.where(usable, xp.stack(floats), math.nan)]))


def _dot(a: Array, b: Array) -> Array:
    """The dot product of each pair of rows."""
    return (a[:, None] @ b[:, :, None]).ravel()


def _moments(values: Array, kept: Array | None, spare: Array) -> tuple[Array, Array]:
    """Each row's mean and standard deviation. Those that are not kept are 0; None keeps all."""
    xp = namespace_of(values)
    count = values.shape[1] if kept is None else kept.sum(axis=1)
    mean = values.sum(axis=1) / count
    centred = xp.subtract(values, mean[:, None], spare)
    if kept is not None:
        centred *= kept
    return mean, xp.sqrt(_dot(centred, centred) / count)


def _binade(values: Array, best: Array) -> Array:
    """The root mean square of the powers of two below each row's logits. Masked ones are 0."""
    xp = namespace_of(values)
    stride = math.ceil(values.shape[1] / _SAMPLED)
    sample = xp.concatenate([values[:, ::stride], best[:, None]], axis=1)
    powers = (sample.view(np.int64) & int(EXPONENT_FIELD)).view(np.float64)
    return xp.sqrt(_dot(powers, powers) / xp.maximum((sample != 0).sum(axis=1), 1))


def _near_divergence(p: Array, gaps: Array, spare: Array) -> tuple[Array, Array, Array]:
    """KL from the logits' differences; also their mean under p, and the rows where it overflows.

    With c the differences minus that mean, KL is log(1 + the mean of e**c - 1 - c), and no term is
    negative. The usual formula's terms have both signs, so when two sides agree to seven digits
    they cancel and leave mostly their own rounding.
    """
    xp, drift = namespace_of(p), _dot(p, gaps)
    centred = xp.subtract(gaps, drift[:, None], gaps)
    is_far = ~(centred.max(axis=1) < _LARGEST_EXPONENT) | (abs(drift) > _LARGEST_EXPONENT)
    terms = xp.expm1(centred, spare)
    terms -= centred
    return xp.log1p(_dot(p, terms)), drift, is_far


def _far_divergence(p: Array, a: _Side, a_loss: Array, b: _Side, b_loss: Array) -> Array:
    """KL by the usual sum of p log(p / q), in which 0 log 0 is 0."""
    xp = namespace_of(p)
    log_p = b.logits - b.best[:, None] - b_loss[:, None]
    log_q = a.logits - a.best[:, None] - a_loss[:, None]
    return xp.maximum(xp.where(p > 0, p * (log_p - log_q), 0.0).sum(axis=1), 0.0)
