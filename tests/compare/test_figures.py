"""Every figure of a report, against the real libraries and plain whole-array formulas."""

import math
import re

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from markupsafe import Markup

from comparing import report_on, source_of
from floatlab import ulp_distance
from floatlab.apps.compare.saved_report import report_html
from floatlab.compare.measure import pair
from floatlab.compare.measure.charts import steps_apart
from floatlab.compare.measure.tolerance import Settings
from floatlab.compare.report import compare
from floatlab.compare.request import Request
from floatlab.compare.work import finish
from floatlab.errors import InputError
from floatlab.floats.formats import FORMATS

SHAPES = [(1000,), (40, 25), (2, 500), (5, 2, 100), (250, 4), (10, 100, 1)]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that small arrays cross the edges of blocks, in the middle of rows too."""
    monkeypatch.setattr(pair, "PAIR_BLOCK", 64)


def noisy(shape, seed=0):
    random = np.random.default_rng(seed)
    expected = (random.standard_normal(shape) * 10 ** random.uniform(-2, 2, shape)).astype("f4")
    return expected + (random.standard_normal(shape) * 1e-4).astype("f4"), expected


def fails(rule, a, b, rtol, atol):
    a, b = a.astype(float), b.astype(float)
    oracles = {
        "math": np.vectorize(lambda x, y: math.isclose(x, y, rel_tol=rtol, abs_tol=atol)),
        "numpy": lambda a, b: np.isclose(a, b, rtol, atol),
        "torch": lambda a, b: torch.isclose(torch.tensor(a), torch.tensor(b), rtol, atol).numpy(),
        "pytest": np.vectorize(lambda x, y: x == pytest.approx(y, rel=rtol, abs=atol)),
    }
    return ~oracles[rule](a, b)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rule", ["math", "numpy", "torch", "pytest"])
def test_the_count_the_places_and_the_worst_are_those_of_the_real_rule(shape, rule):
    a, b = noisy(shape)
    found = report_on(np.asfortranarray(a), b, rule=rule, rtol=1e-4, atol=3e-5)["tensors"][0]
    failing, gaps = fails(rule, a, b, 1e-4, 3e-5), abs(a.astype(float) - b)
    places = np.argwhere(failing).tolist()
    assert 0 < found["mismatched"] == len(places) < a.size
    assert (found["first_mismatch"], found["last_mismatch"]) == (places[0], places[-1])
    worst = sorted(places, key=lambda place: -gaps[*place])[:5]
    assert found["worst"] == [
        {"index": at, "actual": a[*at], "expected": b[*at], "gap": gaps[*at]} for at in worst
    ]
    rows = failing.reshape(-1, [n for n in shape if n > 1][-1])
    cells = np.zeros(np.shape(found["map"]), int)
    np.add.at(cells, tuple((np.argwhere(rows) * cells.shape // rows.shape).T), 1)
    assert found["map"] == cells.tolist()


def test_the_errors_are_those_of_the_whole_array():
    a, b = (side.astype(float) for side in noisy((40, 25)))
    found = report_on(a, b)["tensors"][0]
    assert (found["max_abs"], found["max_rel"]) == (abs(a - b).max(), abs((a - b) / b).max())
    assert [found[name] for name in ("mean_abs", "mean_squared", "normalised_l2")] == pytest.approx(
        [abs(a - b).mean(), ((a - b) ** 2).mean(), np.linalg.norm(a - b) / np.linalg.norm(b)], 1e-12
    )


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_the_normalised_error_neither_overflows_nor_vanishes(scale):
    found = report_on(np.array([3.0, 5.0]) * scale, np.array([3.0, 4.0]) * scale)
    assert found["normalised_l2"] == pytest.approx(0.2)


def test_the_histogram_counts_the_steps_between_bit_patterns():
    a, b = noisy((1000,))
    rungs = [np.sign(x).astype(int) * abs(x).view("i4") for x in (a, b)]
    steps, ulps = abs(rungs[0] - rungs[1]), report_on(a, b)["tensors"][0]["ulps"]
    counts = [((each["from"] <= steps) & (steps <= each["to"])).sum() for each in ulps["bins"]]
    assert [each["count"] for each in ulps["bins"]] == counts
    assert (ulps["format"], sum(counts)) == ("fp32", 1000)


@given(st.sampled_from(list(FORMATS)), st.floats(-1e39, 1e39), st.floats(-2, 2))
def test_the_quick_count_of_steps_is_ulp_distance(format, value, factor):
    a, b = (
        np.array([value * factor, value * (1 + factor / 100), 6e4]),
        np.array([value, value, 9e4]),
    )
    assert (
        steps_apart(a, b, FORMATS[format]).tolist()
        == ulp_distance(a, b, format).astype(float).tolist()
    )


@pytest.mark.parametrize("rule", ["math", "numpy", "pytest"])
@pytest.mark.parametrize("proportional", [False, True])
def test_every_point_of_the_frontier_passes_and_none_can_be_much_smaller(rule, proportional):
    a, b = noisy((300,), seed=1)
    a = b * np.float32(1.002) if proportional else a
    points = report_on(a, b, rule=rule)["tensors"][0]["frontier"]
    assert (points[0]["rtol"], points[-1]["atol"]) == (0, 0)
    for rtol, atol in (point.values() for point in points):
        assert not fails(rule, a, b, rtol, atol).any()
        assert fails(rule, a, b, rtol if atol else 0.9 * rtol, 0.9 * atol).any()


@pytest.mark.parametrize("equal_nan", [False, True])
def test_nans_and_infinities_are_counted_apart(equal_nan):
    nan, inf = np.nan, np.inf
    a, b = [nan, 1, nan, inf, inf, -inf, 2, 5], [1, nan, nan, inf, -inf, 3, 2, 4]
    found = report_on(a, b, equal_nan=equal_nan)["tensors"][0]
    assert found["mismatched"] == (~np.isclose(a, b, equal_nan=equal_nan)).sum()
    counts = [found[name] for name in ("nan_mismatched", "inf_mismatched", "nan_on_both_sides")]
    assert (counts, found["max_abs"], found["mean_abs"]) == ([2, 2, 1], 1, 0.5)
    assert found["worst"][0]["index"] == [0]


def test_integers_are_compared_exactly():
    a, b = np.array([2**63 - 1, -(2**63), 7]), np.array([2**63 - 2, 2**64 - 1, 7], np.uint64)
    found = report_on(a, b)["tensors"][0]
    assert [each["gap"] for each in found["worst"]] == [2.0**64 + 2.0**63, 1]
    assert (found["mismatched"], found["rtol"], found["atol"]) == (2, 0, 0)


def test_each_side_is_measured_against_the_reference():
    found = report_on([3.0, 4.5], [3.1, 4.0], reference=[3.0, 4.0])["tensors"][0]["reference"]
    errors = found["actual"]["normalised_l2"], found["expected"]["normalised_l2"], found["ratio"]
    assert errors == pytest.approx((0.1, 0.02, 5))


@settings(max_examples=150)
@given(
    st.data(), st.sampled_from(["f2", "f4", "f8", "i1", "i8", "?"]), st.sampled_from(["f4", "f8"])
)
def test_any_pair_gets_a_report_with_the_right_count(data, first, second):
    shape = data.draw(array_shapes(min_dims=0, max_dims=3, max_side=12))
    a, b, reference = (data.draw(arrays(dtype, shape)) for dtype in (first, second, "f8"))
    reference = data.draw(st.sampled_from([None, reference]))
    if reference is not None:
        compared, judged = ((np.isfinite(b) & np.isfinite(x)).sum() for x in (a, reference))
        if 2 * judged < compared:
            with pytest.raises(InputError, match="the reference is NaN or infinite"):
                report_on(a, b, reference=reference)
            reference = None
    found = report_on(a, b, rtol=1e-3, atol=1e-5, reference=reference, good=[b], bad=[a])
    with np.errstate(all="ignore"):
        assert found["mismatched"] == fails("numpy", a, b, 1e-3, 1e-5).sum()
    assert found["verdict"]["evidence"]


def test_the_error_maps_key_runs_from_the_least_error_to_the_greatest():
    expected = np.ones((8, 16))
    actual = expected + 1e-6
    actual[3, 5] = 1.02
    page = report_html(
        finish(
            compare(
                Request(
                    source_of(actual),
                    source_of(expected),
                    Settings.of("torch", None, None, None, False),
                )
            )
        )
    )
    key = re.search(r'class="scale">(\S+) <i.*?</i> (\S+)</span>', page)
    low, high = (Markup(end).striptags() for end in key.groups())
    assert (float(low), float(high)) == pytest.approx((1e-6, 0.02), rel=0.05)
