"""FP4, FP6, FNUZ, any eXmY and the block formats, read and judged."""

import io

import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch

import mode_oracle
from comparing import evidence_on, report_on
from floatlab import round_to
from floatlab.compare.measure.elements import stored_bits
from floatlab.errors import InputError
from floatlab.floats.blocks import BLOCK_FORMATS
from floatlab.readers import read_bytes
from floatlab.readers.hints import Hints, dtype_named
from floatlab.readers.tensors import tensor_of

DTYPES = {
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e3m4": ml_dtypes.float8_e3m4,
    "e4m3ieee": ml_dtypes.float8_e4m3,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
}
INPUTS = 2 * np.random.default_rng(0).normal(size=(12, 80)).astype("f4")


def tensor_in(filename, data, dtype=None):
    (load,) = read_bytes(filename, data, Hints(dtype and dtype_named(dtype))).loaders.values()
    return load()


@pytest.mark.parametrize("name", [*DTYPES, "e8m0"])
def test_every_pattern_is_read_from_an_array_npy_and_bin(name):
    dtype = DTYPES.get(name, ml_dtypes.float8_e8m0fnu)
    bits = ml_dtypes.finfo(dtype).bits
    array, file = np.arange(2**bits).astype("u1").view(dtype), io.BytesIO()
    np.save(file, array)
    files = {"x.npy": file.getvalue(), "x.bin": array.tobytes()}
    for tensor in [tensor_of(array), *(tensor_in(*each, name) for each in files.items())]:
        mode_oracle.assert_same_bits(tensor.native(...), array.astype(float))
        assert stored_bits(tensor, 5) == [f"{5:0{bits}b}"]


def test_packed_fp4_and_its_scales_are_read_from_pytorch_and_safetensors():
    packed = torch.tensor([[0x21], [0xF3]], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    scales = torch.tensor([[0.25, 8]]).to(torch.float8_e8m0fnu)
    for values, expected in [(packed, [[0.5, 1], [1.5, -6]]), (scales, [[0.25, 8]])]:
        saved = tensor_in("x.safetensors", safetensors.torch.save({"x": values}))
        for tensor in (tensor_of(values), saved):
            assert tensor.native(...).reshape(tensor.shape).tolist() == expected
    tiny = [torch.full((9,), x).to(scales.dtype) for x in (2.0**-30, 2.0**-31)]
    assert report_on(*tiny)["mismatched"] == 9


def test_packed_bytes_are_not_taken_for_one_value_each():
    with pytest.raises(InputError, match="not one E2M1 value each"):
        tensor_in("x.bin", bytes([0x21]), "e2m1")


def test_four_bit_integers_are_integers():
    actual = np.array([-8, 7, 1], ml_dtypes.int4)
    assert report_on(actual, np.array([-8, 7, 2]))["mismatched"] == 1


@pytest.mark.parametrize("name", [*DTYPES, "e6m5"])
def test_a_cast_is_rounding_and_a_wrong_one_is_not(name):
    def cast(values, mode="nearest"):
        rounded = mode_oracle.rounded(values.astype("f8"), name, mode)
        return rounded.astype(DTYPES.get(name, "f4"))

    told = {} if name in DTYPES else {"format": name}
    for actual, options in ((cast(INPUTS), told), (cast(INPUTS).astype("f4"), {"format": name})):
        answer, evidence = evidence_on(actual, INPUTS, **options)
        assert (answer, f"expected rounded to {name.upper()}." in evidence) == ("rounding", True)
    answer, evidence = evidence_on(cast(INPUTS, "up"), cast(INPUTS), reference=INPUTS, **told)
    assert (answer, "always rounds up" in evidence) == ("rounding", True)
    assert evidence_on(cast(INPUTS[::-1]), cast(INPUTS), reference=INPUTS, **told)[0] == "bug"


def test_stochastic_rounding_that_saturates_or_has_few_values_is_no_bug():
    wide = 4 * INPUTS
    answer, evidence = evidence_on(round_to(wide, "e2m1", mode="stochastic"), wide, format="e2m1")
    assert (answer != "bug", "stochastically" in evidence) == (True, True)
    for few in INPUTS[:, :40]:
        sides = (round_to(few, "e3m2", mode=mode) for mode in ("stochastic", "nearest"))
        assert evidence_on(*sides, reference=few, format="e3m2")[0] != "bug"


@pytest.mark.parametrize("name", BLOCK_FORMATS)
def test_a_block_quantiser_is_recognised(name):
    for stored in ("f4", ml_dtypes.bfloat16):
        answer, evidence = evidence_on(INPUTS, round_to(INPUTS, name).astype(stored), format=name)
        assert (answer, evidence) == ("rounding", f"Expected is actual rounded to {name.upper()}.")


@pytest.mark.parametrize("name", ["mxfp4", "nvfp4", "int8"])
@pytest.mark.parametrize(
    ("mode", "words"), [("zero", "trunc"), ("down", " down"), ("stochastic", "stochastically")]
)
def test_the_mode_of_a_block_quantiser_is_named(name, mode, words):
    actual = round_to(INPUTS, name, mode=mode).astype("f4")
    for expected, reference in ((INPUTS, None), (round_to(INPUTS, name).astype("f4"), INPUTS)):
        answer, evidence = evidence_on(actual, expected, format=name, reference=reference)
        assert (answer, words in evidence) == ("rounding", True)


@pytest.mark.parametrize("name", ["mxfp4", "nvfp4", "int8"])
def test_one_lost_sign_among_blocks_is_a_bug(name):
    expected = round_to(INPUTS, name).astype("f4")
    actual = expected.copy()
    actual.flat[actual.argmax()] *= -1
    assert evidence_on(actual, expected, format=name, reference=INPUTS)[0] == "bug"
    assert evidence_on(actual, INPUTS, format=name)[0] != "rounding"


def with_scales_rounded_up(x, dtype):
    blocks = x.reshape(-1, 32)
    peaks = abs(blocks).max(axis=1, keepdims=True)
    scales = 2 ** np.ceil(np.log2(peaks / float(ml_dtypes.finfo(dtype).max)))
    return ((blocks / scales).astype(dtype).astype("f4") * scales).reshape(x.shape)


@pytest.mark.parametrize("name", ["mxfp8", "mxfp4", "nvfp4", "int4"])
def test_other_scales_or_inputs_a_rounding_apart_are_never_a_bug(name):
    inputs = INPUTS[:, :64]
    others = [round_to(round_to(inputs, "bf16"), name), round_to(inputs.T, name).T]
    if dtype := {"mxfp8": ml_dtypes.float8_e4m3fn, "mxfp4": DTYPES["e2m1"]}.get(name):
        others.append(with_scales_rounded_up(inputs, dtype))
    expected = round_to(inputs, name).astype("f4")
    for actual in others:
        assert evidence_on(actual.astype("f4"), expected, format=name, reference=inputs)[0] != "bug"
        assert evidence_on(actual.astype("f4"), inputs, format=name)[0] != "bug"


def test_a_product_of_quantised_values_is_undecided_and_the_report_says_what_to_do():
    weights = np.random.default_rng(1).normal(size=(80, 30)).astype("f4")
    actual = round_to(INPUTS, "mxfp4").astype("f4") @ weights
    answer, evidence = evidence_on(actual, INPUTS @ weights, format="mxfp4")
    assert (answer, "A step in MXFP4 can do that" in evidence) == ("cannot tell", True)
