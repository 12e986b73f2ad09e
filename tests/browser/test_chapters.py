"""Each page, used as a reader would, in Chromium with real Pyodide."""

import json

import pytest
from playwright.sync_api import expect

from floatlab.apps import CONTENTS, PAGES
from samples import RECORD

pytestmark = pytest.mark.browser
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}


def middle(locator):
    box = locator.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def test_home_adds_four_numbers_two_ways_and_leads_to_the_chapters(tab):
    tab.open("")
    assert tab.results() == ["= 1", "= 0"]
    tab.locator("[data-move]").nth(2).drag_to(tab.locator("[data-move]").nth(1))
    assert tab.results() == ["= 2", "= 2"]
    links = [link.get_attribute("href") for link in tab.locator(".contents a").all()]
    assert links == [f"{name}/" for name in CONTENTS]
    assert "Mozilla Public License" in tab.request.get(tab.site + "licenses.txt").text()


def test_order_from_presets_to_the_link_to_tolerance(tab):
    tab.open("order/")
    tab.get_by_role("button", name="Step through").click()
    assert "100,000,000 + 1 gives 100,000,000; the 1 was lost at step 1" in tab.text("story")
    tab.get_by_role("button", name="Next step").click()
    assert "step 2 of 3" in tab.text("story")

    tab.locator("[data-move]").nth(2).press("ArrowLeft")
    assert tab.results() == ["= 2", "= 2"]
    expect(tab.locator("[data-move]").nth(1)).to_be_focused()
    assert tab.link == "#values=1e8,%20-1e8,%201,%201"

    tab.choose("Ones")
    tab.choose("BF16")
    assert tab.results() == ["= 256", "= 1000"]
    tab.get_by_text("More: other formats").click()
    tab.select_option("[name=accumulator]", "fp32")
    assert tab.results() == ["= 1000", "= 1000"]
    tab.choose("E4M3")
    assert tab.results() == ["= 96", "= 96"]
    tab.choose("Random")
    tab.get_by_label("Terms", exact=True).fill("5000")
    assert "5,000 terms" in tab.text("numbers")

    tab.get_by_role("button", name="Reset").click()
    assert (tab.results(), tab.link) == (["= 1", "= 0"], "")
    tab.choose("1000 × 0.1")
    tab.settle()
    tab.get_by_role("link", name="Take these two").click()
    tab.wait_for_url("**/tolerance/*")
    assert "Actual 99.9990463256836, expected 100" in tab.text("rules")


def test_order_with_typed_and_pasted_numbers(tab):
    tab.open("order/")
    box = tab.locator("textarea")
    box.fill("")
    box.press_sequentially("[0x1p1； −0.5，4]", delay=120)
    assert (tab.results(), box.input_value()) == (["= 5.5"] * 2, "[0x1p1； −0.5，4]")
    for text, message in [
        ("1 <img/src>", "'<img/src>' is not a number"),
        ("1,000", "one number or several"),
    ]:
        box.fill(text)
        assert message in tab.text("numbers")
        assert (tab.results(), box.input_value()) == (["= 5.5"] * 2, text)

    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for count, message in [
        (1_000_001, "more than 1,000,000 terms"),
        (150_000, "too long for a link"),
    ]:
        tab.evaluate("count => navigator.clipboard.writeText('1 '.repeat(count))", count)
        box.press("ControlOrMeta+a")
        box.press("ControlOrMeta+v")
        assert message in tab.text("numbers")
    assert tab.results() == ["= 150,000"] * 2


def test_terms_can_be_rearranged_by_touch(new_tab):
    tab = new_tab(**PHONE)
    tab.open("order/")
    chips, screen = tab.locator("[data-move]"), tab.context.new_cdp_session(tab.page)
    touches = [
        ("touchStart", [middle(chips.nth(2))]),
        ("touchMove", [middle(chips.nth(1))]),
        ("touchEnd", []),
    ]
    for kind, points in touches:
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(tab.locator("textarea")).to_have_value("1e8, -1e8, 1, 1")
    assert tab.results() == ["= 2", "= 2"]


def test_tolerance_from_sliders_to_a_copied_assertion(tab):
    tab.open("tolerance/")
    assert "Not close" in tab.text("picture")
    tab.get_by_label("rtol, relative slider").press("End")
    assert "✓ Close" in tab.text("picture")
    tab.get_by_label("rtol, relative slider").press("Home")
    assert tab.link == "#rtol=0"
    tab.get_by_label("atol, absolute", exact=True).fill("-1")
    assert "atol must be a number, 0 or more" in tab.text("settings")
    tab.choose("10 against 9")
    assert "close only under math" in tab.text("rules")

    zero = tab.layer("CloudsPlot", "bands")["xs"][0][0]
    tab.mouse.click(*tab.point_at("CloudsPlot", zero, 12))  # among the bugs, far from any dot
    tab.wait_for_url("**threshold=0")
    assert "False alarms: 0 " not in tab.text("assertion")
    tab.get_by_role("button", name="Best threshold").click()
    assert "False alarms: 0 of" in tab.text("assertion")
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.figure("assertion").get_by_role("button", name="Copy").click()
    assert tab.evaluate("navigator.clipboard.readText()").startswith("assert math.isclose(actual")
    tab.choose("BF16")
    assert "No threshold separates them" in tab.text("assertion")


def test_mutants_from_a_prediction_to_the_map(tab):
    tab.open("mutants/")
    assert tab.text("results") == ""
    tab.get_by_label("stale-input:diff-exact will fail").check()
    tab.get_by_label("stale-input:smoke will fail").check()
    tab.get_by_label("Run the tests").check()
    assert "You predicted 10 of the 20 cells" in tab.text("results")
    outcomes = [text[2:] for text in tab.figure("results").locator(".badge").all_inner_texts()]
    assert outcomes == [
        *("pass", "pass", "pass", "false alarm", "pass"),
        *("missed", "missed", "caught", "caught", "caught"),
        *("missed", "caught", "caught", "caught", "caught"),
        *("missed", "missed", "missed", "caught", "caught"),
    ]
    for cell in tab.locator("[name=cell]").all():
        cell.check()
        assert tab.text("why").startswith(cell.get_attribute("value").replace(":", " under "))
    assert "out of tolerance is layer 1" in tab.text("why")
    tab.mouse.click(*tab.point_at("ToleranceMapPlot", 1e-6, 20))
    assert "No test catches every bug" in tab.text("results")


def test_bits_from_a_flip_to_a_stopped_and_a_finished_sweep(tab):
    tab.open("bits/#value=1")
    tab.get_by_label("BF16 bit 15").click()
    tab.get_by_label("BF16 bit 0").click()
    assert tab.link == "#value=-1.0078125"
    tab.get_by_role("button", name="Draw another thousand").click()
    assert "3 of the 4 converters pass" in tab.text("samples")

    tab.get_by_role("button", name="Test all").click()
    expect(tab.figure("exhaustive")).to_contain_text("0x7F800001")
    tab.get_by_role("button", name="Stop").click()
    assert "Stopped after" in tab.text("exhaustive")
    tab.get_by_role("button", name="Test all").click()
    tab.get_by_role("link", name="0x7F800001").click()  # the page answers during a sweep
    expect(tab.locator("[name=value]")).to_have_value("fp32:0x7f800001")
    assert tab.get_attribute("html", "data-lab") == "busy"
    tab.wait_for_selector("html[data-lab=live]", timeout=240_000)
    assert "Of all 4,294,967,296 inputs, 131,072 are wrong" in tab.text("exhaustive")


def test_hardware_from_lanes_to_a_readers_record(tab):
    tab.open("hardware/")
    tab.get_by_label("Lanes slider").press("Home")
    assert "This time they agree" in tab.text("lane_counts")
    tab.get_by_label("Rows in the batch", exact=True).fill("100")
    assert "In a batch of 100 it has 2," in tab.text("batch_sizes")
    tab.locator("[name=c]").fill("0")
    assert "They agree" in tab.text("fused")
    assert "0 8 1 9 2 10 3 11 4 12 5 13 6 14 7 15 16 17 18" in tab.text("detective")  # real NumPy
    tab.get_by_label("Probe position 10: 1").click()
    assert "positions 2 and 10 meet in a subtree of 2 terms" in tab.text("probe")

    for content, place, words in [
        ("{", "#notices", "not JSON"),
        (json.dumps(RECORD), "h3", "<b>A made-up card</b>"),
    ]:
        tab.set_input_files(
            "[type=file]",
            {"name": "r.json", "mimeType": "application/json", "buffer": content.encode()},
        )
        expect(tab.locator(place)).to_contain_text(words)


@pytest.mark.parametrize("name", PAGES[1:])
def test_every_thing_to_try_works_and_fits_a_phone(new_tab, name):
    tab = new_tab(**PHONE, reduced_motion="reduce")
    tab.open(f"{name}/")
    links = tab.locator("li a[data-shows]").all()
    assert len(links) >= 4
    for link in links:
        before = tab.inner_text("main")
        link.click()
        tab.settle()
        assert tab.inner_text("main") != before
        assert tab.locator("#notice").is_hidden()
        expect(tab.locator(f"#{link.get_attribute('data-shows')}")).to_be_in_viewport()
        assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
