import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from floatlab.errors import InputError
from floatlab.stats.intervals import welch_band
from floatlab.stats.ranks import chance_of_beating, circle, fewest_runs, median_ratio_bounds
from floatlab.stats.speedup import Speedup
from noise import SHAPES, coarse

TRIALS = 4000
LUCK = 3 * math.sqrt(0.05 * 0.95 / TRIALS)  # of the simulation itself
SIZES = [(4, 4), (5, 5), (7, 7), (10, 10), (30, 30), (200, 200), (4, 60), (100, 7), (10, 30)]
timings = st.lists(st.floats(0.001, 1000) | st.sampled_from([1.0, 2.0]), min_size=1, max_size=25)


def alarms(before, after, level=0.95):
    low, high = median_ratio_bounds(before, after, level)
    return ((low > 1) | (high < 1)).mean()


def sessions(random, count, ratio=1.0, drift=0.03):
    """Each has 200 tight runs, around a median of its own."""
    return ratio * random.lognormal(0, drift, (count, 1)) * random.lognormal(0, 0.005, (count, 200))


@pytest.mark.parametrize(("m", "n"), [(2, 1), (2, 2), (3, 5)])
def test_several_sessions_give_students_interval_on_their_log_medians(m, n):
    random = np.random.default_rng(m + n)
    before, after = sessions(random, m, 1.2), sessions(random, n)
    logs = [np.log(np.median(side, axis=1)) for side in (before, after)]
    result = Speedup.of_sessions(before, after)
    assert result.interval == pytest.approx(np.exp(stats.ttest_ind(*logs).confidence_interval()))
    assert result.median_ratio == np.median(before) / np.median(after)


@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_drift_between_sessions_is_seldom_called_a_change(count):
    random = np.random.default_rng(count)
    verdicts = [
        Speedup.of_sessions(sessions(random, count), sessions(random, count)).verdict
        for _trial in range(400)
    ]
    assert verdicts.count("slower") + verdicts.count("faster") <= 400 * 0.075


def test_several_steady_sessions_show_a_change_that_one_cannot():
    random = np.random.default_rng(0)
    before, after = sessions(random, 4, drift=0.003), sessions(random, 4, 1.03, drift=0.003)
    assert Speedup.of_sessions(before, after).verdict == "slower"
    assert Speedup.of_sessions(before[:1], after[:1]).verdict == "within-threshold"


def test_sessions_that_agree_by_luck_do_not_narrow_the_interval():
    result = Speedup.of_sessions([[1, 5, 9]] * 2, [[2, 6, 10]] * 2)
    assert (result.drift, result.verdict) == (0, "within-noise")


def every_interleaving(m, n):
    places = np.array(list(itertools.combinations(range(m + n), m)))
    taken = np.zeros((len(places), m + n), bool)
    np.put_along_axis(taken, places, True, axis=1)
    return places + 1.0, np.nonzero(~taken)[1].reshape(-1, n) + 1.0


@pytest.mark.parametrize(("m", "n"), [(m, n) for m in range(4, 10) for n in range(m, 20 - m)])
def test_of_all_the_ways_that_identical_runs_can_fall_at_most_5_percent_alarm(m, n):
    before, after = every_interleaving(m, n)
    assert 0 < alarms(before, after) <= 0.05
    assert alarms(before, after, level=0.99) <= 0.01
    quick, slow = circle(m, n, 2)
    counted = (before[:, quick] > after[:, slow]).all(axis=1).mean()
    assert chance_of_beating(m, n, quick, slow) == pytest.approx(counted)


@pytest.mark.parametrize(("m", "n", "quick", "slow"), [(9, 7, 2, 5), (10**5, 10**4, 49_800, 5100)])
def test_one_comparison_has_scipys_hypergeometric_chance(m, n, quick, slow):
    expected = stats.hypergeom.cdf(quick, m + n, m, quick + slow + 1)
    found = chance_of_beating(m, n, np.array([quick]), np.array([slow]))
    assert found == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_identical_set_ups_are_called_different_no_more_often_than_stated(shape):
    random = np.random.default_rng(0)
    for sizes in SIZES:
        assert alarms(*(SHAPES[shape](random, (TRIALS, n)) for n in sizes)) <= 0.05 + LUCK, sizes


def test_the_verdict_itself_keeps_the_level():
    random = np.random.default_rng(1)
    runs = [Speedup.of(random.lognormal(size=8), random.lognormal(size=15)) for _ in range(2000)]
    assert 0.01 < np.mean([result.beyond_noise for result in runs]) <= 0.05


@pytest.mark.parametrize("runs", [6, 7, 10, 15, 20, 100])
@pytest.mark.parametrize("narrower", [2, 10])
def test_the_interval_covers_the_true_ratio_when_the_spreads_differ(runs, narrower):
    random, size = np.random.default_rng(2), (TRIALS, runs)
    low, high = median_ratio_bounds(
        3 * random.lognormal(0, 0.5, size), random.lognormal(0, 0.5 / narrower, size)
    )
    assert ((low <= 3) & (high >= 3)).mean() >= 0.95 - LUCK


@pytest.mark.parametrize(
    ("shape", "runs", "ratio"),
    [("bell", 5, 1.15), ("bell", 10, 1.1), ("bell", 100, 1.03), ("stalls", 20, 1.08)],
)
def test_a_real_speedup_is_found(shape, runs, ratio):
    before, after = SHAPES[shape](np.random.default_rng(3), (2, TRIALS, runs))
    assert alarms(ratio * before, after) > 0.85


def test_a_speedup_is_found_through_a_coarse_clock():
    random, size = np.random.default_rng(7), (TRIALS, 30)
    assert alarms(coarse(random, size, ratio=2), coarse(random, size)) > 0.95


def test_with_stalls_it_finds_what_a_t_test_misses():
    before, after = SHAPES["stalls"](np.random.default_rng(4), (2, TRIALS, 30))
    by_welch = stats.ttest_ind(1.06 * before, after, axis=1, equal_var=False).pvalue < 0.05
    assert alarms(1.06 * before, after) > 0.85 > 0.3 > by_welch.mean()


def test_on_many_runs_the_interval_is_close_to_scipys_bootstrap():
    random = np.random.default_rng(5)
    before, after = random.lognormal(0.3, 0.5, 1000), random.lognormal(0, 0.2, 600)
    expected = stats.bootstrap(
        (before, after),
        lambda a, b, axis: np.median(a, axis) / np.median(b, axis),
        n_resamples=2000,
        method="percentile",
        random_state=random,
    ).confidence_interval
    assert Speedup.of(before, after).interval == pytest.approx(tuple(expected), rel=0.015)


@given(timings, timings)
def test_the_interval_holds_its_ratio_and_swapping_the_sides_turns_both_over(before, after):
    there, back = Speedup.of(before, after), Speedup.of(after, before)
    assert there.median_ratio == np.median(before) / np.median(after)
    assert there.interval.holds(there.median_ratio)
    assert there.beyond_noise == back.beyond_noise
    assert (there.verdict == "too-few") == (min(len(before), len(after)) < 4)
    if there.verdict != "too-few":
        assert there.interval.low == pytest.approx(1 / back.interval.high)


def test_three_runs_a_side_settle_nothing_however_far_apart():
    result = Speedup.of([800, 801, 802], [4, 5, 6])
    assert (result.verdict, result.beyond_noise, result.runs_needed) == ("too-few", False, 4)
    assert result.interval == (0, math.inf)
    assert (fewest_runs(0.95), fewest_runs(0.99)) == (4, 5)


def test_a_difference_that_the_clock_cannot_see_is_not_beyond_noise():
    assert Speedup.of([11] * 9, [10] * 9).beyond_noise
    assert Speedup.of([11] * 9, [10] * 9, slack=1).interval == (10 / 11, 12 / 9)


@pytest.mark.parametrize("shape", ["bell", "stalls"])
def test_the_runs_asked_for_do_settle_it(shape):
    """Each pilot is scaled to show the true ratio, as the advice assumes."""
    random, ratio = np.random.default_rng(6), 1.02
    pilots = SHAPES[shape](random, (200, 2, 20))
    asked = [Speedup.of(ratio * a / np.median(a), b / np.median(b)).runs_needed for a, b in pilots]
    runs = int(np.median([n for n in asked if n]))
    before, after = SHAPES[shape](random, (2, TRIALS, runs))
    assert 0.75 < alarms(ratio * before, after) < 0.92


def test_there_is_no_advice_when_it_is_settled_or_nothing_differs():
    assert Speedup.of([5, 6, 7, 8], [1, 2, 3, 4]).runs_needed is None
    assert Speedup.of([1, 2, 3, 4], [1, 2, 3, 4]).runs_needed is None
    assert Speedup.of([0, 2, 2, 2], [0, 1, 1, 1]).runs_needed is None


@pytest.mark.parametrize("sizes", [(2, 2), (5, 5), (3, 40), (500, 20)])
def test_the_interval_on_the_difference_is_scipys_welch(sizes):
    before, after = (np.random.default_rng(n).lognormal(size=n) for n in sizes)
    expected = stats.ttest_ind(before, 2 * after, equal_var=False).confidence_interval()
    assert Speedup.of(before, 2 * after).difference_interval == pytest.approx(tuple(expected))


def test_the_band_for_a_deviation_of_0_8():
    assert [round(welch_band((0.8, n), (0.8, n)), 1) for n in (5, 20)] == [1.2, 0.5]
    assert (welch_band((0, 5), (0, 5)), welch_band((0, 1), (1, 5))) == (0, math.inf)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ([], "one or more"),
        ([[1, 2]], "one or more"),
        ([1, -2], "timing 2 is -2"),
        ([math.nan], "timing 1 is nan"),
        ([1, 1, math.inf], "timing 3 is inf"),
        ([0, 0, 1], "most timings are 0"),
    ],
)
def test_what_is_not_a_list_of_times_is_refused(times, cause):
    with pytest.raises(InputError, match=cause):
        Speedup.of([1, 2], times)
