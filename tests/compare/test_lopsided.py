"""Errors that lean one way are not rounding, unless truncation explains them."""

import pytest
import torch
import torch.nn.functional as F  # noqa: N812

from comparing import evidence_on, report_on

torch.manual_seed(0)
X, GAIN = torch.randn(64, 576), 1 + torch.randn(576) / 10


def rms_norm(x, gain, count=576, epsilon=1e-6):
    wide = x.float()
    scale = (wide.square().sum(-1, keepdim=True) / count + epsilon).rsqrt()
    return (wide * scale * gain.float()).to(x.dtype)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
@pytest.mark.parametrize("bug", [{"count": 575}, {"count": 577}, {"epsilon": 1e-5}])
@pytest.mark.parametrize("format", [False, True])
def test_a_norm_with_a_slightly_wrong_divisor_is_never_rounding(dtype, bug, format):
    x, gain = X.to(dtype), GAIN.to(dtype)
    actual, expected = rms_norm(x, gain, **bug), rms_norm(x, gain)
    assert evidence_on(actual, expected, format=dtype if format else None)[0] != "rounding"


def test_the_values_that_shrank_are_counted():
    x, gain = X[:16].bfloat16(), GAIN.bfloat16()
    actual, expected = rms_norm(x, gain, count=575), rms_norm(x, gain)
    shrank = int((actual.abs() < expected.abs()).sum())
    assert f"{shrank:,} shrank and 0 grew" in evidence_on(actual, expected)[1]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_a_norm_that_rounds_before_its_gain_is_rounding(dtype):
    x, gain = X.to(dtype), GAIN.to(dtype)
    in_two_steps = F.rms_norm(x.flip(1), [576], eps=1e-6).flip(1) * gain
    assert evidence_on(in_two_steps, rms_norm(x, gain))[0] == "rounding"


def test_a_lean_in_one_band_of_values_is_found():
    x = (2 * X).bfloat16()
    answer, evidence = evidence_on(F.gelu(x, approximate="tanh"), F.gelu(x))
    assert (answer, "lean one way" in evidence) == ("cannot tell", True)


def cut(x):
    return (x.view(torch.int32) & -0x2000).view(torch.float32)


def nearest(x):
    return cut((x.view(torch.int32) + 0x1000).view(torch.float32))


def chain(depth, narrow, draw=torch.randn):
    x, *weights = draw(depth + 1, 256, 256, generator=torch.manual_seed(1))
    for weight in weights:
        x = narrow(x) @ narrow(weight / (16 if draw is torch.randn else 128))
    return x


@pytest.mark.parametrize("depth", [1, 2, 8, 16])
def test_truncating_tf32_is_rounding_toward_zero(depth):
    pair = chain(depth, cut), chain(depth, torch.clone)
    answer, evidence = evidence_on(*pair, format="tf32")
    assert (answer, "rounding toward zero" in evidence) == ("rounding", True)
    assert evidence_on(*pair[::-1], format="tf32")[0] == "rounding"
    answer, evidence = evidence_on(*pair)
    assert (answer, "truncate to TF32" in evidence) == ("cannot tell", True)


@pytest.mark.parametrize("depth", [1, 8])
@pytest.mark.parametrize("format", [None, "tf32"])
def test_truncating_positive_products_is_never_a_bug(depth, format):
    pair = chain(depth, cut, torch.rand), chain(depth, torch.clone, torch.rand)
    assert evidence_on(*pair, format=format)[0] != "bug"


def test_truncating_bf16_is_not_a_bug():
    def to_bf16(x):
        return (x.view(torch.int32) & -0x10000).view(torch.float32)

    for depth, draw in ((8, torch.randn), (12, torch.rand)):
        pair = chain(depth, to_bf16, draw), chain(depth, torch.clone, draw)
        assert evidence_on(*pair, format="bf16")[0] == "cannot tell"


def test_truncation_does_not_excuse_a_factor_that_comes_without_its_noise():
    found = report_on(0.994 * chain(1, nearest), chain(1, torch.clone), format="tf32")
    assert found["verdict"]["answer"] == "bug"
    assert [cause["kind"] for cause in found["tensors"][0]["causes"]] == ["factor"]
