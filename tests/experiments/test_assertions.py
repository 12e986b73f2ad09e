"""`PairAssertion` against the real functions of the four libraries."""

import itertools
import math
import warnings

import numpy as np
import pytest
import torch

from floatlab.experiments.assertions import PairAssertion
from floatlab.floats.closeness import RULES

INF, NAN = math.inf, math.nan
PAIRS = [
    (105.1875, 100.0),
    (100.0, 105.1875),
    (0.1 + 0.2, 0.3),
    (-1.0, 1.0),
    (2e-8, 0.0),
    (0.0, 5e-324),
    (1.0, 5e-324),
    (1e308, -1e308),
    (7.0, 7.0),
    (INF, 1.0),
    (1.0, INF),
    (INF, INF),
    (INF, -INF),
    (NAN, 1.0),
    (NAN, NAN),
]


def really_passes(rule, actual, expected, rtol, atol):
    line = RULES[rule].assertion.format(rtol="rtol", atol="atol")
    names = {"math": math, "numpy": np, "pytest": pytest, "torch": torch}
    names |= {"actual": actual, "expected": expected, "rtol": rtol, "atol": atol}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # NumPy's, about infinities
        try:
            exec(line, names)
        except (AssertionError, ValueError):
            return False
    return True


@pytest.mark.parametrize("rule", RULES)
def test_a_pair_passes_when_the_real_function_passes_it(rule):
    for pair, rtol, atol in itertools.product(PAIRS, [0.0, 0.05, 3.0, INF], [0.0, 1e-8, INF]):
        case = *pair, rtol, atol
        assert PairAssertion(RULES[rule], *case).passes == really_passes(rule, *case), case


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("atol", [0.0, 1e-8, 1.0])
def test_the_least_rtol_passes_and_the_float_below_it_fails(rule, atol):
    for pair in PAIRS:
        least = PairAssertion(RULES[rule], *pair, 1e-6, atol).least_rtol
        if least is None:
            assert not any(really_passes(rule, *pair, x, atol) for x in (0, 1, 1e308, INF)), pair
        else:
            assert really_passes(rule, *pair, least, atol), pair
            below = math.nextafter(least, 0)
            assert least == 0 or not really_passes(rule, *pair, below, atol), pair
