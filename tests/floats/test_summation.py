import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
from floatlab import ordered_sum, round_to
from floatlab.floats import seeded
from floatlab.floats.exact import true_sum
from floatlab.floats.orders import order_named
from floatlab.floats.summation import Summation
from floatlab.floats.tree import addition_tree
from oracle import FORMATS, KINDS, ORDERS, assert_same_bits, awkward

LARGEST = np.finfo(float).max


@pytest.mark.parametrize(
    ("values", "format", "order", "options", "expected"),
    [
        ([1e8, 1, -1e8, 1], "fp32", "forward", {}, 1.0),
        ([1e8, 1, -1e8, 1], "fp32", "pairwise", {}, 0.0),
        ([1e8, 1, -1e8, 1], "fp32", "strided", {"lanes": 2}, 2.0),
        ([1e8, 1, -1e8, 1], "fp32", "exact", {}, 2.0),
        ([0.1] * 1000, "fp32", "forward", {}, 99.9990463256836),
        ([1, 2e-8, -1, 2e-8], "fp32", "forward", {}, float(np.float32(2e-8))),
        ([1, 2e-8, -1, 2e-8], "fp32", "reverse", {}, 0.0),
        ([1] * 1000, "bf16", "forward", {}, 256.0),
        ([1] * 1000, "bf16", "forward", {"accumulator": "fp32"}, 1000.0),
        ([1] * 3000, "fp16", "forward", {}, 2048.0),
        ([60000, 60000, -60000], "fp16", "forward", {}, math.inf),
        ([60000, 60000, -60000], "fp16", "reverse", {}, 60000.0),
        ([1e308, 1e308, -1e308], "fp64", "exact", {}, 1e308),
        ([LARGEST, 2.0**970, -5e-324], "fp64", "exact", {}, LARGEST),
        ([LARGEST, 2.0**970], "fp64", "exact", {}, math.inf),
        ([1, 2.0**-53, 5e-324], "fp64", "exact", {}, 1 + 2.0**-52),
        ([1, 2.0**-8, 2.0**-130], "bf16", "exact", {}, 1 + 2.0**-7),
        # Through float64 this would look like a tie, and round down.
        ([1 + 2.0**-8, 2.0**-100], "fp32", "forward", {"accumulator": "bf16"}, 1 + 2.0**-7),
        ([], "fp32", "kahan", {}, 0.0),
        ([-0.0, -0.0], "bf16", "pairwise", {}, -0.0),
    ],
)
def test_known_sums(values, format, order, options, expected):
    assert_same_bits(ordered_sum(values, format, order, **options), expected)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("format", FORMATS)
def test_every_order_format_and_accumulator_agrees_with_mpfr(format, order):
    for accumulator in FORMATS:
        for seed, count in enumerate([1, 2, 3, 7, 12, 33, 140]):
            for kind in KINDS:
                values = awkward([format, accumulator][seed % 2], count, seed, kind)
                options = {"accumulator": accumulator, "lanes": 5, "seed": seed}
                expected = oracle.total(values, format, order, **options)
                assert_same_bits(ordered_sum(values, format, order, **options), expected)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("accumulator", [None, "bf16"])
def test_each_row_of_a_batch_is_summed_on_its_own(format, order, accumulator):
    for kind in KINDS:
        rows = awkward(format, 36 * 19, 5, kind).reshape(4, 9, 19)
        expected = [[oracle.total(row, format, order, accumulator, 4) for row in a] for a in rows]
        actual = ordered_sum(rows, format, order, accumulator=accumulator, lanes=4)
        assert_same_bits(actual, expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("format", "accumulator"), [*((name, None) for name in FORMATS), ("fp64", "bf16")]
)
def test_guessing_ahead_in_a_long_chain_changes_no_bit(format, accumulator, kind):
    values = awkward(accumulator or format, 9000, 1, kind)
    for terms in (values, abs(values), values / 64):
        expected = oracle.total(terms, format, "forward", accumulator)
        assert_same_bits(ordered_sum(terms, format, "forward", accumulator=accumulator), expected)


@pytest.mark.parametrize("order", ORDERS)
def test_sums_longer_than_a_block_agree_with_mpfr(order):
    values = awkward("bf16", 40_003, 2, "ordinary")
    assert_same_bits(ordered_sum(values, "bf16", order), oracle.total(values, "bf16", order))


def test_batches_larger_than_a_block_agree_with_ml_dtypes():
    rows = np.random.default_rng(0).normal(size=(5000, 40)).astype(ml_dtypes.bfloat16)
    expected = np.cumsum(rows, axis=1)[:, -1].astype(float)
    assert_same_bits(ordered_sum(rows, "bf16", "forward"), expected)


@pytest.mark.parametrize("count", [*range(1, 20), 127, 128, 129, 255, 1000, 8193, 100_003])
@pytest.mark.parametrize(("format", "dtype"), [("fp32", np.float32), ("fp64", np.float64)])
def test_the_numpy_order_is_the_real_one(format, dtype, count):
    rows = np.random.default_rng(count).normal(size=(5, count)).astype(dtype)
    assert_same_bits(ordered_sum(rows, format, "numpy"), [float(row.sum()) for row in rows])


@pytest.mark.parametrize("count", [7, 8, 127, 129, 1000, 8193, 100_003])
def test_numpy_adds_fp16_in_its_order_with_an_fp32_accumulator(count):
    rows = np.random.default_rng(count).normal(size=(50, count)).astype(np.float16)
    ours = ordered_sum(rows, "fp16", "numpy", accumulator="fp32")
    assert_same_bits(ours, [float(row.sum()) for row in rows])


def test_the_numpy_order_says_how_to_get_numpys_fp16_sum():
    tenths = np.full(1000, 0.1, np.float16)
    assert ordered_sum(tenths, "fp16", "numpy") == oracle.total(tenths.tolist(), "fp16", "numpy")
    assert ordered_sum(tenths, "fp16", "numpy") != tenths.sum() == 100
    assert ordered_sum(tenths, "fp16", "numpy", accumulator="fp32") == 100
    assert "NumPy adds FP16 in FP32" in order_named("numpy").summary


@given(st.lists(st.floats(), max_size=12), st.sampled_from(FORMATS), st.sampled_from(ORDERS))
def test_any_floats_agree_with_mpfr(values, format, order):
    assert_same_bits(ordered_sum(values, format, order), oracle.total(values, format, order))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=12))
def test_the_true_sum_is_the_sum_of_fractions(values):
    assert true_sum(values) == sum(map(Fraction, values))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("accumulator", ["bf16", "fp64", "e5m2"])
def test_a_tree_reaches_the_sum_and_its_losses_account_for_the_error(order, accumulator):
    values = awkward("bf16", 150, 3, "ordinary")
    tree = addition_tree(values, Summation.of("bf16", order, accumulator, lanes=4))
    expected = oracle.total(values, "bf16", order, accumulator, lanes=4)
    assert_same_bits(round_to(tree.value, "bf16"), expected)
    truth = sum(Fraction(oracle.rounded(value, "bf16")) for value in values)
    assert Fraction(tree.value) + sum(node.lost for node in tree.additions()) == truth
    assert all(node.rounded == bool(node.lost) for node in tree.walk())


@pytest.mark.parametrize("order", ORDERS)
def test_the_input_is_left_alone(order):
    values = np.array([3.0, -1.0, 2.5])
    ordered_sum(values, "fp64", order)
    assert values.tolist() == [3.0, -1.0, 2.5]


def test_empty_batches_keep_their_shape():
    assert ordered_sum(np.zeros((3, 0)), "bf16", "pairwise").tolist() == [0, 0, 0]
    assert ordered_sum(np.zeros((0, 3)), "bf16", "pairwise").shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1], "fp8", "forward"), {}, "unknown format 'fp8'"),
        (([1], "fp32", "sideways"), {}, "unknown order 'sideways'"),
        (([1], "fp32", "strided"), {"lanes": 0}, "lanes"),
        (([1], "fp32", "shuffled"), {"seed": -1}, "seed"),
        ((1.0, "fp32", "forward"), {}, "list of numbers"),
        (([[1], [1, 2]], "fp32", "forward"), {}, "not an array"),
    ],
)
def test_bad_arguments_are_named(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        ordered_sum(*arguments, **options)


def test_seeded_numbers_are_splitmix64():
    assert seeded.random_uint64(1, 0).tolist() == [
        0xE220A8397B1DCDAF
    ]  # the generator's published output
    assert seeded.random_uint64(50, 2**64 - 1).tolist() == list(oracle.splitmix(2**64 - 1, 50))
    bell = seeded.bell(100_000, seed=1)
    assert (bell.mean(), bell.var()) == pytest.approx((0, 1), abs=0.02)
