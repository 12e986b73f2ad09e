"""Every way out to float64 is simulated, or refused at its line."""

import linecache
import math
import pickle
import subprocess
import sys
from functools import cache, partial
from types import ModuleType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.special

from floatlab import simulate
from floatlab.errors import InputError
from floatlab.simulation.frames import UnsupportedError

PRELUDE = """
import math, statistics, numpy as np, scipy.special
from math import sqrt
from numpy import asarray, zeros
BIG = np.array([256.0, 1.0])
def helper(x):
    return np.asarray(x)[0] + 1
class Plain:
    def __init__(self):
        self.array = np.zeros(2)
class Uncopied(Exception):
    def __init__(self):
        self.array = np.zeros(2)
def function(x):
"""
FIRST_LINE = PRELUDE.count("\n") + 1


def function_of(body, with_source=True):
    source, names = PRELUDE + "    " + body.replace("\n", "\n    ") + "\n", {}
    file = f"<{hash(body)}, {with_source}>"
    if with_source:
        linecache.cache[file] = len(source), None, source.splitlines(True), file
    exec(compile(source, file, "exec"), names)
    return names["function"]


# x is [256, 1]. Each computes 256 + 1 - 256, which is 0 in BF16 and 1 in float64.
SIMULATED = [
    "return np.asarray(x)[0] + 1 - 256",
    "return asarray(x, dtype=float).sum() - 256",
    "return np.array([x[0], 1]).sum() - 256",
    "return float(x[0]) + 1 - 256",
    "return x[0].item() + 1 - 256",
    "return sum(x.tolist()) - 256",
    "return x.astype(float).sum() - 256",
    "return math.fabs(x[0]) + 1 - 256",
    "return sqrt(65536) + 1 - 256",
    "return np.sqrt(65536) + 1 - 256",
    "return helper(x) - 256",
    "return BIG.sum() - 256",
    "return np.ones(257).sum() - 256",
    "return (np.arange(256, 257) / 1 + 1 - 256)[0]",
    "return (np.linspace(0, 256, 2) + 1 - 256)[1]",
    "return ((x > 0) * 256.0 + 1 - 256)[0]",
    "return sum(1 / 1 for _ in range(257)) - 256",
    "return list(map(float, x))[0] + 1 - 256",
    "total = zeros(1)\ntotal[0] = 256\ntotal += 1\nreturn total[0] - 256",
    "total = 0.0\nfor _ in range(257):\n    total += 1\nreturn total - 256",
    "big, small = 256.0, 1.0\nreturn big + small - 256",
    "odd = 257.0\nreturn math.fmod(odd, 2)",
    "held = Plain()\nheld.array += x\nreturn held.array.sum() - 256",
    "import numpy\nreturn numpy.full(1, 256.0)[0] + 1 - 256",
    "from math import exp\nreturn exp(x[1] - 1) + 256 - 256",
    "def inner(y: float | None):\n    return float(y) + 1\nreturn inner(x[0]) - 256",
]
NEED_SOURCE = [
    "total = 0\nfor k in range(257):\n    total += 1 / 1**k\nreturn total - 256",
    "return np.random.default_rng(0).uniform(1, 1, 257).sum() - 256",
    "parts = [256.0, 1.0]\nreturn parts[0] + parts[1] - 256",
    "draws = np.random.default_rng(0).uniform(256, 256, 1)\nreturn draws[0] + 1 - 256",
]


@pytest.mark.parametrize(
    ("body", "with_source"),
    [(body, True) for body in SIMULATED + NEED_SOURCE] + [(body, False) for body in SIMULATED],
)
def test_a_way_out_is_simulated(body, with_source):
    function, x = function_of(body, with_source), np.array([256.0, 1.0])
    assert function(x) == 1
    assert simulate(function, "bf16")(x) == 0
    trace = simulate(function, "bf16").trace(x)
    assert (trace.result, trace.exact) == (0, 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("np.fft.fft(x)", "numpy.fft.fft cannot be simulated"),
        ("np.linalg.eigvals(np.diag(x))", "eigvals cannot be simulated"),
        ("np.gradient(np.arange(3))", "gradient cannot be simulated"),
        ("math.gamma(x[1])", "math.gamma cannot be simulated"),
        ("scipy.special.gamma(x)", "gamma cannot be simulated"),
        ("scipy.special.softmax(x)", "would become a plain float64"),
        ("statistics.fmean(x)", "would become a plain float64"),
        ("Uncopied().array[0] = x[0]", "would become a plain float64"),
        ("holder = Uncopied(); holder.array += x", "would become a plain float64"),
        ("x.view(np.int64)", "ndarray.view cannot be simulated"),
        ("x * 1j", "a complex number cannot be simulated"),
        ("np.zeros(2, complex)", "complex128 cannot be simulated"),
        ("np.add(x, x, casting='no')", r"add\(casting\) cannot be simulated"),
        ("x[x[0]]", "an index or a count must be an int"),
    ],
)
def test_what_cannot_be_simulated_is_refused_at_its_line(line, message):
    # Also where the function would swallow the refusal.
    function = function_of(f"try:\n    {line}\nexcept Exception:\n    pass")
    with pytest.raises(UnsupportedError, match=message) as caught:
        simulate(function, "bf16")([256.0, 1.0])
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line) == (function.__code__.co_filename, FIRST_LINE + 1)


def test_the_functions_own_exception_passes_through():
    with pytest.raises(IndexError, match="out of bounds"):
        simulate(lambda x: x[5], "bf16")([1.0])


def test_an_expression_of_constants_is_rounded_once():
    assert simulate(lambda x, beta=0.999: x * (1 - beta), "fp16")(1.0) == np.float16(1 - 0.999)
    assert simulate(lambda: 1 / 3, "fp16")() == np.float16(1 / 3)


def test_a_count_is_not_rounded():
    def middle(n):
        half = n / 2
        return int(half), math.ceil(half), int(math.sqrt(n)), int(np.ceil(np.sqrt(n)))

    assert simulate(middle, "bf16")(1001 * 1001) == (501000, 501001, 1001, 1001)


def test_closures_modules_partials_caches_and_series_are_reached():
    big, module = np.array([256.0, 1.0]), ModuleType("helpers")
    module.total = partial(lambda values: np.asarray(values).sum())

    @cache
    def ones(n):
        return np.ones(n).sum()

    def function(series):
        return [module.total(big), ones(257), series.sum()]

    assert function(pd.Series(big)) == [257] * 3
    assert simulate(function, "bf16")(pd.Series(big)) == [256] * 3
    assert function(big) == [257] * 3


def test_an_objects_methods_properties_and_arrays_are_reached():
    class Model:
        shared = np.ones(257)

        def __init__(self):
            self.own = np.ones(257)

        @property
        def total(self):
            return self.own.sum() - 256

        @staticmethod
        def fresh():
            return np.ones(257).sum() - 256

        def forward(self):
            return SimpleNamespace(sums=[self.shared.sum() - 256, self.total, self.fresh()])

    assert Model().forward().sums == [1, 1, 1]
    assert simulate(Model().forward, "bf16")().sums == [0, 0, 0]


@pytest.mark.parametrize("format", ["fp64", "bf16"])
def test_nothing_of_the_users_or_of_numpys_is_changed(format):
    captured, x, counts, nested = np.ones(2), np.ones(2), np.ones(2, int), [np.ones(2), "text"]
    members = dict(vars(np))

    def function(x, counts, nested):
        for array in (x, counts, nested[0], captured):
            array += 1
        nested.clear()
        return x, counts, captured

    assert np.all(np.array(simulate(function, format)(x, counts, nested)) == 2)
    assert np.all(np.array([captured, x, counts, nested[0]]) == 1)
    assert all(vars(np)[name] is member for name, member in members.items())


def test_code_that_differs_from_its_file_runs_as_it_is():
    function = function_of("y = x + 2000\nreturn y")
    code = function.__code__
    function.__code__ = code.replace(co_consts=tuple(3 if c == 2000 else c for c in code.co_consts))
    assert simulate(function, "fp32")(1.0) == function(1.0) == 4


def test_a_value_that_leaks_out_cannot_be_used():
    seen = []
    simulate(lambda x, keep: keep(x), "bf16")(1.0, seen.append)
    with pytest.raises(InputError, match="outside its function"):
        math.exp(seen[0])


def test_a_librarys_function_can_be_simulated_itself():
    assert simulate(np.sum, "bf16")([1] * 1000) == 256
    assert simulate(math.exp, "fp16")(1.0) == np.float16(math.e)
    assert simulate(scipy.special.erf, "fp16")(0.5) == np.float16(math.erf(0.5))


@pytest.mark.slow
def test_the_source_of_python_c_is_found():
    text = """import floatlab
def count(n):
    total = 0
    for k in range(1, n):
        total += k / k
    return total - 256
print(floatlab.simulate(count, "bf16")(300))"""
    assert subprocess.check_output([sys.executable, "-c", text, "more"], text=True) == "0.0\n"
