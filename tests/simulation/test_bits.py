"""`simulate` gives the bits of real narrow arrays, and of the library's own sums and products."""

import random
import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import oracle
from floatlab import matmul, ordered_sum, simulate
from floatlab.errors import InputError
from floatlab.floats.formats import format_named
from floatlab.floats.modes import MODES
from floatlab.floats.operations import Operations
from floatlab.floats.orders import ORDERS
from simulated_programs import bell, welford

DTYPES = {
    "fp64": np.float64,
    "fp32": np.float32,
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
}


def random_program(seed, constants):
    """Six statements on two vectors: whole, in place, and element by element."""
    choose = random.Random(seed).choice

    def expression(index, depth=2):
        if not depth:
            return choose("xy") + index
        a, b = expression(index, depth - 1), expression(index, depth - 1)
        forms = [f"({a} {sign} {b})" for sign in "+-*/"] + [f"np.sqrt(abs({a}))", f"(-{a})"]
        return choose(forms + [f"({c} {sign} {a})" for c in constants for sign in "-/"])

    def statement():
        name, sign = choose("xy"), choose("+-*/")
        return choose(
            [
                f"{name} = {expression('')}",
                f"{name}[1:] {sign}= {expression('[:-1]')}",
                f"for i in range(len(x)): {name}[i] = {expression('[i]')}",
            ]
        )

    names = {"np": np}
    lines = ["def program(x, y):", *(statement() for _ in range(6)), "return x, y"]
    exec("\n    ".join(lines), names)
    return names["program"]


@pytest.mark.parametrize("format", DTYPES)
def test_random_programs_give_the_bits_of_real_arrays(format):
    dtype, limits = DTYPES[format], format_named(format)
    scales = np.repeat([1, 1, 1, limits.smallest_normal, limits.largest / 4], 3)
    # Beside a Python float, ml_dtypes' arrays become float32.
    constants = ["0.1", "3"] if format.startswith("fp") else []
    for seed in range(30):
        program = random_program(seed, constants)
        x, y = ((bell(15, seed=seed + n) * scales).astype(dtype) for n in (0, 100))
        actual = simulate(program, format)(x, y)
        with np.errstate(all="ignore"):
            for ours, real in zip(actual, program(x, y), strict=True):
                assert real.dtype == dtype
                oracle.assert_same_bits(ours, real.astype(np.float64))


@pytest.mark.parametrize("format", ["fp16", "fp32"])
def test_a_loop_gives_the_bits_of_real_scalars(format):
    x = (bell(300) + 5).astype(DTYPES[format])
    assert simulate(welford, format)(x) == welford(x)


def test_numpys_order_gives_numpys_statistics():
    def statistics(x):
        return [x.sum(), x.mean(), x.var(), np.std(x, ddof=1), np.cumsum(x)[-1], x[:9].prod()]

    x = (bell(1001) + 3).astype(np.float32)
    assert simulate(statistics, "fp32", "numpy")(x) == statistics(x)
    half = np.full(3000, 100.1, np.float16)  # its sum overflows, and its mean does not
    assert simulate(np.mean, "fp16", "numpy", accumulator="fp32")(half) == half.mean()


def test_explicit_casts_give_the_bits_of_real_ones():
    def rms_norm(x, weight):
        kind, eps = x.dtype, 1e-7
        wide = x.astype(np.float32)
        scale = 1 / np.sqrt(np.mean(wide * wide) + eps)
        return (wide * scale).astype(kind) * weight, np.float32(x[0]) / 3, x.sum(dtype="float32")

    x, weight = (bell(100) / 3000).astype(np.float16), bell(100, seed=1).astype(np.float16)
    actual = simulate(rms_norm, "fp16", "numpy")(x, weight)
    for ours, real in zip(actual, rms_norm(x, weight), strict=True):
        oracle.assert_same_bits(ours, np.float64(real))
    through = simulate(lambda x: x.astype(ml_dtypes.bfloat16), "fp32")
    assert through(70000.0) == 70144


@pytest.mark.parametrize("order", [*ORDERS, "h100"])
def test_every_product_is_in_the_order_and_accumulator(order):
    a, b = bell(3, 70), bell(70, 2, seed=1)
    accumulator = "fp32" if order == "h100" else "fp16"

    def products(a, b):
        return a @ b, a.dot(b), np.einsum("ij,jk", a, b), np.tensordot(a, b, 1)

    expected = matmul(a, b, "bf16", order, accumulator=accumulator, seed=3)
    for actual in simulate(products, "bf16", order, accumulator=accumulator, seed=3)(a, b):
        oracle.assert_same_bits(actual, expected)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("accumulator", [None, "fp32", "e5m2"])
def test_every_sum_is_in_the_order_and_accumulator(order, accumulator):
    x = bell(150, 3)
    expected = ordered_sum(x.T, "bf16", order, accumulator=accumulator, seed=3)
    sums = simulate(
        lambda x: (x.sum(0), np.einsum("ij->j", x)), "bf16", order, accumulator=accumulator, seed=3
    )
    for actual in sums(x):
        oracle.assert_same_bits(actual, expected)


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "stochastic"])
@pytest.mark.parametrize("format", ["fp64", "fp32", "bf16", "e4m3", "e2m1"])
def test_scalars_round_as_arrays_do_in_every_mode(format, mode):
    def each(x, y):
        return np.array([[a + b, a - b, a * b, a / b] for a, b in zip(x, y, strict=True)]).T

    operations = Operations(format, mode)
    x, y = (
        operations.round(bell(60, seed=n) * 8.0 ** np.rint(bell(60, seed=n + 2))) for n in (0, 1)
    )
    y[:4], x[4] = [x[0], -x[1], 0, operations.round(1e-30)], 0
    names = "add", "subtract", "multiply", "divide"
    expected = np.array([getattr(operations, name)(x, y) for name in names])
    oracle.assert_same_bits(simulate(each, format, mode=mode)(x, y), expected)


@pytest.mark.slow
def test_small_updates_vanish_unless_rounding_is_stochastic():
    def updates(weight):
        for _ in range(2000):
            weight += 2**-10
        return weight

    assert simulate(updates, "bf16")(1.0) == 1
    seeded = [simulate(updates, "bf16", mode="stochastic", seed=seed) for seed in range(10)]
    results = [function(1.0) for function in seeded]
    assert np.mean(results) == pytest.approx(1 + 2000 / 1024, abs=0.15)
    assert len(set(results)) > 5
    assert seeded[0](1.0) == seeded[0].trace(1.0).result == results[0]


@pytest.mark.slow
def test_a_product_needs_little_more_memory_than_its_inputs():
    a = bell(64, 4096)
    function = simulate(lambda a: np.einsum("ik,jk", a, a), "bf16", "pairwise")
    tracemalloc.start()
    function(a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * a.nbytes  # all the products at once would take 64 times


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"function": 3}, "expected a function"),
        ({"format": "fp12"}, "unknown format"),
        ({"order": "sideways"}, "unknown order"),
        ({"mode": "odd"}, "unknown rounding mode"),
        ({"seed": -1}, "a seed is"),
    ],
)
def test_bad_settings_are_refused_before_any_call(settings, message):
    with pytest.raises(InputError, match=message):
        simulate(**{"function": abs, "format": "fp16", **settings})
