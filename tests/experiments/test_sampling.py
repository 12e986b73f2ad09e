import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from floatlab.experiments import sampling
from floatlab.experiments.sampling import PERCENTS, Server, latency
from floatlab.stats.percentiles import STEADY_TAIL, samples_needed

ODDS = [62, 14, 8, 16]


def test_a_draw_is_the_segment_under_its_point_and_draws_follow_the_odds():
    points, tokens = sampling.draw(ODDS, 100_000)
    assert (tokens == (points >= 62) * 1 + (points >= 76) + (points >= 84)).all()
    assert stats.chisquare(sampling.tally(ODDS, tokens), 1000 * np.array(ODDS)).pvalue > 0.01
    assert set(sampling.draw([0, 50, 0, 50], 1000)[1]) == {1, 3}


@given(
    st.lists(st.integers(0, 100), min_size=3, max_size=3), st.integers(0, 3), st.integers(0, 100)
)
def test_dragging_keeps_the_total_and_the_others_proportions(cuts, index, percent):
    odds = np.diff([0, *sorted(cuts), 100])
    dragged = sampling.drag(odds.tolist(), index, percent)
    assert (sum(dragged), dragged[index]) == (100, percent)
    assert min(dragged) >= 0
    if odds[index] < 100:
        scaled = odds * (100 - percent) / (100 - odds[index])
        assert np.delete(abs(dragged - scaled), index).max() <= 1


@pytest.mark.parametrize("stop", [0.001, 0.02, 0.3])
def test_lengths_are_geometric(stop):
    server, oracle = Server(stop), stats.geom(stop)
    assert [server.true_length(p) for p in PERCENTS] == [oracle.ppf(p / 100) for p in PERCENTS]
    assert server.mean_length == pytest.approx(oracle.mean())
    lengths, grid = server.lengths(50_000), np.arange(int(oracle.ppf(0.999)))
    assert abs(stats.ecdf(lengths).cdf.evaluate(grid) - oracle.cdf(grid)).max() < 0.01


@pytest.mark.parametrize("percent", PERCENTS)
def test_a_percentile_is_steady_to_10_percent_with_100_samples_beyond_it(percent):
    server = Server(0.02)

    def share_within(requests):
        found = server.reruns(requests, 200)[percent]
        return (abs(found / latency(server.true_length(percent)) - 1) <= 0.1).mean()

    assert share_within(samples_needed(percent, STEADY_TAIL)) > 0.75
    assert share_within(samples_needed(percent)) < 0.5


def test_how_often_a_task_meets_the_tail():
    assert np.round(100 * sampling.meets_tail([10, 100], 99), 1).tolist() == [9.6, 63.4]
    met = sampling.tasks_meeting_tail(100, 99, tasks=5000)
    assert stats.binomtest(met, 5000, stats.binom.sf(0, 100, 0.01)).pvalue > 0.01


def test_a_gain_of_0_7_is_lost_in_five_runs_and_found_in_fifty():
    before, after = sampling.speeds(0.7, 0.8, 50_000)[:, 0]
    assert (after.mean() - before.mean(), after.std()) == pytest.approx((0.7, 0.8), abs=0.02)
    assert sampling.times_called_real(0, 0.8, 20, 2000) <= 100
    assert sampling.times_called_real(0.7, 0.8, 5, 1000) < 250
    assert sampling.times_called_real(0.7, 0.8, 50, 1000) > 800
