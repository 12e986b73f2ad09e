"""The demonstrations, the lesson and the QR code, without a browser."""

import base64
import io
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import zxingcpp
from markupsafe import Markup
from PIL import Image

from floatlab.apps import CONTENTS, PAGES, page_class
from floatlab.apps.kit.prose import FIGURE, Prose, demos_of
from floatlab.apps.kit.sharing import LONGEST_ADDRESS

LESSON = (Path(__file__).parents[2] / "docs/lesson.md").read_text(encoding="utf-8")
STEPS = re.findall(r"(?m)^\| (\d+) \| \[(.+?)\]\((\S+)\) \| (.+?) \|", LESSON)
ADDRESS = "http://192.168.1.20:8000/order/"


def opened(name, *events):
    page = page_class(name)()
    page.receive(events)
    return page


def drawn(page, figures):
    """Only these, since a chapter's other figures can take seconds."""
    page.scheduler.jobs = dict.fromkeys(figures)
    markup = page.render()
    return " ".join(markup[name] for name in figures)


def answer(name, slide):
    demo = demos_of(name, "en")[slide - 1]
    page = opened(name, ("link", demo.link))
    if chosen := re.fullmatch(r"\[name=(\w+)\]\[value=(\w+)\]", demo.press):
        page.receive([chosen.groups()])
    assert (page.state.notices, page.state.refused) == ([], {})
    markup = drawn(page, demo.show.split())
    assert "problem fault" not in markup
    return Markup(markup).striptags()


@pytest.mark.parametrize("name", PAGES)
def test_each_demonstration_shows_figures_of_one_card_and_its_link_is_good(name):
    prose = Prose.of(name)
    cards = [set(names.split()) for names in FIGURE.findall(prose.html)]
    assert 3 <= len(prose.demos) <= 6 or name not in CONTENTS
    for demo in prose.demos:
        assert any(set(demo.show.split()) <= card for card in cards), demo.question
        page = opened(name, ("link", demo.link))
        assert (page.state.notices, page.state.refused) == ([], {}), demo.question


@pytest.mark.parametrize("name", PAGES)
def test_the_chinese_demonstrations_differ_only_in_their_questions(name):
    for english, chinese in zip(demos_of(name, "en"), demos_of(name, "zh"), strict=True):
        assert replace(chinese, question=english.question) == english
        assert re.search("[一-鿿]", chinese.question)


def test_the_lesson_takes_45_minutes_and_every_link_is_a_step():
    assert sum(int(minutes) for minutes, *_rest in STEPS) == 45
    assert len(STEPS) == LESSON.count("](http")


@pytest.mark.slow
@pytest.mark.parametrize(("question", "link", "sees"), [step[1:] for step in STEPS])
def test_a_link_of_the_lesson_asks_its_question_and_says_what_is_quoted(question, link, sees):
    address = urlsplit(link)
    query = parse_qs(address.query)
    name, slide = address.path.strip("/"), int(query.pop("slide")[0])
    assert (query, address.fragment) == ({"view": ["projector"]}, "")
    assert demos_of(name, "en")[slide - 1].question.striptags() == question
    quotations = re.findall("“(.+?)”", sees)
    assert quotations
    said = answer(name, slide)
    assert [quotation for quotation in quotations if quotation not in said] == []


def scanned(markup):
    picture = base64.b64decode(re.search('src="data:image/png;base64,(.+?)"', markup)[1])
    (code,) = zxingcpp.read_barcodes(Image.open(io.BytesIO(picture)).convert("L"))
    return code.text


def test_the_code_holds_the_present_state_and_goes_when_it_is_closed():
    page = opened("order", ("share", ADDRESS))
    assert scanned(drawn(page, ["qr_code"])) == ADDRESS
    page.receive([("values", "1e+8, −1"), ("format", "bf16")])
    link = scanned(drawn(page, ["qr_code"]))
    assert link.startswith(ADDRESS + "#")
    phone = opened("order", ("link", urlsplit(link).fragment))
    assert phone.state.texts == page.state.texts
    page.receive([("share", "")])
    assert drawn(page, ["qr_code"]) == ""


def test_the_longest_link_scans_and_a_longer_one_is_refused():
    longest = ADDRESS.ljust(LONGEST_ADDRESS, "x")
    assert scanned(drawn(opened("home", ("share", longest)), ["qr_code"])) == longest
    refusal = drawn(opened("home", ("share", longest + "x")), ["qr_code"])
    assert "This link has 1,001 characters" in refusal
    assert "<img" not in refusal


def test_the_code_says_when_input_is_too_long_to_be_in_the_link():
    page = opened("order", ("values", "1, " * 5000 + "1"), ("share", ADDRESS))
    assert "is not in this code" in drawn(page, ["qr_code"])
