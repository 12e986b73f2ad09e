"""scoring/, used as a reader would, in Chromium with real Pyodide."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
SERVED = Path(__file__).parents[1] / "experiments/scoring/served"


def test_from_a_recorded_flip_to_the_queue(tab):
    tab.open("scoring/")
    assert "picks C, with 94.6%" in tab.text("reading")
    tab.get_by_role("link", name="What is 17 + 26?").click()
    assert "D 53" in tab.text("reading")
    expect(tab.locator("#settings")).to_be_in_viewport()
    tab.choose("Reversed")
    assert "D 33" in tab.text("reading")
    tab.get_by_text("The response", exact=True).click()
    tab.choose("legacy")
    assert '"token_logprobs"' in tab.text("reading")
    tab.select_option("[name=question]", "85")
    assert "raises an error" in tab.text("reading")
    assert tab.link == "#question=85&order=reversed&shape=legacy&source=recorded"

    tab.choose("prefix")
    assert "wrote 1, and this reader picks 10" in tab.text("witness")
    tab.get_by_role("link", name="See the correct reader").click()
    assert "picks 1, with" in tab.text("reading")
    tab.get_by_label("in % slider").press("End")
    assert "at least 99% confident" in tab.text("confidence")
    tab.choose("A fifth as many")
    assert "Could be noise" in tab.text("bias")
    tab.locator("[name=public]").fill("7 of 3")
    assert "from 0 to 3" in tab.text("scores")
    tab.get_by_label("Clients at once", exact=True).fill("64")
    assert "64 ÷ 51.0 a second = 1,256 ms" in tab.text("queue")


def test_a_readers_own_responses_good_and_bad(tab):
    tab.open("scoring/")
    tab.choose("Your own")
    tab.get_by_label("Labels").fill("yes / no")
    assert "no label is listed" in tab.text("reading")
    box = tab.locator("textarea")
    for name in ("printed.txt", "stream.txt"):
        box.fill((SERVED / name).read_text())
        assert "picks yes, with 61.6%" in tab.text("reading")
    for text, cause in [
        ('{"choices": [', "not JSON, at line 1"),
        ("{'choices", "cannot be read"),
        ("[" * 40_000, "nested more than 100 deep"),
        ("{'a': " + "-" * 40_000 + "1}", "not JSON"),
    ]:
        box.fill(text)
        assert cause in tab.text("settings")
        assert box.input_value() == text
        expect(tab.figure("reading")).to_have_attribute("data-outdated", re.compile("refused"))

    tab.set_input_files("[type=file]", SERVED / "completions.json")
    expect(tab.figure("reading")).to_contain_text("wanted to say something else")
    large = {"name": "r.json", "mimeType": "application/json", "buffer": b"[" * (2**24 + 1)}
    tab.set_input_files("[type=file]", large)
    expect(tab.figure("settings")).to_contain_text("over 16,777,216 characters")


def test_a_stream_from_powershell_labels_of_two_words_and_a_reload(tab):
    tab.open("scoring/#source=own")
    assert "This is an example." in tab.text("reading")
    top = [{"token": "Spam", "logprob": -0.1}, {"token": "Not", "logprob": -3}]
    chunk = json.dumps({"response": "Spam", "logprobs": [top[0] | {"top_logprobs": top}]})
    stream = "\r\n".join([chunk] * 100).encode("utf-16")
    tab.get_by_label("Labels").fill("Spam, Not spam")
    tab.set_input_files("[type=file]", {"name": "r", "mimeType": "text/plain", "buffer": stream})
    expect(tab.figure("reading")).to_contain_text("picks Spam")
    assert "The response has 100 tokens" in tab.text("reading")
    assert "too long for a link" in tab.text("settings")
    assert "response=&" in tab.link + "&"
    tab.reload()
    assert tab.text("reading").startswith("Paste a response above")
    expect(tab.get_by_label("Labels")).to_have_value("Spam, Not spam")

    tab.get_by_label("Labels").fill("是，否")
    tab.locator("textarea").fill('{"是的": -0.001, "否": -9, "是": -20}')
    assert "No decision" in tab.text("reading")


def test_a_click_opens_an_answer_and_chooses_a_number_of_clients(tab):
    tab.open("scoring/")
    dots = tab.layer("ConfidencePlot", "dots")
    place = dots["x"].index(min(dots["x"]))
    at = tab.point_at("ConfidencePlot", dots["x"][place], dots["y"][place])
    expect(tab.tooltip()).to_contain_text(dots["question"][place])
    tab.mouse.click(*at)
    opened = tab.figure("confidence").locator(".opened-point")
    expect(opened.locator(".option.chosen")).to_contain_text(f"{dots['x'][place]:.1f}%")
    tab.get_by_label("Open an answer").select_option("20:written")
    expect(opened).to_contain_text("The right answer is “negative”")

    tab.mouse.click(*tab.point_at("ThroughputPlot", 128, 51))
    expect(tab.figure("queue")).to_contain_text("128 clients get")
