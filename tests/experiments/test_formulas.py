"""Each preset's point, against NumPy's own narrow types and mpmath; and the reading of inputs."""

import math
from dataclasses import replace
from fractions import Fraction

import ml_dtypes
import mpmath
import numpy as np
import pytest

from floatlab.experiments.formulas.cases import Case
from floatlab.experiments.formulas.inputs import LineError, read_inputs
from floatlab.experiments.formulas.presets import PRESETS
from floatlab.experiments.formulas.readings import digits_lost, errors_over, read
from floatlab.experiments.formulas.sweep import Sweep
from floatlab.floats.formats import BF16, FP16, FP32


def case_of(name, side, **changes):
    preset = PRESETS[name]
    mode = (side == "b" and preset.b_mode) or "nearest"
    case = Case(getattr(preset, side), f"{side}.py", preset.inputs, preset.format, mode=mode)
    return replace(case, **changes)


def both(name):
    return (
        read(case_of(name, "a")),
        read(case_of(name, "b")),
        read_inputs(PRESETS[name].inputs).values,
    )


def blamed(reading, name):
    """The guilty line's text and events."""
    line = next(each for each in reading["lines"] if each["number"] == reading["guilty"])
    return PRESETS[name].a.split("\n")[line["number"] - 1].strip(), line["events"]


def check(reading, value, exact):
    """Returns the relative error, as the oracle has it."""
    error = abs(float((mpmath.mpf(float(value)) - exact) / exact))
    assert reading["result"]["value"] == float(value)
    assert reading["result"]["exact"] == pytest.approx(float(exact), rel=1e-14)
    assert reading["error"] == pytest.approx(error, rel=1e-6)
    return error


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(60):
        yield


def test_one_pass_cancels_where_welford_keeps_most_digits():
    a, b, inputs = both("variance")
    x, n = inputs["x"].astype(np.float32), np.float32(len(inputs["x"]))
    exact = [mpmath.mpf(float(each)) for each in x]
    exact = sum((each - sum(exact) / len(x)) ** 2 for each in exact) / len(x)
    mean = np.cumsum(x)[-1] / n
    assert check(a, np.cumsum(x * x)[-1] / n - mean * mean, exact) > 0.1
    mean = total = np.float32(0)
    for count, value in enumerate(x, 1):
        gap = value - mean
        mean += gap / np.float32(count)
        total += gap * (value - mean)
    assert check(b, total / n, exact) < 2e-4
    assert blamed(a, "variance") == ("variance = squares - mean * mean", ["cancellation"])


def test_the_school_formula_loses_the_small_root():
    a, b, _inputs = both("quadratic")
    exact, big = (mpmath.sqrt(3000**2 - 4) - 3000) / 2, np.float32(3000)
    root = np.sqrt(big * big - 4)
    assert check(a, (root - big) / 2, exact) > 0.05
    assert check(b, 2 / (-big - root), exact) < 2**-23
    assert blamed(a, "quadratic") == ("top = -b + root", ["cancellation"])


def test_exp_minus_one_cancels_and_expm1_does_not():
    a, b, _inputs = both("expm1")
    x = mpmath.mpf(float(np.float32(1e-6)))
    assert check(a, np.float32(mpmath.exp(x)) - np.float32(1), mpmath.expm1(x)) > 0.01
    assert check(b, np.float32(mpmath.expm1(x)), mpmath.expm1(x)) < 2**-24
    assert blamed(a, "expm1") == ("growth = grown - 1", ["cancellation"])


def test_softmax_overflows_unless_its_maximum_is_taken_off():
    a, b, inputs = both("softmax")
    weights = [mpmath.exp(x) for x in inputs["x"].tolist()]
    exact = [float(weight / sum(weights)) for weight in weights]
    assert min(weights) > np.finfo(np.float32).max
    assert math.isnan(a["result"]["value"])
    assert a["exact"] == pytest.approx(exact, rel=1e-14) == b["exact"]
    assert b["result"]["value"] == pytest.approx(b["result"]["exact"], rel=2**-22)
    assert blamed(a, "softmax") == ("weights = np.exp(x)", ["overflow"])


def test_rmsnorm_overflows_fp16_and_gives_zeros_unless_it_is_scaled():
    a, b, inputs = both("rmsnorm")
    x = inputs["x"].astype(np.float16)
    wide = x.astype(float)
    exact = wide / math.sqrt(math.fsum(wide**2) / len(x))
    assert np.abs(wide).max() ** 2 > 65520
    assert (a["result"]["value"], a["error"]) == (0, 1)
    y = x / np.abs(x).max()
    scaled = y / np.sqrt(np.cumsum(y * y)[-1] / np.float16(len(x)))
    assert b["error"] == pytest.approx(np.abs(scaled / exact - 1).max(), rel=1e-6)
    assert b["error"] < 2e-3
    assert blamed(a, "rmsnorm") == ("squares = x * x", ["overflow"])


@pytest.mark.slow
def test_small_updates_vanish_in_bf16_and_survive_stochastic_rounding():
    a, b, _inputs = both("updates")
    one, update = ml_dtypes.bfloat16(1), ml_dtypes.bfloat16(0.003)
    exact = 1 + 100 * float(update)
    assert check(a, one + update, mpmath.mpf(exact)) > 0.2
    assert blamed(a, "updates") == ("weight = weight + update", ["absorption"])
    # Each update takes one step of 2**-7 with probability p, so the count of steps is binomial.
    p = float(update) * 2**7
    deviation = 2**-7 * math.sqrt(100 * p * (1 - p))
    ends = [read(case_of("updates", "b", seed=seed))["result"]["value"] for seed in range(16)]
    assert abs(b["result"]["value"] - exact) < 2 * deviation
    assert abs(np.mean(ends) - exact) < 3 * deviation / 4
    assert len(set(ends)) > 4


def test_a_sweep_gives_each_points_error_and_none_where_the_formula_raises():
    source = "def f(x):\n    assert x < 2\n    return (1 + x) - 1"
    errors = list(errors_over(Case(source, "a.py", "x = 7", "fp16"), "x", [1e-4, 0.01, 0.5, 3]))
    x = np.float16(0.01)
    expected = abs(Fraction(float(1 + x - 1)) / Fraction(float(x)) - 1)
    assert errors == [1, pytest.approx(expected), 0, None]


@pytest.mark.parametrize(
    ("source", "words", "line"),
    [
        ("def f(x):\n    return (x +\n", "SyntaxError", 2),
        ("def f(x):\n    y = x\n    return z", "NameError", 3),
        ("def f(x):\n    y = x\n    return np.linalg.eigvals(y * np.eye(2))", "eigvals", 3),
        ("import os\ndef f(x):\n    return x", "cannot be imported", 1),
        ("\ndef f(x, y):\n    return x", "no input named y", 2),
        ("x + 1", "as a function", 1),
        ("def f(x):\n    y = x + 1", "returns no number", 2),
        ("def f(x):\n    return 'one'", "returns no number", 2),
        ("def f(x):\n    raise SystemExit", "SystemExit", 2),
    ],
)
def test_a_fault_in_a_formula_is_named_at_its_line(source, words, line):
    message, number = read(Case(source, "a.py", "x = 1", "fp32"))["problem"]
    assert words in message
    assert number == line


def test_the_last_function_is_the_formula_and_defaults_stand_in_for_inputs():
    source = "def twice(x):\n    return 2 * x\ndef f(x, by=0.5):\n    return twice(x) + by"
    assert read(Case(source, "a.py", "x = 3\nunused = 1", "fp32"))["result"]["value"] == 6.5


@pytest.mark.parametrize(
    ("error", "format", "lost"),
    [
        (0, FP32, 0),
        (1e-7, FP32, 0),
        (6e-5, FP32, 3),
        (5e-3, FP16, 1),
        (9, BF16, 2),
        (math.nan, FP32, 7),
    ],
)
def test_each_factor_of_ten_beyond_one_rounding_is_a_digit(error, format, lost):
    assert digits_lost(error, format) == lost


def test_inputs_are_numbers_and_arrays_that_build_on_each_other():
    text = "a = -2**3 / 4  # 注释\nn = int(3)\nx = a * np.array([[1, 2], [3, -4e-1]]) + arange(2)"
    inputs = read_inputs(text + "\ny = linspace(0, 1, 5) * ones(5)\nu = uniform(2, n)")
    values = inputs.values
    assert (values["a"], values["n"], type(values["n"])) == (-2, 3, int)
    assert values["x"].tolist() == [[-2, -3], [-6, 1.8]]
    assert values["y"].tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert values["u"].shape == (2, 3)
    assert (inputs.numbers, inputs.has_computed_length) == ({"a": -2}, True)
    assert read_inputs("数 = 1/3  # 注释\nb = 2").with_number("数", "5") == "数 = 5  # 注释\nb = 2"


def test_random_inputs_are_unlike_each_other():
    values = read_inputs("x = normal(50)\ny = normal(50)\nz = normal(50) - normal(50)").values
    assert (values["x"] != values["y"]).all()
    assert values["z"].all()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("x = ", "syntax"),
        ("x = y", "'y' is not an input"),
        ("x = print(1)", "is made of"),
        ("x = 'a'", "is made of"),
        ("import os", "one input on each line"),
        ("x = normal(1e9)", "20,000 numbers at most"),
        ("x = ones(1000, 1) * ones(1000)", "20,000 numbers at most"),
        ("x = ones(2.5)", "whole number"),
        ("x = [[1], [2, 3]]", "shape"),
        ("x = [0.1] * 10", r"array\("),
        ("x = int(nan)", "NaN"),
    ],
)
def test_bad_inputs_are_refused_at_their_line(line, words):
    with pytest.raises(LineError, match=words) as refusal:
        read_inputs(f"fine = 1\n{line}")
    assert refusal.value.line == 2


def test_a_long_list_is_read_but_a_long_expression_is_refused():
    assert read_inputs(f"x = [{'-1.5e-3, ' * 2000}]").size == 2000
    with pytest.raises(LineError, match="too long"):
        read_inputs("x = 1" + "+1" * 2000)


@pytest.mark.parametrize("value", [0, -3, 1e-300, 2e5, math.inf, math.nan])
@pytest.mark.parametrize("ends", [(None, None), (5, 5), (0, 0), (9, -9), (None, 1e-9), (1, 1.001)])
def test_a_sweep_has_rising_points_whatever_its_ends(value, ends):
    sweep = Sweep.around("x", value, *ends)
    assert (np.diff(sweep.points) > 0).all()
    assert [sweep.nearest_point(sweep.points[n]) for n in (0, 7, 40)] == [0, 7, 40]
