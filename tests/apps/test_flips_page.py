"""flips/ without a browser."""

import html
import json
import re

import numpy as np
import pytest
from markupsafe import Markup
from scipy.special import softmax

from floatlab.apps.flips.page import FlipsPage
from floatlab.apps.kit import remembered
from floatlab.apps.kit.links import fragment_of
from floatlab.experiments.flips import free
from floatlab.experiments.flips.forced import teacher_forced
from floatlab.model.text import HELD_OUT, decode, encode

QUICK = "actual_format=fp32&length=64"


def opened(link="", *events):
    page = FlipsPage()
    page.receive([("link", link), *events])
    return page


def text_of(page, figure):
    figures = page.render()
    assert not any("problem fault" in markup for markup in figures.values())
    return Markup(figures[figure]).striptags()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "figure", "expected"),
    [
        ("", "near_tie", "Yes. At most 0.12% of a logit"),
        ("", "near_tie", "Not always. cat leads by only 0.04, so the error can put dog ahead"),
        ("error=0&format=bf16", "near_tie", "the same BF16 number, and a tie goes to dog"),
        ("cat=19.75&dog=20.25&error=0.125", "near_tie", "dog leads by 0.5, and the error cannot"),
        ("", "free", "They part at character"),
        ("", "verdict", "Cannot tell"),
        ("rerun=1", "verdict", "Rounding. With both sides in FP32, the difference vanishes"),
        ("trap=absolute", "traps", "Largest absolute error10 "),
        ("trap=standard-error", "traps", "in standard errors1 ✗ looks better"),
        ("actual_format=fp32&actual_order=pairwise", "marked", "same at all 256 positions"),
        ("actual=activation-format&expected_format=bf16", "verdict", "Cannot tell"),
        ("actual=activation-format&expected_format=bf16&rerun=1", "verdict", "Bug."),
        ("actual=restore-forgets&actual_format=fp32", "verdict", "identical"),
        (f"{QUICK}&actual=memory-dropped", "verdict", "identical"),
        ("actual_format=fp32&actual=memory-dropped", "verdict", "Bug. "),
        ("actual_format=fp32&actual=memory-dropped", "verdict", "At position 64, layer 0 is off"),
        (f"{QUICK}&position=64", "margins", "The last position of this text is 63."),
        ("actual_format=e4m3&length=8&position=3", "margins", "At position 3, a side's logits"),
        ("actual_format=e4m3&length=8&write=1", "free", "Writing stopped"),
        ("actual_format=e4m3&length=8&rerun=1", "verdict", "comes from E4M3"),
        ("text=own&rerun=1", "marked", "Type or paste"),
        (f"{QUICK}&own=YWI", "marked", "same at the 1 position"),
        (f"{QUICK}&own=77u_4oCcYeKAnQ0KYg", "marked", '"a" b'),
        (f"{QUICK}&own={'YWJj' * 300}", "marked", "all 512 positions"),
    ],
)
def test_a_link_leads_to_the_right_words(link, figure, expected):
    page = opened(link)
    assert expected in text_of(page, figure)
    assert page.state.notices == []


def test_each_flip_marks_the_character_that_was_being_guessed():
    page = opened(f"{QUICK}&actual=head-pairing&text=code")
    markup = page.render()["marked"]
    forced = teacher_forced(*page.state.contenders, HELD_OUT["code"][:65])
    flips = (forced.actual.argmax(1) != forced.expected.argmax(1)).nonzero()[0]
    marks = re.findall(r'<mark tabindex="0" aria-describedby="flip-(\d+)">(.*?)</mark>', markup)
    assert [(int(at), html.unescape(mark)) for at, mark in marks] == [
        (at, HELD_OUT["code"][at + 1].replace(" ", "␣").replace("\n", "↵")) for at in flips
    ]
    assert markup.count("▸") == 2 * len(flips) > 0


def layer(page, name):
    page.render()
    return page.views.by_name["MarginsPlot"].select_one({"name": name}).data_source.data


def plain_logits(page):
    """Actual's and expected's, from one pass of each engine."""
    tokens = encode(page.state.passage[:-1])
    return [side.engine().feed(tokens).logits.astype(float) for side in page.state.contenders]


def test_the_plot_has_each_position_at_its_margin_and_marks_the_flips():
    page = opened(f"{QUICK}&actual=head-pairing&text=code")
    actual, expected = plain_logits(page)
    second, best = np.sort(expected)[:, -2:].T
    is_flip = actual.argmax(1) != expected.argmax(1)
    assert 0 < is_flip.sum() < 64
    assert layer(page, "flips")["x"].tolist() == (best - second)[is_flip].tolist()
    assert layer(page, "kept")["x"].tolist() == (best - second)[~is_flip].tolist()
    assert (layer(page, "flips")["y"] >= layer(page, "flips")["x"]).all()


@pytest.mark.parametrize("is_flip", [True, False])
def test_an_opened_position_shows_its_character_and_both_sides_guesses(is_flip):
    page = opened(f"{QUICK}&actual=head-pairing")
    actual, expected = plain_logits(page)
    at = np.flatnonzero((actual.argmax(1) != expected.argmax(1)) == is_flip)[-1]
    assert not len(layer(page, "chosen")["x"])
    page.receive([("position", str(at))])
    assert set(page.scheduler.jobs) & {"marked", "report", "verdict", "margins"} == {"margins"}
    assert layer(page, "chosen")["x"].tolist() == np.diff(np.sort(expected[at])[-2:]).tolist()

    visible = str.maketrans(" \n", "␣↵")
    wanted, got = (decode([side[at].argmax()]).translate(visible) for side in (expected, actual))
    words = text_of(page, "margins")
    assert (f"{wanted} flips to {got}." if is_flip else f"both guess {wanted}.") in words
    assert all(f"▸ {softmax(side[at]).max():.1%}" in words for side in (actual, expected))
    (mark,) = re.findall("<mark>(.*?)</mark>", page.render()["margins"])
    assert html.unescape(mark) == HELD_OUT["prose"][at + 1].translate(visible)

    assert opened(page.state.link).state.position == at
    page.receive([("text", "code")])
    assert "opened-token" not in page.render()["margins"]


def test_a_position_of_a_shipped_run_opens_without_running_the_model(monkeypatch):
    link = f"{QUICK}&actual=head-pairing&position=5"
    computed = opened(link).render()["margins"]
    shipped = json.loads(remembered.so_far())
    monkeypatch.setattr(remembered, "recent", {})
    monkeypatch.setattr(remembered, "_read", lambda file: shipped)
    monkeypatch.delattr("floatlab.apps.flips.forced.teacher_forced_steps")
    assert opened(link).render()["margins"] == computed


def test_the_readers_text_stays_text():
    text = "<img src=x onerror=alert(1)>{0}"
    page = opened(f"{QUICK}&actual=rms-for-l2", ("typed", text), ("prompt", text))
    page.receive([("position", "26")])
    assert text[:27] in text_of(page, "margins")
    assert "<img" not in "".join(page.render().values())
    assert text in text_of(page, "free")


def test_a_text_that_the_model_cannot_read_is_kept_and_the_cause_is_named():
    page = opened(QUICK, ("typed", "plain"), ("typed", "naïve"))
    assert "'ï' is not one" in text_of(page, "forced_settings")
    assert "naïve" in text_of(page, "forced_settings")
    assert page.state.passage == "plain"


def test_own_text_survives_a_look_at_another_and_stays_out_of_its_link():
    page = opened(QUICK, ("typed", "private"), ("text", "code"))
    assert "own" not in page.state.link
    page.receive([("text", "own")])
    assert (page.state.passage, "own=cHJpdmF0ZQ" in page.state.link) == ("private", True)


def test_own_text_outlasts_a_thing_to_try_but_not_reset():
    page = opened(QUICK, ("typed", "My own words."), ("link", "text=code"), ("link", "text=own"))
    assert page.state.passage == "My own words."
    page.receive([("link", ""), ("link", "text=own")])
    assert page.state.passage == ""


def test_a_refused_text_outlasts_a_thing_to_try_and_a_visit_to_another_chapter():
    page = opened(QUICK, ("text", "own"), ("typed", "naïve"), ("link", f"{QUICK}&text=code"))
    assert "naïve" not in text_of(page, "forced_settings")
    page.receive([("link", f"{QUICK}&text=own")])
    assert "naïve" in text_of(page, "forced_settings")

    again = FlipsPage()
    again.saved = page.close()
    again.receive([("link", page.state.link)])
    assert ("naïve" in text_of(again, "forced_settings"), again.state.notices) == (True, [])


def test_writing_waits_to_be_asked_and_then_streams(monkeypatch):
    monkeypatch.setattr(free, "_MAX_EQUAL_TOKENS", 6)
    page = opened(f"{QUICK}&actual_order=reverse&prompt=Hi&dice=3")
    assert "Let them write" in text_of(page, "free")
    page.receive([("write", "1")])
    pictures = [step[1] for step in page.scheduler.figures["free"]()]
    assert len(set(pictures)) == 6
    assert "They wrote the same 6 characters" in text_of(opened(page.state.link), "free")
    page.receive([("actual_order", "pairwise")])
    assert "Let them write" in text_of(page, "free")


def test_the_marked_text_streams():
    page = opened("actual_format=fp32&actual=decay-order&length=128")
    ((share, picture),) = page.scheduler.figures["marked"]()
    assert (share, "of 64 positions" in picture) == (0.5, True)


def test_a_new_case_is_judged_as_it_stands_before_any_rerun():
    assert opened("rerun=1", ("length", "64")).state.link == "length=64"


def test_the_code_prints_the_report_that_the_figure_shows(capsys):
    page = opened(f"{QUICK}&actual=decay-order&actual_accumulator=fp64", ("typed", 'It\'s "a"\\'))
    code = re.search('<pre class="python"><code>(.*?)</code>', page.render()["report"], re.S)[1]
    exec(html.unescape(code), {})
    perplexities = re.search(r"Perplexity +(.*?) \(", capsys.readouterr().out)[1]
    assert perplexities in text_of(page, "report")


def test_the_defaults_that_links_leave_out_stay_as_they_are():
    assert fragment_of(
        **{name: text for name, text in FlipsPage().state.texts.items() if text}
    ) == (
        "cat=20.05&dog=20.01&error=0.025&format=fp32&trap=agreement"
        "&expected=unchanged&expected_format=fp32&expected_order=forward"
        "&actual=unchanged&actual_format=bf16&actual_order=forward"
        "&prompt=The%20captain%20&dice=1&text=prose&length=256"
    )
