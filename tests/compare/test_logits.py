"""The logits report's figures, against SciPy and against decimal arithmetic."""

import json
import math
import tracemalloc
from decimal import Decimal, localcontext

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import special, stats

from floatlab.apps.kit.logits import MarginsPlot, margins, metrics_table, verdict_sentence
from floatlab.apps.kit.views import Views
from floatlab.compare import logits as module
from floatlab.compare.logits import LogitsTally, compare_logits
from floatlab.compare.measure.logits import Routes
from floatlab.compare.words.logits import percent
from floatlab.errors import InputError

INF, NAN = math.inf, math.nan
VIEWS = Views()


def pair(rows=200, vocabulary=300, noise=0.1):
    random = np.random.default_rng(0)
    expected = 3 * random.normal(size=(rows, vocabulary))
    actual = expected + noise * random.normal(size=expected.shape)
    return actual, expected, np.argsort(expected)[np.arange(rows), -random.integers(1, 5, rows)]


def scipy_kl(actual, expected):
    return special.rel_entr(special.softmax(expected, -1), special.softmax(actual, -1)).sum(-1)


def decimal_kl(actual, expected):
    def log_softmax(row):
        total = sum(Decimal(x).exp() for x in row).ln()
        return [Decimal(x) - total for x in row]

    with localcontext(prec=60):
        pairs = zip(log_softmax(expected), log_softmax(actual), strict=True)
        return float(sum(p.exp() * (p - q) for p, q in pairs))


def test_every_figure_agrees_with_scipy():
    actual, expected, targets = pair()
    report = compare_logits(actual, expected, targets)
    found, kl, gaps = report.to_json(), scipy_kl(actual, expected), abs(actual - expected)
    flipped = actual.argmax(1) != expected.argmax(1)
    a, b = (-special.log_softmax(x, 1)[np.arange(200), targets] for x in (actual, expected))
    assert found["top1_agreement"] == 1 - flipped.mean() < 1
    assert [found[f"kl_{name}"] for name in ("mean", "p99", "max")] == pytest.approx(
        [kl.mean(), np.percentile(kl, 99, method="inverted_cdf"), kl.max()], rel=1e-10
    )
    assert found["kl_worst_position"] == kl.argmax()
    assert found["perplexity"] == pytest.approx(
        {
            "targets": 200,
            "actual": np.exp(a.mean()),
            "expected": np.exp(b.mean()),
            "difference": np.exp(a.mean()) - np.exp(b.mean()),
            "standard_error": np.exp(a.mean()) * stats.sem(a - b),
            "loss_difference": (a - b).mean(),
            "loss_standard_error": stats.sem(a - b),
        },
        rel=1e-9,
    )
    assert report.perplexity.loss_interval() == pytest.approx(
        tuple(stats.ttest_rel(a, b).confidence_interval())
    )
    assert found["logit_errors"] == pytest.approx(
        {
            "max_abs": gaps.max(),
            "mean_abs": gaps.mean(),
            "max_rel": (gaps / abs(expected)).max(),
            "mean_squared": (gaps**2).mean(),
            "normalised_l2": np.linalg.norm(gaps) / np.linalg.norm(expected),
        }
    )
    margins = np.diff(np.sort(expected)[:, -2:])[:, 0]
    for band in found["flips_by_margin"]:
        inside = (band["low"] <= margins) & (margins < band["high"])
        assert (band["positions"], band["flips"]) == (inside.sum(), flipped[inside].sum())
    assert report.widest_flip == margins[flipped].max()
    assert (report.positions.swing[flipped] >= margins[flipped]).all()


@pytest.mark.parametrize("noise", [1e-9, 1e-6, 1e-2, 30, 1000])
def test_kl_keeps_its_digits_however_close_or_far_the_sides_are(noise):
    actual, expected, _targets = pair(3, 20, noise)
    exact = [decimal_kl(a, b) for a, b in zip(actual, expected, strict=True)]
    assert compare_logits(actual, expected).positions.kl == pytest.approx(exact, rel=1e-6, abs=0)


def test_a_tiny_error_flips_a_near_tie_and_a_larger_one_leaves_a_wide_margin_alone():
    report = compare_logits([[0.99998, 1.00001], [9.9998, 0.0002]], [[1.0, 0.99999], [10, 0]])
    assert report.positions.flipped.tolist() == [True, False]
    assert report.top1_agreement == 0.5
    assert report.verdict.answer == "cannot tell"


def test_the_first_token_wins_a_tie_and_the_report_says_so():
    expected = np.array([[20.01, 20.05], [20.05, 20.01]])
    report = compare_logits(expected.astype(ml_dtypes.bfloat16), expected)
    assert report.positions.actual_top.tolist() == [0, 0]
    assert (report.flips, report.to_json()["tied_flips"]) == (1, 1)
    assert "exact tie" in str(report)


@pytest.mark.parametrize("masks", [(-INF, -INF), (-1e4, -INF), (-3.4e38, -1e9), (-65504, -9984)])
def test_a_token_that_both_sides_mask_is_as_good_as_absent(masks):
    actual, expected, targets = pair(20, 50)
    padded = (np.c_[x, np.full((20, 7), m)] for x, m in zip((actual, expected), masks, strict=True))
    report, plain = compare_logits(*padded, targets), compare_logits(actual, expected, targets)
    assert str(report) == str(plain)
    assert report.kl.mean == pytest.approx(plain.kl.mean, rel=1e-12)


def test_a_mask_on_one_side_makes_kl_infinite_in_one_direction_only():
    masked, full = [[1.0, 0, -INF]], [[1.0, 0, -2]]
    assert compare_logits(masked, full).kl.mean == INF
    report = compare_logits(full, masked)
    assert report.kl.mean == pytest.approx(scipy_kl(np.array(full), np.array(masked))[0])
    assert (report.to_json()["unmatched_masks"], report.errors.max_abs) == (1, 0)
    assert "masked on one side only" in str(report)


def test_an_impossible_target_is_counted_and_left_out_of_both_perplexities():
    report = compare_logits([[0, -INF], [0, 0]], [[0, 0], [0, math.log(3)]], [1, 1])
    assert report.impossible_targets == (1, 0)
    assert (report.perplexity.actual, report.perplexity.expected) == pytest.approx((2, 4 / 3))
    assert "probability 0" in str(report)


@pytest.mark.parametrize("row", [[NAN, 1], [1, NAN], [INF, 0], [-INF, -INF]])
def test_a_row_with_no_distribution_agrees_with_nothing_and_spoils_no_other_figure(row):
    for other in (row, [1, 0]):
        report = compare_logits([row, [2, 0]], [other, [1, 0]], [0, 0])
        assert (report.top1_agreement, report.compared, report.errors.count) == (0.5, 1, 2)
        assert report.kl.mean == pytest.approx(decimal_kl([2, 0], [1, 0]))
        assert report.perplexity.targets == 1
        assert report.verdict.answer != "rounding"


def test_targets_of_minus_1_and_minus_100_are_skipped():
    actual, expected, targets = pair(6, 9)
    report = compare_logits(actual, expected, [-100, *targets[1:5], -1])
    assert report.perplexity == compare_logits(actual[1:5], expected[1:5], targets[1:5]).perplexity


def test_blocks_of_any_size_and_batches_give_the_same_report():
    actual, expected, targets = pair()
    actual[7, 3] = -INF
    whole, tally = compare_logits(actual, expected, targets), LogitsTally()
    for rows in np.array_split(np.arange(200), [1, 2, 2, 150]):
        tally.add(actual[rows], expected[rows], targets[rows])
        early = tally.report()
    batched = compare_logits(*(x.reshape(4, 50, -1) for x in (actual, expected)), targets)
    assert str(early) == str(whole) == str(batched)
    assert actual[7, 3] == -INF  # the inputs are only read


def test_memory_is_bounded_by_a_row_and_not_by_the_input():
    row = np.random.default_rng(0).normal(size=250_000).astype(np.float32)
    actual, expected = (np.broadcast_to(x, (24, len(row))) for x in (row * 1.01, row))
    tracemalloc.start()
    compare_logits(actual, expected)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 8 * len(row)


@pytest.mark.parametrize(
    ("dtype", "format"),
    [(ml_dtypes.bfloat16, "bf16"), (np.float16, "fp16"), (np.float32, "fp32"), (float, "fp64")],
)
def test_the_format_is_read_from_the_values_whatever_they_are_stored_as(dtype, format):
    _actual, expected, _targets = pair()
    assert compare_logits(expected.astype(dtype).astype(float), expected).format.name == format


def test_the_order_of_the_chosen_experts_is_no_change_of_route():
    expected = np.array([[[0, 1], [2, 3]], [[0, 1], [1, 2]]])
    actual = np.array([[[1, 0], [2, 0]], [[0, 1], [3, 2]]])
    assert Routes.between(actual, expected) == (4, 2, 1)


def test_only_all_is_100_percent():
    parts = [0, 1, 500_000, 999_999, 10**6]
    assert [percent(n, 10**6) for n in parts] == ["0%", "0.0001%", "50%", "99.9999%", "100%"]


@pytest.mark.parametrize(
    ("actual", "expected", "targets", "message"),
    [
        (np.ones((2, 3)), np.ones((1, 3)), None, "different shapes"),
        (np.ones((5, 1)), np.ones((5, 1)), None, "2 or more tokens"),
        (1.0, 1.0, None, "2 or more tokens"),
        (np.ones((0, 3)), np.ones((0, 3)), None, "no logits"),
        (np.ones((2, 3)), np.ones((2, 3)), [0], "1 targets for 2 positions"),
        (np.ones((2, 3)), np.ones((2, 3)), [0, 3], "target 3 is not a token from 0 to 2"),
        (np.ones((2, 3)), np.ones((2, 3)), [0, 0.5], "target 0.5"),
        (np.ones((2, 3)), np.ones((2, 3)), [0, NAN], "target nan"),
        (np.ones((2, 3)), np.ones((2, 3)), [0, -2], "target -2"),
        ([["a", "b"]], [["a", "b"]], None, "real numbers"),
    ],
)
def test_bad_input_is_refused_by_name(actual, expected, targets, message):
    with pytest.raises(InputError, match=message):
        compare_logits(actual, expected, targets)


def test_a_refused_block_loses_nothing(monkeypatch):
    monkeypatch.setattr(module, "MAX_POSITIONS", 3)
    tally = LogitsTally()
    tally.add(np.eye(2), np.eye(2))
    with pytest.raises(InputError, match="the earlier ones had 2"):
        tally.add(np.ones(3), np.ones(3))
    with pytest.raises(InputError, match="more than 3 positions"):
        tally.add(np.eye(2), np.eye(2))
    assert tally.report().rows == 2


odd_logits = st.floats() | st.floats(-9, 9) | st.sampled_from([0.0, -INF, -1e4, 1e308])


@settings(max_examples=150)
@given(
    arrays(
        float,
        st.tuples(st.just(2), st.sampled_from([1, 3, 40]), st.integers(2, 4)),
        elements=odd_logits,
    ),
    st.sampled_from([None, "fp32", "bf16", "e4m3"]),
)
def test_no_logits_break_the_report_or_its_drawing(sides, format):
    report = compare_logits(*sides, np.zeros(sides.shape[1]), format=format)
    assert json.loads(json.dumps(report.to_json()))["logits_verdict"]["evidence"]
    assert (report.positions.kl[report.positions.compared] >= 0).all()
    drawn = verdict_sentence(report.verdict) + metrics_table(report) + margins(report, VIEWS)
    assert report.verdict.label in drawn
    assert report.verdict.answer in str(report)


@pytest.mark.parametrize("rows", [200, 20_000])
def test_a_dot_of_the_margins_plot_is_the_position_that_its_key_names(rows):
    actual, expected, _targets = pair(rows, vocabulary=8)
    markup = margins(compare_logits(actual, expected), VIEWS, on_point="position", chosen=7)
    plot, best = VIEWS.plot(MarginsPlot), np.sort(expected)
    margin, flipped = best[:, -1] - best[:, -2], actual.argmax(1) != expected.argmax(1)
    dots = plot.targets.source.data
    positions = dots["key"].astype(int)
    assert dots["x"].tolist() == margin[positions].tolist()
    assert dots["series"] == np.where(flipped[positions], "flip", "same token").tolist()
    assert plot.flips.source.data["x"].tolist() == margin[flipped].tolist()
    assert 200 <= len(positions) < 3000
    assert plot.ring.source.data["x"].tolist() == [margin[7]]
    assert 'data-on-point="position"' in markup
