import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floatlab.errors import InputError
from floatlab.stats.percentiles import STEADY_TAIL, percentile, rank, samples_needed


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=300), st.integers(1, 99))
def test_a_percentile_is_the_smallest_sample_that_covers_its_share(samples, percent):
    values = np.array(samples)
    covering = [x for x in samples if 100 * (values <= x).sum() >= percent * len(samples)]
    assert percentile(samples, percent) == min(covering)


@pytest.mark.parametrize("percent", [25, 50, 95, 99, 99.9])
def test_it_is_numpys_inverted_cdf(percent):
    samples = np.random.default_rng(0).lognormal(size=1237)
    assert percentile(samples, percent) == np.percentile(samples, percent, method="inverted_cdf")


def test_a_rank_is_not_pushed_up_by_rounding():
    assert 0.07 * 100 > 7
    assert rank(100, 7) == 7
    assert rank(1000, 99.9) == 999


def test_how_many_samples_a_percentile_needs():
    assert [samples_needed(p, STEADY_TAIL) for p in (50, 95, 99)] == [200, 2000, 10_000]
    assert samples_needed(99) == 100
    assert (rank(99, 99), rank(100, 99)) == (99, 99)


@pytest.mark.parametrize(
    ("samples", "percent"), [([], 50), ([1, np.nan], 50), ([1], 0), ([1], 100), ([1], np.nan)]
)
def test_what_has_no_percentile_is_refused(samples, percent):
    with pytest.raises(InputError, match="percentile"):
        percentile(samples, percent)
