"""The summation orders. Each sums the columns of `terms`, a (count, width) array with count > 0.

An order says only which numbers meet. The `Adder` does the adding, so the same order computes a
sum on either device, or draws its tree.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import numpy as np

from floatlab.errors import look_up
from floatlab.floats import seeded
from floatlab.floats.arrays import Array, FloatOrArray, Index, namespace_of
from floatlab.i18n import for_later
from floatlab.translated import Translated

_T = TypeVar("_T")  # what is added: an array, a float, a symbol of a kernel or a node of a tree
Add = Callable[[Array, Array], Array]
FoldStep = Callable[..., Sequence[Array]]  # from (add, state, term) to the next state


class Adder:
    """Adds rows of numbers. Subclasses speed up `chain` and `fold`, with the same results."""

    def __init__(self, add: Add) -> None:
        self.add = add

    def chain(self, terms: Array) -> Array:
        """((t0 + t1) + t2) + ..."""
        return reduce(self.add, terms)

    def fold(self, step: FoldStep, state: Sequence[Array], terms: Array) -> Sequence[Array]:
        """Update `state` with `step` for each term in turn."""
        return fold(self.add, step, state, terms)


def fold(
    add: Callable[[_T, _T], _T],
    step: Callable[..., Sequence[_T]],
    state: Sequence[_T],
    terms: Iterable[_T],
) -> Sequence[_T]:
    for term in terms:
        state = step(add, state, term)
    return state


def _forward(adder: Adder, terms: Array, lanes: int = 1) -> Array:
    return adder.chain(terms)


def pairwise(adder: Adder, terms: Array, lanes: int = 1) -> Array:
    while (count := len(terms)) > 1:
        pairs = adder.add(terms[0 : count - 1 : 2], terms[1::2])
        terms = namespace_of(terms).concatenate([pairs, terms[-1:]]) if count % 2 else pairs
    return terms[0]


def _strided(adder: Adder, terms: Array, lanes: int) -> Array:
    rounds, extra = divmod(len(terms), lanes)
    if rounds == 0:
        return pairwise(adder, terms)
    totals = adder.chain(terms[: rounds * lanes].reshape(rounds, -1)).reshape(lanes, -1)
    if extra:
        topped_up = adder.add(totals[:extra], terms[-extra:])
        totals = namespace_of(terms).concatenate([topped_up, totals[extra:]])
    return pairwise(adder, totals)


def kahan(adder: Adder, terms: Array, lanes: int = 1) -> Array:
    nothing = namespace_of(terms).zeros_like(terms[0])
    total, _excess = adder.fold(kahan_step, (terms[0], nothing), terms[1:])
    return total


def kahan_step(
    add: Callable[[FloatOrArray, FloatOrArray], FloatOrArray],
    state: Sequence[FloatOrArray],
    term: FloatOrArray,
) -> Sequence[FloatOrArray]:
    """One step of compensated summation: correct the term by the last addition's error."""
    total, excess = state
    corrected = add(term, -excess)
    new_total = add(total, corrected)
    return new_total, add(add(new_total, -total), -corrected)


def _numpy_order(adder: Adder, terms: Array, lanes: int = 1) -> Array:
    """NumPy halves the terms, at a multiple of 8, until a run has at most 128."""
    if len(terms) <= 128:
        return _numpy_run(adder, terms)
    return _numpy_halves(adder, terms, np.array([0]), np.array([len(terms)]))[0]


def _numpy_halves(adder: Adder, terms: Array, starts: Array, lengths: Array) -> Array:
    """The sums of several runs of the terms, which are one level of NumPy's tree."""
    xp = namespace_of(terms)
    totals = xp.empty((len(starts), terms.shape[1]), terms.dtype)
    for length in set(lengths[lengths <= 128].tolist()):
        alike = np.flatnonzero(lengths == length)
        runs = terms[xp.asarray(np.arange(length)[:, None] + starts[alike])]
        sums = _numpy_run(adder, runs.reshape(length, -1))
        totals[xp.asarray(alike)] = sums.reshape(len(alike), -1)
    if count := len(long := np.flatnonzero(lengths > 128)):
        half = lengths[long] // 16 * 8
        starts = np.concatenate([starts[long], starts[long] + half])
        halves = _numpy_halves(adder, terms, starts, np.concatenate([half, lengths[long] - half]))
        totals[xp.asarray(long)] = adder.add(halves[:count], halves[count:])
    return totals


def _numpy_run(adder: Adder, terms: Array) -> Array:
    """Sum at most 128 terms as NumPy does: in eight lanes, then the remainder one at a time."""
    whole = len(terms) // 8 * 8
    if whole == 0:
        return adder.chain(terms)
    return reduce(adder.add, terms[whole:], _strided(adder, terms[:whole], 8))


def _as_given(terms: Array, seed: int) -> Index:
    return slice(None)


def _last_first(terms: Array, seed: int) -> Index:
    return slice(None, None, -1)


def _smallest_first(terms: Array, seed: int) -> Index:
    return _sorted_by(abs(terms))


def _largest_first(terms: Array, seed: int) -> Index:
    return _sorted_by(-abs(terms))


def _sorted_by(keys: Array) -> Index:
    xp = namespace_of(keys)
    return xp.argsort(keys, axis=0, kind="stable"), xp.arange(keys.shape[1])


def _at_random(terms: Array, seed: int) -> Index:
    return namespace_of(terms).asarray(seeded.permutations(len(terms), [seed])[0])


@dataclass(frozen=True)
class Order:
    """A summation order: `arrange` permutes the terms, and `combine` adds them up."""

    name: str
    _summary: str
    combine: Callable[[Adder, Array, int], Array] | None  # None: no additions to round
    arrange: Callable[[Array, int], Index] = _as_given
    ignores_padding: bool = True  # whether zeros after the last term leave the sum as it is

    summary = Translated()


ORDERS = {
    order.name: order
    for order in (
        Order("forward", for_later("first to last, as a plain loop does"), _forward),
        Order("reverse", for_later("last to first"), _forward, _last_first),
        Order("ascending", for_later("smallest magnitude first"), _forward, _smallest_first),
        Order("descending", for_later("largest magnitude first"), _forward, _largest_first),
        Order("pairwise", for_later("neighbours first, level by level"), pairwise),
        Order("strided", for_later("in parallel lanes, as GPU threads and SIMD do"), _strided),
        Order(
            "shuffled", for_later("in a random order"), _forward, _at_random, ignores_padding=False
        ),
        Order(
            "kahan",
            for_later("first to last, carrying each loss into the next term"),
            kahan,
            ignores_padding=False,
        ),
        Order(
            "numpy",
            for_later("numpy.sum's blocks, but NumPy adds FP16 in FP32"),
            _numpy_order,
            ignores_padding=False,
        ),
        Order("exact", for_later("the true sum, rounded once"), None),
    )
}


def order_named(name: str) -> Order:
    return look_up(name, ORDERS, for_later("order"))
