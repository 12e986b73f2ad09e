"""The plots of sampling/, timing/ and scoring/: their data, and what a click on a point opens."""

import json
import math
import statistics

import pytest
from markupsafe import Markup
from scipy import stats

from floatlab.apps import page_class
from floatlab.apps.kit.links import fragment_of
from floatlab.experiments.sampling import Server
from floatlab.experiments.scoring.recordings import recording
from timing_samples import CACHED, RECORD, UNCACHED

LAP_MS = 1000 / 1024  # the unit of RECORD's times
OPEN_RECORD = ("open", json.dumps(RECORD))


def opened(name, link="", *events):
    page = page_class(name)()
    page.receive([("link", link), *events])
    assert "problem fault" not in "".join(page.render().values())
    assert page.state.notices == []
    return page


def layer(page, plot, name="dots"):
    renderers = page.views.by_name[plot].renderers
    data = next(each for each in renderers if each.name == name).data_source.data
    return {column: list(values) for column, values in data.items()}


def text(page, figure):
    return Markup(page.render()[figure].replace("<td", " <td")).striptags()


def test_the_histogram_counts_the_requests_of_each_span():
    bars = layer(opened("sampling"), "LatencyPlot", "bars")
    lengths = Server(0.02).lengths(10_000).tolist()
    assert bars["top"] == [sum(10 * n < x <= 10 * n + 10 for x in lengths) for n in range(50)]
    assert bars["span"][:2] == ["0.32 s to 0.50 s", "0.52 s to 0.70 s"]


def test_an_opened_rerun_holds_the_requests_behind_its_points():
    page = opened("sampling", "", ("rerun", "7"))
    seconds = sorted(0.3 + 0.02 * x for x in Server(0.02).lengths(3000)[600:700])
    dots = layer(page, "RerunsPlot")
    points = [y for key, y in zip(dots["key"], dots["y"], strict=True) if key == 7]
    assert points == [seconds[49], seconds[94], seconds[98]]
    assert layer(page, "LatencyPlot-rerun", "labels")["x"][1:] == points
    assert sum(layer(page, "LatencyPlot-rerun", "bars")["top"]) == 100
    assert f"Rerun 7. Its slowest requests: {seconds[99]:.2f} s," in text(page, "reruns")


def test_a_percentile_with_no_request_beyond_it_is_not_drawn():
    page = opened("sampling", "requests=99&rerun=1")
    assert set(layer(page, "RerunsPlot")["series"]) == {"P50", "P95"}
    assert layer(page, "LatencyPlot-rerun", "labels")["text"] == ["mean", "P50", "P95"]


def test_the_curves_are_the_chances_of_meeting_the_tail():
    page = opened("sampling", "calls=100")
    points = layer(page, "TasksPlot", "points")
    odds = [{"P95": 0.05, "P99": 0.01}[name] for name in points["name"]]
    assert points["y"] == pytest.approx(100 * stats.binom.sf(0, points["x"], odds))
    assert layer(page, "TasksPlot", "mark")["y"] == [pytest.approx(63.39677)]


def test_runs_keep_their_numbers_and_one_opens_until_the_text_changes():
    page = opened("sampling", "before=9,8,12,10,9&after=5,4,6,5&run=before:4")
    dots = layer(page, "RunsPlot")
    assert dots["x"] == [9, 8, 12, 10, 9, 5, 4, 6, 5]
    assert dots["key"][4:6] == ["before:5", "after:1"]
    assert layer(page, "RunsPlot", "opened")["x"] == [10]
    assert layer(page, "RatioPlot")["x"] == [9 / 5]
    words = "It took 10, and its side's median is 9. Quicker runs on that side: 3. Slower ones: 1."
    assert words in text(page, "speedup")
    page.receive([("before", "1 2 3 4")])
    assert "It took" not in text(page, "speedup")


def test_a_long_list_is_thinned_but_keeps_its_ends_and_the_open_run():
    times = [1 + 7 * n % 1000 for n in range(1000)]
    page = opened("sampling", "", ("before", str(times)), ("after", "1 2 3 4"), ("run", "before:3"))
    dots = layer(page, "RunsPlot")
    drawn = dict(zip(dots["number"][:-4], dots["x"][:-4], strict=True))
    assert len(drawn) == 301
    assert {1, 1000, times[2]} <= set(drawn.values())
    assert all(times[int(number) - 1] == time for number, time in drawn.items())


def test_an_interval_without_bounds_crosses_the_plot():
    page = opened("sampling", "before=8,8&after=4,5")
    ends = page.views.by_name["RatioPlot"].x_range
    assert list(layer(page, "RatioPlot", "lines")["xs"][1]) == [ends.start, ends.end]
    assert layer(page, "RatioPlot")["high"] == [math.inf]


def test_every_pair_is_drawn_with_its_first_side_on_the_left_and_hollow_if_not_counted():
    dots = layer(opened("timing", "", OPEN_RECORD, ("sin:drop-slow", "on")), "PairsPlot")
    assert dots["y"][::2] == pytest.approx([17 * LAP_MS * lap for lap in UNCACHED])
    assert dots["y"][1::2] == pytest.approx([17 * LAP_MS * lap for lap in CACHED])
    assert dots["x"][:4] == pytest.approx([0.83, 1.17, 2.17, 1.83])
    hollow = {key for key, fill in zip(dots["key"], dots["fill"], strict=True) if fill == "card"}
    assert hollow == {1, 2, 7}


def test_the_steps_and_the_order_effect_come_from_the_pairs_that_count():
    page = opened("timing", "", OPEN_RECORD)
    medians = [LAP_MS * statistics.median(laps[2:]) for laps in (UNCACHED, CACHED)]
    assert layer(page, "StepsPlot")["y"] == pytest.approx([medians[0]] * 17 + [medians[1]] * 17)
    dots = layer(page, "OrderPlot")
    assert dots["key"] == [3, 5, 7, 9, 11, 4, 6, 8, 10, 4, 6, 8, 10, 3, 5, 7, 9, 11]
    assert [round(x) for x in dots["x"]] == [0] * 5 + [1] * 4 + [0] * 4 + [1] * 5
    assert dots["y"][:5] == pytest.approx([17 * LAP_MS * lap for lap in UNCACHED[2::2]])


@pytest.mark.parametrize(("field", "figure"), [("pair", "race"), ("order_pair", "order_effect")])
def test_an_opened_pair_shows_its_row_and_its_own_steps(field, figure):
    page = opened("timing", "", OPEN_RECORD, (field, "7"))
    assert "Pair 7 no cache 199.22 398.44 0.50" in text(page, figure)
    steps = layer(page, f"StepsPlot-{field}")["y"]
    assert steps == pytest.approx([12 * LAP_MS] * 17 + [24 * LAP_MS] * 17)
    page.receive([(field, "12")])  # there are 11
    assert "opened-point" not in page.render()[figure]


def test_a_link_to_a_pair_waits_for_a_run():
    page = opened("timing", "pair=3&order_pair=3&hazard_pair=3")
    assert layer(page, "PairsPlot")["y"] == []
    assert "Not measured yet" in text(page, "order_effect")
    assert "Pair 3 no cache" in text(page, "known_truth")


def test_every_answer_is_a_point_whose_key_opens_it():
    page = opened("scoring", "judged=3:written")
    dots = layer(page, "ConfidencePlot")
    assert len(set(dots["key"])) == 160
    trusted = [tint for x, tint in zip(dots["x"], dots["tint"], strict=True) if x >= 80]
    assert (len(trusted), trusted.count("bad")) == (79, 8)
    assert layer(page, "ConfidencePlot", "opened")["x"] == [pytest.approx(94.6, abs=0.05)]
    for key in dots["key"][::23]:
        page.receive([("judged", key)])
        number, order = key.split(":")
        reply = recording().replies[int(number) - 1][order == "reversed"]
        assert " ".join(reply.prompt.split()) in text(page, "confidence")


def test_the_scores_have_wilsons_intervals():
    dots = layer(opened("scoring", fragment_of(own="3 of 10")), "ScoresPlot")
    for place, (hits, total) in enumerate([(3, 10), (230, 300)]):
        low, high = stats.binomtest(hits, total).proportion_ci(method="wilson")
        found = [dots[column][place] / 100 for column in ("x", "low", "high")]
        assert found == pytest.approx([hits / total, low, high])


def test_the_queue_is_drawn_at_the_rate_of_its_passes():
    page = opened("scoring", "clients=6")
    dots = layer(page, "ThroughputPlot")
    assert dots["key"] == [1, 2, 4, 6, 8, 16, 32, 64, 128]
    rates = [1000 * min(n, 16) / (58 + 16 * min(n, 16)) for n in dots["key"]]
    assert dots["y"] == pytest.approx(rates, rel=0.005)
    waits = [1000 * n / rate for n, rate in zip(dots["key"], rates, strict=True)]
    assert layer(page, "MedianPlot")["law"] == pytest.approx(waits, rel=0.005)
    assert layer(page, "MedianPlot", "here")["x"] == [6]
