"""The figures of a logits report, from its positions."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from floatlab.compare.measure.metrics import Errors, safe_ratio
from floatlab.compare.measure.positions import Positions
from floatlab.floats.arrays import Array
from floatlab.floats.formats import Format
from floatlab.floats.rounding import EXPONENT_FIELD
from floatlab.stats.intervals import Interval, t_quantile
from floatlab.stats.percentiles import percentile

_MARGIN_EDGES = (0, 0.001, 0.01, 0.1, 0.5, 1, 2, math.inf)


def _exponential(x: float) -> float:
    return math.inf if x > 709.78 else math.exp(x)


@dataclass(frozen=True)
class Perplexity:
    """Both sides' perplexity, over the targets to which neither gives probability 0."""

    targets: int
    actual_loss: float  # the mean of -log probability, in nats
    expected_loss: float
    loss_difference: float  # actual less expected
    loss_standard_error: float  # of that difference, paired by position; NaN with one target
    loss_unpaired_error: float  # what it would be for two different texts

    @classmethod
    def of(cls, positions: Positions) -> "Perplexity | None":
        scored = np.isfinite(positions.actual_loss) & np.isfinite(positions.expected_loss)
        if not scored.any():
            return None
        a, b = positions.actual_loss[scored], positions.expected_loss[scored]
        with np.errstate(all="ignore"):  # a target under a mask of -1e308 overflows
            unpaired = math.hypot(_standard_error(a), _standard_error(b))
            means = (float(losses.mean()) for losses in (a, b, a - b))
            return cls(
                len(a), next(means), next(means), next(means), _standard_error(a - b), unpaired
            )

    @property
    def actual(self) -> float:
        return _exponential(self.actual_loss)

    @property
    def expected(self) -> float:
        return _exponential(self.expected_loss)

    @property
    def difference(self) -> float:
        return self.actual - self.expected

    @property
    def standard_error(self) -> float:
        """The standard error of `difference`, to first order: perplexity × that of the loss."""
        return self.actual * self.loss_standard_error

    @property
    def unpaired_error(self) -> float:
        return self.actual * self.loss_unpaired_error

    def loss_interval(self, level: float = 0.95) -> Interval:
        if self.targets < 2:
            return Interval(-math.inf, math.inf)
        reach = t_quantile((1 + level) / 2, self.targets - 1) * self.loss_standard_error
        return Interval(self.loss_difference - reach, self.loss_difference + reach)

    def to_json(self) -> dict[str, float]:
        names = ("targets", "actual", "expected", "difference", "standard_error")
        return {
            name: getattr(self, name) for name in (*names, "loss_difference", "loss_standard_error")
        }


def _standard_error(values: Array) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else math.nan


class Divergence(NamedTuple):
    """KL(expected || actual) over the positions, in nats."""

    mean: float
    median: float
    p99: float  # by nearest rank: under 100 positions, that is the maximum
    max: float
    worst_position: int

    @classmethod
    def of(cls, positions: Positions) -> "Divergence":
        places = np.flatnonzero(positions.compared)
        if not len(places):
            return cls(math.nan, math.nan, math.nan, math.nan, 0)
        kl = positions.kl[places]
        with np.errstate(over="ignore"):
            mean = float(kl.mean())
        worst = int(places[kl.argmax()])
        return cls(mean, percentile(kl, 50), percentile(kl, 99), float(kl.max()), worst)


class Band(NamedTuple):
    """The positions whose top-two margin is at least `low`, and under `high`."""

    low: float
    high: float
    positions: int
    flips: int


def _bands(positions: Positions) -> list[Band]:
    index = np.digitize(positions.margin, _MARGIN_EDGES[1:-1])
    counts = [
        np.bincount(index[chosen], minlength=len(_MARGIN_EDGES) - 1).tolist()
        for chosen in (positions.compared, positions.flipped)
    ]
    return [
        Band(*edges, *each) for edges, *each in zip(pairwise(_MARGIN_EDGES), *counts, strict=True)
    ]


class Routes(NamedTuple):
    """Counts of changed routes. A route is the set of experts of one layer and position."""

    total: int
    changed: int
    positions: int  # with a changed route in any layer

    @classmethod
    def between(cls, actual: Array, expected: Array) -> "Routes":
        """Compare two (layers, positions, chosen experts) arrays, ignoring the experts' order."""
        changed = _changed_routes(actual, expected)
        return cls(changed.size, int(changed.sum()), int(changed.any(axis=0).sum()))


def _changed_routes(actual: Array, expected: Array) -> Array:
    return (np.sort(actual, axis=-1) != np.sort(expected, axis=-1)).any(axis=-1)


@np.errstate(all="ignore")
def errors_before_rerouting(
    actual: Array, expected: Array, actual_routes: Array, expected_routes: Array
) -> Array:
    """The error of each layer's output at each position, or 0 where a changed route reaches it.

    The outputs are (layers, positions, width). In a decoder, a route reaches its own layer and
    those above, from its own position on. Divide by a format's epsilon to get its steps.
    """
    changed = _changed_routes(actual_routes, expected_routes)
    reached = np.logical_or.accumulate(np.logical_or.accumulate(changed, axis=0), axis=1)
    values = np.asarray(expected, dtype=np.float64)
    binades = (values.view(np.int64) & int(EXPONENT_FIELD)).view(np.float64)
    errors = np.linalg.norm(actual - values, axis=-1) / np.linalg.norm(binades, axis=-1)
    return np.where(reached, 0.0, errors)


@dataclass(frozen=True, eq=False)
class LogitsFigures:
    positions: Positions
    vocabulary: int
    errors: Errors  # of the logits that neither side masks
    format: Format  # the narrowest that either side ran in
    format_is_stated: bool  # if not, it is the narrowest that holds a side's logits
    stored_sides: int  # how many sides' logits are all values of that format
    routes: Routes | None = None
    layer_errors: Array | None = None  # from `errors_before_rerouting`

    @property
    def rows(self) -> int:
        return len(self.positions.kl)

    @property
    def compared(self) -> int:
        """The number of positions at which both sides have a distribution."""
        return int(self.positions.compared.sum())

    @property
    def flips(self) -> int:
        return int(self.positions.flipped.sum())

    @property
    def widest_flip(self) -> float:
        """The largest top-two margin at which the top token changed."""
        return float(self.positions.margin[self.positions.flipped].max(initial=0.0))

    @property
    def close_positions(self) -> int:
        """How many positions have a margin of at most `widest_flip`, flipped or not."""
        return int((self.positions.margin <= self.widest_flip).sum())

    @property
    def top1_agreement(self) -> float:
        """The share of all positions with the same top token. NaN rows count as different."""
        return (self.compared - self.flips) / self.rows

    @cached_property
    def kl(self) -> Divergence:
        return Divergence.of(self.positions)

    @cached_property
    def perplexity(self) -> Perplexity | None:
        return Perplexity.of(self.positions)

    @property
    def impossible_targets(self) -> tuple[int, int]:
        """How many targets actual, and expected, give probability 0."""
        losses = self.positions.actual_loss, self.positions.expected_loss
        return int(np.isinf(losses[0]).sum()), int(np.isinf(losses[1]).sum())

    @cached_property
    def bands(self) -> list[Band]:
        return _bands(self.positions)


class Noise:
    """Each compared position's error, in ULPs of the format and relative to the logits' spread."""

    @np.errstate(all="ignore")
    def __init__(self, report: LogitsFigures) -> None:
        positions, self.format = report.positions, report.format
        self.places = np.flatnonzero(positions.compared & np.isfinite(positions.error))
        error, spread = positions.error[self.places], positions.spread[self.places]
        step = np.maximum(
            positions.binade[self.places] * self.format.epsilon, self.format.smallest_subnormal
        )
        self.error, self.step = error, step
        self.steps, self.shifts = error / step, abs(positions.shift[self.places]) / step
        self.usual_spread = _median(spread)
        self.shares = np.where(error > 0, error / np.maximum(spread, self.usual_spread), 0.0)
        self.usual_shift = _median(self.shifts)
        self.usual_steps, self.usual_share = _median(self.steps), _median(self.shares)

    @property
    @np.errstate(all="ignore")
    def storage_error_ratio(self) -> float:
        """The squared error, in units of that of rounding to the format once: ULP² / 12."""
        error, step = self.error[self.error > 0], self.step[self.error > 0]
        return safe_ratio(12 * float(error @ error), float(step @ step))


def _median(values: Array) -> float:
    values = values[~np.isnan(values)]
    return percentile(values, 50) if len(values) else 0.0
