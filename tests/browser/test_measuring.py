"""sampling/ and timing/, used as a reader would."""

import json
import re

import pytest
from playwright.sync_api import expect

from floatlab.timing.record import read_timing_record
from timing_samples import MODEL_SHA256, RECORD, hyperfine

pytestmark = pytest.mark.browser


def as_file(text, encoding="utf-8"):
    return {"name": "f.json", "mimeType": "application/json", "buffer": text.encode(encoding)}


def test_sampling_from_a_dragged_bar_to_the_readers_own_timings(tab):
    tab.open("sampling/")
    bar = tab.get_by_label("Odds of sofa")
    bar.drag_to(bar, target_position={"x": bar.bounding_box()["width"] - 1, "y": 9})
    tab.get_by_role("button", name="Draw 1,000").click()
    assert "In 1,001 draws, sofa came 100.0%" in tab.text("next_token")
    bar.press("Home")
    assert tab.link == "#odds=67,16,0,17&draws=1001"
    tab.get_by_role("button", name="Clear").click()
    assert "Nothing is drawn" in tab.text("next_token")

    tab.locator("[name=stop]").fill("0")
    assert "not a number from 0.1 to 50" in tab.text("stop_setting")
    tab.get_by_label("Requests in one benchmark slider").press("End")
    assert "P99 has 100 requests beyond it" in tab.text("reruns")
    tab.get_by_label("Calls in one task", exact=True).fill("100")
    assert "63.4%" in tab.text("tasks")
    tab.get_by_label("Runs a side slider").press("End")
    tab.get_by_role("button", name="Run again").click()
    assert "Faster, beyond noise" in tab.text("speedup")

    tab.choose("Your own")
    tab.locator("textarea[name=before]").fill("time (ms)\n8\n8.1\n8.2\n7.9")
    tab.locator("textarea[name=after]").fill("4000 µs, 4.1 ms, 3.9 ms, 0.0042 s")
    assert "Faster, beyond noise. The ratio of medians is 1.99" in tab.text("speedup")
    tab.locator("textarea[name=after]").fill("7, 0.5\n2, 0.6")
    assert "several columns" in tab.text("speedup_settings")
    expect(tab.locator("textarea[name=after]")).to_have_value("7, 0.5\n2, 0.6")
    expect(tab.figure("speedup")).to_have_attribute("data-outdated", re.compile("refused"))
    tab.locator("textarea[name=after]").fill("")

    long = hyperfine(old=[3.0] * 20_000, worse=[6.0] * 5, new=[1.0] * 20_000)
    tab.get_by_label("Open a file for Before").set_input_files(as_file(long))
    expect(tab.figure("speedup")).to_contain_text("Slower, beyond noise")
    tab.select_option("[name=new]", label="new")
    assert "The ratio of medians is 3.00" in tab.text("speedup")
    assert "too long for a link" in tab.text("speedup_settings")


def test_sampling_asks_about_an_unknown_heading_and_allows_for_drift(tab):
    tab.open("sampling/#source=own")
    tab.locator("textarea[name=before]").fill("speed\n10\n11\n12\n13")
    after = as_file("speed\r\n20\r\n21\r\n22\r\n23\r\n", "utf-16")
    tab.get_by_label("Open a file for After").set_input_files(after)
    expect(tab.figure("speedup")).to_contain_text("'speed' could mean times or rates")
    tab.choose("Rates")
    assert "Faster, beyond noise" in tab.text("speedup")
    tab.choose("Times")
    assert "Slower, beyond noise" in tab.text("speedup")
    tab.locator("textarea[name=before]").fill("100 100.1 100.2 99.9")
    tab.locator("textarea[name=after]").fill("103 103.1 103.2 102.9")
    assert "Too small a change to call" in tab.text("speedup")


def test_timing_from_a_run_through_the_sins_to_a_saved_and_opened_record(tab):
    tab.open("timing/")
    assert "Nothing is measured yet" in tab.text("race")
    tab.get_by_role("button", name="Run it here").click()
    assert "Measured here" in tab.text("race")
    assert "The prefill takes" in tab.text("steps")
    assert "going first takes" in tab.text("order_effect")

    with tab.expect_download() as saved:
        tab.get_by_role("link", name="Download run 1").click()
    text = saved.value.path().read_text()
    record, summary_is_true = read_timing_record(text)
    assert (summary_is_true, record.model_sha256, len(record.pairs)) == (True, MODEL_SHA256, 11)
    assert (record.clock_tick, record.repeats) == (pytest.approx(1e-4, rel=0.01), 4)  # Chromium's
    assert not record.conclusion().void

    for sin in ("No warm-up", "Minimum over minimum", "Drop the slow sample"):
        tab.get_by_role("checkbox", name=sin).check()
    assert "Unchecked. At best" in tab.text("race")
    tab.get_by_role("checkbox", name="A fast, wrong cache").check()
    assert "Void. The clock says" in tab.text("race")
    tab.get_by_role("button", name="Reset").click()
    assert "2 A fast, wrong cache void" in tab.text("records")

    tab.set_input_files("[type=file]", as_file(json.dumps(json.loads(text) | {"summary": {}})))
    expect(tab.figure("records")).to_contain_text("does not follow from its pairs")
    assert "From your file" in tab.text("race")
    tab.set_input_files("[type=file]", as_file("[1]"))
    expect(tab.locator("#notices")).to_contain_text("not a record")
    tab.get_by_label("Show run 2").click()
    assert tab.link == "#sins=wrong-cache"


def click_point(tab, plot, key):
    """Returns the point's tooltip."""
    dots = tab.layer(plot, "dots")
    place = dots["key"].index(key)
    at = tab.point_at(plot, dots["across"][place], dots["up"][place])
    tooltip = tab.tooltip().text_content()
    tab.mouse.click(*at)
    return tooltip


def test_a_click_opens_a_rerun_or_a_run_and_so_does_the_keyboard(tab):
    tab.open("sampling/#before=9,8,12,10,9&after=5,4,6,5,5")
    assert click_point(tab, "RerunsPlot", 7).startswith("rerun7percentileP50")
    expect(tab.figure("reruns")).to_contain_text("Rerun 7.")
    assert sum(tab.layer("LatencyPlot-rerun", "bars")["top"]) == 100
    menu = tab.get_by_label("Open a rerun")
    menu.press("ArrowDown")
    expect(tab.figure("reruns")).to_contain_text("Rerun 8.")
    expect(menu).to_be_focused()

    assert click_point(tab, "RunsPlot", "before:3") == "sidebeforerun3time12"
    expect(tab.figure("speedup")).to_contain_text("Before, run 3. It took 12,")
    tab.mouse.click(*tab.point_at("TasksPlot", 100, 63.4))
    expect(tab.figure("tasks")).to_contain_text("With 100 calls")


def test_a_click_opens_a_pair_under_its_plot(tab):
    tab.open("timing/")
    tab.set_input_files("[type=file]", as_file(json.dumps(RECORD)))
    expect(tab.figure("race")).to_contain_text("From your file")
    assert click_point(tab, "PairsPlot", 1) == "sideno cachepair1time, ms996.09375"  # 17 × 60/1024
    expect(tab.figure("race").locator(".opened-point")).to_contain_text("warm-up")
    assert tab.layer("StepsPlot-pair", "dots")["y"][:17] == [58.59375] * 17
    click_point(tab, "OrderPlot", 9)
    expect(tab.figure("order_effect").locator(".opened-point")).to_contain_text("Pair 9")
    click_point(tab, "PairsPlot-hazard", 4)
    expect(tab.figure("known_truth").locator(".opened-point")).to_contain_text("Pair 4")
    tab.figure("race").get_by_label("Open a pair").select_option("")
    assert tab.link == "#order_pair=9&hazard_pair=4"
