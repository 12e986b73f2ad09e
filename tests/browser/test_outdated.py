"""On every page, a result whose input was refused or has changed is marked as out of date."""

import io

import pytest
from PIL import Image, ImageChops
from playwright.sync_api import expect

from editing import Editor
from floatlab.apps import PAGES, page_class

pytestmark = pytest.mark.browser

# Links that bring out the boxes which a page does not start with.
MORE_BOXES = {
    "order": "preset=random",
    "mutants": "ran=1",
    "flips": "text=own&own=VGhlIHNoaXA",
    "sampling": "before=9,8,9,10,9&after=5,4,6,5,5",
    "scoring": "source=own",
    "compare": "actual=1.5,2.5,3.5&expected=1.5,2.5,3.25",
}
HOLDS = {"typed": "own"}  # a box that is not named after its field
RESULTS_LEFT = {"edit:inputs": 0, "edit:a": 1, "edit:b": 1}  # formula/ takes the others away
BAD_TEXTS = ["[[1, x", "数" * 200_000]
VISIT = """(href) => document.body.appendChild(Object.assign(document.createElement("a"), { href }))
  .click()"""
BOXES = "main :is([type=text], textarea):not([data-keep])"
ENTER = """([selector, text]) => {
  const box = document.querySelector(selector);
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}"""
ON_SHOW = """[...document.querySelectorAll("main [data-figure]")]
  .filter((slot) => slot.offsetHeight)"""
BESIDE = """(box) => [...box.closest("figure").querySelectorAll("[data-figure]:has(.says)")]
  .map((slot) => slot.dataset.figure)"""
REFUSED, PENDING = "Out of date: an input was refused", "Out of date: waiting for the new result"
CHANGED = "Out of date: the input has changed since this run"


def enter(tab, box, text):
    tab.evaluate(ENTER, [box, text])
    tab.settle()


def labels(tab):
    """By figure on show: why it is out of date, or None."""
    return dict(tab.evaluate(f"{ON_SHOW}.map((s) => [s.dataset.figure, s.dataset.outdated])"))


def outdated(tab):
    return {name for name, label in labels(tab).items() if label}


def expect_label(figure, text):
    """On the screen, and for a screen reader."""
    expect(figure).to_have_attribute("data-outdated", text)
    shown = "slot => getComputedStyle(slot, '::before').visibility === 'visible'"
    figure.page.wait_for_function(shown, arg=figure.element_handle())
    tree = figure.page.context.new_cdp_session(figure.page).send("Accessibility.getFullAXTree")
    assert text in [node.get("name", {}).get("value") for node in tree["nodes"]]


def test_a_refused_text_in_any_box_of_any_page_marks_its_results_until_it_is_mended(tab):
    """The random walk of tests/apps holds that a figure names every field that moves it."""
    tab.open("")
    tried, unmarked = set(), []
    for name in PAGES[1:]:
        page, link = page_class(name)(), MORE_BOXES.get(name, "")
        tab.evaluate(VISIT, f"{tab.site}{name}/#{link}")
        tab.wait_for_selector(f"body.{name}-page")
        tab.settle()
        boxes = tab.locator(BOXES).evaluate_all("all => all.map((box) => [box.name, box.value])")
        for field, good_text in dict(boxes).items():
            box = f"{BOXES}[name='{field}']"
            for bad_text in BAD_TEXTS:
                enter(tab, box, bad_text)
                if tab.locator("[aria-invalid]").count():
                    tried.add((name, field))
                    moved = page.dependents(HOLDS.get(field, field))
                    moved += tab.locator(box).first.evaluate(BESIDE)
                    shown = labels(tab)
                    unmarked += [
                        (name, field, f) for f in moved if shown.get(f, REFUSED) != REFUSED
                    ]
                    assert moved, (name, field)
                    break
                if name == "formula" and field in RESULTS_LEFT:
                    assert len(tab.results()) == RESULTS_LEFT[field]
                    break
            else:
                assert (name, field) == ("mutants", "opening"), "only this takes any text"
            enter(tab, box, good_text)
            assert outdated(tab) == set(), (name, field)
    assert unmarked == []
    assert len(tried) >= 40


def test_a_refusal_marks_only_what_depends_on_it_and_only_while_its_box_is_on_show(tab):
    tab.open("sampling/#before=9,8,9,10,9&after=5,4,6,5,5")
    tab.locator("textarea[name=after]").fill("5, 4, [oops")
    expect_label(tab.figure("speedup"), REFUSED)
    assert outdated(tab) == {"speedup"}
    expect(tab.locator("#voice")).to_have_text(REFUSED)
    tab.choose("Simulated")
    tab.settle()
    assert outdated(tab) == set()


def test_typing_through_a_bad_value_neither_flashes_nor_moves_anything(tab):
    tab.open("tolerance/")
    box = tab.locator("[type=text][name=rtol]").first
    box.fill("1")
    tab.settle()
    tab.clock.install()  # or a busy machine would pass for a reader who has stopped typing
    tab.clock.pause_at(tab.evaluate("Date.now() / 1000 + 10"))
    place = tab.figure("picture").bounding_box()
    for key in "e-":
        box.press(key)
        tab.clock.run_for(700)
        tab.settle()
        expect(box).to_have_attribute("aria-invalid", "true")
        assert (outdated(tab), tab.figure("picture").bounding_box()) == (set(), place)
    tab.clock.run_for(700)
    assert outdated(tab) == {"picture", "pair_assertion", "rules"}
    expect(tab.locator(".problem").filter(has_text="1e-").first).to_be_visible()


def test_a_result_is_marked_before_python_arrives_and_while_it_computes(tab):
    release = tab.hold_python_back()
    tab.goto(tab.site + "order/#preset=random&longest=1000000")
    expect_label(tab.figure("story"), PENDING)
    tab.evaluate("""() => new MutationObserver(() => {
      const growth = document.querySelector("[data-figure=error_growth]");
      if (!document.querySelector("[data-figure=story]").dataset.outdated && growth.ariaBusy) {
        (window.seen ??= new Set()).add(growth.dataset.outdated);
      }
    }).observe(document.body, { attributes: true, subtree: true })""")
    release()
    tab.settle()
    assert (tab.evaluate("[...seen]"), outdated(tab)) == ([PENDING], set())


def test_the_editors_results_are_marked_while_the_code_or_the_format_differs(tab):
    tab.open("mutants/#ran=1")
    results, tests = tab.figure("own_results"), Editor(tab, "tests.py")
    tab.get_by_role("button", name="Run", exact=True).click()
    tab.settle()
    original = tests.textarea.input_value()
    for change, undo in [
        (lambda: tests.fill("# other"), lambda: tests.fill(original)),
        (lambda: tab.choose("BF16"), lambda: tab.choose("FP32")),
    ]:
        assert outdated(tab) == set()
        change()
        expect_label(results, CHANGED)
        undo()
        tab.settle()
    assert outdated(tab) == set()


def test_the_projector_shows_nothing_of_the_last_answer_under_the_next_question(tab):
    tab.open("mutants/?view=projector&slide=4&answer=1")
    on_show = """() => [...document.querySelectorAll("[data-figure=tolerance_map] *")]
      .filter((each) => each.checkVisibility({ visibilityProperty: true })).length"""
    assert tab.evaluate(on_show) > 0
    # To the next question and its answer, in one task, so that Python cannot answer in between.
    press = "document.querySelector('[data-tool=forward]').click()"
    assert tab.evaluate(f"() => ({press}, {press}, ({on_show})())") == 0
    assert "BF16" in tab.text("map_settings")
    expect(tab.figure("tolerance_map").locator(".says")).to_be_visible()


def test_an_old_result_is_not_downloaded_and_its_image_carries_the_label(tab):
    def image():
        with tab.expect_download() as saving:
            tab.locator("#places [data-share=image]").click()
        return Image.open(io.BytesIO(saving.value.path().read_bytes())).convert("RGB")

    tab.open("compare/#actual=1.5,2.5,3.5&expected=1.5,2.5,3.25")
    fresh, downloads = image(), []
    tab.locator("[type=text][name=rtol]").fill("oops")
    expect_label(tab.figure("save"), REFUSED)
    old = image()
    ink = Image.new("RGB", old.size, (0x1E, 0x23, 0x29))
    inked = [ImageChops.difference(each, ink).convert("L").histogram()[0] for each in (fresh, old)]
    assert inked[1] > inked[0] + 10_000  # the label's ground

    tab.on("download", lambda download: downloads.append(download))
    tab.get_by_role("link", name="Save as JSON").click()
    expect(tab.locator("#notices")).to_have_text(REFUSED)
    assert downloads == []


def test_a_refused_file_marks_the_result_of_the_one_before_until_the_notice_is_dismissed(tab):
    tab.open("hardware/")
    file = {"name": "r.json", "mimeType": "application/json", "buffer": b"{"}
    tab.set_input_files("[type=file]", file)
    expect_label(tab.figure("measured"), REFUSED)
    tab.get_by_role("button", name="Dismiss").click()
    assert outdated(tab) == set()
