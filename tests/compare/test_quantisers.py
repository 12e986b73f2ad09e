"""A cast is held to a rounding rule, and an honest quantiser is never called a bug."""

import gfloat
import gfloat.formats
import ml_dtypes
import numpy as np
import pytest
import torch
from torch import nn

from comparing import evidence_on, report_on

RANDOM = np.random.default_rng(0)
INPUTS = RANDOM.normal(size=(200, 256)).astype("f4")
INPUTS[0, :4] = 1.8125, 1.0625, 1 + 2**-8, -(1 + 2**-8)  # halfway in E4M3, and in BF16
E4M3, BF16 = ml_dtypes.float8_e4m3fn, ml_dtypes.bfloat16
INFO = {E4M3: gfloat.formats.format_info_ocp_e4m3, BF16: gfloat.formats.format_info_bfloat16}
MODES = {
    "ties go away from zero": gfloat.RoundMode.TiesToAway,
    "always rounds toward zero": gfloat.RoundMode.TowardZero,
    "always rounds up": gfloat.RoundMode.TowardPositive,
    "always rounds down": gfloat.RoundMode.TowardNegative,
}


@pytest.mark.parametrize("dtype", INFO)
@pytest.mark.parametrize("words", MODES)
def test_the_rule_of_a_cast_is_named(dtype, words):
    actual = gfloat.round_ndarray(INFO[dtype], INPUTS.astype("f8"), MODES[words]).astype(dtype)
    answer, evidence = evidence_on(actual, INPUTS.astype(dtype), reference=INPUTS)
    assert (answer, words in evidence) == ("rounding", True)
    assert "Expected is the reference, correctly rounded" in evidence


HALVES = np.append(np.arange(-20, 20) / 2, RANDOM.uniform(-100, 100, 400)).astype("f4")
TO_INTEGERS = {
    "ties go away from zero": np.trunc(HALVES + np.copysign(0.5, HALVES)),
    "ties go up": np.floor(HALVES + 0.5),
    "always rounds toward zero": HALVES,
    "always rounds down": np.floor(HALVES),
    "stochastically": np.floor(HALVES + RANDOM.random(len(HALVES))),
}


@pytest.mark.parametrize("words", TO_INTEGERS)
def test_the_rule_of_a_quantiser_to_integers_is_named(words):
    actual, expected = TO_INTEGERS[words].astype("i1"), np.rint(HALVES).astype("i1")
    answer, evidence = evidence_on(actual, expected, reference=HALVES)
    assert (answer, words in evidence) == ("rounding", True)


def test_clipped_integers_still_show_their_rule():
    wide = 3 * HALVES
    actual, expected = (rule(wide).clip(-128, 127).astype("i1") for rule in (np.trunc, np.rint))
    assert "toward zero" in evidence_on(actual, expected, reference=wide)[1]


@pytest.mark.parametrize("count", [1, 4, 50_000])
@pytest.mark.parametrize("stored", [E4M3, "f4"])
def test_a_cast_that_misses_the_nearest_value_once_is_a_bug(count, stored):
    inputs = np.append(INPUTS.ravel()[4 : 3 + count], np.float32(1.8131605))
    expected = inputs.astype(E4M3).astype(stored)
    actual = np.append(expected[:-1], expected.dtype.type(1.75))
    answer, evidence = evidence_on(actual, expected, reference=inputs, format="e4m3")
    assert (answer, "1.8131605 becomes 1.75, not 1.875" in evidence) == ("bug", True)


def test_a_16_bit_cast_that_misses_once_is_not_rounding():
    inputs = np.append(INPUTS[1], np.float32(1.005))
    actual = np.append(inputs[:-1], np.float32(1)).astype(BF16)
    answer, evidence = evidence_on(actual, inputs.astype(BF16), reference=inputs)
    assert (answer, "1.005 becomes 1, not 1.0078125" in evidence) == ("cannot tell", True)


@pytest.mark.parametrize(
    ("first", "words"),
    [
        (INPUTS.astype(BF16), "rounds twice, first to BF16"),
        (INPUTS.astype("f2"), "rounds twice, first to FP16"),
        ((INPUTS.view("i4") & -0x2000).view("f4"), "first truncates to FP16"),
    ],
)
def test_a_cast_through_a_narrower_format_is_a_bug(first, words):
    actual = first.astype("f4").astype(E4M3)
    answer, evidence = evidence_on(actual, INPUTS.astype(E4M3), reference=INPUTS)
    assert (answer, words in evidence) == ("bug", True)


WIDE = 60 * INPUTS
IN_BF16 = WIDE.astype(BF16).astype("f4").clip(-99, 99)
BROKEN = {
    "wraps": (
        np.rint(WIDE).astype("i4").astype("i1"),
        np.rint(WIDE).clip(-128, 127).astype("i1"),
        WIDE,
    ),
    "saturates early": (*((2 * WIDE).clip(-top, top).astype(E4M3) for top in (240, 448)), 2 * WIDE),
    "adds a half and truncates": (
        (IN_BF16 + 0.5).astype("i1"),
        np.rint(IN_BF16).astype("i1"),
        IN_BF16,
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_cast_that_follows_no_rule_is_a_bug(name):
    actual, expected, inputs = BROKEN[name]
    answer, evidence = evidence_on(actual, expected, reference=inputs)
    assert (answer, "Actual follows no rounding rule" in evidence) == ("bug", True)


def test_a_right_cast_of_slightly_different_inputs_is_not_a_bug():
    noisy = INPUTS * (1 + np.random.default_rng(1).normal(size=INPUTS.shape) / 500)
    answer, evidence = evidence_on(noisy.astype(E4M3), INPUTS.astype(E4M3), reference=INPUTS)
    assert (answer, "inputs were a little different" in evidence) == ("cannot tell", True)


def test_a_cast_that_flushes_subnormals_is_named():
    actual = np.where(abs(INPUTS) < 2**-6, 0, INPUTS).astype(E4M3)
    answer, evidence = evidence_on(actual, INPUTS.astype(E4M3), reference=INPUTS)
    assert (answer, "flushes subnormal" in evidence) == ("cannot tell", True)


def in_blocks(x, size, scale_of, cast):
    blocks = x.reshape(-1, size)
    scale = scale_of(abs(blocks).max(axis=1, keepdims=True))
    return (cast(blocks / scale).astype("f4") * scale).astype("f4").reshape(x.shape)


def e2m1(x):
    return x.clip(-6, 6).astype(ml_dtypes.float4_e2m1fn)


def power_of_two(less):
    return lambda top: 2 ** (np.floor(np.log2(top)) - less)


QUANTISERS = {
    "MXFP4": lambda x: in_blocks(x, 32, power_of_two(2), e2m1),
    "NVFP4": lambda x: in_blocks(x, 16, lambda top: (top / 6).astype(E4M3).astype("f4"), e2m1),
    "MXFP8": lambda x: in_blocks(x, 32, power_of_two(8), lambda v: v.clip(-448, 448).astype(E4M3)),
    "FP8 by rows": lambda x: in_blocks(x, 256, lambda top: top / 448, lambda v: v.astype(E4M3)),
    "int8 by rows": lambda x: in_blocks(x, 256, lambda top: top / 127, np.rint),
    "int8 by columns": lambda x: in_blocks(x.T, len(x), lambda top: top / 127, np.rint).T,
    "int4 by rows": lambda x: in_blocks(x, 256, lambda top: top / 7, np.rint),
    "int4 in groups": lambda x: in_blocks(x, 64, lambda top: top / 7, np.rint),
    "int4 as a whole": lambda x: in_blocks(x, x.size, lambda top: top / 7, np.rint),
}


@pytest.mark.parametrize("name", QUANTISERS)
@pytest.mark.parametrize("rows", [2, 200])
@pytest.mark.parametrize("stored", ["f4", BF16])
def test_one_quantiser_on_inputs_a_rounding_apart_is_never_a_bug(name, rows, stored):
    inputs = np.random.default_rng(rows).standard_t(4, size=(rows, 256)).astype("f4")
    sides = (inputs.astype(BF16).astype("f4"), inputs)
    actual, expected = (QUANTISERS[name](side).astype(stored) for side in sides)
    for told in ({}, {"reference": inputs}, {"format": "bf16"}):
        assert evidence_on(actual, expected, **told)[0] != "bug"
    assert evidence_on(actual, inputs)[0] != "bug"


@pytest.mark.parametrize("name", QUANTISERS)
def test_nor_is_it_where_a_few_values_dwarf_the_rest(name):
    inputs = np.exp(2 * INPUTS)
    actual, expected = map(QUANTISERS[name], (inputs.astype(BF16).astype("f4"), inputs))
    assert evidence_on(actual, expected)[0] != "bug"


def test_a_wrong_value_among_quantised_ones_is_still_a_bug():
    expected = QUANTISERS["int8 by rows"](INPUTS)
    actual = expected.copy()
    actual[5, 7] += 2
    assert evidence_on(actual, expected)[0] == "bug"


def test_errors_that_grow_from_layer_to_layer_are_not_a_bug():
    torch.manual_seed(0)
    layers, dumps = [nn.Linear(64, 64).requires_grad_(False) for _ in range(24)], [{}, {}]
    for dump, step in zip(dumps, (2**-6, 2**-30), strict=True):
        x = torch.randn(32, 64, generator=torch.manual_seed(1))
        for number, layer in enumerate(layers):
            x = dump[f"layer.{number}"] = (4 * layer((x / step).round() * step)).tanh()
    found = report_on(*dumps)
    assert found["tensors"][-1]["normalised_l2"] > 0.5
    assert (found["verdict"]["answer"], found["verdict"]["tensor"]) == ("cannot tell", "layer.0")
