"""A figure as an image and as an embed, and the book over plain HTTP."""

import io
import json
import threading

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from editing import Editor
from floatlab.apps import PAGES
from floatlab.bundle.static import file_server

pytestmark = pytest.mark.browser


def as_a_phone_sees(address, name):
    return address.replace("127.0.0.1", f"{name}.test")


def copied(tab):
    tab.evaluate("document.body.append(document.createElement('textarea'))")
    box = tab.locator("body > textarea").last
    box.press("ControlOrMeta+v")
    return box.input_value()


def snippet_of(tab, card):
    tab.locator(f"#{card}").get_by_role("button", name="Embed").press("Enter")
    dialog = tab.get_by_role("dialog")
    dialog.get_by_role("button", name="Copy").click()
    dialog.get_by_role("button", name="Close").click()
    return copied(tab)


def unlikeness(tab, card):
    """Of the saved image and a screenshot, from 0 to 255, in the worst 8-pixel square."""
    with tab.expect_download() as download:
        card.get_by_role("button", name="Save image").click()
    saved = Image.open(download.value.path())
    # On whole pixels, as it is in the image, and clear of the header.
    card.evaluate("card => card.style.cssText = `position: fixed; inset: 0 auto auto 0; margin: 0;"
                  " z-index: 9; width: ${card.getBoundingClientRect().width}px`")  # fmt: skip
    screen = Image.open(io.BytesIO(card.screenshot(animations="disabled")))
    card.evaluate("card => card.style.cssText = ''")
    assert saved.size == screen.size
    ours, theirs = (np.asarray(each.convert("RGB").reduce(16), float) for each in (saved, screen))
    return abs(ours - theirs)[2:-2, 2:-2].max()


def test_a_figure_is_saved_as_it_is_on_screen(new_tab, site):
    tab = new_tab(as_a_phone_sees(site, "book"), device_scale_factor=2)
    tab.do_without_python()
    tab.goto(f"{tab.site}order/")
    tab.locator("#settings textarea").fill("1, 二, <b>")
    tab.choose("BF16")
    tab.get_by_label("Order B").select_option("kahan")
    tab.locator("#settings summary").first.click()
    for scheme, width, name in (("light", 1280, "settings"), ("dark", 390, "growth_settings")):
        tab.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        tab.set_viewport_size({"width": width, "height": 1000})
        assert unlikeness(tab, tab.locator(f"#{name}")) < 32  # text may sit half a pixel lower


def test_an_editor_is_saved_as_it_is_on_screen(new_tab):
    tab = new_tab(
        viewport={"width": 1280, "height": 1000}, device_scale_factor=2, reduced_motion="reduce"
    )
    tab.open("mutants/")
    Editor(tab, "engine.py").show()
    Editor(tab, "tests.py").fill("def test_it():\n    assert '<b>二</b>'")
    tab.get_by_role("button", name="mix_experts", exact=True).click()  # far down the engine
    tab.keyboard.press("ArrowRight")  # a picture shows no selection
    tab.settle()
    assert unlikeness(tab, tab.locator("#editor")) < 32


@pytest.fixture
def own_chapter(tmp_path):
    with file_server(tmp_path, 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield tmp_path / "index.html", f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_embeds_copied_over_plain_http_keep_their_state_and_size_themselves(
    new_tab, site, own_chapter
):
    author = new_tab(as_a_phone_sees(site, "book"), service_workers="allow")
    author.open("order/#values=256,1,1,1&format=bf16")
    assert author.evaluate("isSecureContext") is False
    assert author.results() == ["= 256", "= 258"]
    assert author.locator(".offline").inner_text().strip() == ""
    state = author.link
    snippets = "".join(snippet_of(author, card) for card in ("settings", "ledger"))
    author.close()
    file, address = own_chapter
    # On a secure origin, so that an embed could save the book if it tried.
    file.write_text('<link rel="icon" href="data:,">' + snippets.replace(author.site, site))

    tab = new_tab("http://127.0.0.1:", service_workers="allow")
    tab.goto(address)
    entries = tab.evaluate("history.length")
    frames = tab.locator("iframe").all()
    first, second = (frame.content_frame for frame in frames)

    def fitted_height(frame):
        inside = frame.content_frame.locator("body")
        expect(frame.content_frame.locator("html")).to_have_attribute("data-lab", "live")
        height = inside.evaluate("body => Math.ceil(body.getBoundingClientRect().height)")
        expect(frame).to_have_css("height", f"{height}px")
        return height

    before = [fitted_height(frame) for frame in frames]
    assert first.locator(".result").all_inner_texts() == ["= 256", "= 258"]
    assert first.locator("figure:visible").count() == 1
    assert first.locator("header:visible, h1:visible, footer:visible").count() == 0
    first.locator("#settings").get_by_text("The code").click()
    assert fitted_height(frames[0]) > before[0]
    first.locator("#settings").get_by_text("The code").click()
    assert [fitted_height(frame) for frame in frames] == before

    result = second.locator("#ledger tbody tr").last
    expect(result).to_contain_text("258")
    second.get_by_role("radio", name="FP16", exact=True).first.check()  # a control of another card
    expect(result).to_contain_text("259")
    second.get_by_role("button", name="Reset").click()
    expect(result).to_contain_text("258")
    assert tab.evaluate("history.length") == entries
    assert first.locator("html").evaluate("() => caches.keys()") == []

    tab.evaluate("postMessage({floatlabHeight: 7}, '*')")  # not from a frame
    with tab.context.expect_page() as opened:
        first.locator("#full-page").click()
    expect(opened.value).to_have_url(f"{site}order/{state}")
    assert fitted_height(frames[0]) == before[0]


def test_an_embed_borrows_only_controls_that_exist_and_names_a_figure_that_does_not(tab):
    tab.do_without_python()
    for page in PAGES[1:]:
        tab.goto(f"{tab.site}{page}/?embed=gone")
        expect(tab.get_by_text("is not on the page")).to_be_visible()
        borrowed = json.loads(tab.get_attribute(".embedded-from", "data-borrowed"))
        for card in " ".join(borrowed).split():
            assert tab.locator(f"figure#{card}").count() == 1
        for name in " ".join(borrowed.values()).split():
            assert tab.figure(name).locator("[name]").count() > 0
