"""The projector view, the QR code and the themes, as a teacher uses them."""

import io
from urllib.parse import urlsplit

import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from floatlab.apps import PAGES
from floatlab.apps.kit.prose import demos_of

pytestmark = pytest.mark.browser

SMALL, LARGE = {"width": 1280, "height": 720}, {"width": 1920, "height": 1080}

# What a class can read: each piece of text on show, with its size on the screen.
SCREEN = """() => {
  const main = document.querySelector("main"), frame = main.getBoundingClientRect(), texts = [];
  const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { data, parentElement: holder } = walker.currentNode;
    if (!data.trim() || holder.closest(".unseen")) continue;
    if (!holder.checkVisibility({ visibilityProperty: true })) continue;
    const { left, right, top, bottom } = holder.getBoundingClientRect();
    const line = holder.closest(":not(sup)");
    texts.push({
      text: data,
      size: parseFloat(getComputedStyle(line).fontSize) * line.currentCSSZoom,
      cut: left < 0 || right > innerWidth || top < frame.top - 2 || bottom > frame.bottom + 2,
    });
  }
  const scrolls = main.scrollHeight > main.clientHeight || main.scrollWidth > main.clientWidth;
  return { texts, scrolls };
}"""


def readable_texts(tab):
    screen, where = tab.evaluate(SCREEN), tab.url
    smallest = tab.viewport_size["height"] / 40
    assert not screen["scrolls"], where
    assert [each for each in screen["texts"] if each["cut"] or each["size"] < smallest] == [], where
    return [each["text"] for each in screen["texts"]]


def expect_slide(tab, number, stage):
    expect(tab.locator("#slide-number")).to_contain_text(f"{number} /")
    expect(tab.locator("html")).to_have_attribute("data-staged", stage)


def test_a_clicker_goes_through_the_whole_book_and_every_slide_fits(new_tab):
    tab = new_tab(viewport=SMALL, color_scheme="dark")
    tab.open("?view=projector")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(tab.locator("#question")).to_have_css("color", "rgb(0, 0, 0)")
    for name in PAGES:
        for number, demo in enumerate(demos_of(name, "en"), start=1):
            expect(tab.locator("#question")).to_have_text(demo.question.striptags())
            expect_slide(tab, number, "question")
            tab.settle()
            expect(tab.locator("#notice")).to_be_hidden()
            expect(tab.locator("main > figure:visible")).to_have_count(1)
            expect(tab.locator(".says:visible")).to_have_count(0)
            asked = readable_texts(tab)

            tab.keyboard.press("PageDown")
            expect_slide(tab, number, "answer")
            if "sweep" in demo.press:  # four billion inputs take too long for a test
                expect(tab.figure("exhaustive")).to_contain_text("NaN became")
                tab.get_by_role("button", name="Stop").click()
            tab.settle()
            assert len(readable_texts(tab)) > len(asked), demo.question
            card = tab.locator("main > figure:visible")
            for selector in filter(None, (demo.hide, demo.omit, demo.press)):
                assert card.locator(f":is({selector})").count(), (demo.question, selector)
            tab.keyboard.press("PageDown")
    expect_slide(tab, number, "answer")  # the book's last slide stays


def test_keys_links_and_controls_of_the_projector_view(new_tab):
    tab = new_tab(viewport=LARGE)
    tab.open("order/?view=projector&slide=2")
    expect(tab.locator(".result")).to_have_text(["= 256", "= 1000"])
    expect(tab.locator(".result").first).to_be_hidden()
    tab.keyboard.press("ArrowRight")
    assert "= 1000" in "".join(readable_texts(tab))
    assert tab.url.endswith("?view=projector&slide=2&answer=1#preset=ones&format=bf16")

    tab.locator("[name=b]").first.select_option("reverse")
    assert tab.results() == ["= 256", "= 256"]
    tab.get_by_role("button", name="Reset").click()
    expect_slide(tab, 2, "question")
    assert "reverse" not in tab.link

    tab.keyboard.press("ArrowLeft")
    expect_slide(tab, 1, "answer")
    tab.go_back()
    expect_slide(tab, 2, "question")
    tab.keyboard.press("Escape")
    assert tab.url.endswith("/order/" + tab.link)
    expect(tab.locator(".result").first).to_be_visible()

    # P keeps what the reader has set, on the card that they were looking at.
    tab.locator("#ledger").evaluate("card => card.scrollIntoView({ behavior: 'instant' })")
    tab.keyboard.press("p")
    expect(tab.locator("#question")).to_have_text("Two places to lose digits")
    assert "256" in readable_texts(tab)

    tab.get_by_role("button", name="order").click()
    tab.get_by_role("link", name="tolerance").click()
    expect_slide(tab, 1, "question")
    tab.settle()
    slider = tab.get_by_role("slider").first
    slider.press("ArrowRight")
    assert tab.link == "#rtol=1.5e-6"
    expect_slide(tab, 1, "question")
    slider.press("PageDown")
    expect_slide(tab, 1, "answer")
    assert tab.link == "#rtol=1.5e-6"
    tab.keyboard.press("PageUp")
    tab.keyboard.press("PageUp")
    before = demos_of("formula", "en")
    expect(tab.locator("#question")).to_have_text(before[-1].question.striptags())
    expect_slide(tab, len(before), "answer")


def test_a_phone_that_scans_the_screen_gets_the_ordinary_page_in_that_state(new_tab, site):
    server = f"http://{urlsplit(site).netloc}"
    school = site.replace(server, "http://school.test")
    tab = new_tab(school, viewport=SMALL)
    tab.context.route(
        "http://school.test/**",
        lambda route: route.fulfill(
            response=route.fetch(url=route.request.url.replace("http://school.test", server))
        ),
    )
    tab.open("order/?view=projector&slide=3")
    tab.keyboard.press("q")
    expect(tab.locator("#qr img")).to_be_visible()
    assert tab.locator("#qr img").bounding_box()["height"] > 0.75 * SMALL["height"]
    (code,) = zxingcpp.read_barcodes(Image.open(io.BytesIO(tab.screenshot())))
    assert code.text == school + "order/?figure=ledger#preset=tenths"
    tab.keyboard.press("Escape")
    expect(tab.locator("#qr")).to_be_hidden()
    expect_slide(tab, 3, "question")

    tab.set_viewport_size({"width": 360, "height": 640})
    tab.goto(code.text)
    expect(tab.locator("#ledger")).to_be_in_viewport()
    expect(tab.locator("#question")).to_be_hidden()


def test_on_loopback_there_is_no_code_but_a_way_to_share(tab):
    tab.goto(tab.site + "order/")
    tab.get_by_role("button", name="QR code for phones").click()
    expect(tab.get_by_role("dialog").get_by_text("floatlab serve --host")).to_be_visible()
    expect(tab.figure("qr_code")).to_be_hidden()


def test_the_theme_is_remembered_and_applied_before_any_module_runs(new_tab):
    light, dark = "rgb(251, 250, 247)", "rgb(21, 23, 27)"
    tab = new_tab(viewport={"width": 360, "height": 640}, color_scheme="light")
    tab.goto(tab.site + "tolerance/")
    body, switch = tab.locator("body"), tab.get_by_role("button", name="Dark theme")
    expect(body).to_have_css("background-color", light)
    assert tab.locator("header").evaluate("header => header.scrollWidth") == 360
    switch.click()
    expect(switch).to_have_attribute("aria-pressed", "true")

    tab.add_init_script(
        """document.addEventListener("readystatechange", () => {
          window.firstTheme ??= document.documentElement.dataset.theme ?? "none";
        })"""
    )
    tab.reload()
    assert tab.evaluate("firstTheme") == "dark"
    expect(body).to_have_css("background-color", dark)

    switch.click()
    expect(body).to_have_css("background-color", light)
    tab.emulate_media(color_scheme="dark")  # with no choice left, it follows the system
    expect(body).to_have_css("background-color", dark)


def test_stepping_back_onto_an_answer_presses_its_control(new_tab):
    tab = new_tab(viewport=SMALL)
    tab.open("mutants/?view=projector&slide=2&answer=1")
    assert "Click a cell" not in "".join(readable_texts(tab))  # its reasons are on the next slide
    for _step in range(2):
        tab.keyboard.press("PageUp")
    expect_slide(tab, 1, "answer")
    assert "Output that looks right is no test" in tab.text("samples")


def test_a_control_that_fills_another_card_puts_it_on_the_screen(new_tab):
    tab = new_tab(viewport=SMALL)
    tab.open("scoring/?view=projector&slide=2&answer=1")
    tab.locator("#flips [data-shows]").first.click()
    expect(tab.figure("reading")).to_be_visible()
