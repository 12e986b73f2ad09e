import math

import gfloat
import ml_dtypes
import numpy as np
import pytest

import mode_oracle
from floatlab import isclose, ordered_sum, recover_tree, round_to, ulp_distance
from floatlab.cli import main
from floatlab.errors import InputError
from floatlab.floats import seeded
from floatlab.floats.formats import FORMAT_OF_DTYPE, FORMATS, MORE_FORMATS, format_named
from floatlab.floats.spacing import from_bits, neighbour, to_bits
from mode_oracle import MODES, assert_same_bits, computed, every_value, probes

SMALL = [*MORE_FORMATS, "e4m3", "e5m2", "e4m3ieee", "e2m1ieee", "e3m4", "e7m1", "e2m9", "e11m2"]
LARGE = ["fp64", "fp32", "tf32", "e11m51", "e2m52", "e10m30"]


@pytest.mark.parametrize("format", [*SMALL, "fp16", "bf16"])
def test_every_value_and_tie_rounds_as_in_gfloat(format):
    values = probes(format)[:: 11 if format in ("fp16", "bf16") else 1]
    for mode in MODES:
        for saturate in (False, True):
            expected = mode_oracle.rounded(values, format, mode, saturate)
            assert_same_bits(round_to(values, format, mode=mode, saturate=saturate), expected)


@pytest.mark.parametrize("format", [*SMALL[:9], *LARGE])
@np.errstate(over="ignore")
def test_every_mode_agrees_with_mpfr(format):
    info, random = mode_oracle.info(format), np.random.default_rng(0)
    if format in LARGE:
        powers = random.choice([0, info.emax, -info.bias, -info.bias - info.precision + 2], 300)
        digits = 1 + random.integers(-4, 5, 300) * 2.0 ** -(info.precision + 1)
        values = np.ldexp(digits * random.choice([-1, 1, -1.9999999, 1.9999999], 300), powers)
    else:
        values = probes(format)
    for mode in MODES:
        expected = [computed("mul", format, mode, x, 1.0) for x in values.tolist()]
        assert_same_bits(round_to(values, format, mode=mode), expected)


@pytest.mark.parametrize("dtype", [name for name, f in FORMAT_OF_DTYPE.items() if f.bits <= 8])
def test_the_small_dtypes_round_as_in_ml_dtypes(dtype):
    format = FORMAT_OF_DTYPE[dtype]
    with np.errstate(all="ignore"):
        marks = probes(format.name).astype("f4")
        values = np.concatenate([marks, *(np.nextafter(marks, x * marks) for x in (0, 2))])
        values = values[~np.isnan(values)]  # which ml_dtypes makes a zero of, where there is none
        expected = values.astype(getattr(ml_dtypes, dtype))
    assert_same_bits(round_to(values, format), expected.astype(float))
    # The narrow dtype picks the default tolerances, which are 0.
    assert not isclose(expected[3], float(expected[3]) + 1e-9, rule="torch")


@pytest.mark.parametrize("format", ["bf16", "fp32", "e4m3", "e5m2fnuz", "e2m1"])
def test_stochastic_rounding_is_gfloats_given_the_same_random_bits(format):
    info, random = mode_oracle.info(format), np.random.default_rng(0)
    values = random.normal(size=3000) * random.choice([1, info.smallest, info.max], 3000)
    values = np.append(mode_oracle.rounded(values, "e10m30"), [0.0, -0.0, np.inf, np.nan, -1])
    draws = mode_oracle.draws(9, len(values))
    # gfloat goes away from zero when its bits are large, and floatlab up when they are small.
    bits = np.where(values < 0, draws, 2**32 - 1 - draws)
    for saturate in (True, format == "e2m1"):
        with np.errstate(all="ignore"):
            mode = gfloat.RoundMode.StochasticFastest
            expected = gfloat.round_ndarray(info, values, mode, saturate, bits, 32)
        actual = round_to(values, format, mode="stochastic", saturate=saturate, seed=9)
        assert_same_bits(actual, expected)


def test_a_stochastic_choice_depends_only_on_the_seed_and_the_position():
    values = np.random.default_rng(0).normal(size=(301, 299)).astype("f4")
    whole = round_to(values.ravel(), "e4m3", mode="stochastic", seed=2**64 - 1)
    for part in (values, np.asfortranarray(values), values[:3], values[:100], values[0, 0]):
        rounded = round_to(part, "e4m3", mode="stochastic", seed=2**64 - 1)
        assert_same_bits(rounded, whole[: part.size].reshape(part.shape))
    assert (round_to(values.ravel(), "e4m3", mode="stochastic") != whole).mean() > 0.3


def test_draws_are_one_sequence_however_they_are_taken():
    draws = seeded.Draws(3)
    taken = np.concatenate([draws.take(count) for count in (1, 0, 1022, 3, 2001, 1, 1024)])
    assert_same_bits(taken, mode_oracle.draws(3, len(taken)) / 2**32)


def test_stochastic_rounding_is_unbiased_even_on_data_from_the_same_seed():
    values = 2 + seeded.uniform(100_000, seed=0)
    went_up = round_to(values, "e2m1", mode="stochastic", seed=0) == 3
    for tenth in range(10):
        band = (10 * (values - 2)).astype(int) == tenth
        assert went_up[band].mean() == pytest.approx((tenth + 0.5) / 10, abs=0.02)


@pytest.mark.parametrize("name", SMALL)
def test_patterns_neighbours_and_distances_follow_gfloats_encoding(name):
    format, values = format_named(name), every_value(name)
    assert_same_bits([from_bits(pattern, format) for pattern in range(len(values))], values)
    stride = len(values) // 257 + 1
    sample = np.flatnonzero(~np.isnan(values))[::stride].tolist()
    assert [to_bits(values[pattern], format) for pattern in sample] == sample
    ladder = np.unique(values[~np.isnan(values)])
    assert ulp_distance(ladder, ladder[0], name).tolist() == list(range(len(ladder)))
    assert [neighbour(x, 1, format) for x in ladder[:-1:stride]] == ladder[1::stride].tolist()
    ends = [neighbour(format.largest, 1, format), neighbour(-format.smallest_subnormal, 1, format)]
    assert_same_bits(ends, mode_oracle.rounded([np.inf, -0.0], name))
    if np.isnan(values).any():
        assert math.isnan(values[to_bits(math.nan, format)])
    else:
        with pytest.raises(InputError, match="has no NaN"):
            to_bits(math.nan, format)


def test_widths_name_the_format_that_has_them():
    assert [format_named(x).name for x in ("E5M10", "e8m7", "e11m52", "e5m2ieee", "e4m3ieee")] == [
        *("fp16", "bf16", "fp64", "e5m2", "e4m3ieee")
    ]
    assert format_named("e4m3") is FORMATS["e4m3"]
    assert format_named("e6m9") is format_named(" E6M9")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: round_to(1, "e12m3"), "2 to 11 exponent bits"),
        (lambda: round_to(1, "e8m0"), "1 to 52 fraction bits"),
        (lambda: round_to(1, "fp4"), "e2m1, eXmY, mxfp8"),
        (lambda: round_to(1, ["fp32"]), "unknown format"),
        (lambda: round_to(1, "fp16", mode="even"), "unknown rounding mode 'even'.*stochastic"),
        (lambda: round_to(1, "fp16", mode="stochastic", seed=-1), "a seed is"),
        (lambda: ordered_sum([1], "fp32", "forward", accumulator="int8"), "is a block format"),
        (lambda: isclose(1, 1, format="nvfp4"), "is a block format"),
        (lambda: recover_tree(np.sum, 4, "e2m1"), "takes 1 to 3 terms"),
    ],
)
def test_bad_arguments_are_refused_by_name(call, words):
    with pytest.raises(InputError, match=words):
        call()


@pytest.mark.parametrize("format", ["e5m2fnuz", "e9m30", "e11m4", "e8m52"])
def test_the_detective_finds_the_order_in_any_format(format):
    found = recover_tree(lambda x: ordered_sum(x, format, "pairwise"), 5, format)
    assert (found.expression, found.accumulator.name) == ("(((0+1)+(2+3))+4)", format)


def test_the_sum_command_takes_the_new_formats_and_refuses_blocks(capsys):
    assert main(["sum", "4", "4", "-3", "--format", "e2m1", "--order", "forward"]) == 0
    assert capsys.readouterr().out == "3\n"  # 4 + 4 stops at 6
    assert main(["sum", "1", "--format", "mxfp4"]) == 2
    assert "mxfp4 is a block format" in capsys.readouterr().err
