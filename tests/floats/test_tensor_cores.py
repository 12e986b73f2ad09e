"""matmul on tensor cores, against the MMA-Sim package."""

import itertools

import numpy as np
import pytest

import mode_oracle
import oracle
import tensor_oracle
from floatlab import matmul, round_to
from floatlab.errors import InputError

each_core = pytest.mark.parametrize(("chip", "format"), tensor_oracle.PAIRS)


def agrees_with_mma_sim(a, b, chip, format):
    stored = (round_to(x, "fp32" if format == "tf32" else format) for x in (a, b))
    expected = tensor_oracle.product(*stored, chip, format)
    mode_oracle.assert_same_bits(matmul(a, b, format, chip, output="fp32"), expected)
    return expected


@each_core
@pytest.mark.parametrize("length", [1, 7, 32, 75])
def test_every_kind_of_row_against_every_kind_of_column(chip, format, length):
    def vectors(count, first_seed):
        seeds = itertools.product(oracle.KINDS, range(first_seed, first_seed + count))
        return np.array([oracle.awkward(format, length, seed, kind) for kind, seed in seeds])

    expected = agrees_with_mma_sim(vectors(5, 2), vectors(2, 8).T, chip, format)
    assert np.isnan(expected).any()
    assert np.isfinite(expected).mean() > 0.3


@pytest.mark.parametrize("chip", ["a100", "h100"])
@pytest.mark.parametrize("format", ["bf16", "tf32"])
def test_totals_at_both_ends_of_fp32(chip, format):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(32, 48)), random.normal(size=(48, 16))
    powers = np.arange(32)[:, None]
    tiny = agrees_with_mma_sim(a * 2.0 ** (-56 - powers), b * 2.0**-70, chip, format)
    huge = agrees_with_mma_sim(a * 2.0 ** (60 + powers // 4), b * 2.0**60, chip, format)
    assert ((abs(tiny) < 2.0**-126) & (tiny != 0)).any()
    assert (tiny == 0).any()
    assert {np.inf, -np.inf} < set(huge.ravel())


@pytest.mark.parametrize(("chip", "last_kept"), [("a100", -156), ("h100", -158)])
def test_tiny_terms_are_lined_up_no_lower_than_the_chips_limit(chip, last_kept):
    a = np.array([[2.0**-70, -(2.0 ** (power + 80))] for power in (last_kept, last_kept - 1)])
    result = agrees_with_mma_sim(a, np.array([[2.0**-79], [2.0**-80]]), chip, "bf16")
    assert result.ravel().tolist() == [0, 2.0**-149]


@each_core
def test_a_zero_total_is_positive(chip, format):
    result = agrees_with_mma_sim(np.full((1, 32), -0.0), np.ones((32, 1)), chip, format)
    oracle.assert_same_bits(result, [[0.0]])


def test_tf32_inputs_are_truncated_and_the_result_is_rounded_to_the_output():
    nearly_next = 1 + 2.0**-10 - 2.0**-23
    assert matmul([nearly_next], [1], "tf32", "h100", output="fp32") == 1
    assert matmul([nearly_next], [1], "tf32", "forward") == 1 + 2.0**-10
    assert matmul([256, 1, 0.5], [1, 1, 1], "bf16", "H100") == 258


@pytest.mark.parametrize(
    ("format", "chip", "accumulator", "message"),
    [
        (
            "e4m3",
            "a100",
            None,
            "a100 order has no tensor core for e4m3: choose from fp16, bf16, tf32$",
        ),
        ("fp32", "h100", None, "no tensor core for fp32: choose from .*tf32"),
        ("mxfp4", "h100", None, "no tensor core for mxfp4"),
        ("fp16", "h100", "fp16", "with an FP32 total, not FP16"),
    ],
)
def test_what_a_chip_lacks_is_refused(format, chip, accumulator, message):
    with pytest.raises(InputError, match=message):
        matmul([1], [1], format, chip, accumulator=accumulator)
