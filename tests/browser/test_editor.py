"""The code editor: loading, typing, undo, the keyboard, annotations, phones and the projector."""

import os
import re
import subprocess
import sys
from subprocess import PIPE

import pytest
from playwright.sync_api import expect

from editing import Editor
from floatlab.apps.kit.editor import Annotation, code_editor
from floatlab.apps.mutants.draft import Draft
from floatlab.mutation.own import EXAMPLE_TESTS
from floatlab.mutation.versions import ENGINE

pytestmark = pytest.mark.browser

NEXT_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
COLOUR_OF = """(element, name) => {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(${name})`;
  const colours = [element, probe].map((each) => getComputedStyle(each).color);
  probe.remove();
  return colours;
}"""
# An editor in a shadow root, with no chapter and no Python behind it.
MOUNT = """async (markup) => {
  const sheets = [...document.querySelectorAll("link[rel=stylesheet]")];
  const root = document.querySelector("main").attachShadow({ mode: "open" });
  root.innerHTML = markup;
  root.prepend(...sheets.map((link) => link.cloneNode()));
  window.heard = [];
  root.addEventListener("input", ({ target: box }) => box.name && heard.push(box.value));
  (await import(new URL("editor.js", sheets[0].href))).watchEditors(root);
}"""


def downloads_of_codemirror(tab):
    found = []
    tab.on("request", lambda request: "codemirror" in request.url and found.append(request.url))
    return found


def run_button(tab):
    return tab.get_by_role("button", name="Run", exact=True)


def test_it_loads_only_near_the_screen_and_moves_nothing(tab):
    fetched = downloads_of_codemirror(tab)
    tab.open("mutants/")
    tab.evaluate(NEXT_FRAMES)
    assert fetched == []
    places = """() => [...document.querySelectorAll(".editor, .editor > .keys, main > *")]
      .map(({ offsetTop, offsetHeight }) => [offsetTop, offsetHeight])"""
    before = tab.evaluate(places)
    Editor(tab, "engine.py").show()
    Editor(tab, "tests.py").show()
    assert (tab.evaluate(places), len(fetched)) == (before, 1)
    licences = tab.request.get(tab.site + "licenses.txt").text()
    assert all(name in licences for name in ("@codemirror/view", "@lezer/python", "w3c-keyname"))


def test_it_waits_for_python_and_keeps_what_was_typed_and_where(tab):
    fetched, release = downloads_of_codemirror(tab), tab.hold_python_back()
    tab.goto(tab.site + "mutants/")
    tab.get_by_role("button", name="softmax", exact=True).click()
    selected = "box => box.value.slice(box.selectionStart, box.selectionEnd)"
    assert Editor(tab, "engine.py").textarea.evaluate(selected).startswith("def softmax(")
    editor = Editor(tab, "tests.py")
    editor.textarea.fill("# ac")
    editor.textarea.press("ArrowLeft")
    tab.evaluate(NEXT_FRAMES)
    assert fetched == []
    release()
    expect(editor.content).to_be_focused()
    tab.keyboard.type("b")
    editor.expect_text("# abc")
    tab.settle()
    tab.reload()
    editor.expect_text("# abc")


def test_a_native_server_without_node_says_so_and_keeps_the_plain_box(new_tab, tmp_path):
    command = [sys.executable, "-m", "floatlab", "serve", "--port", "0", "--device", "cpu"]
    bare = os.environ | {"PATH": str(tmp_path), "FLOATLAB_CACHE": str(tmp_path)}
    with subprocess.Popen(command, env=bare, stdout=PIPE, stderr=PIPE, text=True) as server:
        try:
            tab = new_tab(re.search(r"http://\S+/", server.stdout.readline())[0])
            tab.open("mutants/")
            editor = Editor(tab, "tests.py")
            with tab.expect_response("**/codemirror.js") as response:
                editor.frame.scroll_into_view_if_needed()
            editor.textarea.fill("# typed")
            assert (response.value.status, tab.link[:8]) == (404, "#code=1.")
            tab.close()
        finally:
            server.terminate()
        assert re.search("stays a plain box: .* needs Node", server.stderr.read())
    tab.faults[:] = [fault for fault in tab.faults if "404" not in fault]


def test_typing_indents_and_the_keyboard_can_always_leave(tab):
    tab.open("mutants/")
    editor, press = Editor(tab, "tests.py").show(), tab.keyboard.press
    expect(editor.frame.get_by_text("press Esc, then Tab")).to_be_visible()
    tab.get_by_text("What a test may ask for").focus()
    press("Tab")
    expect(editor.content).to_be_focused()
    press("Tab")  # only passing through
    expect(run_button(tab)).to_be_focused()
    editor.expect_text(EXAMPLE_TESTS)

    editor.content.click()
    press("ControlOrMeta+a")
    tab.keyboard.type("def p(x):\nif x:\npass\nelse:\nx")
    for key in ("Tab", "#", "Enter", "Shift+Tab", "y"):
        press(key)
    typed = "def p(x):\n    if x:\n        pass\n    else:\n        x   #\n    y"
    editor.expect_text(typed)
    assert tab.get_attribute("html", "data-view") is None  # P is also the projector's key
    press("Escape")
    press("Tab")
    expect(run_button(tab)).to_be_focused()
    editor.expect_text(typed)

    editor.content.press("ControlOrMeta+f")
    tab.keyboard.type("pass")
    editor.frame.get_by_label("Replace with").press_sequentially("return")
    editor.frame.get_by_role("button", name="Replace all").click()
    editor.expect_text(typed.replace("pass", "return"))
    tab.settle()
    expect(tab.locator("#notice")).to_be_hidden()  # Python heard nothing of the search


def test_undo_brings_back_what_a_button_replaced_even_before_codemirror_came(tab):
    held = []
    tab.context.route("**/codemirror.js", lambda route: held.append(route))
    tab.open("mutants/")
    editor, start_over = Editor(tab, "tests.py"), tab.get_by_role("button", name="Start over")
    with tab.expect_request("**/codemirror.js"):
        editor.frame.scroll_into_view_if_needed()
    editor.textarea.fill("# first")
    start_over.click()
    expect(editor.textarea).to_have_value(EXAMPLE_TESTS)
    held[0].continue_()
    tab.context.unroute("**/codemirror.js")
    editor.fill("# second")
    start_over.click()
    editor.expect_text(EXAMPLE_TESTS)
    for earlier in ("# second", EXAMPLE_TESTS, "# first"):
        editor.content.press("ControlOrMeta+z")
        editor.expect_text(earlier)
    tab.settle()
    tab.reload()
    editor.expect_text("# first")


def test_it_scrolls_to_what_a_link_changed_before_and_after_codemirror_came(tab):
    def link_marking(function):
        return "#code=" + Draft(ENGINE.replace(function, f"# here\n{function}")).packed()

    tab.open("mutants/" + link_marking("def softmax"))
    editor = Editor(tab, "engine.py").show()
    expect(editor.line("def softmax")).to_be_in_viewport()
    tab.evaluate("link => (location.hash = link)", link_marking("def mix_experts"))
    expect(editor.line("def mix_experts")).to_be_in_viewport()


def test_errors_and_failed_assertions_show_at_their_lines(tab):
    tab.open("mutants/")
    engine, tests = Editor(tab, "engine.py"), Editor(tab, "tests.py")
    engine.fill(ENGINE + "1 +\n")
    engine.content.press("ControlOrMeta+Home")
    run_button(tab).click()
    tab.settle()
    expect(engine.show().content.locator(".has-error")).to_have_text("1 +")
    expect(engine.content.locator(".annotation")).to_have_text("SyntaxError: invalid syntax")
    expect(engine.content.locator(".annotation")).to_be_in_viewport()
    engine.fill(ENGINE)
    tests.fill("def test_a():\n    assert 0, '<b>no</b>'\ndef test_b():\n    [][0]\n")
    run_button(tab).click()
    tab.settle()
    expect(tests.content.locator(".has-assertion + .annotation")).to_have_text(
        "Fails for reordered, weight-twice, skipped-expert, stale-input: <b>no</b>"
    )
    expect(tests.content.locator(".has-error + .annotation")).to_contain_text("IndexError")
    tab.get_by_role("button", name="tests.py, line 4").click()
    tab.keyboard.type("pass")
    expect(tests.content.locator(".cm-line").nth(3)).to_have_text("    pass")
    expect(tab.locator(".annotation")).to_have_count(0)


def test_on_a_phone_buttons_stand_in_for_keys_and_speak_the_pages_language(new_tab):
    tab = new_tab(viewport={"width": 320, "height": 640}, has_touch=True, is_mobile=True)
    tab.open("zh/mutants/")
    editor = Editor(tab, "tests.py")
    line = "x = " + "1 + " * 40 + "1"
    editor.fill(line)
    expect(editor.content).to_have_css("font-size", "16px")
    assert tab.evaluate("document.documentElement.scrollWidth") == 320
    editor.frame.locator(".cm-scroller").tap()
    for label, text in {"缩进": "    " + line, "撤销": line, "重做": "    " + line}.items():
        editor.frame.get_by_role("button", name=label, exact=True).tap()
        expect(editor.textarea).to_have_value(text)
        expect(editor.content).to_be_focused()
    editor.frame.get_by_role("button", name="减少缩进").tap()
    expect(editor.textarea).to_have_value(line)
    editor.content.press("ControlOrMeta+f")
    expect(editor.frame.get_by_role("button", name="全部替换")).to_be_visible()


def test_its_colours_are_the_pages_and_the_projector_leaves_it_the_keys(tab):
    tab.open("mutants/")
    editor, colours = Editor(tab, "tests.py").show(), []

    def note_colour():
        keyword, palette = editor.content.get_by_text("assert").evaluate(COLOUR_OF, "--a")
        assert keyword == palette
        colours.append(keyword)

    note_colour()
    tab.emulate_media(color_scheme="dark")
    note_colour()
    tab.open("mutants/?view=projector&figure=editor")
    editor.show()
    note_colour()
    assert len(set(colours)) == 3
    editor.line("import numpy").click()
    tab.keyboard.type(" # fpq")
    for key in ("ArrowLeft", "!", "Escape", "Tab"):
        tab.keyboard.press(key)
    editor.expect_text(EXAMPLE_TESTS.replace("as np", "as np # fp!q"))
    expect(run_button(tab)).to_be_focused()
    assert "view=projector&figure=editor" in tab.url


def test_it_needs_no_chapter_and_works_in_a_shadow_root(tab):
    tab.do_without_python()
    tab.goto(tab.site)
    values = [Annotation(2, "= 0.30000000000000004", "value"), Annotation(99, "no such line")]
    tab.evaluate(MOUNT, code_editor("formula", "f.py", "x = 0.1\nx + 0.2", annotations=values))
    editor = Editor(tab, "f.py").show()
    expect(editor.line("x + 0.2").locator(".annotation")).to_have_text("= 0.30000000000000004")
    editor.line("x = 0.1").click()
    tab.keyboard.type("5")
    expect(editor.textarea).to_have_value("x = 0.15\nx + 0.2")
    assert tab.evaluate("heard") == ["x = 0.15\nx + 0.2"]
