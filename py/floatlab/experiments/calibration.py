"""Choosing a tolerance from evidence: correct and buggy versions of one matrix-vector product."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from floatlab.compare.calibration import ErrorSamples
from floatlab.experiments.presets import random_factors
from floatlab.floats.arrays import Array, Namespace, to_host
from floatlab.floats.formats import Format
from floatlab.floats.orders import ORDERS
from floatlab.floats.summation import ordered_sum
from floatlab.i18n import _, for_later
from floatlab.translated import cache_per_language

INPUTS, OUTPUTS = 24, 4  # test inputs, and the dot products in each


def _keep_previous_total(a: Array, b: Array) -> Array:
    terms = a * b
    previous = np.concatenate([np.zeros_like(terms[:, :1]), terms[:, :-1]], axis=1)
    return np.concatenate([previous, terms], axis=-1)


# Each gives the terms that the buggy loop really adds.
BUGS: dict[str, Callable[[Array, Array], Array]] = {
    for_later("drops the last term"): lambda a, b: (a * b)[..., :-1],
    for_later("adds the first twice"): lambda a, b: np.concatenate(
        [(a * b)[..., :1], a * b], axis=-1
    ),
    for_later("skips the last 8"): lambda a, b: (a * b)[..., :-8],
    for_later("index off by one"): lambda a, b: a * np.roll(b, 1, axis=-1),
    for_later("adds the row before"): _keep_previous_total,
}


@lru_cache(maxsize=1)
def _inputs(format: Format, length: int) -> tuple[Array, Array]:
    return random_factors(format, (INPUTS, OUTPUTS, length), seed=0)


@lru_cache(maxsize=256)
def outputs(
    program: str, format: Format, accumulator: Format | None, length: int, xp: Namespace
) -> Array:
    """The dot products by one order, or by one bug."""
    a, b = _inputs(format, length)
    terms, order = (BUGS[program](a, b), "pairwise") if program in BUGS else (a * b, program)
    return to_host(ordered_sum(xp.asarray(terms), format, order, accumulator=accumulator))


def measure_steps(
    format: Format, accumulator: Format | None, length: int, xp: Namespace = np
) -> Iterator[float]:
    """Fill the cache behind `measure`, one program at a time, yielding the fraction done."""
    programs = [*ORDERS, *BUGS]
    for done, program in enumerate(programs):
        yield done / len(programs)
        outputs(program, format, accumulator, length, xp)


@cache_per_language
def measure(
    format: Format, accumulator: Format | None, length: int, xp: Namespace = np
) -> ErrorSamples:
    """The errors of every order and every bug, against the exact sums."""
    expected = outputs("exact", format, accumulator, length, xp)

    def errors(program: str) -> Array:
        largest = abs(outputs(program, format, accumulator, length, xp) - expected).max(axis=-1)
        return np.where(np.isnan(largest), np.inf, largest)

    correct = {order: errors(order) for order in ORDERS if order != "exact"}
    return ErrorSamples(correct, {_(name): errors(name) for name in BUGS})
