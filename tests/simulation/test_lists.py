"""A list argument means what it does in Python, stands for an array, or is refused."""

import copy

import numpy as np
import pytest

from floatlab import simulate
from floatlab.simulation.frames import UnsupportedError


def function_of(body):
    names = {"np": np, "copy": copy}
    exec(f"def function(xs, rows):\n    {body}", names)
    return names["function"]


def inputs():
    return [1.0, 2.0], [[1.0, 2.0], [3.0, 4.0]]


@pytest.mark.parametrize(
    "body",
    [
        "return [not xs, not xs[2:], not rows[0]]",
        "return [isinstance(xs, list), isinstance(xs, np.ndarray)]",
        "part = xs[:]; part[0] = 5.0; rows[1][0] = 6.0; return [xs, part, rows[1]]",
        "array = np.asarray(xs); array += 1; return [xs, array + array, array * 2]",
        "ys = xs.copy(); ys[:] = [4.0, 3.0]; ys.sort(); return [xs, ys]",
        "return list(xs) * 2 + [1.0]",
        "return [np.polyval(xs, xs), np.cross([*xs, 1], [1, *xs])[:2], np.diff(rows, axis=0)[0]]",
        "total = lambda x: x[0] + total(x[1:]) if x else 0.0; return total(xs)",
    ],
)
def test_a_list_is_a_list(body):
    function = function_of(body)
    simulated, expected = simulate(function, "bf16"), function(*inputs())
    assert np.array_equal(simulated(*inputs()), expected)
    assert np.array_equal(simulated.trace(*inputs()).exact, expected)


def test_a_list_stands_for_an_array():
    function = function_of("return [xs * xs - xs / 2, 2.0 * xs + 1, rows @ xs, rows[:, 0] ** 2]")
    assert np.array_equal(simulate(function, "bf16")(*inputs()), function(*map(np.array, inputs())))


@pytest.mark.parametrize(
    "line",
    [
        *["xs + [1.0]", "[1.0] + xs", "xs + xs", "xs[1:] + xs[:1]", "xs += (1.0,)", "xs.pop()"],
        *["xs * 2", "2 * rows[0]", "xs.copy() * 2", "xs == [1.0, 2.0]", "xs[:] = [1.0]"],
        *["rows[0], rows[1] = rows[1], rows[0]", "[1.0, 4.0] in rows", "rows.sort()"],
    ],
)
def test_what_could_mean_either_is_refused_at_its_line(line):
    with pytest.raises(UnsupportedError, match="a list and an array") as caught:
        simulate(function_of(line), "bf16")(*inputs())
    assert caught.value.line == 2
