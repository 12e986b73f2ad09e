"""Expected values in every format and mode, from MPFR and gfloat. Nothing here imports floatlab."""

import math
import re
from dataclasses import replace
from functools import cache

import gfloat
import gfloat.formats as ocp
import gmpy2
import numpy as np

import oracle

GFLOAT_MODES = {
    "nearest": gfloat.RoundMode.TiesToEven,
    "away": gfloat.RoundMode.TiesToAway,
    "zero": gfloat.RoundMode.TowardZero,
    "up": gfloat.RoundMode.TowardPositive,
    "down": gfloat.RoundMode.TowardNegative,
}
MODES = list(GFLOAT_MODES)
MPFR_MODES = {
    "nearest": gmpy2.RoundToNearest,
    "zero": gmpy2.RoundToZero,
    "up": gmpy2.RoundUp,
    "down": gmpy2.RoundDown,
}
_FNUZ = {"has_nz": False, "num_high_nans": 0, "domain": gfloat.Domain.Finite}
_INFOS = {
    "e4m3": ocp.format_info_ocp_e4m3,
    "e3m2": ocp.format_info_ocp_e3m2,
    "e2m3": ocp.format_info_ocp_e2m3,
    "e2m1": ocp.format_info_ocp_e2m1,
    "e4m3fnuz": replace(ocp.format_info_ocp_e4m3, bias=8, **_FNUZ),
    "e5m2fnuz": replace(ocp.format_info_ocp_e5m2, bias=16, **_FNUZ),
}
_WIDTHS = {"fp64": "e11m52", "fp32": "e8m23", "tf32": "e8m10", "fp16": "e5m10", "bf16": "e8m7"}


@cache
def info(format):
    if format in _INFOS:
        return _INFOS[format]
    exponent, fraction = map(int, re.findall(r"\d+", _WIDTHS.get(format, format)))
    return replace(
        ocp.format_info_binary16,
        k=1 + exponent + fraction,
        precision=fraction + 1,
        bias=2 ** (exponent - 1) - 1,
        num_high_nans=2**fraction - 1,
    )


@cache
def every_value(format):
    return gfloat.decode_ndarray(info(format), np.arange(2 ** info(format).k))


@np.errstate(over="ignore")
def probes(format):
    """Every value and tie of a small format, the floats next to them, and what lies beyond."""
    ladder = np.unique(abs(every_value(format)[np.isfinite(every_value(format))]))
    ladder = np.append(ladder, ladder[-1] + (ladder[-1] - ladder[-2]) * np.array([1, 2, 3]))
    marks = np.concatenate([ladder, (ladder[:-1] + ladder[1:]) / 2, [1.7e308, np.inf, np.nan]])
    marks = np.concatenate([marks, np.nextafter(marks, 0), np.nextafter(marks, np.inf)])
    return np.concatenate([marks, -marks])


@np.errstate(all="ignore")
def rounded(values, format, mode="nearest", saturate=False):
    saturate = saturate or info(format).num_nans == 0  # where gfloat would raise
    return gfloat.round_ndarray(info(format), np.asarray(values), GFLOAT_MODES[mode], saturate)


def draws(seed, count):
    """The 32-bit draws of stochastic rounding: SplitMix64's outputs from the 2**63rd on, halved."""
    words = oracle.splitmix(seed + 2**63 * 0x9E3779B97F4A7C15, count // 2 + 1)
    return np.array([half for word in words for half in (word % 2**32, word >> 32)][:count])


@cache
def _context(format, mode, more_bits=0):
    """MPFR's context for the format's digits and subnormals, with no overflow."""
    bits = info(format).precision + more_bits
    lowest = 3 - info(format).bias - bits
    return gmpy2.context(precision=bits, emin=lowest, subnormalize=True, round=MPFR_MODES[mode])


def neighbours(operation, format, *operands):
    return [computed(operation, format, mode, *operands) for mode in ("down", "up")]


def computed(operation, format, mode, *operands):
    """The result of one of MPFR's operations, such as "div", on exact operands."""
    exact = [gmpy2.mpfr(float(x), 53) if isinstance(x, float) else x for x in operands]

    def result(mode, more_bits=0):
        return getattr(_context(format, mode, more_bits), operation)(*exact)

    if mode == "away":  # MPFR lacks it. Cut off after one more bit, a tie or more goes away.
        cut = result("zero", 1)
        value = _context(format, "up" if cut > 0 else "down").mul(cut, 1)
    else:
        value = result(mode)
    described, sign = info(format), -1 if value < 0 else 1
    if abs(value) > described.max:
        is_inward = gmpy2.is_finite(value) and mode in ("zero", "down" if sign > 0 else "up")
        if is_inward or described.num_nans == 0:
            return sign * described.max
        return sign * math.inf if described.num_infs else math.nan
    return float(value) if described.has_nz else float(value) + 0.0


def assert_same_bits(actual, expected):
    """`oracle.assert_same_bits`, for arrays too long to turn into text."""
    actual, expected = np.asarray(actual), np.asarray(expected, float)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    differs = (actual.view("i8") != expected.view("i8")) & ~(np.isnan(actual) & np.isnan(expected))
    oracle.assert_same_bits(actual[differs][:5], expected[differs][:5])
