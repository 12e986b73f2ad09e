"""What every plot does, tried on those of order/."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from floatlab.experiments.sums import relative_error
from floatlab.floats.summation import Summation

pytestmark = pytest.mark.browser

GROWTH = "[data-bokeh=GrowthPlot]"
FIGURE = f"Bokeh.index.roots.find(({{ el }}) => el.matches('{GROWTH} > *')).model"
BLUE = {"light": (0x1D, 0x5F, 0xC4), "dark": (0x7D, 0xB1, 0xFF), "projector": (0x0B, 0x47, 0xA8)}


def until_drawn(tab, colour, is_there=True):
    """Waits until the plot has a curve of that colour, or has none."""
    for _attempt in range(100):
        shot = tab.locator(GROWTH).locator("..").screenshot()  # a covered slot is itself hidden
        picture = Image.open(io.BytesIO(shot)).convert("RGB")
        if ((np.asarray(picture) == colour).all(axis=-1).sum() > 200) == is_there:
            return
        tab.wait_for_timeout(200)
    raise AssertionError(f"{colour} is {'not ' * is_there}in the plot")


def test_plots_are_drawn_before_python_with_no_jump_and_after_the_first_paint(tab):
    tab.do_without_python()
    tab.goto(tab.site + "order/")
    before = tab.evaluate("document.body.scrollHeight")
    assert not tab.evaluate("'Bokeh' in window")
    tab.locator(GROWTH).scroll_into_view_if_needed()
    until_drawn(tab, BLUE["light"])
    assert tab.evaluate("document.body.scrollHeight") == before


def test_hover_gives_the_exact_value_and_an_update_keeps_the_figure(tab):
    tab.open("order/")
    tab.plot("GrowthPlot")
    figure = tab.evaluate(f"{FIGURE}.id")
    tab.choose("BF16")
    error = relative_error(Summation.of("bf16", "strided"), 1000, np)
    tab.wait_for_function(f"{FIGURE}.y_range.end >= 1")
    tab.point_at("GrowthPlot", 1000, error)
    expect(tab.tooltip()).to_have_text(f"orderstridedterms1000relative error{error!r}")
    assert tab.evaluate(f"{FIGURE}.id") == figure


def test_a_series_lights_up_from_its_label_and_from_its_name_in_the_words(tab):
    tab.open("order/")
    labels = tab.layer("GrowthPlot", "labels")
    place = labels["text"].index("pairwise")
    x, y = tab.point_at("GrowthPlot", labels["x"][place], labels["y"][place])
    tab.mouse.move(x + 20, y)
    until_drawn(tab, BLUE["light"], is_there=False)
    tab.mouse.move(0, 0)
    until_drawn(tab, BLUE["light"])
    tab.figure("error_growth").locator("[data-series=pairwise]").hover()
    until_drawn(tab, BLUE["light"], is_there=False)


def test_the_wheel_scrolls_the_page_and_zooms_only_with_ctrl(new_tab):
    tab = new_tab(reduced_motion="reduce")
    tab.open("order/")
    tab.point_at("GrowthPlot", 300, 1e-7)
    top, zoomed = tab.evaluate("scrollY"), tab.locator(f"{GROWTH} > [data-zoomed]")
    tab.mouse.wheel(0, 30)
    tab.wait_for_function(f"scrollY > {top}")
    expect(zoomed).to_have_count(0)
    tab.keyboard.down("Control")
    tab.mouse.wheel(0, -200)
    tab.keyboard.up("Control")
    expect(zoomed).to_have_count(1)
    top = tab.evaluate("scrollY")
    tab.mouse.wheel(0, 30)
    tab.wait_for_function(f"scrollY > {top}")

    card = tab.locator("#growth_settings")
    card.get_by_role("button", name="Show the whole plot").press("Enter")
    expect(zoomed).to_have_count(0)
    card.get_by_role("button", name="Zoom in").press("Enter")
    expect(zoomed).to_have_count(1)
    card.get_by_role("radio", name="FP16", exact=True).check()  # new limits end a zoom
    expect(zoomed).to_have_count(0)
    assert tab.evaluate(f"{FIGURE}.x_range.start") == 10


def test_a_finger_scrolls_the_page_over_a_zoomed_plot_and_a_tap_gives_the_value(new_tab):
    tab = new_tab(
        viewport={"width": 390, "height": 700},
        has_touch=True,
        is_mobile=True,
        reduced_motion="reduce",
    )
    tab.open("order/")
    error = relative_error(Summation.of("fp32", "forward"), 10_000, np)
    x, y = tab.place_of("GrowthPlot", 10_000, error)
    tab.touchscreen.tap(x, y)
    expect(tab.tooltip()).to_contain_text("terms10000")

    tab.locator("#growth_settings [data-zoom=in]").press("Enter")
    expect(tab.locator(f"{GROWTH} > [data-zoomed]")).to_have_count(1)
    top, touch = tab.evaluate("scrollY"), tab.context.new_cdp_session(tab.page)
    for kind, up in [("Start", 0), *(("Move", 10 * n) for n in range(1, 9)), ("End", None)]:
        points = [] if up is None else [{"x": x - 100, "y": y + 100 - up}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    tab.wait_for_function(f"scrollY > {top}")
    expect(tab.tooltip()).to_have_count(0)


def test_plots_take_the_pages_colours_and_a_slide_covers_its_answer(tab):
    tab.open("order/")
    tab.plot("GrowthPlot")
    tab.get_by_role("button", name="Dark theme").click()
    until_drawn(tab, BLUE["dark"])
    tab.open("order/?view=projector&slide=5")
    tab.plot("GrowthPlot")
    expect(tab.locator(f"{GROWTH} > [data-covered]")).to_be_visible()  # its axes
    until_drawn(tab, BLUE["projector"], is_there=False)
    error = relative_error(Summation.of("fp32", "forward"), 10_000, np)
    tab.point_at("GrowthPlot", 10_000, error)
    expect(tab.tooltip()).to_have_count(0)
    tab.keyboard.press("PageDown")
    until_drawn(tab, BLUE["projector"])
    tab.mouse.move(0, 0)
    tab.point_at("GrowthPlot", 10_000, error)
    expect(tab.tooltip()).to_contain_text(repr(error).replace("e-0", "e-"))


def test_a_saved_image_has_its_plot(tab):
    tab.open("order/")
    with tab.expect_download() as download:
        tab.locator("#growth_settings [data-share=image]").press("Enter")
    picture = np.asarray(Image.open(download.value.path()).convert("RGB"))
    rows, columns = np.nonzero((picture == BLUE["light"]).all(axis=-1))
    assert np.ptp(columns) > 0.7 * picture.shape[1]
    assert np.ptp(rows) > 100
