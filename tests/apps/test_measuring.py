"""sampling/ and timing/ without a browser, and their manual."""

import base64
import doctest
import html
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import Markup

from floatlab.apps import page_class
from floatlab.apps.kit.links import fragment_of
from floatlab.experiments.paired import protocol
from floatlab.timing.record import read_timing_record
from timing_samples import RECORD, hyperfine, llama_test
from walk import drawn


def opened(name, link="", *events):
    page = page_class(name)()
    page.receive([("link", link), *events])
    return page


def shown(page, figure, *events):
    page.receive(events)
    figures = page.render()
    assert "problem fault" not in "".join(figures.values())
    return Markup(figures[figure].replace("<td", " <td")).striptags()


def test_the_manual_runs_as_shown():
    path = Path(__file__).parents[2] / "docs/measuring.md"
    results = doctest.testfile(str(path), module_relative=False, encoding="utf-8")
    assert (results.failed, results.attempted > 0) == (0, True)


def test_the_defaults_that_links_leave_out_stay_as_they_are():
    defaults = {name: page_class(name)().state.texts for name in ("sampling", "timing")}
    assert {
        name: fragment_of(**dict(sorted(texts.items()))) for name, texts in defaults.items()
    } == {
        "sampling": "after=&before=&calls=10&draws=1&gain=0.7&new=0&numbers=auto"
        "&odds=62,14,8,16&old=0&requests=100&rerun=&run=&runs=5&seed=0&source=&spread=0.8&stop=2",
        "timing": "hazard=fixed-order&hazard_pair=&order_pair=&pair=&sins=&slow=20",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "link", "figure", "expected"),
    [
        ("sampling", "odds=0,100,0,0&draws=9", "next_token", "floor came 100.0% of the time"),
        ("sampling", "", "long_tail", "these odds 1.30 s 1.00 s 3.28 s 4.86 s"),
        ("sampling", "", "long_tail", "real server 1.3 s 1.1 s 2.5 s 4.6 s"),
        ("sampling", "", "reruns", "P99 has 1 request beyond it"),
        ("sampling", "requests=99", "reruns", "Too few requests for P99"),
        ("sampling", "requests=10000", "reruns", "P99 has 100 requests beyond it"),
        ("sampling", "", "tasks", "With 10 calls, 9.6% of tasks"),
        ("sampling", "calls=100", "tasks", "63.4%"),
        ("sampling", "", "speedup", "Within noise"),
        ("sampling", "", "speedup", "is ±1.2 tok/s"),
        ("sampling", "runs=20", "speedup", "is ±0.51 tok/s"),
        ("sampling", "runs=50", "speedup", "Faster, beyond noise"),
        ("sampling", "runs=3", "speedup", "needs 4 runs a side"),
        ("sampling", "before=8,8,8&after=4,4,20", "speedup", "Too few runs for a verdict"),
        ("sampling", "before=1 2 3 4&after=5 6 7 8", "speedup", "Slower, beyond noise"),
        ("sampling", "before=1 2 3 4&after=5 6 7 8&numbers=rates", "speedup", "Faster"),
        ("sampling", "before=tok_s%0A1 2 3 4&after=tok_s%0A5 6 7 8", "speedup", "Faster"),
        ("sampling", "before=speed%0A1 2 3 4&after=5 6 7 8", "speedup", "Choose Times or Rates"),
        ("sampling", "before=speed%0A1 2 3 4&after=5 6 7 8&numbers=times", "speedup", "Slower"),
        ("sampling", "before=ms%0A1 2 3 4&after=5 6 7 8&numbers=rates", "speedup", "Faster"),
        ("sampling", "before=100 100 100 100&after=103 103 103 103", "speedup", "Too small"),
        ("sampling", "before=1 2", "speedup", "give a second set"),
        ("sampling", "before=1 2&after=3 -4", "speedup", "after: timing 2 is -4"),
        ("timing", "", "race", "Nothing is measured yet"),
        ("timing", "sins=loading", "race", "Sins to commit: Loading on one clock"),
        ("timing", "", "race", "14.6855 ms over 9.4708 ms: 1.5506×"),
        ("timing", "hazard=wrong-cache", "known_truth", "Void."),
        (
            "timing",
            "",
            "slow_sample",
            "2 times as fast; by the mean it is slower. It misses a 10 ms goal once",
        ),
        ("timing", "slow=10", "slow_sample", "by the mean, 1.33. Both always meet"),
    ],
)
def test_a_link_leads_to_the_right_words(name, link, figure, expected):
    page = opened(name, link)
    assert page.state.notices == []
    assert expected in shown(page, figure)


def test_a_bar_dragged_to_the_end_and_back_restores_the_others():
    page = opened("sampling", "", ("drag:2", "100"))
    assert page.state.odds == [0, 0, 100, 0]
    page.receive([("drag:2", "8")])
    assert page.state.link == ""


def test_bad_timings_stay_in_their_box_and_put_the_verdict_out_of_date():
    page = opened("sampling", "before=5 6 7 8&after=1 2 3 4", ("after", "1 2 <x>"))
    assert "1 2 <x>line 1: '<x>' is not a number" in shown(page, "speedup_settings")
    assert page.status["refused"] == {"after": ["speedup"]}
    assert "Paste or open" in shown(page, "speedup", ("after", ""), ("before", ""))


def test_a_file_of_several_benchmarks_offers_them_by_name():
    before = [llama_test([9] * 4, 512, 0), llama_test([2] * 4)]
    after = [llama_test([6] * 4), llama_test([9] * 4, 512, 0)]
    page = opened("sampling", "", ("before", json.dumps(before)), ("after", json.dumps(after)))
    assert "ratio of medians is 1.00" in shown(page, "speedup")
    assert "ratio of medians is 3.00" in shown(page, "speedup", ("old", "2"))
    assert "ratio of medians is 3.00" in shown(opened("sampling", page.state.link), "speedup")
    assert "different jobs" in shown(page, "speedup", ("new", "2"))
    swept = json.dumps([llama_test([6] * 4), llama_test([18] * 4, 512, 0, n_threads=16)])
    assert "ratio of medians is 2.00" in shown(page, "speedup", ("after", swept))
    both = hyperfine(**{"<img>": [8] * 4, "b": [2] * 4})
    assert "ratio of medians is 4.00" in shown(page, "speedup", ("before", both), ("after", ""))
    assert "<img" not in page.render()["speedup_settings"]


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("5 6 7 8", "1 2 3 4", "faster"),
        ("5 6 7 8 " * 20, "1 2 3 4", "faster"),
        ("100 " * 4, "103 " * 4, "within-threshold"),
    ],
)
def test_the_code_under_a_comparison_gives_its_verdict(capsys, before, after, verdict):
    page = opened("sampling", fragment_of(before=before, after=after))
    exec(html.unescape(re.search("<code>(.*?)</code>", page.render()["speedup"], re.S)[1]), {})
    assert capsys.readouterr().out.startswith(verdict)


times = st.lists(st.sampled_from([0, 1, 1, 2, 1e-99, 1e99, 1 + 2e-16]), max_size=6).map(str)
STATES = {
    "before": times,
    "after": times,
    "numbers": st.sampled_from(["auto", "times", "rates"]),
    "stop": st.sampled_from([0.1, 50]),
    "requests": st.integers(1, 101),
    "calls": st.sampled_from([1, 300]),
    "draws": st.integers(0, 2),
    "gain": st.sampled_from([0, 10]),
    "spread": st.sampled_from([0.01, 5]),
    "runs": st.integers(1, 5),
    "rerun": st.integers(1, 30),
    "run": st.sampled_from(["before:1", "after:5"]),
}


@pytest.fixture(scope="module")
def sampling_page():
    """One for all examples, since building its plots takes longer than updating them."""
    return opened("sampling")


@pytest.mark.slow
@settings(max_examples=80)
@given(st.fixed_dictionaries({}, optional=STATES))
def test_no_state_breaks_a_figure(sampling_page, state):
    assert "nan" not in shown(sampling_page, "speedup", ("link", fragment_of(**state)))
    assert "NaN" not in "".join(drawn(sampling_page).values())


def test_a_sin_runs_beside_the_protocol_and_no_run_replaces_another():
    page = opened("timing", "", ("sin:wrong-cache", "on"))
    assert re.search("Void.*By the protocol.*A fast, wrong cache", shown(page, "race"))
    first, second = page.state.runs
    assert "Measured here" in shown(page, "race", ("sin:wrong-cache", ""), ("sin:minimum", "on"))
    assert (page.state.runs, page.state.shown, page.state.link) == (
        (first, second),
        first,
        "sins=minimum",
    )
    assert "The prefill takes" in shown(page, "steps", ("run", ""))
    assert (page.state.runs[:2], page.state.shown) == ((first, second), page.state.runs[2])
    assert "Download run 2" in shown(page, "records", ("link", ""), ("show", "1"))
    saved = re.search('base64,([^"]*)', page.render()["records"])[1]
    assert read_timing_record(base64.b64decode(saved).decode()) == (second.record, True)


def test_input_during_a_run_does_not_restart_it():
    page = opened("timing", "", ("run", ""))
    assert page.state.measure_a_pair() == 1 / 11
    page.receive([("sin:drop-slow", "on"), ("run", "")])
    assert page.state.measure_a_pair() == 2 / 11
    assert "Drop the slow sample" in shown(page, "race")
    assert len(page.state.runs) == 1


def test_a_link_measures_only_when_it_is_clicked():
    page = opened("timing", "sins=fixed-order")
    assert "no records yet" in shown(page, "records")
    assert "was not measured" in shown(page, "order_effect", ("link", "sins=fixed-order"))


def test_a_clock_too_coarse_to_use_is_said(monkeypatch):
    monkeypatch.setattr(protocol, "clock_tick", lambda: 1 / 60)
    assert "ticks only every 16.7 ms" in shown(opened("timing"), "race", ("run", ""))


def test_an_opened_record_is_recomputed_and_is_not_called_the_readers_machine():
    page = opened("timing", "", ("open", json.dumps(RECORD | {"summary": {"median_ratio": 9}})))
    assert re.search("with it: 2.00×.*From your file", shown(page, "race"))
    assert re.search("<b>A made-up machine</b>.*does not follow", shown(page, "records"))
    assert "<b>A made-up" not in page.render()["records"]
    page.receive([("open", "{")])
    assert ("not JSON" in page.state.notices[0], len(page.state.runs)) == (True, 1)
