"""formula/ without a browser: what it says, what runs where, and that no text is lost."""

import html
import json
import re

import numpy as np
import pytest

from floatlab.apps.kit.links import fragment_of
from floatlab.apps.kit.prose import Prose
from floatlab.experiments.formulas.presets import PRESETS, STARTER
from pages import layer, opened, text_of
from sandboxed import run_sandbox

MINE = "def f(x):\n    y = x + 1\n    return y - 1"
NEWER = MINE + "  # newer"


def drawn(page, figure):
    """Only the quick figures, since a sweep takes far longer."""
    page.work(seconds=0)
    assert "problem fault" not in "".join(page.figures.values())
    return page.figures[figure]


def story(page):
    return html.unescape(re.sub("<[^>]*>", "", drawn(page, "story")))


def annotations(page, figure="editors"):
    found = re.findall('data-annotations="([^"]*)"', drawn(page, figure))
    return [json.loads(html.unescape(each)) for each in found]


def job(page):
    page.work(seconds=0)
    return page.status["sandbox_job"]


def edited(source=MINE, link="preset=expm1"):
    return opened("formula", link, ("edit:a", source))


def stored(page):
    return html.unescape(re.search('name="shelf"[^>]*>([^<]*)', drawn(page, "earlier_drafts"))[1])


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("", "A loses its digits at line 4, by cancellation"),
        ("preset=quadratic", "A loses its digits at line 4, by cancellation"),
        ("preset=quadratic&at=-3000", "B loses its digits at line 4, by cancellation"),
        ("preset=expm1", "A loses its digits at line 3, by cancellation"),
        ("preset=expm1&at=1", "neither formula loses a digit of FP32"),
        ("preset=softmax", "A overflows at line 2"),
        ("preset=softmax&at=-120", "A underflows at line 2"),
        ("preset=rmsnorm", "FP16 holds nothing above 65,504"),
        ("preset=rmsnorm&format=fp32", "neither formula loses a digit of FP32"),
        ("preset=updates", "A loses its digits at line 3, by absorption"),
        ("preset=own", "A loses its digits at line 3, by cancellation"),
    ],
)
def test_a_preset_answers_in_the_pages_own_python(link, words):
    page = opened("formula", link)
    assert words in story(page)
    assert (job(page), page.state.link, page.state.notices) == (None, link, [])


@pytest.mark.parametrize("link", re.findall('href="(#[^"]*)"', Prose.of("formula").html))
def test_every_thing_to_try_gives_both_results_at_once(link):
    assert drawn(opened("formula", html.unescape(link)), "editors").count('class="result') == 2


def test_each_line_has_its_value_and_only_the_guilty_one_stands_out():
    a, b = annotations(opened("formula", "preset=expm1"))
    grown = np.float32(np.exp(1e-6))
    assert [(each["line"], float(each["text"])) for each in a[:2]] == [
        (2, pytest.approx(grown, rel=1e-7)),
        (3, pytest.approx(grown - 1, rel=1e-7)),
    ]
    assert [(x["line"], x["remark"]) for x in a + b if x["remark"] or x["kind"] != "value"] == [
        (3, "loses 6 digits")
    ]
    assert a[1]["kind"] == "culprit"


@pytest.mark.slow
def test_the_plot_has_float32s_own_errors_and_a_click_loads_that_input():
    page = opened("formula", "preset=quadratic")
    points = layer(page, "LogErrorPlot", "points")
    is_a = np.array(points["series"]) == "A"
    b = points["x"][is_a].astype(np.float32)
    exact = -2 / (b + np.sqrt(b.astype(float) ** 2 - 4))
    expected = np.abs((np.sqrt(b * b - 4) - b) / 2 / exact - 1)
    assert (len(b), b[0], b[-1]) == (41, 3, 1e5)
    assert points["error"][is_a] == pytest.approx(expected, rel=1e-5)
    for event in [("point", "0"), ("pick", "2.9,0.5")]:
        page.receive([("at", ""), event])
        assert page.state.link == "preset=quadratic&at=3"
        assert "\nb = 3\n" in drawn(page, "input_editor")
        assert layer(page, "LogErrorPlot", "present")["y"][0] == pytest.approx(expected[0], 1e-5)


@pytest.mark.slow
def test_an_edit_runs_only_in_the_sandbox_and_its_annotations_come_before_the_sweep(capsys):
    page = edited(MINE.replace("    y =", "    print('ran')\n    y ="))
    assert "Running A" in story(page)
    page.render()
    assert capsys.readouterr().out == ""
    assert [case["file"] for case in json.loads(job(page)["request"])["arguments"]["cases"]] == [
        "a.py",
        "b.py",
    ]
    run_sandbox(page)
    assert "A loses its digits at line 4, by cancellation" in story(page)
    assert "<code>ran\n</code>" in drawn(page, "editors")
    assert len(layer(page, "LogErrorPlot", "points")["x"]) == 82
    assert job(page) is None

    page.receive([("point", "3")])
    assert json.loads(job(page)["request"])["arguments"]["sweeps"] == []


def test_no_result_outlives_its_input():
    page = opened("formula", "preset=expm1")
    assert drawn(page, "editors").count('class="result"') == 2
    page.receive([("edit:a", MINE)])
    first = job(page)
    assert drawn(page, "editors").count('class="result"') == 1  # B's, which has not changed
    assert 'class="formula a stale"' in drawn(page, "editors")
    page.receive([("format", "fp16")])
    assert job(page)["id"] != first["id"]
    page.receive([(f"report:{first['id']}", '{"case": 0, "reading": {"problem": ["old", 1]}}')])
    assert 'class="result"' not in drawn(page, "editors")
    assert "Running A" in story(page)


def test_an_error_is_shown_at_its_line_and_the_other_formula_keeps_its_result():
    page = opened("formula", "preset=expm1&inputs=x%3D[1e-6]")
    page.receive([("edit:a", "def f(x):\n    return y")])
    job(page)
    run_sandbox(page)
    assert "A stops at line 2: NameError" in story(page)
    assert [(each["line"], each["kind"]) for each in annotations(page)[0]] == [(2, "error")]
    assert drawn(page, "editors").count('class="result"') == 1


def test_formulas_that_differ_on_paper_are_said_to():
    page = edited("def f(x):\n    return 2 * x", "preset=expm1&inputs=x%3D[1e-6]")
    job(page)
    run_sandbox(page)
    assert "Even in exact arithmetic A and B differ" in story(page)


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("preset=expm1", "B keeps 6 more digits."),
        ("preset=quadratic&at=1", "A has no finite answer on these inputs"),
        ("preset=rmsnorm&at=1e6", "meets a number that FP16 cannot hold"),
        ("preset=rmsnorm&at=1e6", "does no better"),
    ],
)
def test_the_sentence_covers_the_other_formula_and_inputs_with_no_answer(link, words):
    assert words in story(opened("formula", link))


def test_a_stopped_run_says_why_keeps_the_text_and_runs_again_only_when_asked():
    page = edited()
    page.receive([(f"report:{job(page)['id']}", '{"stopped": "time"}')])
    assert "A has no result. Stopped after 5 seconds" in story(page)
    assert (job(page), page.state.a, annotations(page)[0]) == (None, MINE, [])
    page.receive([("retry", "")])
    assert job(page)


def test_bad_inputs_are_marked_at_their_line_and_nothing_is_shown_for_the_old_ones():
    page = opened("formula", "preset=expm1", ("edit:inputs", "x = 1\ny = oops"))
    assert "The inputs cannot be read, at line 2" in story(page)
    assert [each["line"] for each in annotations(page, "input_editor")[0]] == [2]
    assert annotations(page) == [[], []]
    assert "data-bokeh" not in page.render()["error_curves"]


@pytest.mark.parametrize("inputs", ["x = normal(300)", "n = 2\nx = normal(n)"])
def test_inputs_that_are_or_can_become_large_go_to_the_sandbox(inputs):
    assert job(opened("formula", "", ("edit:inputs", inputs)))


def test_the_sweep_follows_the_inputs():
    page = opened("formula", "preset=expm1&at=5", ("edit:inputs", "t = 2\nx = t * ones(2)"))
    sweep = page.state.swept
    assert (sweep.name, sweep.low, sweep.high, page.state.swept_value) == ("t", 0.002, 2000, 2)
    page.receive([("low", "1"), ("high", "9"), ("edit:inputs", "t = 3\nx = t")])
    assert (page.state.swept.low, page.state.swept.high) == (1, 9)
    page.receive([("edit:inputs", "t = 3e-5\nx = t")])
    assert page.state.swept.low < 3e-5 < page.state.swept.high
    page.receive([("edit:inputs", "x = [1, 2]")])
    assert "a single number to vary" in text_of(page, "error_curves")


@pytest.mark.parametrize(
    "events",
    [
        [],
        [("format", "fp16"), ("point", "3"), ("retry", "")],
        [("edit:a", NEWER)],
        [("edit:inputs", "x = 2"), ("edit:b", NEWER)],
        [("set", "preset=softmax"), ("set", "preset=own")],
        [("set", "preset=softmax"), ("take_out", "0")],
        [("set", "preset=softmax"), ("edit:a", MINE)],  # as by undo
        [("link", ""), ("revisited", ""), ("link", fragment_of(a=MINE))],
    ],
)
def test_code_from_a_link_runs_only_after_run_is_pressed(events):
    page = opened("formula", fragment_of(a=MINE), *events)
    assert "came with the link" in story(page)
    assert (job(page), annotations(page)) == (None, [[], []])
    reloaded = opened("formula", "", ("shelf", stored(page)), ("link", page.state.link))
    assert job(reloaded) is None
    page.receive([("trust", "")])
    assert job(page)


def test_a_readers_own_code_runs_again_after_a_reload():
    page = edited()
    reloaded = opened("formula", "", ("shelf", stored(page)), ("link", page.state.link))
    assert (reloaded.state.a, reloaded.state.shelf) == (MINE, ())
    assert job(reloaded)


@pytest.mark.parametrize("away", [("set", "preset=softmax"), ("link", "")])
def test_a_preset_or_reset_keeps_the_draft_with_its_settings(away):
    page = edited()
    page.receive([("format", "bf16"), ("edit:inputs", "x = 0.25")])
    link = page.state.link
    page.receive([away])
    assert page.state.a != MINE
    page.receive([("set", "preset=own")])
    assert (page.state.link, page.state.a, page.state.format.name) == (link, MINE, "bf16")


def test_editing_another_preset_or_opening_a_link_keeps_every_earlier_draft():
    page = edited()
    page.receive([("set", "preset=softmax"), ("edit:a", NEWER), ("link", fragment_of(a="1"))])
    assert [draft.texts[0] for draft in page.state.all_drafts] == ["1", NEWER, MINE]
    page.receive([("take_out", "1")])
    assert [draft.texts[0] for draft in page.state.all_drafts] == [MINE, "1", NEWER]


def test_back_does_not_replace_newer_code_with_older():
    page = edited()
    older = page.state.link
    page.receive([("edit:a", NEWER), ("revisited", ""), ("link", older)])
    assert (page.state.a, page.state.is_held) == (NEWER, False)


def test_a_text_too_long_for_a_link_is_stored_and_outlasts_a_change_of_language():
    page = edited(long := MINE + "\n# " + "x" * 9000)
    assert page.state.link == "preset=own"
    assert opened("formula", "", ("shelf", stored(page)), ("link", "preset=own")).state.a == long
    assert opened("formula", "preset=own").state.a == STARTER.a
    again = type(page)(language="zh")
    again.saved = page.close()
    again.receive([("link", "preset=own")])
    assert (again.state.a, again.state.b, again.state.is_held) == (long, PRESETS["expm1"].b, False)


def test_the_code_prints_what_the_page_shows(capsys):
    page = opened("formula", "preset=updates&seed=3&at=0.002&accumulator=fp32")
    exec(html.unescape(re.search("<code>(.*?)</code>", drawn(page, "formula_code"), re.S)[1]), {})
    printed = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line[0] != " "]
    shown = re.findall('class="result">= (.*?)</p>', drawn(page, "editors"))
    shown = [re.sub("</?mark>", "", each) for each in shown]
    assert [f"{float(each):.3g}" for each in printed] == shown
