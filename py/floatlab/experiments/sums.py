"""What the order chapter measures about one list of numbers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from floatlab.experiments.presets import Terms
from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace, to_host
from floatlab.floats.exact import true_sum
from floatlab.floats.formats import Format
from floatlab.floats.orders import ORDERS
from floatlab.floats.rounding import round_to
from floatlab.floats.spacing import neighbour, round_exact, ulp_index
from floatlab.floats.summation import Summation
from floatlab.floats.text import brief
from floatlab.floats.tree import Node, addition_tree

Exact = Fraction | float  # a float only if infinite or NaN

MAX_DRAWN = 4096  # terms in a tree
_SHUFFLES = 300


@lru_cache(maxsize=8)
def result_of(terms: Terms, summation: Summation, xp: Namespace = np) -> float:
    return float(to_host(summation(xp.asarray(terms.values))))


@lru_cache(maxsize=4)
def rounded_total(terms: Terms, format: Format) -> Exact:
    """The true sum of the inputs once they are rounded."""
    return true_sum(round_to(terms.values, format))


@lru_cache(maxsize=4)
def tree_of(terms: Terms, summation: Summation) -> Node:
    return addition_tree(terms.values[:MAX_DRAWN], summation)


def loss(before: Exact, after: Exact) -> Fraction | None:
    """before - after exactly, or None unless both are finite."""
    if any(isinstance(value, float) and not math.isfinite(value) for value in (before, after)):
        return None
    return Fraction(before) - Fraction(after)


@dataclass(frozen=True)
class Place:
    """Where an exact number lies between two values of a format."""

    below: float
    above: float  # the same as `below` for a value of the format
    rung: Fraction


def place_of(number: Exact, format: Format) -> Place | None:
    """Locate the number among the format's values. None if it is out of range, or NaN."""
    if not -format.largest <= number <= format.largest:
        return None
    nearest = round_exact(Fraction(number), format)
    below = nearest if nearest <= number else neighbour(nearest, -1, format)
    above = nearest if nearest >= number else neighbour(nearest, 1, format)
    between = (Fraction(number) - Fraction(below)) / (Fraction(above - below) or 1)
    return Place(below, above, int(ulp_index(format, np.float64(below))) + between)


def two_ulp_tolerance(format: Format) -> float:
    """About two of the format's steps at 1, as a short number."""
    return float(brief(2 * format.epsilon, digits=1))


def shuffle_count(terms: Terms) -> int:
    return min(_SHUFFLES, max(30, 30_000_000 // max(len(terms.values), 1)))


def shuffled_sums(terms: Terms, summation: Summation, xp: Namespace = np) -> Iterator[Array]:
    """The `shuffled` sums for seeds 0, 1, 2 and on, a batch at a time."""
    count, size = shuffle_count(terms), len(terms.values)
    forward, batch = replace(summation, order=ORDERS["forward"]), max(1, 200_000 // max(size, 1))
    for first in range(0, count, batch):
        seeds = range(first, min(first + batch, count))
        yield to_host(forward(xp.asarray(terms.values[seeded.permutations(size, seeds)])))


def lengths_up_to(longest: int) -> list[int]:
    return [n for power in range(1, 7) for n in (10**power, 3 * 10**power) if n <= longest]


@lru_cache(maxsize=1)
def _growth_data(format: Format, length: int) -> tuple[Array, Array]:
    """Rows of positive terms, small enough for FP16 to hold a million's sum, and the true sums."""
    rows = max(1, min(8, 30_000 // length))
    terms = round_to(seeded.uniform(rows * length, length).reshape(rows, length) / 16, format)
    return terms, np.array([true_sum(row) for row in terms], dtype=object)


@lru_cache(maxsize=4096)
def relative_error(summation: Summation, length: int, xp: Namespace = np) -> float:
    """The relative error of a sum of random positive terms; for a short one, the mean of a few."""
    terms, truths = _growth_data(summation.format, length)
    results = to_host(summation(xp.asarray(terms))).tolist()
    if not all(map(math.isfinite, results)):
        return math.nan
    errors = [abs(Fraction(got) / truth - 1) for got, truth in zip(results, truths, strict=True)]
    return float(sum(errors) / len(errors))
