"""Hover, clicks and zoom on the plots of tolerance/, bits/ and hardware/."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import oracle
from floatlab.experiments.kernels import one_row
from floatlab.floats.formats import FP32

pytestmark = pytest.mark.browser


def test_a_pair_gets_its_least_rtol_and_an_assertion_that_runs(tab):
    tab.open("tolerance/#actual=105.1875&expected=100&rule=numpy")
    tab.point_at("AllowancePlot", 100, 5.1875)
    expect(tab.tooltip()).to_have_text("✗ your pairsize100difference5.1875")
    button = tab.get_by_role("button", name="Use the least rtol")
    button.press("Enter")
    expect(tab.figure("pair_assertion")).to_contain_text("✓ It passes")
    expect(button).to_be_focused()
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.figure("pair_assertion").get_by_role("button", name="Copy").click()
    source = tab.evaluate("navigator.clipboard.readText()")
    assert "assert numpy.allclose" in source
    exec(source, {})


def test_a_dot_opens_its_run_and_so_does_the_menu(tab):
    tab.open("tolerance/")
    dots = tab.layer("CloudsPlot", "dots")
    n = int(np.argmax(dots["x"]))
    place = tab.point_at("CloudsPlot", dots["across"][n], dots["up"][n])
    expect(tab.tooltip()).to_contain_text(f"largest error{dots['x'][n]!r}")
    tab.mouse.click(*place)
    opened = f"“{dots['program'][n]}”, on input {dots['input'][n]}, has"
    expect(tab.figure("opened_run")).to_contain_text(opened)
    assert "threshold" not in tab.link
    tab.get_by_label("Open a run").select_option("kahan")
    expect(tab.figure("opened_run")).to_contain_text("The correct order kahan")


def test_the_names_of_the_rows_stay_in_place_during_a_zoom(tab):
    def names():
        picture = Image.open(io.BytesIO(tab.plot("CloudsPlot").screenshot())).convert("L")
        return np.asarray(picture)[30:-40, :125]

    tab.open("tolerance/")
    before = names()
    assert (before < 128).sum() > 500
    tab.figure("calibration").get_by_role("button", name="Zoom in").press("Enter")
    expect(tab.locator("[data-bokeh=CloudsPlot] > [data-zoomed]")).to_have_count(1)
    assert (names() == before).all()


def test_a_stair_names_every_format_that_has_it(tab):
    tab.open("bits/")
    tab.point_at("StepsPlot", 1024, 1)
    expect(tab.tooltip()).to_have_text("formatTF32, FP16size1024step1")


def test_a_stalk_gives_its_result_and_a_click_chooses_its_lanes(tab):
    tab.open("hardware/")
    tips = tab.layer("StalksPlot-lanes", "dots")
    place = tab.point_at("StalksPlot-lanes", 2, tips["y"][2])
    result = oracle.total(one_row(FP32, seed=0), "fp32", "strided", lanes=4)
    expect(tab.tooltip()).to_contain_text(f"lanes: 4result{result!r}")
    tab.mouse.click(*place)
    tab.wait_for_url("**/#lanes=4")
    assert f"with 4, {result!r}" in tab.text("lane_counts")


def test_a_click_on_a_dot_product_shows_its_bits(tab):
    tab.open("hardware/")
    dots = tab.layer("DotErrorsPlot", "core")
    lowest = min(range(100), key=lambda index: dots["y"][index])
    place = tab.point_at("DotErrorsPlot", dots["x"][lowest], dots["y"][lowest])
    expect(tab.tooltip()).to_contain_text(f"tensor coreDot product{lowest + 1}result")
    tab.mouse.click(*place)
    expect(tab.locator("[data-figure=core_step]")).to_contain_text(f"dot product {lowest + 1}:")
