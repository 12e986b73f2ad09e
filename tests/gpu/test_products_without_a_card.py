"""matmul on the stand-in for CuPy, and the check of tensor cores with MMA-Sim as the card."""

from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import oracle
import tensor_oracle
from floatlab import matmul
from floatlab.floats import dots, tensor_cores
from floatlab.gpu import tensor_core_check


@pytest.mark.slow
@pytest.mark.parametrize(
    ("order", "mode"),
    [*((order, "nearest") for order in [*oracle.ORDERS, "a100"]), ("kahan", "stochastic")],
)
def test_tiles_chunks_and_batches_give_the_cpus_bits(stand_in, monkeypatch, order, mode):
    monkeypatch.setattr(dots, "GPU_PRODUCTS", 56)
    monkeypatch.setattr(tensor_cores, "_GPU_OUTPUTS", 7)
    random, length = np.random.default_rng(0), 300 if mode == "nearest" else 9
    a, b = random.normal(size=(2, 1, 2, length)), random.normal(size=(2, length, 3))
    result = matmul(stand_in.asarray(a), b, "bf16", order, mode=mode)
    oracle.assert_same_bits(stand_in.asnumpy(result), matmul(a, b, "bf16", order, mode=mode))


def card_of(capability, chip):
    """A card that says it has that compute capability, and multiplies as MMA-Sim's `chip` does."""

    def raw_kernel(source, name):
        format = next(name for name in ("bf16", "tf32", "f16") if f".{name}." in source)
        dtype = {"bf16": ml_dtypes.bfloat16, "tf32": np.float32, "f16": np.float16}[format]

        def launch(grid, block, arguments):
            a, b, result, words = arguments
            assert (a.shape, b.shape, words % 8) == ((*grid, 16, words), (*grid, 8, words), 0)
            for tile in range(*grid):
                rows, columns = (x[tile].view(dtype).astype(float) for x in (a, b))
                result[tile] = tensor_oracle.product(
                    rows, columns.T, chip, "fp16" if format == "f16" else format
                )

        return launch

    properties = dict(zip(("major", "minor"), capability, strict=True))
    cuda = SimpleNamespace(
        Device=lambda: SimpleNamespace(id=0),
        runtime=SimpleNamespace(getDeviceProperties=lambda device: properties),
    )
    return SimpleNamespace(cuda=cuda, asarray=np.asarray, zeros=np.zeros, RawKernel=raw_kernel)


@pytest.mark.slow
def test_the_check_passes_the_right_chip_and_fails_another(monkeypatch):
    monkeypatch.setattr(tensor_core_check, "_TILES", 1)
    right, wrong = (
        tensor_core_check.check_tensor_cores(card_of((8, 0), chip)) for chip in ("a100", "h100")
    )
    assert (right.cases, right.failures) == (21, [])
    assert {f"a100 {format}, ordinary" for format in ("fp16", "bf16", "tf32")} < set(wrong.failures)


def test_a_card_that_is_not_simulated_is_not_checked():
    assert tensor_core_check.check_tensor_cores(card_of((8, 9), "a100")) is None
