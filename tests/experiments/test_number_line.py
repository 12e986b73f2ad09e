"""The number line's ticks and roundings, against gfloat."""

import math
from fractions import Fraction

import numpy as np
import pytest

import mode_oracle
import oracle
from floatlab.errors import InputError
from floatlab.experiments.number_line import STOPS, Stretch, destinations, exact_text, read_point
from floatlab.floats.formats import BF16, E2M1, E4M3, FP16, FP32
from floatlab.floats.rounding import round_to

FORMATS = pytest.mark.parametrize("format", [FP32, FP16, BF16, E4M3, E2M1], ids=lambda f: f.name)


@FORMATS
def test_each_mode_sends_a_dragged_point_where_gfloat_does(format):
    for near in (0, 1, -2.7, format.largest, -format.largest):
        stretch = Stretch.around(Fraction(near), format, 1)
        points = [stretch.at_stop(stop) for stop in (0, 5, 16, 48, 64, 70, 80, 96, STOPS)]
        assert [read_point(exact_text(x)) for x in points] == points
        sent = [destinations(Fraction(x), format) for x in points]
        for mode in mode_oracle.MODES:
            expected = mode_oracle.rounded(points, format.name, mode)
            oracle.assert_same_bits([next(iter(each[mode])) for each in sent], expected)
        for x, each in zip(points, sent, strict=True):
            odds = each["stochastic"]
            assert sum(odds.values()) == 1
            if abs(x) <= format.largest:
                assert list(odds) == sorted({*each["down"], *each["up"]})
                assert sum(Fraction(value) * chance for value, chance in odds.items()) == x


@pytest.mark.parametrize(("point", "outer"), [(-2049.5, -2050), (65512, math.inf)])
def test_the_odds_are_those_of_the_librarys_stochastic_rounding(point, outer):
    share = (round_to(np.full(40_000, point), FP16, mode="stochastic") == outer).mean()
    odds = destinations(Fraction(point), FP16)["stochastic"][outer]
    assert share == pytest.approx(float(odds), abs=0.01)


def test_a_point_is_rounded_from_all_its_digits():
    sent = destinations(read_point("257 + 1e-30"), BF16)
    assert (sent["nearest"], destinations(Fraction(257), BF16)["nearest"]) == ({258: 1}, {256: 1})
    assert destinations(read_point("1/3"), E2M1)["stochastic"][0.5] == Fraction(2, 3)
    with pytest.raises(InputError, match="no place on a number line"):
        read_point("1/0")


@pytest.mark.parametrize("format", [FP16, BF16, E4M3, E2M1], ids=lambda f: f.name)
@pytest.mark.parametrize("span", [0, 1, 4, 26])
def test_the_ticks_are_the_formats_values_and_none_is_left_out_where_it_would_show(format, span):
    every = mode_oracle.every_value(format.name)
    every = np.unique(every[np.isfinite(every)])
    for near in (0, 1, -258.5, 1e300):
        stretch = Stretch.around(Fraction(near), format, span)
        shown, ticks = every[abs(every - stretch.centre) <= stretch.reach], stretch.ticks()
        assert np.isin(ticks, shown).all()
        before = np.array(ticks)[np.searchsorted(ticks, shown, "right") - 1]
        assert (shown - before < stretch.reach / 256).all()
        if np.diff(shown).min() >= stretch.reach / 512:
            assert ticks == shown.tolist()
