"""The error map in Chromium: on the workbench, and in the saved report."""

import re

import numpy as np
import pytest
import safetensors.numpy
from playwright.sync_api import expect

from floatlab.cli import main

pytestmark = pytest.mark.browser
ON_SCREEN = """([name, x, y]) => {
    const { el, frame } = Bokeh.index.roots.find(({ model }) => model.name === name);
    el.scrollIntoView({ behavior: "instant", block: "center" });
    const box = el.getBoundingClientRect();
    return [box.x + frame.x_scale.compute(x), box.y + frame.y_scale.compute(y)];
}"""


def exact(value):
    return re.sub("^-", "−", repr(float(value)))


def give_pair(tab, folder, shape, wrong):
    expected = np.random.default_rng(0).standard_normal(shape, "f4")
    actual = expected * np.float32(1 + 2**-22)
    actual[wrong] += 0.5
    tab.open("compare/")
    for side, array in {"actual": actual, "expected": expected}.items():
        np.save(folder / f"{side}.npy", array)
        tab.set_input_files(f'[name="open:{side}"]', folder / f"{side}.npy")
    expect(tab.figure("mismatches")).to_contain_text(
        f"1 of {actual.size:,} values", timeout=120_000
    )
    return float(actual[wrong]), float(expected[wrong])


def wheel_to_elements(tab, column, row):
    for _turn in range(40):
        if "Each cell is one element" in tab.text("places"):
            break
        before = tab.link
        tab.point_at("MapPlot", column, row)
        tab.keyboard.down("Control")
        for _notch in range(3):
            tab.mouse.wheel(0, -240)
        tab.keyboard.up("Control")
        tab.wait_for_function("before => location.hash !== before", arg=before)


def test_the_wheel_zooms_a_large_tensor_down_to_one_element_which_a_click_opens(tab, tmp_path):
    actual, expected = give_pair(tab, tmp_path, (4, 500, 3000), (2, 123, 2001))  # 24 MB
    tab.point_at("MapPlot", 2001, 1123)
    expect(tab.tooltip()).to_contain_text("[2, 84, 2000]")
    wheel_to_elements(tab, 2001, 1123)
    place = tab.point_at("MapPlot", 2001, 1123)
    values = ["[2, 123, 2001]", exact(actual), exact(expected), exact(actual - expected), "fails"]
    expect(tab.tooltip().locator("td:last-child")).to_have_text(values)
    tab.mouse.click(*place)
    expect(tab.figure("opened_element")).to_contain_text(
        f"At [2, 123, 2001], actual is {values[1]}"
    )

    tab.figure("places").get_by_role("button", name="Show the whole plot").click()
    expect(tab.figure("places")).to_contain_text("covers up to 84 × 63 elements")


def test_the_keyboard_zooms_a_long_vector_and_steps_through_it(tab, tmp_path):
    actual, _expected = give_pair(tab, tmp_path, (100_000,), 77_777)
    tab.figure("places").get_by_role("button", name="Zoom in").press("Enter")
    expect(tab.figure("places")).to_contain_text("covers up to 1 × 1,042 elements")
    tab.get_by_role("button", name="Worst in view").press("Enter")
    assert "✓ Close" in tab.text("opened_element")
    tab.get_by_label("Index", exact=True).fill("77776")
    for _again in range(2):  # the second time, Python has sent that very view before
        tab.get_by_role("button", name="Zoom to it").press("Enter")
        tab.point_at("MapPlot", 77_777, 0)
        expect(tab.tooltip()).to_contain_text(exact(actual))
        tab.figure("places").get_by_role("button", name="Show the whole plot").press("Enter")
        expect(tab.figure("places")).to_contain_text("covers up to 1 × 2,084 elements")
    tab.get_by_role("button", name="Next column").press("Enter")
    assert "Not close. At [77777]" in tab.text("opened_element")
    wheel_to_elements(tab, 77_777, 0)
    assert "[77777]" in tab.layer("MapPlot", "elements")["at"]


def test_a_link_opens_zoomed_in_and_a_dot_opens_its_element(tab):
    tab.open("compare/#zoom=2:8,40:48")
    tab.point_at("MapPlot", 46, 4)
    expect(tab.tooltip()).to_contain_text("[4, 46]")
    tab.figure("places").get_by_role("button", name="Show the whole plot").click()
    tab.wait_for_function("!location.hash")
    dots = tab.layer("GapPlot", "dots")
    worst = dots["at"].index("[4, 46]")
    tab.mouse.click(*tab.point_at("GapPlot", dots["x"][worst], dots["y"][worst]))
    expect(tab.locator(".opened")).to_contain_text("At [4, 46]")


def check_saved_report(new_tab, path, index, actual):
    """Any request but that for the file itself is one of the tab's faults."""
    tab = new_tab(site=path.as_uri())
    tab.goto(path.as_uri())
    expect(tab.locator("[data-bokeh] > *")).to_have_count(3)
    tab.wait_for_function("Bokeh.index.roots.every((view) => view.is_idle)")
    row, column = [0, *index][-2:]
    tab.mouse.move(*tab.evaluate(ON_SCREEN, ["MapPlot", column, row]))
    expect(tab.tooltip()).to_contain_text(str(index))
    expect(tab.tooltip()).to_contain_text(actual)
    return tab


def test_the_commands_report_answers_hover_from_a_file_and_keeps_names_as_text(new_tab, tmp_path):
    name = "</script><img src=x onerror=alert(1)>' data-snapshot='"
    expected = np.arange(1, 61, dtype="f4").reshape(6, 10)
    actual = np.where(expected == 24, np.float32(0.1), expected)
    for side, array in {"a": actual, "b": expected}.items():
        safetensors.numpy.save_file({name: array, "x": expected}, tmp_path / f"{side}.safetensors")
    files = [str(tmp_path / each) for each in ("a.safetensors", "b.safetensors", "report.html")]
    assert main(["compare", *files[:2], "--html", files[2]]) == 1
    tab = check_saved_report(new_tab, tmp_path / "report.html", [2, 3], exact(np.float32(0.1)))
    expect(tab.locator(".layers")).to_contain_text(name)
    assert tab.locator("img").count() == 0
    tab.locator(".map [data-zoom=in]").click()
    expect(tab.locator(".map [data-zoomed]")).to_have_count(1)


def test_the_pages_report_answers_hover_from_a_file(tab, new_tab, tmp_path):
    tab.open("compare/#actual=1.5,2.5,3.625&expected=1.5,2.5,3.25")
    tab.get_by_role("button", name="Make the report").click()
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Save as a page").click()
    download.value.save_as(path := tmp_path / "report.html")
    check_saved_report(new_tab, path, [2], "3.625")
