"""`simulate` beside pychop, on the same functions in BF16: python tests/benchmarks/simulating.py

pychop rounds the result of each NumPy call, so it takes sums and products in float64, in no stated
order. floatlab rounds every addition in them too. Elsewhere the two must give the same numbers.
A ratio marked ~ is within noise of 1.
"""

from functools import partial

import numpy as np
import pychop
from pychop.builtin import CPArray, CPFloat

from floatlab import simulate
from floatlab.floats import seeded
from floatlab.stats.speedup import Speedup
from floatlab.stats.timing import sample_seconds

pychop.backend("numpy")
CHOP = pychop.Chop(exp_bits=8, sig_bits=7, rmode=1, chunk_size=2**30)  # whole, and not through Dask


def polynomial(x):
    return ((0.25 * x + 0.5) * x - 2) * x + np.sqrt(abs(x)) / 3


def layer_norm(x):
    centred = x - x.sum(axis=-1, keepdims=True) / x.shape[-1]  # pychop cannot run `.mean()`
    variance = (centred * centred).sum(axis=-1, keepdims=True) / x.shape[-1]
    return centred / np.sqrt(variance + 2.0**-17)


def softmax(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def gram(x):
    return x @ x.T


def welford(x):
    mean = squares = 0.0
    for count, value in enumerate(x, 1):
        delta = value - mean
        mean += delta / count
        squares += delta * (value - mean)
    return squares / len(x)


def with_pychop(function, x):
    if function is welford:  # an element of its arrays is a plain float
        return float(function([CPFloat(value, CHOP) for value in x]))
    return np.asarray(function(CPArray(x, CHOP)))


def race(function, shape, same_numbers):
    x = seeded.bell(int(np.prod(shape)), seed=0).reshape(shape)
    ours = simulate(function, "bf16", "pairwise", accumulator="fp32")
    rivals = {"floatlab": partial(ours, x), "pychop": partial(with_pychop, function, x)}
    results = [run() for run in rivals.values()]
    np.testing.assert_allclose(
        *results, rtol=0 if same_numbers else 0.05, atol=0.05 * (not same_numbers)
    )
    times = sample_seconds(rivals, rounds=5)
    ratio = Speedup.of(times["pychop"], times["floatlab"])
    print(
        f"| {function.__name__} | {' × '.join(map(str, shape))} "
        f"| {np.median(times['floatlab']) * 1e3:.3g} "
        f"| {'' if ratio.beyond_noise else '~'}{ratio.median_ratio:.2g}x |"
    )


if __name__ == "__main__":
    print("| Function | Input | ms | Against pychop |\n|---|---|---|---|")
    race(polynomial, (100,), True)
    race(polynomial, (1_000_000,), True)
    race(layer_norm, (64, 4096), False)
    race(softmax, (64, 4096), False)
    race(welford, (256,), True)
    race(gram, (128, 128), False)
    traced = partial(simulate(welford, "fp32").trace, seeded.bell(1000, seed=0))
    seconds = np.median(sample_seconds({"trace": traced}, rounds=5)["trace"])
    print(f"\nA trace of welford over 1,000 values: {seconds * 1e3:.3g} ms")
