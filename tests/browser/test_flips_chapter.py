"""flips/, used as a reader would, in Chromium with real Pyodide."""

import pytest
from playwright.sync_api import expect

from floatlab.apps.flips.page import FlipsPage

pytestmark = pytest.mark.browser


def test_from_dragging_a_logit_to_a_verdict(tab):
    tab.open("flips/")
    assert "Not always" in tab.text("near_tie")
    cat = tab.get_by_label("The logit of cat")
    box = cat.bounding_box()
    tab.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + box["height"] / 2)
    tab.mouse.down()
    tab.mouse.move(box["x"] + box["width"], box["y"], steps=4)
    tab.mouse.up()
    assert "cat leads by 0.24, and the error cannot close that gap" in tab.text("near_tie")
    cat.press("ArrowLeft")
    assert tab.link == "#cat=20.245"

    tab.choose("Perplexity")
    assert "at no other" in tab.text("traps")
    tab.get_by_role("radio", name="64").check()
    tab.settle()
    tab.get_by_role("button", name="Run both sides in FP32").click()
    assert "✓ Rounding" in tab.text("verdict")

    tab.choose("A bug")
    expect(tab.figure("free")).to_contain_text("Writing…")
    assert "They part at character" in tab.text("free")
    assert "✗ Bug" in tab.text("verdict")
    page = FlipsPage()
    page.receive([("link", tab.link)])
    for name, native in page.render().items():
        same = """(slot, markup) => slot.textContent ===
          new DOMParser().parseFromString(markup, "text/html").body.textContent"""
        assert "settings" in name or tab.figure(name).evaluate(same, native), name

    tab.get_by_text("More: any version").first.click()
    tab.locator("[name=actual_order]").first.select_option("shuffled")
    tab.locator("[name=actual_accumulator]").first.select_option("fp64")
    tab.choose("Your own")
    tab.get_by_label("Your text").fill("naïve")
    assert "'ï' is not one" in tab.text("forced_settings")
    tab.get_by_label("Your text").fill("<b>a “plain” text</b>")
    assert "of 20" in tab.text("report")
    tab.get_by_role("button", name="Roll again").click()
    expect(tab.figure("free")).to_contain_text("Writing…")
    tab.get_by_role("button", name="Reset").click()
    assert tab.link == ""


def test_a_click_on_a_point_opens_its_token_and_so_does_the_keyboard(tab):
    tab.open("flips/")
    dots = tab.layer("MarginsPlot", "dots")
    first = dots["series"].index("flip")
    position = int(dots["key"][first])
    tab.mouse.click(*tab.point_at("MarginsPlot", dots["across"][first], dots["up"][first]))
    opened = tab.locator(".opened-token")
    expect(opened).to_contain_text(f"At position {position},")
    assert "flips to" in opened.inner_text()
    tip = tab.locator(f"#flip-{position} table")
    assert opened.locator("table").text_content() == tip.text_content()
    assert tab.link == f"#position={position}"

    tab.get_by_label("open a position").press("ArrowDown")
    expect(opened).to_contain_text(f"At position {position + 1},")


def test_a_thing_to_try_keeps_the_readers_text(tab):
    tab.open("flips/#actual_format=fp32&text=own")
    tab.get_by_label("Your text").fill("My own words.")
    tab.settle()
    tab.get_by_role("link", name="Only add in another order").click()
    expect(tab.get_by_label("Your text")).to_have_count(0)
    tab.get_by_role("link", name="a text of your own").click()
    expect(tab.get_by_label("Your text")).to_have_value("My own words.")


def test_a_flips_candidates_show_on_hover_and_on_focus_and_fit_a_small_phone(new_tab):
    tab = new_tab(viewport={"width": 360, "height": 740}, java_script_enabled=False)
    tab.goto(tab.site + "flips/")
    marks, shown = tab.locator(".flip > mark").all(), tab.locator(".tip:visible")
    assert (len(marks) > 1, shown.count()) == (True, 0)
    for mark in marks:
        mark.focus()
        box = shown.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 360
        assert shown.get_attribute("id") == mark.get_attribute("aria-describedby")
    marks[0].hover()
    assert shown.get_attribute("id") == marks[0].get_attribute("aria-describedby")
    assert shown.inner_text().count("▸") == 2
