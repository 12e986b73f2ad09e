import math

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floatlab import isclose
from floatlab.floats.closeness import RULES, least_atol


def given_only(**tolerances):
    return {name: value for name, value in tolerances.items() if value is not None}


def passes_assert_allclose(a, b, rtol, atol):
    try:
        np.testing.assert_allclose(a, b, **given_only(rtol=rtol, atol=atol))
    except AssertionError:
        return False
    return True


REAL = {
    "math": lambda a, b, rtol, atol: math.isclose(a, b, **given_only(rel_tol=rtol, abs_tol=atol)),
    "numpy": lambda a, b, rtol, atol: np.isclose(a, b, **given_only(rtol=rtol, atol=atol)),
    "assert_allclose": passes_assert_allclose,
    "pytest": lambda a, b, rtol, atol: a == pytest.approx(b, rel=rtol, abs=atol),
}
tolerances = st.none() | st.sampled_from([0.0, 1e-12, 1e-6, 0.1, 1.0])


@pytest.mark.parametrize("rule", REAL)
@given(st.floats(), st.floats(), tolerances, tolerances)
def test_any_pair_is_judged_as_the_real_function_does(rule, a, b, rtol, atol):
    with np.errstate(all="ignore"):
        expected = REAL[rule](a, b, rtol, atol)
    assert isclose(a, b, rtol=rtol, atol=atol, rule=rule) == expected


@pytest.mark.slow
@pytest.mark.parametrize("rule", REAL)
@given(st.floats(-1e9, 1e9), tolerances, tolerances)
def test_the_verdict_flips_at_the_same_float_as_the_real_function(rule, b, rtol, atol):
    inside, outside = b, b + 10 * abs(b) + 10
    while inside < (middle := (inside + outside) / 2) < outside:
        inside, outside = (
            (middle, outside) if REAL[rule](middle, b, rtol, atol) else (inside, middle)
        )
    for a in (inside, outside):
        assert isclose(a, b, rtol=rtol, atol=atol, rule=rule) == REAL[rule](a, b, rtol, atol)


@pytest.mark.parametrize("rule", REAL)
def test_special_values_are_judged_as_the_real_function_does(rule):
    special = [math.nan, math.inf, -math.inf, 0.0, 5e-324, 1.0]
    expected = [[REAL[rule](a, b, None, None) for b in special] for a in special]
    assert isclose(np.array(special)[:, None], special, rule=rule).tolist() == expected


def test_known_disagreements():
    def passing(a, b, **tolerances):
        return [rule for rule in RULES if isclose(a, b, rule=rule, **tolerances)]

    assert passing(9, 10, rtol=0.1, atol=0) == list(RULES)
    assert passing(10, 9, rtol=0.1, atol=0) == ["math"]
    assert passing(1e-9, 9e-9) == ["numpy", "torch"]
    assert passing(math.nan, math.nan, atol=math.inf) == ["assert_allclose"]
    assert passing(math.nan, 1, atol=math.inf) == []
    assert passing(1.000001, 1) == ["numpy", "pytest"]
    assert passing(math.inf, 1e308, rtol=10) == []
    assert passing(math.inf, math.inf) == list(RULES)
    assert not isclose(5e-324, 0)
    assert passing(1e-6, 9e-6, rtol=0, atol=1e-5) == list(RULES)


@pytest.mark.parametrize(
    ("format", "dtype", "rtol", "atol"),
    [
        ("fp64", np.float64, 1e-7, 1e-7),
        ("fp32", np.float32, 1.3e-6, 1e-5),
        ("fp16", np.float16, 1e-3, 1e-5),
        ("bf16", ml_dtypes.bfloat16, 1.6e-2, 1e-5),
    ],
)
def test_torch_defaults_follow_the_format_or_the_narrower_dtype(format, dtype, rtol, atol):
    expected = np.array([[0.0], [64.0]])
    actual = expected + (atol + rtol * expected) * [0.99, 1.01]
    for verdicts in (
        isclose(actual, expected, rule="torch", format=format),
        isclose(actual, expected.astype(dtype), rule="torch"),
    ):
        assert verdicts.tolist() == [[True, False]] * 2


@pytest.mark.parametrize("bad", [-1e-9, math.nan, "0.1", [0.1, 0.2]])
@pytest.mark.parametrize("name", ["rtol", "atol"])
def test_a_bad_tolerance_is_refused(name, bad):
    with pytest.raises(ValueError, match=name):
        isclose(1, 1, **{name: bad})


def test_shapes_that_do_not_match_are_named():
    with pytest.raises(ValueError, match=r"\(2,\) with shape \(3,\)"):
        isclose([1, 2], [1, 2, 3])


def test_the_least_atol_passes_and_nothing_below_it_does():
    actual, expected = np.random.default_rng(0).normal(size=(2, 50))
    atol = least_atol(actual, expected, 0.9)
    for tried, passes in ((atol, True), (math.nextafter(atol, 0), False)):
        pairs = zip(actual, expected, strict=True)
        assert all(math.isclose(a, b, rel_tol=0.9, abs_tol=tried) for a, b in pairs) == passes
