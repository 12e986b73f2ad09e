"""Running and editing a figure's code, and the workers that do it."""

import pytest
from playwright.sync_api import expect

from editing import Editor
from floatlab.sandbox import script
from floatlab.sandbox.jobs import job_text

pytestmark = pytest.mark.browser

# A sandbox with no Python page behind it. `ask` gives a job's last report.
DRIVE = """async () => {
  const script = document.querySelector("script[src$='wire.js']").src;
  const { sandbox } = await import(new URL("sandbox.js", script));
  let [id, onReport] = [0, null];
  const want = sandbox((name, text) => name === `report:${id}` && onReport(JSON.parse(text)));
  window.ask = ([request, until]) => new Promise((done) => {
    onReport = (report) => (report[until] || report.stopped) && done(report);
    want({ id: ++id, request, seconds: 20, warm: true });
  });
}"""


def open_editor(tab, figure):
    """By keyboard. Returns the fold."""
    fold = tab.figure(figure).locator("details.code")
    fold.get_by_text("The code", exact=True).press("Enter")
    fold.get_by_role("button", name="Run and edit").press("Enter")
    expect(fold.locator(".editor")).to_be_visible()
    tab.settle()
    return fold


def test_an_edit_runs_shows_its_error_is_stopped_and_outlasts_the_figure(tab):
    tab.clock.install()
    tab.open("order/#values=1e8,1,-1e8,1&a=forward&b=pairwise")
    assert len(tab.workers) == 1
    fold = open_editor(tab, "story")
    output, run = fold.locator(".output"), fold.get_by_role("button", name="Run", exact=True)
    expect(output.locator("pre")).to_have_text("1.0 0.0")
    expect(run).to_be_focused()

    editor = Editor(tab, "code.py")
    editor.show().content.press("ControlOrMeta+a")
    huge = "import numpy as np\nprint('<b>hi</b>')\nnp.ones(200_000_000)"
    tab.keyboard.insert_text(huge)
    run.click()
    expect(fold.locator(".annotation.error")).to_contain_text("MemoryError")
    expect(editor.content.locator(".has-error")).to_have_text("np.ones(200_000_000)")
    expect(output.locator("pre")).to_have_text("<b>hi</b>")

    endless = "print('before')\nwhile True: pass"
    editor.fill(endless)
    run.click()
    expect(output.locator("pre")).to_have_text("before")
    tab.clock.fast_forward(60_000)
    expect(output).to_contain_text("Stopped after 60 seconds")

    # The figure's other parts come and go, and it is still the same editor, with its history.
    tab.evaluate("location.hash = 'preset=random&size=5000&format=bf16'")
    expect(tab.figure("story")).to_contain_text("first 4,096 terms")
    editor.expect_text(endless)
    fold.get_by_role("button", name="Back to the figure's code").click()
    expect(fold.locator(".cm-content")).to_contain_text("random_terms(5000")
    fold.locator(".cm-content").press("ControlOrMeta+z")
    editor.expect_text(endless)
    tab.turn_to("bits")
    tab.turn_to("order")
    editor.expect_text(endless)


def test_it_runs_the_model_offline_in_an_embed_on_a_phone(new_tab):
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    tab = new_tab(service_workers="allow", **phone)
    tab.open("")
    tab.wait_for_selector("html[data-offline=saved]")
    tab.context.set_offline(True)
    tab.open("bits/?embed=inspector")
    fold = open_editor(tab, "inspector")
    expect(fold.locator(".output pre")).to_contain_text("0.1")
    fold.locator(".cm-content").press("ControlOrMeta+a")
    tab.keyboard.insert_text(
        "from floatlab.model.weights import trained_weights\n"
        "from floatlab.floats.formats import FORMATS\n"
        "print(trained_weights(FORMATS['fp32'])['router'].shape)"
    )
    fold.get_by_role("button", name="Run", exact=True).tap()
    expect(fold.locator(".output pre")).to_have_text("(48, 16, 4)")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_warm_runs_share_a_worker_until_one_changes_it_or_hangs(tab):
    def ask(code, until="done"):
        job = job_text(script.reports, {"code": f"import math\n{code}"})
        return tab.evaluate("(job) => ask(job)", [job, until])["printed"]

    tab.open("")
    tab.evaluate(DRIVE)
    # A file at the root of the worker's own file system tells which one it is.
    assert ask("x = 1\nopen('/mark', 'w').write('first')") == ""
    assert ask("print('x' in dir(), open('/mark').read())") == "False first\n"
    ask("math.pi = 3")
    assert ask("print(math.pi)") == "3.141592653589793\n"
    ask("while True: pass", until="began")
    assert ask("print(2)") == "2\n"
