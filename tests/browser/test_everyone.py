"""Touch, keyboard and screen readers; and a random walk, which `FLOATLAB_STEPS=30` makes longer."""

import os
import tarfile
from functools import cache

import pytest
from playwright.sync_api import expect

from editing import Editor
from floatlab.apps import MODEL_PAGES, PAGES
from floatlab.bundle.runtime import Pin, fetch
from floatlab.i18n import LANGUAGES
from walk import Chooser, controls_of

pytestmark = pytest.mark.browser

AXE = Pin(
    "axe-core",
    "4.14.1",
    "axe-core-4.14.1.tgz",
    "e6b0ce02b84d892e2e33e403485e7f3d6c29e2be6df65daf44d89ba564139745",
)
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "reduced_motion": "reduce"}
STEPS = int(os.environ.get("FLOATLAB_STEPS", "6"))

AUDIT = """async (options) => {
  document.querySelectorAll("main details").forEach((fold) => (fold.open = true));
  scrollTo({ top: 0, behavior: "instant" });
  const { violations } = await axe.run({ ...options, resultTypes: ["violations"] });
  const found = violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes: [{ html, failureSummary }] }) => `${id}: ${html} ${failureSummary}`);
  const { scrollWidth, clientWidth } = document.documentElement;
  return scrollWidth > clientWidth ? [...found, "it scrolls sideways"] : found;
}"""
# Gives whether the control could take the focus: a hidden one cannot.
USE = """([kind, name, text]) => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const named = all("main [name]").filter((each) => each.name === name);
  const [from, to] = text.split(",").map(Number);
  const control = {
    link: () => all("main a").find((a) => a.getAttribute("href") === text) ?? all("#reset")[0],
    move: () => all("[data-move]")[from],
    click: () => all(`[data-on-click="${name}"]`)[0],
    radio: () => named.find((each) => each.value === text),
    button: () => named.find((each) => each.value === text),
  }[kind]?.() ?? named.find((each) => each.type !== "file" && each.type !== "button");
  control.focus();
  const focused = document.activeElement === control;
  const send = (Type, type, more) =>
    control.dispatchEvent(new Type(type, { bubbles: true, ...more }));
  if (kind === "move") send(KeyboardEvent, "keydown", { key: to > from ? "ArrowDown" : "ArrowUp" });
  else if (kind === "click") send(CustomEvent, "action", { detail: [name, text] });
  else if (["text", "range", "select"].includes(kind)) {
    control.value = text;
    send(Event, "input");
  } else control.click();
  return focused;
}"""
REMEMBER = """addEventListener("redraw", ({ target, detail }) => (target.sent = detail))"""
# The figures whose elements, or whose controls' states, are not what Python last sent.
UNLIKE_PYTHON = """() => [...document.querySelectorAll("[data-figure]")].filter((slot) => {
  if (slot.sent === undefined) return false;
  const [shown, sent] = [slot.cloneNode(true), slot.cloneNode()];
  sent.innerHTML = slot.sent;
  for (const fold of [shown, sent].flatMap((each) => [...each.querySelectorAll("details")])) {
    fold.open = false;
  }
  for (const own of shown.querySelectorAll("[data-own]")) own.replaceChildren();
  const states = (form) => [...form.elements].map(({ value, checked }) => [value, checked]).join();
  return !shown.isEqualNode(sent) || states(slot) !== states(sent);
}).map((slot) => slot.dataset.figure)"""
FIGURES = """Object.fromEntries([...document.querySelectorAll("[data-figure]")]
  .map((slot) => [slot.dataset.figure, slot.innerHTML]))"""


@cache
def axe_source():
    with tarfile.open(fetch(AXE)) as archive:
        return archive.extractfile("package/axe.min.js").read().decode()


def audit(tab, translated=False):
    """A translation has the same elements and colours, so only its layout is judged."""
    if tab.evaluate("typeof axe") == "undefined":
        tab.evaluate(axe_source())
    if translated:
        return tab.evaluate(AUDIT, {"runOnly": ["target-size", "scrollable-region-focusable"]})
    found = tab.evaluate(AUDIT, {"rules": {"target-size": {"enabled": True}}})
    tab.emulate_media(color_scheme="dark")
    found += tab.evaluate(AUDIT, {"runOnly": ["color-contrast", "link-in-text-block"]})
    tab.emulate_media(color_scheme="light")
    return found


def test_axe_finds_nothing_serious_on_any_page_in_either_theme_or_language(new_tab):
    tab, found = new_tab(**PHONE), {}
    tab.do_without_python()
    for language in LANGUAGES:
        for name in PAGES:
            path = f"{language}/{name}/".removeprefix("en/").removesuffix("home/")
            tab.goto(tab.site + path)
            found[path] = audit(tab, translated=language != "en")
    assert not any(found.values()), str(found)


def test_axe_finds_nothing_serious_in_an_editor_with_marks_and_its_search_open(new_tab):
    tab = new_tab(**PHONE)
    tab.open("mutants/")
    Editor(tab, "engine.py").show()
    editor = Editor(tab, "tests.py")
    editor.fill("def test_a(): assert 0, 'no' # a\ndef test_b(): assert 1 / 0, 'no' # b")
    tab.get_by_role("button", name="Run", exact=True).click()
    tab.settle()
    editor.content.press("ControlOrMeta+f")
    expect(editor.content.locator(".annotation")).to_have_count(2)
    assert audit(tab) == []


def test_a_random_walk_leaves_every_page_as_python_drew_it_and_accessible(new_tab):
    tab, found = new_tab(**PHONE), {}
    tab.open("")
    tab.evaluate(REMEMBER)
    for name in PAGES:
        if name != "home":
            tab.turn_to(name)
        chooser = Chooser(0)
        for step in range(STEPS // 2 if name in MODEL_PAGES else STEPS):
            controls = controls_of(name, tab.evaluate(FIGURES))
            control, text = chooser.next([c for c in controls if c.kind not in ("file", "bytes")])
            print(name, control.name, repr(text[:200]))  # the way to a failure
            focused = tab.evaluate(USE, [control.kind, control.name, text])
            if control.name == "sweep" and text:  # it would take minutes
                tab.locator("[name=sweep][value='']").click()
            if step % 3:  # or else the next input meets unfinished work
                tab.settle()
                assert tab.evaluate(UNLIKE_PYTHON) == []
                assert not (focused and tab.evaluate("document.activeElement === document.body"))
        # Every audit meets a refused entry, and the first thing to try.
        for link in tab.locator("main > ul a[href^='#']").all()[:1]:
            link.click()
        for box in tab.locator("main [type=text]:visible").all()[-1:]:
            box.fill("no number " * 40)
        tab.settle()
        found[name] = audit(tab)
    assert not any(found.values()), str(found)


def test_the_keyboard_reaches_everything_and_results_are_announced_once(tab):
    tab.open("bits/")
    press, voice = tab.keyboard.press, tab.locator("#voice")
    press("Tab")
    expect(tab.get_by_role("button", name="Skip to the chapter")).to_be_in_viewport()
    press("Enter")
    press("Tab")
    assert tab.evaluate("document.activeElement.closest('figure')?.id") == "settings"

    tab.get_by_role("button", name="BF16 bit 15").focus()
    for key in ("ArrowRight", "Enter"):
        press(key)
    expect(voice).to_contain_text("It overflows FP16")
    press("Tab")
    expect(tab.get_by_role("button", name="E4M3 bit 7")).to_be_focused()

    tab.get_by_role("link", name="Store 70000").press("Enter")
    expect(tab.locator("#settings")).to_be_focused()
    expect(voice).to_contain_text("70,000")

    tab.evaluate("""() => {
      window.said = [];
      new MutationObserver(() => said.push(voice.textContent)).observe(voice, { childList: true });
    }""")
    tab.get_by_role("button", name="Test all").press("Enter")
    expect(tab.figure("exhaustive")).to_contain_text("tested so far")
    tab.wait_for_timeout(1500)  # while it streams
    press("Enter")
    expect(voice).to_contain_text("Stopped after")
    assert len(tab.evaluate("said")) == 1

    tab.turn_to("mutants")
    tab.get_by_label("Run the tests").press("Space")  # it shows results that were hidden
    expect(voice).to_contain_text("Every bug caught and no false alarm")
    Editor(tab, "tests.py").show().content.focus()
    press("Tab")
    expect(tab.get_by_role("button", name="Run", exact=True)).to_be_focused()

    tab.turn_to("compare")
    tab.get_by_role("button", name="Make the sample's report").press("Enter")  # it is replaced
    tab.settle()
    press("Tab")
    expect(tab.get_by_role("link", name="Save as a page")).to_be_focused()
