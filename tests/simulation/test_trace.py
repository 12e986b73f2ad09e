"""The trace, against mpmath."""

import math

import mpmath
import numpy as np
import pytest
from mpmath import mpf

from floatlab import round_to, simulate
from floatlab.simulation import exactly
from simulated_programs import bell, one_pass_variance, quadratic, softmax, welford


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(400):
        yield


def error_of(value, truth):
    return pytest.approx(float(abs(mpf(float(value)) - truth) / abs(truth)), rel=1e-9, abs=1e-45)


def line_with(trace, text):
    (line,) = (line for line in trace.lines if text in line.source)
    return line


@pytest.mark.parametrize(("format", "b"), [("fp16", 50.0), ("fp32", 3001.0), ("fp64", 1e7 + 0.3)])
def test_each_lines_own_and_carried_error(format, b):
    a, c = 1.5, 0.75
    trace = simulate(quadratic, format).trace(a, b, c)
    root, small = line_with(trace, "root = "), line_with(trace, "small = ")
    true_root = mpmath.sqrt(mpf(b) ** 2 - 4 * a * c)
    true_small = (true_root - b) / 3
    assert root.own_error == root.carried_error == error_of(root.value, true_root)
    assert small.own_error == error_of(small.value, (mpf(float(root.value)) - b) / 3)
    assert small.carried_error == trace.error == error_of(small.value, true_small)
    assert small.exact == trace.exact[0] == float(true_small)
    assert trace.errors[1] == error_of(trace.result[1], (-true_root - b) / 3)
    assert trace.guilty is small
    assert small.events == ("cancellation",)
    one_rounding = np.finfo(f"float{format[2:]}").eps / 2
    lost = math.log10(small.carried_error / max(root.carried_error, one_rounding))
    assert small.digits_lost == pytest.approx(lost, abs=1e-3)


@pytest.mark.parametrize(("format", "offset"), [("fp32", 1e4), ("fp64", 1e9)])
def test_two_variances_have_one_truth(format, offset):
    x = round_to(bell(200) + offset, format)
    mean = mpmath.fsum(x) / 200
    truth = mpmath.fsum((mpf(value) - mean) ** 2 for value in x) / 200
    naive, careful = (simulate(f, format).trace(x) for f in (one_pass_variance, welford))
    for trace in (naive, careful):
        assert trace.exact == float(truth)
        assert trace.error == error_of(trace.result, truth)
    assert naive.error > 0.1 > 1e-3 > careful.error
    assert naive.guilty.source == "return mean_square - mean * mean"
    running_mean = line_with(careful, "mean += ")
    assert running_mean.passes == 200
    assert running_mean.carried_error == error_of(running_mean.value, mean)


def test_a_product_is_measured_at_its_worst_element():
    a = round_to(bell(3, 40), "bf16")
    trace = simulate(lambda a: a @ a.T, "bf16").trace(a)
    truth = mpmath.matrix(a.tolist()) * mpmath.matrix(a.T.tolist())
    for at in np.ndindex(3, 3):
        assert trace.errors[at] == error_of(trace.result[at], truth[at])
    assert trace.error == trace.errors.max() == trace.lines[0].own_error


def test_a_call_of_many_steps_is_one_pass():
    a = round_to(bell(4, 4), "fp16")
    trace = simulate(lambda a: np.linalg.solve(a, a[0]), "fp16").trace(a)
    truth = mpmath.lu_solve(mpmath.matrix(a.tolist()), mpmath.matrix(a[0].tolist()))
    assert trace.errors.tolist() == list(map(error_of, trace.result, truth))
    assert [(line.passes, line.own_error) for line in trace.lines] == [(1, trace.error)]


ORACLES = {
    **{name: getattr(mpmath, name) for name in exactly.FUNCTIONS if hasattr(mpmath, name)},
    **{f"arc{n}": getattr(mpmath, f"a{n}") for n in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "ndtr": mpmath.ncdf,
    "log2": lambda x: mpmath.log(x, 2),
    "cbrt": lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)),
}


@pytest.mark.parametrize("name", [n for n in ORACLES if exactly.FUNCTIONS[n].nin == 1])
def test_the_shadows_functions_are_right_to_45_digits(name):
    huge = [1e22] if name in ("sin", "cos", "tan", "log", "arctan") else []
    for x in [1e-40, -1e-9, 0.3, -0.99, 1.5, math.pi, -7.0, 30.0, *huge]:
        with mpmath.workdps(120), exactly.localcontext(exactly.context(50)):
            actual, expected = exactly.FUNCTIONS[name](exactly.decimals(x)), ORACLES[name](mpf(x))
            if isinstance(expected, mpmath.mpc):
                assert actual.is_nan()
            else:
                assert abs(mpf(str(actual)) - expected) <= 1e-45 * abs(expected)


@pytest.mark.parametrize(
    ("function", "x", "exact"),
    [
        (lambda x: np.exp(x) - 1, 1e-200, 1e-200),
        (lambda x: (1 + x**8) - 1, 2.0**-50, 2.0**-400),
        (lambda x: math.exp(1e-30) - x, 1.0, 1e-30),
        (lambda x: x / 3 * 3 - x, 1.0, 0),
    ],
)
def test_the_shadows_own_rounding_does_not_pass_for_truth(function, x, exact):
    trace = simulate(function, "fp64").trace(x)
    assert (trace.result, trace.exact, trace.error) == (0, exact, 1 if exact else 0)


def logistic(x, steps):
    for _ in range(steps):
        x = 4 * x * (1 - x)
    return x


def test_chaos_gets_more_digits():
    assert simulate(logistic, "fp64").trace(0.3, 300).exact == float(logistic(mpf(0.3), 300))


@pytest.mark.slow
def test_a_shadow_that_never_settles_gives_no_answer():
    trace = simulate(logistic, "fp64").trace(0.3, 4000)
    assert np.isnan([trace.exact, trace.error]).all()


def naive_softmax(x):
    powers = np.exp(x)
    return powers / powers.sum()


def naive_norm(x):
    squares = x * x
    return np.sqrt(squares.sum())


def descent(weight):
    for _ in range(300):
        gradient = weight - 5
        update = 0.001 * gradient
        weight -= update
    return weight


def long_sum(x):
    halves = x / 2
    return halves.sum()


@pytest.mark.parametrize(
    ("function", "format", "x", "guilty", "event"),
    [
        (naive_softmax, "fp16", [1.0, 20.0], "powers = np.exp(x)", "overflow"),
        (naive_softmax, "fp64", [1.0, 1000.0], "powers = np.exp(x)", "overflow"),
        (naive_softmax, "fp16", [1e6, 1.0], "def naive_softmax(x):", "overflow"),
        (naive_norm, "fp16", [1e-4, 1e-4], "squares = x * x", "underflow"),
        (descent, "bf16", 4.0, "weight -= update", "absorption"),
        (descent, "bf16", [4.0, 4.0], "weight -= update", "absorption"),
        (long_sum, "bf16", [2.0] * 1000, "return halves.sum()", "absorption"),
        (long_sum, "fp16", [60000.0] * 3 + [-60000.0] * 2, "return halves.sum()", "overflow"),
        (long_sum, "fp32", [1e8, 3.0, -1e8], "return halves.sum()", "cancellation"),
    ],
)
def test_the_guilty_line_and_its_event(function, format, x, guilty, event):
    trace = simulate(function, format).trace(x)
    assert trace.guilty.source == guilty
    assert event in trace.guilty.events
    assert f"> test_trace.py:{trace.guilty.number}: " in str(trace)


def test_a_sound_function_has_no_guilty_line():
    trace = simulate(softmax, "fp16").trace([1000.0, 999.0, 900.0, -np.inf])
    assert trace.guilty is None
    assert {event for line in trace.lines for event in line.events} <= {"underflow"}


def test_a_loss_that_does_not_reach_the_result_is_not_blamed():
    def function(x):
        unused = (x + 1) - 1
        return x * 2 if unused < 1 else x

    trace = simulate(function, "fp32").trace(1e-9)
    assert line_with(trace, "unused = ").digits_lost > 7
    assert trace.guilty is None


def test_a_constant_that_the_format_lacks_is_an_event():
    assert "underflow" in simulate(lambda x: x + 1e-8, "fp16").trace(1.0).lines[0].events


def test_branches_follow_the_simulated_values():
    def function(x):
        return np.where(x + 1 == 1, x, 5.0), x if x + 1 == 1 else 5.0

    assert simulate(function, "fp32").trace(2.0**-30).exact == (2.0**-30, 2.0**-30)


def test_a_condition_is_a_lines_value_only_if_it_has_no_other():
    def function(x):
        if x + 1 > 0:
            return np.where(x + 1 - 1 > 0, x, x * 2)

    assert [line.value for line in simulate(function, "bf16").trace(2.0**-9).lines] == [1, 2.0**-8]


def test_a_line_keeps_its_value_when_a_later_one_writes_to_it():
    def function(x):
        y = x + 1
        y[0] = 9
        return y

    assert line_with(simulate(function, "fp32").trace([1.0]), "y = ").value == [2]


def _masks_an_overflow(x):
    third = x / 3
    bad = np.exp(x * 100)
    chosen = np.where(x < 0, bad, third + 30)
    return chosen - 30


def _reads_a_good_element(x):
    mixed = np.array([x[0] + 1000 - 1000, x[1]])
    shifted = mixed[1] + 30
    return shifted - 30


def _overwrites_the_error(x):
    buffer = x + 1000 - 1000
    buffer[:] = x + 30
    return buffer - 30


@pytest.mark.parametrize(
    "function", [_masks_an_overflow, _reads_a_good_element, _overwrites_the_error]
)
def test_an_error_that_never_reaches_the_result_is_not_blamed(function):
    guilty = simulate(function, "fp16").trace(np.array([0.1, 0.2, 0.3])).guilty
    assert guilty.source.startswith("return")
    assert guilty.digits_lost > 1
