import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from floatlab.errors import InputError
from floatlab.stats.intervals import proportion_difference, t_quantile, wilson


@pytest.mark.parametrize("level", [0.8, 0.95, 0.999])
@pytest.mark.parametrize("counts", [(0, 1), (1, 1), (0, 20), (3, 7), (80, 85), (999, 10**5)])
def test_wilson_agrees_with_scipy(counts, level):
    expected = stats.binomtest(*counts).proportion_ci(level, method="wilson")
    assert wilson(*counts, level) == pytest.approx(tuple(expected), rel=1e-10, abs=0)


def test_wilson_on_the_reported_scores():
    assert [round(100 * end, 1) for end in wilson(80, 85)] == [87.0, 97.5]
    assert [round(100 * end, 1) for end in wilson(230, 300)] == [71.6, 81.1]


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (0.94, 0.77), (0.1, 0.02)])
def test_a_difference_of_proportions_is_covered_as_often_as_stated(a, b):
    chances = np.outer(stats.binom.pmf(range(41), 40, a), stats.binom.pmf(range(86), 85, b))
    covered = [
        [proportion_difference((i, 40), (j, 85)).holds(a - b) for j in range(86)] for i in range(41)
    ]
    assert 0.94 < chances[np.array(covered)].sum() < 0.975  # counts are steps, so not just 0.95


@given(st.floats(1e-9, 1 - 1e-9), st.floats(0, 6))
def test_students_t_agrees_with_scipy(probability, digits):
    expected = stats.t.ppf(probability, 10**digits)
    assert t_quantile(probability, 10**digits) == pytest.approx(expected, rel=1e-7, abs=1e-7)


@pytest.mark.parametrize(
    "call",
    [
        lambda: wilson(0, 0),
        lambda: wilson(3, 2),
        lambda: wilson(1, 2, level=95),
        lambda: t_quantile(1, 5),
        lambda: t_quantile(0.9, 0),
    ],
)
def test_nonsense_is_refused(call):
    with pytest.raises(InputError):
        call()
