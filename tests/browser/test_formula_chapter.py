"""formula/ in Chromium: presets before Python, edits in the sandbox, the plot, and kept text."""

import pytest
from playwright.sync_api import expect

from editing import Editor
from floatlab.apps.kit.links import fragment_of

pytestmark = pytest.mark.browser

MINE = "def f(x):\n    y = x + 1\n    return y - 1"


def type_over(tab, text):
    editor = Editor(tab, "Formula A").show()
    editor.content.press("ControlOrMeta+a")
    editor.content.press("Delete")  # text inserted over an annotated line can gain a line break
    tab.keyboard.insert_text(text)
    expect(editor.textarea).to_have_value(text)
    return editor


def test_the_presets_are_annotated_and_plotted_before_python_arrives(tab):
    tab.do_without_python()
    tab.goto(tab.site + "formula/")
    culprit = tab.locator(".has-culprit")
    expect(culprit).to_contain_text("variance = squares - mean * mean")
    tab.choose("Softmax")
    expect(culprit).to_contain_text("weights = np.exp(x)overflows")
    expect(tab.figure("story")).to_contain_text("A overflows at line 2")
    tab.figure("error_curves").scroll_into_view_if_needed()
    expect(tab.locator("[data-bokeh=ErrorPlot] canvas").first).to_be_attached()


def test_a_teacher_clicks_the_plot_edits_breaks_and_loses_no_text(tab):
    tab.open("formula/#preset=expm1")
    tab.mouse.click(*tab.place_of("LogErrorPlot", 1e-3, 0.05))
    expect(Editor(tab, "Inputs").textarea).to_have_value("x = 0.001")
    tab.locator("[name=point]").press("End")
    assert tab.link == "#preset=expm1&at=1"
    tab.locator("[name=point]").press("Home")

    tab.settle()
    editor = type_over(tab, MINE)  # at this input, its annotations are those of the preset
    expect(tab.locator(".formula.a .has-culprit")).to_contain_text("return y - 1")
    assert tab.results()[0] == "= 0"
    assert len(tab.layer("LogErrorPlot", "points")["x"]) == 82

    type_over(tab, "def f(x):\n    y = x\n    return z")
    expect(editor.frame.locator(".has-error")).to_have_text("return z")
    type_over(tab, "def f(x):\n    return np.ones(10**8 * 2) * x")
    expect(editor.frame.locator(".annotation.error")).to_be_visible()
    type_over(tab, "def f(x):\n    while True: pass")
    expect(tab.figure("story")).to_contain_text("Is there a loop that never ends?")
    assert len(tab.results()) == 1

    type_over(tab, MINE)
    tab.choose("Softmax")
    expect(editor.textarea).not_to_have_value(MINE)
    tab.settle()
    tab.reload()
    tab.choose("Yours")
    expect(editor.textarea).to_have_value(MINE)
    assert tab.results()[0] == "= 0"


def test_code_from_a_link_waits_for_run(tab):
    tab.open("formula/#" + fragment_of(preset="expm1", a=MINE))
    expect(tab.figure("story")).to_contain_text("This code came with the link")
    assert (tab.results(), len(tab.workers)) == ([], 1)
    tab.figure("story").get_by_role("button", name="Run", exact=True).click()
    expect(tab.figure("story")).to_contain_text("by cancellation")


def test_a_test_is_suggested_for_a_preset_at_once_and_for_own_code_on_a_click(tab):
    tab.open("formula/#preset=quadratic")
    advice = tab.figure("advice")
    expect(advice).to_contain_text("It catches 6 of 11 mutants.")
    dots = tab.layer("AdvicePlot", "mutants")
    at = dots["name"].index("line 5: 2 → 3")
    tab.mouse.click(*tab.place_of("AdvicePlot", dots["x"][at], dots["y"][at]))
    expect(advice.locator(".opened-point")).to_contain_text("return 3 * c / bottom")

    type_over(tab, "def f(b):\n    n = 0\n    while n < 3:\n        n += 1\n    return b / n")
    tab.locator("label:has([name=tested][value=a])").click()
    advice.get_by_role("button", name="Suggest a test").click()
    expect(advice.locator(".suggested-test")).to_contain_text("expected = 1000.0")
    advice.locator("[name=open_mutant]").select_option(label="line 4: a statement is dropped")
    expect(advice.locator(".opened-point")).to_contain_text("it never ends")
