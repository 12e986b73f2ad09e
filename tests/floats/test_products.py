"""matmul in each summation order, against MPFR."""

import tracemalloc
from fractions import Fraction
from functools import reduce

import gmpy2
import numpy as np
import pytest

import mode_oracle
import oracle
from floatlab import matmul, round_to
from floatlab.errors import InputError
from floatlab.floats import dots, tensor_cores
from floatlab.floats.products import Product

SETTINGS = [
    *((format, None, None) for format in oracle.FORMATS),
    ("bf16", "fp32", None),
    ("e4m3", "fp16", "fp32"),
    ("fp32", "bf16", "fp64"),
    ("fp32", "fp64", "fp16"),
    ("fp64", "fp32", None),
]


def operands(format, length, kind, other="ordinary"):
    a = oracle.awkward(format, 2 * length, length + 1, kind).reshape(2, length)
    return a, oracle.awkward(format, 2 * length, length, other).reshape(length, 2)


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(dots, "CPU_PRODUCTS", 96)
    monkeypatch.setattr(tensor_cores, "_CPU_PRODUCTS", 48)


@pytest.mark.parametrize("order", oracle.ORDERS)
@pytest.mark.parametrize(("format", "accumulator", "output"), SETTINGS)
def test_every_order_gives_mpfrs_bits(format, accumulator, output, order):
    options = {"accumulator": accumulator, "output": output, "seed": 5}
    for kind, length in zip(oracle.KINDS, (70, 33, 3, 9, 20, 4), strict=True):
        a, b = operands(format, length, kind, kind if kind in ("ties", "special") else "ordinary")
        expected = oracle.product(a, b, format, order, **options)
        oracle.assert_same_bits(matmul(a, b, format, order, **options), expected)


@pytest.mark.parametrize("order", oracle.ORDERS)
@pytest.mark.parametrize(("format", "kind"), [("bf16", "ordinary"), ("fp32", "wide")])
def test_a_long_inner_axis_is_cut_into_chunks_without_a_trace(small_tiles, format, kind, order):
    for length in (1, 256, 645):
        a, b = operands(format, length, kind)
        oracle.assert_same_bits(matmul(a, b, format, order), oracle.product(a, b, format, order))


def test_an_exact_sum_survives_chunks_of_distant_sizes_and_of_special_values(small_tiles):
    rows = np.zeros((4, 1200))
    rows[0, [0, 600, -1]] = 1e308, 5e-324, -1e308
    rows[1, [0, -1]] = np.inf, -np.inf
    rows[2:], rows[3, 0] = -0.0, 0.0
    result = matmul(rows, np.ones(1200), "fp64", "exact")
    oracle.assert_same_bits(result, [5e-324, np.nan, -0.0, 0.0])


def test_a_product_of_wide_factors_is_rounded_once():
    x, y = 1 + 2.0**-52, 1 + 2.0**-24 - 2.0**-52  # float64 would round x * y to a tie of FP32
    assert np.float32(x * y) == 1
    expected = oracle.rounded(Fraction(x) * Fraction(y), "fp32")
    assert matmul([x], [y], "fp64", "forward", accumulator="fp32") == expected > 1


@pytest.mark.parametrize("mode", mode_oracle.MODES)
@pytest.mark.parametrize("format", ["bf16", "fp64", "e4m3fnuz", "e3m2", "e9m40"])
def test_every_rounding_is_in_the_mode(small_tiles, format, mode):
    def computed(operation, *operands):
        return mode_oracle.computed(operation, format, mode, *operands)

    a, b = np.random.default_rng(0).normal(size=(2, 400)) / 2
    terms = [
        computed("mul", computed("mul", x, 1), computed("mul", y, 1))
        for x, y in zip(a, b, strict=True)
    ]
    forward = reduce(lambda total, term: computed("add", total, term), terms)
    exact = computed("mul", gmpy2.mpfr(gmpy2.mpq(sum(map(Fraction, terms))), 400), 1)
    results = [matmul(a, b, format, order, mode=mode) for order in ("forward", "exact")]
    oracle.assert_same_bits(results, [forward, exact])


def test_stochastic_rounding_is_seeded_and_does_not_stall():
    a, b = np.ones((200, 600)), np.ones(600)
    product = Product.of("bf16", "forward", mode="stochastic", seed=1)
    first, second = product(a, b), product(a, b)
    assert np.array_equal(first, matmul(a, b, "bf16", "forward", mode="stochastic", seed=1))
    assert not np.array_equal(first, second)
    assert abs(first.mean() - 600) < 6
    assert (matmul(a, b, "bf16", "forward") == 256).all()


@pytest.mark.parametrize("format", ["mxfp4", "nvfp4", "int8"])
def test_blocks_run_along_the_inner_axis_and_add_in_fp32(format):
    a, b = operands("bf16", 70, "ordinary")
    stored = round_to(a, format), round_to(b.T, format).T
    expected = oracle.product(*stored, "fp64", "forward", "fp32", "fp32")
    oracle.assert_same_bits(matmul(a, b, format, "forward"), expected)


@pytest.mark.parametrize("order", ["forward", "strided", "ascending", "exact", "h100"])
@pytest.mark.parametrize(
    "shapes",
    [
        [(70,), (70,)],
        [(5,), (2, 5, 3)],
        [(2, 4, 5), (5,)],
        [(3, 1, 2, 70), (4, 70, 5)],
        [(7, 1, 3), (7, 3, 1)],
        [(2, 0), (0, 3)],
        [(0, 2, 4), (4, 3)],
    ],
)
def test_shapes_broadcast_as_numpys_do(small_tiles, shapes, order):
    a, b = (np.random.default_rng(n).integers(-3, 4, shape) for n, shape in enumerate(shapes))
    result = matmul(a, b, "fp16", order)
    assert (result.shape, result.dtype) == ((a @ b).shape, np.float64)
    assert np.array_equal(result, a @ b)


@pytest.mark.parametrize("order", ["forward", "kahan", "exact", "h100"])
def test_the_inputs_are_left_as_they_were(order):
    a, b = operands("fp16", 40, "ordinary")
    a.flags.writeable = b.flags.writeable = False
    assert matmul(a, b, "fp16" if order == "h100" else "fp64", order).shape == (2, 2)


@pytest.mark.slow
@pytest.mark.parametrize("order", [*oracle.ORDERS, "h100"])
def test_memory_grows_with_the_inner_length_only_as_the_inputs_do(order):
    def peak(length):
        a = np.ones((32, length))
        tracemalloc.start()
        matmul(a, a.T, "bf16", order, accumulator="fp32")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    inputs = 2 * 32 * 1536 * 8  # bytes more; all the products would be 16 times that
    assert peak(2048) - peak(512) < 3 * inputs


@pytest.mark.parametrize(
    ("a", "b", "order", "message"),
    [
        (1.0, [1.0], "forward", "not a single number"),
        ([[1, 2]], [[1, 2]], "forward", "inner lengths are 2 and 1"),
        (np.ones((2, 1, 1)), np.ones((3, 1, 1)), "forward", "batch axes do not broadcast"),
        (["x"], [1], "forward", "real numbers"),
        ([1], [1], "v100", "unknown order 'v100': choose from forward.*a100, h100"),
    ],
)
def test_bad_input_is_named(a, b, order, message):
    with pytest.raises(InputError, match=message):
        matmul(a, b, "bf16", order)
