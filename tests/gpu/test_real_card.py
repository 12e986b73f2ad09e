"""These need a card: pytest -m gpu tests/gpu"""

import ml_dtypes
import numpy as np
import pytest

from floatlab import matmul, ordered_sum, round_to
from floatlab.gpu import bit_checks, observations
from floatlab.gpu.tensor_core_check import check_tensor_cores

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("group", bit_checks.GROUPS)
def test_the_card_gives_the_bits_of_the_cpu(card, group):
    assert bit_checks.check_group(group, card).failures == []


def test_large_arrays_stay_on_the_card_and_agree(card):
    values = np.random.default_rng(0).normal(size=3_000_001)
    for compute in (lambda x: round_to(x, "bf16"), lambda x: ordered_sum(x, "bf16", "pairwise")):
        result = compute(card.asarray(values))
        assert isinstance(result, card.ndarray)
        assert np.array_equal(result.get(), compute(values))


@pytest.mark.parametrize("order", ["forward", "pairwise", "strided", "ascending", "h100"])
def test_a_product_of_several_tiles_agrees(card, order):
    a, b = np.random.default_rng(0).normal(size=(2, 800, 300))
    result = matmul(card.asarray(a), card.asarray(b.T), "bf16", order, accumulator="fp32")
    assert np.array_equal(
        result.get()[::50], matmul(a[::50], b.T, "bf16", order, accumulator="fp32")
    )


def test_the_simulated_tensor_cores_give_the_bits_of_the_real_ones(card):
    check = check_tensor_cores(card)
    if check is None:
        pytest.skip("needs an A100's or an H100's tensor cores")
    assert (check.cases, check.failures) == (21, [])


def test_bfloat16_subnormals_are_read(card):
    tiny = np.array([1e-39, -1e-40], ml_dtypes.bfloat16)
    assert round_to(card.asarray(tiny), "bf16").tolist() == tiny.astype(float).tolist()


def test_left_alone_it_fuses_and_flushes(card):
    seen = observations.observe(card)
    assert (seen.fused, seen.unfused, seen.subnormal_times_one) == (2.0**-24, 0, 0)
