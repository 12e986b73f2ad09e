"""oracles/, used as a reader would."""

import pytest
from playwright.sync_api import expect

from floatlab.apps.oracles.page import OraclesPage

pytestmark = pytest.mark.browser


def choose(tab, figure, label):
    tab.figure(figure).get_by_role("radio", name=label, exact=True).check()


def test_the_small_programs_the_top_k_and_the_heads(tab):
    tab.open("oracles/")
    tab.mouse.click(*tab.point_at("DecodedPlot", 4, 1.5))
    expect(tab.tooltip()).to_have_text("weight4true weight1decoded1.5")
    expect(tab.figure("decoding")).to_contain_text("Weight 4 is in byte 1, 11100100.")
    tab.get_by_label("Open a weight").press("ArrowDown")
    assert "Weight 5 is in byte 2" in tab.text("decoding")
    tab.choose("High bits first")
    assert "2 of the tests notice" in tab.text("decoding")
    tab.get_by_label("Step, d", exact=True).fill("-1")
    assert "the step is from 1e-6 to 1e6" in tab.text("decoder_settings")

    tab.choose("Neither")
    tab.get_by_label("A code to follow").fill("-128")
    assert "−128 → 00000000 → −128" in tab.text("round_trip")
    tab.choose("offsets")
    assert "16 go in; 16 and 12 come out" in tab.text("packers")
    tab.get_by_label("Heads in the file slider").press("End")
    assert "NumPy refuses the copy" in tab.text("loading")

    tab.choose("BF16")
    assert "7 of the 60 queries" in tab.text("top_k")
    before = tab.text("top_k")
    tab.figure("top_k").locator(":checked").press("ArrowRight")
    assert tab.text("top_k") != before
    tab.get_by_label("Key heads", exact=True).fill("5")
    assert "agree at 0, 7, 14." in tab.text("pairing")
    tab.point_at("PairingPlot", 8, 3)
    expect(tab.tooltip()).to_have_text("ruleh % 5value head, h8its key head3")


def test_the_relations_run_live_with_the_same_bits_as_natively(tab):
    tab.open("oracles/")
    for cut in ("3", "4"):
        tab.get_by_role("checkbox", name=cut).uncheck()
    assert "With no cut" in tab.text("chunking")
    tab.get_by_role("checkbox", name="6").press("Space")
    tab.get_by_label("Cells in a page slider").press("Home")
    tab.get_by_label("Tokens before the save slider").press("ArrowLeft")
    choose(tab, "draft_settings", "4")
    choose(tab, "order_settings", "strided")
    settings = tab.figure("page_settings")
    settings.get_by_text("More: another mutant").click()
    settings.get_by_label("Mutant").select_option("frozen-position")
    settings.get_by_label("Prompt seed").fill("4294967296")
    assert "frozen-position does not" in tab.text("chunking")

    native = OraclesPage()
    native.receive([("link", tab.link)])
    for name in ("paging", "chunking", "restoring", "drafting", "owed"):
        while name in native.scheduler.jobs:
            native.scheduler.advance(name)
        assert tab.figure(name).evaluate(
            "(form, html) => form.textContent ==="
            "new DOMParser().parseFromString(html, 'text/html').body.textContent",
            native.figures[name],
        )


def test_the_ladder_opens_ready_and_streams_another_seed(tab):
    tab.open("oracles/")
    tab.get_by_role("radio", name="head-pairing").check()
    assert "first caught on rung 3" in tab.text("ladder")
    tab.choose("Every head")
    assert "first caught on rung 2, by all-heads" in tab.text("ladder")

    tab.get_by_label("Seed of the inputs").fill("9")
    expect(tab.locator(".ladder .waiting").first).to_be_visible()
    expect(tab.locator(".ladder .first").first).to_be_visible()
    tab.get_by_role("button", name="Reset").click()
    assert "catches 13 of the 13 bugs" in tab.text("ladder")
