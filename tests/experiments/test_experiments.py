import json
import math
from fractions import Fraction

import gmpy2
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
from floatlab.experiments import calibration, sums
from floatlab.experiments.converters import CONVERTERS, no_nan_guard, right, truncating
from floatlab.experiments.inspector import flipped, read_typed, store
from floatlab.experiments.kernels import fma_sensitive_operands, multiply_add
from floatlab.experiments.presets import PRESETS, Terms, preset_terms, random_factors, random_terms
from floatlab.experiments.sweep import sample, sweep
from floatlab.floats.formats import BF16, FORMATS, FP16, FP32
from floatlab.floats.summation import Summation
from floatlab.gpu.record import read_gpu_record
from samples import RECORD


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_makes_two_orders_disagree_in_every_format(name, format):
    values = preset_terms(name, FORMATS[format]).values
    assert all(math.isfinite(oracle.rounded(value, format)) for value in values)
    forward, rival = (
        oracle.total(values, format, order) for order in ("forward", PRESETS[name].rival)
    )
    assert forward != rival
    assert math.isfinite(rival)


def test_the_presets_are_the_well_known_sums():
    assert preset_terms("lost-one", FP32).text == "1e8, 1, -1e8, 1"
    assert [preset_terms("lost-one", format).values[0] for format in (FP16, BF16)] == [2048, 256]
    assert preset_terms("near-zero", FP32).values.tolist() == [1, 2e-8, -1, 2e-8]
    assert preset_terms("overflow", FP16).values.tolist() == [60000, 60000, -60000]
    assert [preset_terms("ones", format).total for format in (FP16, BF16)] == [3000, 1000]


def test_the_sum_as_written_keeps_decimals_exact():
    assert Terms.typed("0.1 0.2 0x1p-1").total == Fraction(8, 10)


def test_the_spread_is_the_shuffled_order_for_each_seed():
    terms = random_terms(40, 6, 1)
    results = np.concatenate(list(sums.shuffled_sums(terms, Summation.of("bf16", "kahan"))))
    assert results.tolist() == [
        oracle.total(terms.values, "bf16", "shuffled", seed=n) for n in range(300)
    ]


def test_a_place_lies_between_its_neighbours():
    place = sums.place_of(Fraction(-100_000_002), FP32)
    assert (place.below, place.above, place.rung % 1) == (
        -100_000_008,
        -100_000_000,
        Fraction(3, 4),
    )
    assert sums.place_of(Fraction(65505), FP16) is None


def test_calibration_separates_fp32_and_not_bf16():
    fine, coarse = (calibration.measure(format, None, 256) for format in (FP32, BF16))
    assert (fine.separable, coarse.separable) == (True, False)
    assert fine.mistakes(fine.best_threshold) == (0, 0)
    assert fine.mistakes(math.inf) == (0, len(fine.bugs))
    fewest = min(sum(coarse.mistakes(atol)) for atol in [*coarse.noise, *coarse.bugs])
    assert sum(coarse.mistakes(coarse.best_threshold)) == fewest > 0


def test_a_calibration_dot_is_a_real_error():
    a, b = random_factors(FP16, (calibration.INPUTS, calibration.OUTPUTS, 32), seed=0)
    errors = [
        abs(oracle.total(row, "fp16", "reverse") - oracle.total(row, "fp16", "exact"))
        for row in (a * b)[5]
    ]
    assert calibration.measure(FP16, None, 32).correct["reverse"][5] == max(errors)


# Per sign, 255 × 128 finite BF16 values each have a tie above them; above the last is overflow.
TIES = 255 * 128
EXHAUSTIVE = {
    "right": {},
    "truncating": {
        "not-nearest": 2 * (TIES - 1) * 0x7FFF,
        "tie": 2 * (TIES // 2 - 1),
        "overflow": 2 * 0x8000,
    },
    "ties-away": {"tie": 2 * (TIES // 2)},
    "no-nan-guard": {"nan-to-inf": 2 * 0x8000, "nan-to-number": 2 * 0x8000},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CONVERTERS)
def test_the_sweep_finds_the_counts_that_counting_predicts(name):
    *_, tally = sweep(CONVERTERS[name].convert)
    assert (tally.tested, dict(tally.wrong)) == (2**32, EXHAUSTIVE[name])
    assert {example.kind for example in tally.examples} == set(EXHAUSTIVE[name])
    for example in tally.examples:
        oracle.assert_same_bits(example.expected, oracle.rounded(example.value, "bf16"))


def test_the_sweep_finds_a_single_wrong_pattern():
    def nearly_right(bits):
        return right(bits) + (bits == 0x00123456)

    tally = next(tally for tally in sweep(nearly_right) if tally.wrong)
    assert [example.pattern for example in tally.examples] == [0x00123456]


def test_converters_on_known_patterns():
    bits = np.array([0x7FFF8C22, 0x7F800001, np.float32(70000).view("u4")], np.uint32)
    expected = {
        right: [math.nan, math.nan, 70144],
        truncating: [math.nan, math.nan, 69632],
        no_nan_guard: [-0.0, math.inf, 70144],
    }
    for convert, values in expected.items():
        actual = convert(bits).astype(np.uint16).view(ml_dtypes.bfloat16).astype(float)
        oracle.assert_same_bits(actual, np.array(values, float))


def test_a_thousand_ordinary_inputs_catch_only_truncation():
    assert [name for name, each in CONVERTERS.items() if sample(each.convert).wrong] == [
        "truncating"
    ]


@given(st.sampled_from(list(FORMATS.values())), st.integers(0, 2**64 - 1), st.integers(0, 63))
def test_flipping_a_bit_changes_that_bit_alone(format, pattern, bit):
    pattern, bit = pattern % 2**format.bits, bit % format.bits
    after = read_typed(flipped(read_typed(f"{format.name}:{pattern:#x}"), format, bit))
    assert store(after, format).pattern == pattern ^ 1 << bit


def test_a_typed_decimal_is_rounded_once_and_its_error_is_exact():
    assert store(read_typed("1.00390625000000000000001"), BF16).value == 1.0078125
    assert store(read_typed("0.1"), FP32).error == Fraction(13421773, 2**27) - Fraction(1, 10)
    fates = [store(read_typed(text), FP16).fate for text in ("65520", "1e-7", "1e-9", "-0", "inf")]
    assert fates == ["overflow", "subnormal", "underflow", "zero", "special"]


def test_the_known_fused_multiply_add():
    assert fma_sensitive_operands(FP32) == (1 + 2**-12, 1 + 2**-12, -(1 + 2**-11))
    assert multiply_add(*fma_sensitive_operands(FP32), FP32)[1:] == (0, 2**-24)


@given(
    st.sampled_from(["fp64", "fp32", "fp16", "bf16"]),
    st.lists(st.floats(width=32), min_size=3, max_size=3),
)
def test_fused_multiply_add_agrees_with_mpfr(format, operands):
    a, b, c = (gmpy2.mpfr(oracle.rounded(x, format)) for x in operands)
    context = oracle.context(format)
    expected = [float(context.add(context.mul(a, b), c)), float(context.fma(a, b, c))]
    oracle.assert_same_bits(multiply_add(*operands, FORMATS[format])[1:], expected)


def test_a_record_of_format_1_opens_whole():
    assert json.loads(read_gpu_record("\ufeff" + json.dumps(RECORD)).to_json()) == RECORD


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
        ("[1]", "not a record"),
        (json.dumps(RECORD | {"floatlab_gpu_record": "1"}), "wrong type"),
        (json.dumps(RECORD | {"floatlab_gpu_record": 2}), "format '2'"),
        (json.dumps(RECORD | {"checks": [{"name": "x"}]}), r"record.checks\[0\].cases"),
        pytest.param(" " * 1_000_001, "at most 1,000,000 bytes", id="large"),
    ],
)
def test_a_bad_record_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        read_gpu_record(text)
