"""scoring/ without a browser."""

import html
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import Markup

from floatlab.apps.kit import uploads
from floatlab.apps.kit.links import fragment_of
from floatlab.apps.scoring.drawing import percent
from floatlab.apps.scoring.page import PAGE
from walk import drawn

WORDY = '{"The": -0.001, "B": -8, "A": -12}'


def opened(link="", *events):
    page = PAGE()
    page.receive([("link", link), *events])
    return page


def text_of(page, figure):
    figures = page.render()
    assert not any("problem fault" in markup for markup in figures.values())
    return Markup(figures[figure]).striptags()


def run_snippet(page, figure, capsys):
    code = re.search('<pre class="python"><code>(.*?)</code>', page.render()[figure], re.S)[1]
    exec(html.unescape(code), {})
    return capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "figure", "expected"),
    [
        ("", "reading", "picks C, with 94.6% of the labels' probability. ✓ That is right."),
        ("order=reversed", "reading", "picks B"),
        ("question=63", "reading", "D 53"),
        ("question=63&order=reversed", "reading", "picks D"),
        ("question=20", "reading", "✗ The right answer is “negative”"),
        ("question=87&order=reversed", "reading", "raises an error: no label is listed"),
        ("source=own", "reading", "B−0.00→ B␣B−9.25passed over"),
        ("source=own", "reading", "This is an example."),
        (fragment_of(labels="Spam, Not spam", response='{"spam": 0}'), "reading", "picks Spam"),
        (fragment_of(labels="1 9 10", response='{"1": 0, "9": -9}'), "reading", "start of '10'"),
        ("response=", "reading", "Paste a response"),
        ("labels=yes no", "reading", "No decision"),
        ("position=3", "reading", "no position 3"),
        (fragment_of(response=WORDY), "reading", "hold only <0.1% of its probability"),
        (fragment_of(response=f"[{WORDY}, {WORDY}]"), "reading", "has 2 tokens"),
        ("shape=legacy", "reading", '"token_logprobs": [-0.0'),
        ("", "greedy", "160 of 160"),
        ("", "kill_table", "✗ missed✗ missed✓ caught"),
        ("", "witness", "Greedy decoding wrote A, and this reader picks B"),
        ("bug=prefix", "witness", "Greedy decoding wrote 1, and this reader picks 10"),
        ("bug=prefix", "witness", "␣1−0.05→ 10, 1␣2"),
        ("bug=uniform", "witness", "Greedy decoding wrote no, and this reader picks A"),
        ("", "flips", "21 of 80 questions: 26% (95% interval 18% to 37%)"),
        ("", "confidence", "79 of 160 answers are at least 80% confident, and 8 of them are wrong"),
        ("sure=100", "confidence", "0 of 160"),
        ("", "bias", "87.0% to 97.5%"),
        ("", "bias", "More than noise"),
        ("", "bias", "These counts are reported"),
        ("own=16/17&public=46 out of 60", "bias", "Could be noise"),
        ("own=1,600 OF 1,700", "bias", "a what-if"),
        ("", "queue", "16 ÷ 51.0 a second = 314 ms. Every pass is full, at 3.8 times"),
        ("clients=64", "queue", "get 51.0 decisions a second, and wait 1,256 ms"),
        ("clients=1", "queue", "1 client gets 13.5"),
        ("batch=1", "queue", "saves nothing"),
    ],
)
def test_a_link_leads_to_the_right_words(link, figure, expected):
    page = opened(link)
    assert expected in text_of(page, figure)
    assert page.state.notices == []


@pytest.mark.parametrize(
    ("name", "text", "figure", "cause"),
    [
        ("response", '{"choices": [', "settings", "not JSON, at line 1"),
        ("labels", "A) B)", "settings", "'A)' has punctuation"),
        ("labels", "A A", "settings", "'A' is there twice"),
        ("own", "86 of 85", "scores", "not a whole number from 0 to 85"),
        ("own", "94%", "scores", "not a score such as"),
        ("clients", "129", "load", "from 1 to 128"),
    ],
)
def test_bad_input_names_its_cause_and_stays_in_its_box(name, text, figure, cause):
    page = opened("source=own", (name, text))
    assert cause in text_of(page, figure)
    assert html.escape(text) in page.render()[figure]
    outdated = page.status["refused"][name]
    assert ("reading" in outdated) == (figure == "settings")


def test_a_bad_file_is_named_beside_the_box(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "folder", tmp_path)
    (tmp_path / "1").write_text("{", encoding="utf-16")
    event = json.dumps([{"name": "r.json", "size": 4, "id": "1"}])
    assert "not JSON, at line 1, column 2" in text_of(
        opened("", ("source", "own"), ("open", event)), "settings"
    )


def test_a_pasted_response_survives_a_visit_to_a_recorded_one_and_so_does_the_link():
    page = opened("", ("response", WORDY), ("set", "question=20&order=written"))
    assert "negative" in text_of(page, "reading")
    assert text_of(opened(page.state.link), "reading") == text_of(page, "reading")
    page.receive([("source", "own")])
    assert "something else" in text_of(page, "reading")
    assert text_of(opened(page.state.link), "reading") == text_of(page, "reading")


@pytest.mark.parametrize("pasted", [WORDY + " " * 9000, '{"choices": ['])
def test_after_a_reload_the_example_does_not_stand_in_for_a_response_that_is_gone(pasted):
    page = opened("", ("source", "own"), ("response", pasted))
    assert text_of(opened(page.state.link), "reading").startswith("Paste a response")


def test_going_back_keeps_a_response_that_is_too_long_for_a_link():
    page = opened("", ("response", WORDY + " " * 9000))
    page.receive([("link", "question=20"), ("link", page.state.link)])
    assert "something else" in text_of(page, "reading")


def test_a_pasted_token_stays_text(capsys):
    response = json.dumps({"<img src=x>": -0.1, "'''\"\\": -2, "A": -3, "\ud800": -4})
    page = opened("", ("response", response))
    assert "<img" not in "".join(page.render().values()).encode().decode()
    assert run_snippet(page, "reading", capsys) == "A 1.0\n"


@pytest.mark.parametrize(
    ("link", "figure", "printed"),
    [
        ("", "reading", "C 0.94"),
        ("question=85", "reading", "no label is listed"),
        (fragment_of(response=f'[{WORDY}, {{"A": 0}}]', position=1), "reading", "A 1.0"),
        ("sure=80", "confidence", "79 8"),
        ("clients=4&batch=2", "queue", "throughput=22.2"),
    ],
)
def test_the_code_prints_what_the_figure_shows(link, figure, printed, capsys):
    assert printed in run_snippet(opened(link), figure, capsys)


def test_a_share_is_never_rounded_to_certainty():
    shares = [0, 1e-9, 0.0006, 0.9994, 0.99999, 1]
    assert [percent(x, 1) for x in shares] == ["0.0%", "<0.1%", "0.1%", "99.9%", ">99.9%", "100.0%"]


TALLIES = st.sampled_from(["0 of 1", "1 of 1", "0 of 1e9", "5 of 10"])
STATE = {
    "question": st.integers(1, 87),
    "order": st.just("reversed"),
    "sure": st.integers(25, 100),
    "own": TALLIES,
    "public": TALLIES,
    "clients": st.integers(1, 128),
    "batch": st.integers(1, 128),
    "pass_ms": st.integers(0, 1000),
    "request_ms": st.integers(1, 1000),
}


@pytest.fixture(scope="module")
def page():
    """One for all examples, since building its plots takes longer than updating them."""
    return opened()


@pytest.mark.slow
@settings(max_examples=30)
@given(st.fixed_dictionaries({}, optional=STATE))
def test_no_state_breaks_a_figure(page, state):
    page.receive([("link", fragment_of(**state))])
    assert page.state.notices == []
    assert text_of(page, "queue")
    assert not re.search(r'[ "ML]-?(nan|inf)[ %]|NaN|Infinity', "".join(drawn(page).values()))


def test_the_defaults_that_links_leave_out_stay_as_they_are():
    assert PAGE().state.texts == {
        "response": '{"top_logprobs": [{"B": -0.0, " B": -9.25, "A": -10.5, "The": -11.0, '
        '"C": -12.25}]}',
        "labels": "A, B, C, D",
        "position": "0",
        "question": "3",
        "order": "written",
        "shape": "chat",
        "source": "recorded",
        "bug": "overwrite",
        "sure": "80",
        "own": "80 of 85",
        "public": "230 of 300",
        "judged": "",
        "clients": "16",
        "batch": "16",
        "pass_ms": "58",
        "request_ms": "16",
    }
