"""Shapes that timings take. For the tests and the benchmark of `floatlab speedup`."""

import numpy as np


def coarse(random, size, ratio=1):
    """A job of about three ticks, read in whole ticks."""
    return np.ceil(ratio * random.lognormal(1, 0.3, size))


SHAPES = {
    "bell": lambda random, size: random.normal(20, 1, size),
    "skewed": lambda random, size: random.lognormal(0, 1, size),
    "heavy tail": lambda random, size: 1 + random.pareto(1, size),
    "two modes": lambda random, size: random.normal(20, 1, size) * random.choice([1, 3], size),
    "stalls": lambda random, size: (
        random.normal(20, 1, size) * random.choice([1, 5], size, p=[0.95, 0.05])
    ),
    "coarse clock": coarse,
    "two ticks": lambda random, size: random.choice([1.0, 2.0], size),
}
