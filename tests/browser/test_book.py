"""One Python for the whole book: turning pages, languages, and presets before it arrives."""

import gzip

import pytest
from playwright.sync_api import expect

from floatlab.apps import CONTENTS

pytestmark = pytest.mark.browser


def turn(tab, action):
    tab.evaluate(
        "() => { turned = new Promise((r) => document.addEventListener('pagechange', r)) }"
    )
    action()
    tab.evaluate("turned.then(() => true)")  # fails if the browser loaded a new document
    tab.settle()


def requests_of(tab):
    names = []
    tab.context.on("request", lambda request: names.append(request.url.rpartition("/")[2]))
    return names


def test_one_download_and_one_python_serve_every_chapter(tab):
    requested = requests_of(tab)
    tab.open("order/")
    for name in list(CONTENTS)[1:]:
        turn(tab, tab.locator(".next").click)
        assert (tab.url, tab.evaluate("scrollY")) == (f"{tab.site}{name}/", 0)
        assert tab.title() == tab.inner_text("h1") + " · floatlab"
        styles = tab.eval_on_selector_all("link[data-page]", "all => all.map((link) => link.href)")
        assert all(style.endswith(f"/{name}.css") for style in styles)
    assert (
        requested.count("wasm.bin"),
        sum("later-" in name for name in requested),
        len(tab.workers),
    ) == (
        1,
        0,
        1,
    )


def test_a_first_visit_fetches_at_most_60_percent_of_the_17_mb_that_panel_convert_does(tab):
    responses = []
    tab.context.on("response", lambda response: responses.append(response.url))
    tab.open("order/")
    sizes = [len(gzip.compress(tab.request.get(address).body(), 6)) for address in set(responses)]
    assert 7e6 < sum(sizes) <= 0.6 * 17e6


def test_back_and_forward_bring_back_the_state_and_the_place(new_tab):
    tab = new_tab(reduced_motion="reduce")
    tab.open("order/")
    tab.locator("textarea").fill("0.5 " * 5000)  # too long for a link
    tab.choose("FP16")
    assert tab.results() == ["= 1024", "= 2500"]
    onward = tab.get_by_role("link", name="Take these two")
    onward.scroll_into_view_if_needed()
    place = tab.evaluate("scrollY")
    turn(tab, onward.click)
    assert "Actual 1024, expected 2500" in tab.text("rules")

    turn(tab, tab.go_back)
    assert tab.results() == ["= 1024", "= 2500"]
    expect(onward).to_be_in_viewport()
    assert tab.evaluate("scrollY") == pytest.approx(place, abs=300)
    turn(tab, tab.go_forward)
    assert "Actual 1024, expected 2500" in tab.text("rules")


def test_leaving_a_page_ends_its_slow_work(tab):
    tab.open("bits/")
    tab.get_by_role("button", name="Test all").click()
    expect(tab.figure("exhaustive")).to_contain_text("0x7F800001")
    turn(tab, tab.locator(".next").click)
    turn(tab, tab.go_back)
    assert "Stopped after" in tab.text("exhaustive")


def test_switching_language_keeps_the_state_even_what_no_link_holds(tab):
    def switch():
        turn(tab, tab.locator("a[hreflang]").click)

    tab.open("order/#format=bf16")
    tab.locator("textarea").fill("1 " * 5000)  # still being typed
    switch()
    assert tab.url == tab.site + "zh/order/#preset=own&format=bf16"
    assert tab.get_attribute("html", "lang") == "zh-Hans"
    assert tab.results()[0] == "= 256"
    tab.locator("textarea").fill("一")
    assert "没有数字" in tab.text("numbers")

    turn(tab, lambda: tab.evaluate("document.querySelector('#chapters [href*=compare]').click()"))
    for place, numbers in enumerate([b"1 2 3", b"1 2 4"]):
        file = {"name": "mine.txt", "mimeType": "text/plain", "buffer": numbers}
        tab.locator("[type=file]").nth(place).set_input_files(file)
    expect(tab.locator("main")).to_contain_text("mine.txt")
    switch()
    expect(tab.locator("main")).to_contain_text("1 of 3 values")


def test_presets_are_answered_before_python_as_python_answers_them(tab):
    release = tab.hold_python_back()
    tab.goto(tab.site + "order/#format=fp16")
    expect(tab.figure("story")).to_contain_text("FP16 steps by 2")
    tab.choose("Ones")
    tab.choose("BF16")
    expect(tab.locator(".result")).to_have_text(["= 256", "= 1000"])
    assert tab.locator(".banners").inner_text() == ""
    assert tab.url.endswith("#preset=ones&format=bf16")
    before = tab.inner_text("main")

    tab.select_option("[name=b]", "kahan")
    expect(tab.locator(".banners")).to_contain_text("Your input is kept")
    tab.select_option("[name=b]", "pairwise")
    assert tab.get_attribute("html", "data-lab") == "loading"
    release()
    assert tab.link == "#preset=ones&format=bf16"
    assert tab.inner_text("main") == before


def test_input_made_before_python_arrives_outlasts_a_change_of_language(tab):
    release = tab.hold_python_back()
    tab.goto(tab.site + "order/#b=reverse")
    tab.locator("textarea").fill("3 4")
    tab.locator("a[hreflang]").click()
    expect(tab.locator("html")).to_have_attribute("lang", "zh-Hans")
    release()
    assert (tab.results(), tab.link) == (["= 7", "= 7"], "#values=3%204&b=reverse")


def test_a_page_of_a_newer_build_gets_its_own_python(tab):
    def newer(route):
        page = route.fetch().text()
        route.fulfill(body=page.replace('"static": "static/', '"static": "static/0'))

    tab.open("")
    tab.evaluate("window.first = true")
    tab.context.route("**/bits/", newer, times=1)
    with tab.expect_event("load"):
        tab.locator(".contents [href='bits/']").click()
    tab.settle()
    assert tab.evaluate("window.first") is None


def test_a_file_chosen_before_python_arrives_outlasts_a_change_of_language(tab):
    release = tab.hold_python_back()
    tab.goto(tab.site + "compare/")
    tab.wait_for_selector(".card-tools")  # the scripts have run
    file = {"name": "mine.txt", "mimeType": "text/plain", "buffer": b"1 2 3"}
    tab.locator("[type=file]").first.set_input_files(file)
    tab.locator("a[hreflang]").click()
    expect(tab.locator("html")).to_have_attribute("lang", "zh-Hans")
    release()
    expect(tab.locator("main")).to_contain_text("mine.txt")


def test_forward_calls_off_a_back_that_is_still_on_its_way(tab):
    tab.open("order/")
    turn(tab, tab.locator(".next").click)
    tab.locator("[name=value]").fill("7")
    assert tab.link == "#value=7"
    held = []
    tab.context.route("**/order/", lambda route: held.append(route), times=1)
    with tab.expect_request("**/order/"):
        tab.evaluate("history.back()")
    tab.evaluate("history.forward()")
    tab.wait_for_url("**/bits/#value=7")
    with tab.expect_response("**/order/"):
        held[0].continue_()
    tab.get_by_label("BF16 bit 15").click()
    assert tab.link == "#value=-7"


def test_weights_that_fail_to_come_cost_no_other_chapter_its_state(tab):
    tab.open("order/")
    tab.locator("textarea").fill("0.5 " * 5000)
    tab.context.route("**/weights.bin", lambda route: route.fulfill(body="damaged"))
    tab.evaluate("document.querySelector('#chapters [href*=mutants]').click()")
    expect(tab.locator("#reason")).to_contain_text("weights.bin")
    turn(tab, tab.go_back)
    assert tab.results() == ["= 2500", "= 2500"]
