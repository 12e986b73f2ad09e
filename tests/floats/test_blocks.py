import math
from fractions import Fraction

import gfloat
import gfloat.formats as ocp
import numpy as np
import pytest

import mode_oracle
import oracle
from floatlab import round_to, ulp_distance
from floatlab.errors import InputError
from floatlab.floats.blocks import BLOCK_FORMATS
from mode_oracle import GFLOAT_MODES, assert_same_bits

MX = {
    "mxfp8": ocp.format_info_mxfp8_e4m3,
    "mxfp8_e5m2": ocp.format_info_mxfp8_e5m2,
    "mxfp6": ocp.format_info_mxfp6_e3m2,
    "mxfp6_e2m3": ocp.format_info_mxfp6_e2m3,
    "mxfp4": ocp.format_info_mxfp4_e2m1,
    "mxint8": ocp.format_info_mxint8,
}
RANDOM = np.random.default_rng(0)
ROWS = RANDOM.standard_t(3, (6, 64)) * np.array([1, 1e-3, 1e20, 1e-39, 1e-44, 1e45])[:, None]
ROWS = np.concatenate([ROWS, RANDOM.integers(-63, 64, (1, 64)) / 8, np.zeros((1, 64))])


@pytest.mark.parametrize("name", MX)
def test_mx_blocks_agree_with_gfloat(name):
    rows = ROWS.copy()
    if name == "mxint8":  # gfloat uses the code for -2, which OCP lets a symmetric format leave out
        rows[5] = abs(rows[5])
    for mode, theirs in GFLOAT_MODES.items():
        expected = [
            gfloat.quantize_block(MX[name], block, gfloat.compute_scale_amax, theirs)
            for block in rows.reshape(-1, 32)
        ]
        assert_same_bits(round_to(rows, name, mode=mode), np.reshape(expected, rows.shape))


def scale_in(format, ideal):
    info = mode_oracle.info(format)
    return Fraction(oracle.rounded(min(max(ideal, info.smallest), info.max), format))


@pytest.mark.parametrize(("name", "top"), [("int8", 127), ("int4", 7)])
def test_absmax_integers_agree_with_exact_fractions(name, top):
    for mode, rule in {"nearest": round, "zero": math.trunc, "up": math.ceil}.items():
        expected = []
        for block in ROWS.reshape(-1, 32):
            scale = scale_in("fp32", Fraction(abs(block).max()) / top)
            expected += [min(max(rule(Fraction(x) / scale), -top), top) * scale for x in block]
        assert_same_bits(round_to(ROWS, name, mode=mode).ravel(), expected)


@pytest.mark.parametrize("rows", [ROWS[:2], ROWS[2:3], ROWS[4:5], ROWS[6:], ROWS[7:], ROWS])
def test_nvfp4_agrees_with_exact_fractions(rows):
    shared, expected = scale_in("fp32", Fraction(abs(rows).max()) / (6 * 448)), []
    for block in rows.reshape(-1, 16):
        scale = shared * scale_in("e4m3", Fraction(abs(block).max()) / (6 * shared))
        expected += [
            mode_oracle.computed("div", "e2m1", "nearest", x, float(scale)) * float(scale)
            for x in block.tolist()
        ]
    assert_same_bits(round_to(rows, "nvfp4").ravel(), expected)


def test_an_outlier_wipes_out_the_rest_of_its_block_only():
    values = np.append(100, np.ones(32))
    assert round_to(values, "mxfp4").tolist() == [96, *[0] * 31, 1]
    assert round_to([1e30, 5e-324], "mxfp4", mode="up")[1] == 2.0**96


@pytest.mark.parametrize("name", BLOCK_FORMATS)
def test_blocks_of_any_shape_and_content(name):
    size, rows = BLOCK_FORMATS[name].size, ROWS[:2, :45].copy()
    padded = round_to(np.pad(rows, [(0, 0), (0, 19)]), name)
    assert_same_bits(round_to(np.asfortranarray(rows)[None], name), padded[None, :, :45])
    assert_same_bits(round_to(3.3, name), round_to([3.3], name)[0])
    assert round_to(np.ones((3, 0)), name).shape == (3, 0)
    rows[:, 1] = np.inf, np.nan
    assert np.isnan(round_to(rows, name)).tolist() == [[at < size for at in range(45)]] * 2
    with pytest.raises(InputError, match=f"{name} is a block format"):
        ulp_distance(1, 2, BLOCK_FORMATS[name])


@pytest.mark.parametrize("name", ["mxfp4", "nvfp4", "int4"])
def test_stochastic_blocks_are_unbiased(name):
    block = np.append(6, np.linspace(-5, 5, 15))
    rounded = round_to(np.tile(block, (4000, 1)), name, mode="stochastic")
    assert abs(rounded.mean(axis=0) - block).max() < 0.06
    assert_same_bits(rounded[:9], round_to(np.tile(block, (9, 1)), name, mode="stochastic"))
