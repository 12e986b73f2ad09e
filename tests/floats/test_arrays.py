"""The public functions take PyTorch's tensors, as `assert_close` does."""

import pytest
import torch

from floatlab import isclose, ordered_sum, round_to, ulp_distance


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize(
    "dtype", [torch.float32, torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2fnuz]
)
def test_tensors_of_any_float_type(dtype, requires_grad):
    tensor = torch.tensor([1.5, -0.25, 3.0]).to(dtype).requires_grad_(requires_grad)
    assert round_to(tensor, "fp16").tolist() == [1.5, -0.25, 3.0]
    assert ordered_sum(tensor, "fp32", "forward") == 4.25
    assert ulp_distance(tensor, [1.5, -0.25, 3.5], "e5m2").tolist() == [0, 0, 1]
    assert isclose(tensor, [1.5, -0.25, 4.0]).tolist() == [True, True, False]


def test_a_bf16_tensor_picks_bf16s_tolerance():
    actual, expected = torch.tensor([1.0, 1.0]).bfloat16(), torch.tensor([1.01, 1.1])
    assert isclose(actual, expected, rule="torch").tolist() == [True, False]


@pytest.mark.parametrize(
    ("values", "words"),
    [(torch.ones(2, device="meta"), "on the CPU"), ([torch.ones(2, requires_grad=True)], "stack")],
)
def test_what_cannot_be_converted_says_what_to_do(values, words):
    with pytest.raises(ValueError, match=words):
        round_to(values, "fp16")
