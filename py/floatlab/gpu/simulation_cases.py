"""Functions that `simulate` must run to the same bits on the GPU."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace
from floatlab.simulation.simulator import simulate

_SETTINGS = [
    ("bf16", "pairwise", "fp32", "nearest"),
    ("fp16", "forward", None, "nearest"),
    ("bf16", "forward", None, "stochastic"),
]


def _layer_norm(x: Array) -> Array:
    centred = x - x.mean(axis=-1, keepdims=True)
    normalised: Array = centred / np.sqrt(np.var(x, axis=-1, keepdims=True) + 1e-5)
    return normalised


def _attention(x: Array) -> Array:
    scores = np.where(np.tri(len(x), dtype=bool), x @ x.T / 8, -np.inf)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    mixed: Array = np.einsum("ij,jk", weights, x)
    return mixed


def _moving_average(x: Array) -> Array:
    averages = np.zeros(x.shape)
    for step in range(1, len(x)):
        averages[step] = 0.9 * averages[step - 1] + 0.1 * x[step, 0] * x[step]
    return np.cumsum(averages, axis=0)


def simulation_cases() -> Iterator[tuple[str, Callable[[Namespace], Array]]]:
    x = seeded.bell(6 * 20, seed=0).reshape(6, 20)

    def on_device(function: Callable[..., Array]) -> Callable[[Namespace], Array]:
        return lambda xp: function(xp.asarray(x))

    functions = _layer_norm, _attention, _moving_average
    for function, (format, order, accumulator, mode) in product(functions, _SETTINGS):
        simulated = simulate(function, format, order, accumulator=accumulator, mode=mode)
        yield f"{function.__name__[1:]} {format} {order} {mode}", on_device(simulated)
