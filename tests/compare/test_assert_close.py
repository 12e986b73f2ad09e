import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F  # noqa: N812
from hypothesis import given
from hypothesis import strategies as st

from floatlab import assert_close


def passes(function, *args, **options):
    try:
        function(*args, **options)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
def test_the_defaults_are_pytorchs_at_each_dtype(dtype):
    expected = torch.tensor([100.0, 0.0], dtype=dtype)
    errors = [
        expected.new_tensor(pair) for n in range(12) for pair in ([3 / 7**n, 0], [0, 3 / 7**n])
    ]
    ours = [passes(assert_close, expected + error, expected) for error in errors]
    assert ours == [passes(torch.testing.assert_close, expected + e, expected) for e in errors]
    assert any(ours)
    assert not all(ours)


def test_the_narrower_dtype_or_the_given_format_picks_the_defaults():
    wide = np.linspace(1, 2, 50)
    assert_close(wide.astype(ml_dtypes.bfloat16), wide)
    assert_close(wide, torch.tensor(wide, requires_grad=True).bfloat16())
    assert not passes(assert_close, wide * 1.001, wide)
    assert_close(wide * 1.001, wide, format="bf16")
    assert_close(torch.eye(3).to(torch.float8_e4m3fn).T, np.eye(3, dtype=bool))


@given(st.floats(width=32), st.integers(-40, 40), st.sampled_from([0, 1e-45, 1e-5, 1e38]))
def test_the_quick_look_agrees_with_float64_at_the_very_edge(value, steps, atol):
    expected = np.array([value], "f4")
    actual = (expected.view("i4") + steps).view("f4")
    with np.errstate(all="ignore"):
        wide = actual.astype("f8"), expected.astype("f8")
        edge = float(np.nan_to_num(abs(wide[0] - wide[1]) / abs(wide[1]))[0])
        for rtol in (edge, edge * (1 - 1e-9), 1e-6):
            right = np.isclose(*wide, rtol, atol)[0]
            assert passes(assert_close, actual, expected, rtol=rtol, atol=atol) == right


def test_a_failure_says_how_many_where_and_why_in_a_few_lines():
    expected = torch.randn(50, 60, generator=torch.manual_seed(0))
    with pytest.raises(AssertionError) as failure:
        assert_close(expected * 2, expected)
    lines = str(failure.value).splitlines()
    worst = list(divmod(int(expected.abs().argmax()), 60))
    assert lines[0].startswith("3,000 of 3,000 values (100%) fail")
    assert lines[1].startswith(f"The worst is at {worst}")
    assert lines[2:4] == ["Verdict: bug.", "  Actual is expected times a constant factor, 2."]
    assert len(lines) <= 8


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [
        ([1.0, 1.0], 1.0, "nothing is broadcast"),
        ([], [1.0], "the shapes differ"),
        ([np.nan], [np.nan], "NaN on both: 1"),
        ([2**60 + 1], [2**60], "1 of 1 values fails"),
        ({"a": [1.0], "b": [1.0]}, {"a": [1.0]}, "Only actual has 'b'"),
        ({"a": [1.0], "b": [2.0]}, {"a": [1.0], "b": [1.0]}, "the first is 'b'"),
    ],
)
def test_what_fails(actual, expected, words):
    with pytest.raises(AssertionError, match=words):
        assert_close(actual, expected)


@pytest.mark.parametrize(
    ("values", "options", "words"),
    [
        ([], {}, "empty"),
        ({}, {}, "no arrays"),
        (["a"], {}, "real numbers"),
        (None, {}, "real numbers"),
        ([1.0], {"fail_on": "never"}, "unknown fail_on"),
        (torch.ones(2, device="meta"), {}, "on the CPU"),
        ([1.0], {"rtol": -1}, "rtol must be"),
        ([1.0], {"rule": "mine"}, "unknown rule"),
    ],
)
def test_a_mistaken_call_is_no_pass(values, options, words):
    with pytest.raises(ValueError, match=words):
        assert_close(values, values, **options)


@pytest.mark.parametrize("rtol", [1e-8, 1e-6, 1e-4, 1e-2])
def test_complex_values_are_held_to_the_rule_by_their_modulus(rtol):
    random = np.random.default_rng(0)
    expected = random.normal(size=(50, 2)) @ [1e3, 1e-3j]
    actual = expected + 10.0 ** random.uniform(-6, 2, 50) * np.exp(7j * random.random(50))
    right = np.isclose(actual, expected, rtol=rtol, atol=0)
    pairs = zip(actual[:, None], expected[:, None], strict=True)
    assert [passes(assert_close, a, b, rtol=rtol, atol=0) for a, b in pairs] == right.tolist()


def test_a_complex_failure_shows_the_values_and_is_judged():
    signal = np.random.default_rng(0).normal(size=(8, 256))
    expected = np.fft.fft(signal)
    assert_close(torch.fft.fft(torch.tensor(signal).float()), expected, fail_on="doubt")
    with pytest.raises(AssertionError, match=r"(?s)[+-][\d.]+j, not .*Verdict: bug"):
        assert_close(expected.conj(), expected)
    with pytest.raises(AssertionError):
        assert_close([complex(np.inf, 1)], [complex(-np.inf, 1)])


def test_fail_on_chooses_between_the_tolerance_and_the_verdict():
    x, w = torch.randn(2, 64, 64, generator=torch.manual_seed(0))
    expected = x @ w
    outputs = {
        "rounding": (x.flip(1) @ w.flip(0), {"rtol": 0, "atol": 0}),
        "doubt": (expected + x / 100, {"atol": 1}),
        "bug": (expected * 1.01, {"atol": 1}),
    }
    failing = {
        fail_on: [
            name
            for name, (actual, more) in outputs.items()
            if not passes(assert_close, actual, expected, fail_on=fail_on, **more)
        ]
        for fail_on in (None, "tolerance", "any", "bug", "doubt")
    }
    assert failing == {
        None: ["rounding"],
        "tolerance": ["rounding"],
        "any": ["rounding", "bug"],
        "bug": ["bug"],
        "doubt": ["doubt", "bug"],
    }


def test_a_side_that_a_reference_shows_to_be_less_accurate_fails_within_the_tolerance():
    x = torch.randn(64, 64, generator=torch.manual_seed(0))
    actual, expected, exact = F.gelu(x, approximate="tanh"), F.gelu(x), F.gelu(x.double())
    assert_close(actual, expected, atol=1e-3)
    with pytest.raises(AssertionError, match="times less accurate than expected"):
        assert_close(actual, expected, atol=1e-3, reference=exact)


def test_a_failure_against_zero_says_that_rtol_cannot_help():
    with pytest.raises(AssertionError, match=r"rtol does nothing: only an atol of 1\.9e-11"):
        assert_close(-1.81e-11, 0.0, rtol=1e-5, rule="assert_allclose")


def test_the_rule_of_assert_allclose_lets_nan_match_nan():
    np.testing.assert_allclose([np.nan, 1], [np.nan, 1])
    assert passes(assert_close, [np.nan, 1], [np.nan, 1], rule="assert_allclose")


def test_nan_can_match_nan():
    assert passes(assert_close, [np.nan, np.inf], [np.nan, np.inf], equal_nan=True)


def test_importing_floatlab_does_not_load_the_workbench_and_that_needs_numpy_alone():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['markupsafe', 'panel', 'torch']));"
        "import floatlab; assert 'floatlab.compare' not in sys.modules;"
        "floatlab.assert_close([1.0], [1.0])"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
