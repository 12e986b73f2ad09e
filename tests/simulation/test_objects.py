"""Classes, containers and other libraries' arrays, as people use them around NumPy."""

from collections import defaultdict, deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pytest

from floatlab import simulate
from floatlab.simulation.frames import UnsupportedError

N = 257  # ones, which add up to 256 in BF16


class Bare:
    shared = np.ones(N)


@dataclass(frozen=True, slots=True)
class Weights:
    values: np.ndarray


class Base:
    def __init__(self):
        self.ones = np.ones(N)

    def total(self):
        return np.ones(N).sum()

    @cached_property
    def cached(self):
        return np.ones(N).sum()

    @classmethod
    def child(cls):
        return Child()


class Child(Base):
    def total(self):
        return super().total() if isinstance(self, Base) else None


@np.errstate(all="ignore")
def decorated():
    return np.ones(N).sum()


BARE, SLOTTED, CHILD = Bare(), Weights(np.ones(N)), Child()
BARE.own, BARE.itself = np.ones(N), BARE
QUEUE, TABLE = deque([np.ones(N)]), defaultdict(int, ones=np.ones(N))


@pytest.mark.parametrize(
    "function",
    [
        lambda: BARE.itself.own.sum(),
        lambda: Bare.shared.sum(),
        lambda: SLOTTED.values.sum(),
        lambda: Child().ones.sum(),
        lambda: Child().cached,
        lambda: Base.child().total(),
        lambda: QUEUE[0].sum(),
        lambda: TABLE["ones"].sum() + TABLE[object()],
        lambda: decorated(),
        CHILD.total,
    ],
)
def test_what_a_function_refers_to_is_simulated(function):
    assert simulate(function, "bf16")() == 256
    assert simulate(function, "bf16").trace().exact == function() == N


def test_objects_and_classes_are_still_keys():
    table, members = {BARE: 1, Child: 2}, {BARE}

    def function(given):
        return table.get(BARE), table.get(type(CHILD)), BARE in members, given.get(BARE)

    assert simulate(function, "bf16")(table) == (1, 2, True, 1)


def test_an_objects_arrays_are_not_changed():
    def double():
        BARE.own *= 2
        Bare.shared *= 2
        SLOTTED.values[:] = 2

    simulate(double, "bf16")()
    assert np.all(np.array([BARE.own, Bare.shared, SLOTTED.values]) == 1)


def test_a_cache_does_not_carry_one_format_into_the_next():
    cache = {}

    def third(x):
        return cache.setdefault("third", x / 3)

    assert simulate(third, "fp32")(1.0) == np.float32(1 / 3)
    assert simulate(third, "fp16")(1.0) == np.float16(1 / 3)
    assert not cache


def test_a_returned_dataclass_is_of_the_users_class():
    assert simulate(lambda x: Weights(x / 3), "fp16")(1.0) == Weights(np.float16(1 / 3))


def test_a_generator_is_refused():
    with pytest.raises(UnsupportedError, match="return a list"):
        simulate(lambda x: (each / 3 for each in x), "bf16")([1.0])


def test_a_variance_that_is_not_numpys_is_refused():
    series = pd.Series([1.0, 3.0])
    with pytest.raises(UnsupportedError, match=r"use numpy\.var"):
        simulate(lambda x: x.var(), "fp32")(series)
    assert simulate(lambda x: np.var(x), "fp32")(series) == np.var(series)


@pytest.mark.slow
def test_pytorchs_functions_are_refused():
    import torch

    for function in (lambda x: torch.exp(x), lambda x: torch.ones(N).sum(), torch.nn.Linear(2, 1)):
        with pytest.raises(UnsupportedError, match="PyTorch cannot be simulated"):
            simulate(function, "bf16")(torch.ones(2))


def _changes_a_copy(x):
    np.ascontiguousarray(x.T)[...] = 0
    return x


@pytest.mark.parametrize(
    "function",
    [
        _changes_a_copy,
        lambda x: np.pad(x[:1], ((0, 1), (1, 1)), constant_values=((5, 6), (7, 8))),
        lambda x: np.pad(x[:0], 1),
        lambda x: np.arange(1001) < 1001 / 2,
        lambda x: np.arange(1001) > 256 * x[0, 0],
    ],
)
def test_what_rounds_nothing_is_as_in_numpy(function):
    x = np.array([[1.0, 2.0], [3.0, 4.0]])
    assert np.array_equal(simulate(function, "bf16")(x), function(x))
    assert np.array_equal(simulate(function, "bf16").trace(x).result, function(x))
