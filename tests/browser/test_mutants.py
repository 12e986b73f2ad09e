"""The quiz, the further mutants, the editor and the sweep, as a reader uses them."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from editing import Editor
from floatlab.apps.kit.links import fields_of
from floatlab.apps.mutants.draft import Draft, unpack
from floatlab.mutation.versions import ENGINE

pytestmark = pytest.mark.browser

MERGE = "    return ops.sum(weighted)"
MERGE_LINE = ENGINE.split("\n").index(MERGE) + 1


def run(tab, engine=None, tests=None):
    for name, text in {"engine.py": engine, "tests.py": tests}.items():
        if text is not None:
            Editor(tab, name).fill(text)
    tab.get_by_role("button", name="Run", exact=True).click()
    return tab.text("own_results")


def row(tab, name):
    cells = tab.figure("own_results").locator(f"tr:has(th b:text-is('{name}')) td")
    return [re.sub(r"^\W+", "", text) for text in cells.all_inner_texts()]


def test_from_the_quiz_to_the_test_that_kills_the_survivor(tab):
    tab.open("mutants/")
    assert "reordered" not in tab.text("samples")
    tab.locator("[name=pick]").first.check()
    assert tab.text("samples").count("✗") == 3
    before = tab.locator("samp").all_inner_texts()
    tab.choose("Code")
    expect(tab.locator("samp").last).to_have_text(re.compile("^def get_.{3}", re.S))  # it streams
    assert tab.get_attribute("html", "data-lab") == "busy"
    tab.choose("Prose")
    tab.settle()
    assert tab.locator("samp").all_inner_texts() == before

    tab.get_by_label("More versions").check()
    tab.get_by_label("Run the tests").check()
    assert "No test catches restore-forgets" in tab.text("results")
    tab.get_by_role("button", name="Add a test that does").click()
    tab.get_by_label("restore-forgets:restore: caught").check()
    assert "First broken: restore" in tab.text("why")


def test_own_code_gets_a_row_and_a_column_and_errors_get_their_line(tab):
    tab.open("mutants/")
    said = run(
        tab,
        ENGINE.replace(MERGE, "    return 2 * ops.sum(weighted)"),
        "import numpy as np\n"
        "def test_norm(engine, ops):\n"
        "    print('<b>hello</b>')\n"
        "    x = np.random.default_rng(0).normal(size=(4, 1))\n"
        "    np.testing.assert_allclose((engine.rms_norm(ops, x) ** 2).mean(), 1, rtol=1e-2)\n"
        "def test_wrong():\n"
        "    np.testing.assert_allclose([1.0], [2.0])\n"
        "def test_typo():\n"
        "    assert nmp.pi\n",
    )
    assert row(tab, "yours") == ["pass", *["caught"] * 4, "pass", "caught", "error"]
    assert row(tab, "reordered")[-3:] == ["pass", "false alarm", "error"]
    assert "tests.py, line 9 NameError" in said
    assert "<b>hello</b>" in said

    assert f"engine.py, line {MERGE_LINE} SyntaxError" in run(
        tab, ENGINE.replace(MERGE, MERGE[:-1])
    )
    expect(Editor(tab, "engine.py").show().content.locator(".has-error")).to_have_text(MERGE[:-1])
    tab.get_by_role("button", name="engine.py, line").click()
    tab.wait_for_function("text => getSelection().toString() === text", arg=MERGE[4:-1])

    said = run(
        tab,
        ENGINE.replace(MERGE, "    return weighted[7]"),
        "def test_files():\n    import os\n"
        "def test_memory():\n    hoard = []\n    while True: hoard.append(bytearray(2**27))\n",
    )
    assert row(tab, "yours") == ["error"] * 7
    assert f"engine.py, line {MERGE_LINE} IndexError" in said
    assert "line 2 ImportError: os cannot be imported here" in said
    assert "line 5 MemoryError" in said


def test_an_endless_loop_is_stopped_and_the_text_outlives_everything(tab):
    endless = "def test_for_ever():\n    while True:\n        pass\n"
    tab.open("mutants/")
    Editor(tab, "tests.py").fill(endless)
    for ending in ("You stopped it", "Stopped after 10 seconds"):
        tab.get_by_role("button", name="Run", exact=True).click()
        expect(tab.figure("own_results")).to_contain_text("Running: reordered: test_for_ever")
        if ending == "You stopped it":
            tab.locator("[name=pick]").first.check()  # the page answers meanwhile
            expect(tab.figure("samples")).to_contain_text("weight-twice")
            tab.get_by_role("button", name="Stop").click()
        assert ending in tab.text("own_results")
    tab.get_by_role("button", name="Reset").click()
    tab.settle()
    tab.goto(tab.site)
    tab.open("mutants/")
    Editor(tab, "tests.py").expect_text(endless)
    assert tab.link == f"#code={Draft(tests=endless).packed()}"


def test_code_in_a_link_is_shown_and_waits_and_the_readers_own_is_kept(tab):
    theirs = "print('it ran')\n"
    tab.open("mutants/")
    Editor(tab, "tests.py").fill("# mine\n")
    tab.goto(tab.site)
    tab.open(f"mutants/#code={Draft(tests=theirs).packed()}")
    Editor(tab, "tests.py").expect_text(theirs)
    assert "has not run" in tab.text("editor")
    assert (len(tab.workers), "it ran" in tab.text("own_results")) == (1, False)
    assert "it ran" in run(tab)
    tab.reload()
    tab.get_by_role("button", name="Bring back earlier text 1").click()
    Editor(tab, "tests.py").expect_text("# mine\n")


def test_the_sweep_streams_stops_goes_on_and_meets_the_readers_tests(tab):
    tab.open("mutants/")
    tab.get_by_role("button", name="Run all").click()
    tab.locator("[name=inspect]").nth(2).wait_for()
    tab.get_by_role("button", name="Stop").click()
    tab.get_by_role("button", name="Go on").click()
    assert "add nothing" in tab.text("kill_matrix")
    assert tab.locator("[name=inspect]").count() >= 150
    tab.locator(".alive [name=inspect]").first.check()
    tab.get_by_role("button", name="Put it in the editor").click()
    assert re.search(r"Your tests kill [1-9]\d* of the sweep's \d+ survivors", run(tab))
    assert row(tab, "yours")[:5] == ["pass"] * 5


def test_only_the_models_pages_fetch_its_weights(tab):
    fetched = []
    tab.context.on("request", lambda request: fetched.append(request.url.rpartition("/")[2]))
    tab.open("order/")
    assert {name for name in fetched if name.endswith(".bin")} == {
        "wasm.bin",
        "boot.bin",
        "stdlib.bin",
        "numpy.bin",
        "bokeh.bin",
        "bokeh.js.bin",
        "panel.bin",
        "packages.bin",
        "previews-en-order.bin",
    }
    tab.evaluate("document.querySelector('#chapters [href*=mutants]').click()")
    tab.wait_for_selector("body.mutants-page")
    tab.choose("FP16")
    assert "atol" in tab.text("tolerance_map")
    assert "weights.bin" in fetched
    assert not [name for name in fetched if name.startswith("later-")]


def test_neither_a_hasty_reload_nor_a_second_tab_loses_text(tab):
    tab.open("mutants/")
    box = Editor(tab, "tests.py")
    box.fill("# one")
    tab.settle()
    box.fill("# two")
    tab.reload()
    assert "has not run" not in tab.text("editor")
    box.expect_text("# two")
    tab.evaluate("localStorage.setItem('floatlab/mutants/tests', '# from another tab')")
    box.fill("# three")
    tab.get_by_role("button", name="Bring back earlier text 1").click()
    box.expect_text("# from another tab")


def test_back_and_forward_change_the_settings_and_leave_the_newest_code(tab):
    tab.open(f"mutants/#code={Draft(tests='# sent').packed()}")
    box = Editor(tab, "tests.py")
    tab.locator("li a[data-shows]").first.click()
    tab.settle()
    box.fill("# newer")
    link = tab.link
    tab.go_back()
    tab.wait_for_function("link => location.hash !== link", arg=link)
    assert (tab.link, box.textarea.input_value()) == (
        f"#code={Draft(tests='# newer').packed()}",
        "# newer",
    )
    box.fill("# newest")
    tab.settle()
    tab.go_forward()
    expect(tab.get_by_label("Back to predicting")).to_be_checked()
    tab.settle()
    box.expect_text("# newest")


def test_what_the_first_release_stored_opens_whole_and_outlasts_a_link(tab):
    packed = (Path(__file__).parents[1] / "apps" / "released_draft.txt").read_text().strip()
    stored = {"engine": ENGINE + "# 我的\n", "tests": "\n# mine", "shelf": packed}
    tab.goto(tab.site)
    for name, text in stored.items():
        tab.evaluate("item => localStorage.setItem(...item)", [f"floatlab/mutants/{name}", text])
    engine, tests = Editor(tab, "engine.py"), Editor(tab, "tests.py")
    tab.open(f"mutants/#code={Draft(tests='# sent').packed()}")
    tests.expect_text("# sent")
    for place, draft in [(1, Draft(stored["engine"], stored["tests"])), (2, unpack(packed))]:
        tab.get_by_role("button", name=f"Bring back earlier text {place}").click()
        tab.settle()
        tab.reload()
        engine.expect_text(draft.engine)
        tests.expect_text(draft.tests)


def test_the_plots_name_their_points_and_a_click_on_the_map_sets_the_tolerance(tab):
    tab.open("mutants/#cell=stale-input:diff-tolerant")
    error = tab.layer("LayerErrorsPlot", "dots")["y"][1]
    tab.point_at("LayerErrorsPlot", 1, error)
    expect(tab.tooltip()).to_have_text(re.compile(rf"layer\s*1\s*largest difference\s*{error}"))
    tab.point_at("ToleranceMapPlot", 1e-5, 1e-4)
    expect(tab.tooltip().filter(has_text="your tolerance")).to_contain_text("0.0001")
    tab.mouse.click(*tab.point_at("ToleranceMapPlot", 1e-3, 1e-2))
    tab.wait_for_function("location.hash.includes('atol')")
    chosen = fields_of(tab.link)
    assert [float(chosen["rtol"]), float(chosen["atol"])] == pytest.approx([1e-3, 1e-2], rel=0.15)


def test_the_page_says_so_while_the_browser_has_no_room_for_the_text(tab):
    tab.open("mutants/")
    tab.evaluate("""() => {
      for (let size = 2 ** 23; size >= 1; size /= 2) {
        try { localStorage.setItem(size, "x".repeat(size)); } catch {}
      }
    }""")
    Editor(tab, "tests.py").fill("# mine")
    assert "cannot store your text" in tab.text("own_results")
    tab.evaluate("localStorage.clear()")
    Editor(tab, "tests.py").fill("# mine again")
    assert "This browser keeps your text" in tab.text("own_results")
