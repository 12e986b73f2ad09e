"""Every way of adding gives the same bits: real dtypes, and float64 as in the browser."""

import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import oracle
from floatlab import ordered_sum, round_to
from floatlab.floats import adders, summation
from floatlab.floats.formats import format_named
from oracle import KINDS, ORDERS, assert_same_bits, awkward

NARROW = ["fp16", "bf16", "e4m3", "e5m2"]


@pytest.fixture
def in_float64(monkeypatch):
    """No ml_dtypes, as in the browser, and no float16 either."""
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    monkeypatch.delitem(adders._NUMPY_DTYPES, format_named("fp16"))
    monkeypatch.setattr(summation, "FP16", None)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("accumulator", NARROW)
def test_sums_in_float64_agree_with_mpfr(in_float64, accumulator, order):
    for format in {accumulator, "e5m2"}:
        for kind in KINDS:
            for shape in [(1, 1), (1, 2), (1, 7), (2, 140), (9, 11)]:
                rows = awkward(format, np.prod(shape), shape[1], kind).reshape(shape)
                expected = [oracle.total(row, format, order, accumulator, 4) for row in rows]
                actual = ordered_sum(rows, format, order, accumulator=accumulator, lanes=4)
                assert_same_bits(actual, expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("format", NARROW)
def test_a_long_chain_in_float64_agrees_with_the_real_dtype(in_float64, format, kind):
    dtype = getattr(ml_dtypes, format_named(format).dtype, np.float16)
    values = awkward(format, 9000, 1, kind)
    for terms in (values, abs(values), values / 64):
        with np.errstate(all="ignore"):
            expected = np.cumsum(round_to(terms, format).astype(dtype))[-1]
        assert_same_bits(ordered_sum(terms, format, "forward"), float(expected))


@pytest.mark.parametrize("format", ["e4m3", "e5m2", "e4m3ieee", "e3m4"])
def test_every_pair_of_8_bit_values_adds_as_if_rounded_once(format):
    dtype = getattr(ml_dtypes, format_named(format).dtype)
    with np.errstate(all="ignore"):
        values = np.arange(256, dtype=np.uint8).view(dtype).astype(float)
        for value in values:
            pairs = np.stack([np.full(256, value), values], axis=1)
            expected = round_to(value + values, format)  # float64 holds each sum exactly
            assert_same_bits(ordered_sum(pairs, format, "forward"), expected)


@pytest.mark.parametrize("count", [1, 3000])
@pytest.mark.parametrize("format", NARROW)
def test_an_input_just_past_a_tie_is_rounded_once(format, count):
    epsilon = format_named(format).epsilon
    values = [1 + epsilon / 2 + 2.0**-40] + [0.0] * (count - 1)  # in FP32 it would be a tie
    assert ordered_sum(values, format, "forward") == 1 + epsilon


@pytest.mark.parametrize("rows", [1, 2, 70, 300])
@pytest.mark.parametrize("format", ["fp64", "fp32", *NARROW])
def test_the_sign_of_a_zero_sum(format, rows):
    for terms, total in [([-0.0, -0.0], -0.0), ([-0.0, 0.0], 0.0), ([-1, 1], 0.0), ([1, -1], 0.0)]:
        assert_same_bits(ordered_sum([terms] * rows, format, "forward"), [total] * rows)


@pytest.mark.parametrize("order", [order for order in ORDERS if order != "exact"])
def test_a_long_sum_near_the_top_still_overflows(order):
    rows = np.full((70, 256), 256.0)
    assert not np.isfinite(ordered_sum(rows, "fp16", order)).any()


def test_a_long_chain_does_without_ml_dtypes_if_it_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    monkeypatch.setattr(adders, "_WORTH_AN_IMPORT", 1)
    assert ordered_sum(np.ones(3000), "bf16", "forward") == 256


@pytest.mark.slow
def test_only_a_very_long_chain_loads_ml_dtypes():
    script = """
import sys, numpy, floatlab
for count in (10**5, 2**23):
    print(floatlab.ordered_sum(numpy.ones(count), "bf16", "forward"), "ml_dtypes" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["256.0", "False", "256.0", "True"], done.stderr
