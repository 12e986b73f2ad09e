import math
import struct
import tracemalloc
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import oracle
from floatlab import round_to, ulp_distance
from floatlab.floats.arithmetic import Arithmetic, portable_exp
from floatlab.floats.formats import FORMATS
from floatlab.floats.spacing import from_bits, neighbour, round_exact, to_bits
from floatlab.floats.summation import Summation
from oracle import assert_same_bits

DTYPES = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
}


def every_value(format):
    size = np.dtype(DTYPES[format]).itemsize
    with np.errstate(invalid="ignore"):
        return np.arange(256**size).astype(f"u{size}").view(DTYPES[format]).astype(float)


@pytest.mark.parametrize(
    ("value", "format", "expected"),
    [
        (65519, "fp16", 65504.0),
        (65520, "fp16", math.inf),
        (70000, "bf16", 70144.0),
        (np.finfo(np.float32).max, "bf16", math.inf),
        (1 + 2**-8 + 2**-30, "bf16", 1.0078125),
        (464, "e4m3", 448.0),
        (464.0001, "e4m3", math.nan),
        (-math.inf, "e4m3", math.nan),
        (-1e-300, "BF16", -0.0),
        (10**30, "fp64", 1e30),
    ],
)
def test_known_roundings(value, format, expected):
    assert_same_bits(round_to(value, format), expected)


@pytest.mark.parametrize("format", DTYPES)
def test_every_gap_of_the_small_formats_is_probed_against_mpfr(format):
    ladder = np.unique(every_value(format)[np.isfinite(every_value(format))])
    ladder = np.append(ladder, 2 * ladder[-1] - ladder[-2])
    ties = (ladder[:-1] + ladder[1:]) / 2
    probes = np.concatenate([ladder, ties, np.nextafter(ties, -np.inf), np.nextafter(ties, np.inf)])
    assert_same_bits(round_to(probes, format), [oracle.rounded(x, format) for x in probes])


@pytest.mark.parametrize("format", DTYPES)
def test_random_fp32_patterns_round_as_in_ml_dtypes(format):
    values = np.random.default_rng(0).integers(2**32, size=100_000, dtype="u4").view("f4")
    with np.errstate(all="ignore"):
        expected = values.astype(DTYPES[format]).astype(float)
    assert_same_bits(round_to(values, format), expected)


@pytest.mark.parametrize("kind", oracle.KINDS)
@pytest.mark.parametrize("format", oracle.FORMATS)
def test_the_ends_of_every_format_agree_with_mpfr(format, kind):
    values = oracle.awkward(format, 2000, 6, kind)
    expected = [oracle.rounded(x, format) for x in values]
    assert_same_bits(round_to(values, format), expected)
    if format in ("fp32", "fp16", "bf16"):
        with np.errstate(all="ignore"):
            assert_same_bits(Arithmetic(Summation.of(format, "forward")).round(values), expected)


@given(st.floats(), st.sampled_from(oracle.FORMATS))
def test_any_float_agrees_with_mpfr(value, format):
    assert_same_bits(round_to(value, format), oracle.rounded(value, format))


@pytest.mark.parametrize("format", oracle.FORMATS)
@pytest.mark.parametrize("nudge", [0, Fraction(1, 10**40), Fraction(-1, 10**40)])
def test_an_exact_number_near_a_tie_is_rounded_once(format, nudge):
    for halves in (1, 3):
        number = 1 + Fraction(halves, 2 ** oracle.SHAPES[format][0]) + nudge
        assert round_exact(number, FORMATS[format]) == oracle.rounded(number, format)


def test_layout_and_dtype_do_not_matter_and_the_input_is_left_alone():
    values = np.random.default_rng(1).normal(size=(300, 400))
    original = values.copy()
    for view in (values.T, values[::-2, 1::3], values.astype(">f8"), values.astype("f4")):
        assert_same_bits(round_to(view, "fp16"), view.astype(np.float16).astype(float))
    assert not np.shares_memory(round_to(values, "fp64"), values)
    assert_same_bits(values, original)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_scratch_memory_does_not_grow_with_the_input(dtype):
    values = np.ones(4_000_000, dtype)
    tracemalloc.start()
    result = round_to(values, "e4m3")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - result.nbytes < 1_000_000


@pytest.mark.parametrize("values", [["1"], [1j], [None], np.ma.array([1, 2], mask=[0, 1])])
def test_what_is_not_real_numbers_is_refused(values):
    with pytest.raises(ValueError, match=r"real numbers|masked"):
        round_to(values, "fp32")


@pytest.mark.parametrize("name", DTYPES)
def test_patterns_neighbours_and_distances_follow_the_real_encoding(name):
    format, values = FORMATS[name], every_value(name)
    assert_same_bits([from_bits(pattern, format) for pattern in range(len(values))], values)
    sample = [pattern for pattern in range(0, len(values), 7) if not math.isnan(values[pattern])]
    assert [to_bits(values[pattern], format) for pattern in sample] == sample
    ladder = np.unique(values[~np.isnan(values)])
    assert ulp_distance(ladder, ladder[0], name).tolist() == list(range(len(ladder)))
    assert [neighbour(x, 1, format) for x in ladder[:-1:7]] == ladder[1::7].tolist()


@example(5e-324, -np.finfo(float).max)
@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_fp64_distances_are_exact(a, b):
    def place(x):
        return int(math.copysign(1, x)) * struct.unpack("q", struct.pack("d", abs(x)))[0]

    assert int(ulp_distance(a, b, "fp64")) == abs(place(a) - place(b))
    assert_same_bits(from_bits(to_bits(a, FORMATS["fp64"]), FORMATS["fp64"]), a)


def test_known_distances():
    assert ulp_distance(1e8, 1e8 + 8, "fp32") == 1
    assert ulp_distance(0.0, -0.0, "fp32") == 0
    assert ulp_distance([math.nan, 1], math.nan, "fp32").tolist() == [2**64 - 1] * 2


def test_the_portable_exponential_has_twelve_digits():
    x = np.linspace(-110, 90, 20_001)
    assert np.allclose(portable_exp(np, x), np.exp(x), rtol=1e-12, atol=0)
