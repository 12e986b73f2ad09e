"""`floatlab.app` under a real `panel serve` and in a real JupyterLab, with no internet."""

import io
import shutil
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import hosts
from floatlab.apps import PAGES
from floatlab.experiments.sums import relative_error
from floatlab.floats.summation import Summation

pytestmark = pytest.mark.browser

HAS_STAND_IN = bool(find_spec("cupy") and shutil.which("cc"))
needs_stand_in = pytest.mark.skipif(not HAS_STAND_IN, reason="needs CuPy's package, and cc")
BLUE = {"light": (0x1D, 0x5F, 0xC4), "dark": (0x7D, 0xB1, 0xFF)}
ON_GPU = hosts.STAND_IN + "import floatlab\nlab = floatlab.app('order', device='gpu')\n"
CHAPTER = """
import floatlab, panel as pn
name, link = (pn.state.session_args.get(key, [b""])[0].decode() for key in ("name", "link"))
floatlab.app(name, link=link).servable()
"""
SHOWN = """
import floatlab, sys
port = int(sys.argv[1])
origin = f"127.0.0.1:{port}"
floatlab.app("order").show(port=port, address="127.0.0.1", websocket_origin=origin, open=False)
"""
WITH_A_WIDGET = """
import panel as pn, param
from floatlab.apps.kit.markup import sentence
from floatlab.apps.kit.page import Page
from floatlab.apps.kit.section import Section, figure

class Greeting(Section):
    who = param.String("nobody")

    @figure()
    def box(self):
        return pn.widgets.TextInput.from_param(self.param.who)

    @figure("who")
    def greeting(self):
        return sentence(f"Hello, {self.who}")

class GreetingPage(Page):
    section_classes = (Greeting,)
"""


class App:
    """One display of an app, whose page is in a shadow root."""

    def __init__(self, tab, place=0):
        self.tab, self.root = tab, tab.locator("html[data-lab]").nth(place)

    def __getattr__(self, name):
        return getattr(self.root, name)

    def settle(self):
        expect(self.root).to_have_attribute("data-lab", "live", timeout=120_000)
        assert self.locator(".fault").count() == 0
        return self

    def figure(self, name):
        return self.locator(f'[data-figure="{name}"]')

    def results(self):
        return self.settle().locator(".result").all_inner_texts()

    def choose(self, label):
        self.get_by_role("radio", name=label, exact=True).first.check()
        self.settle()

    def in_plot(self, name, code, *arguments):
        """Calls JavaScript with the plot's Bokeh view, once it is drawn."""
        slot = self.settle().locator(f"[data-bokeh={name}]")
        expect(slot.locator("canvas").first).to_be_attached()
        slot.evaluate("(slot) => slot.scrollIntoView({ block: 'center', behavior: 'instant' })")
        return slot.evaluate(
            f"""async (slot, values) => {{
                const views = [...Bokeh.index.all_views()];
                const view = views.find(({{ el }}) => el?.parentNode === slot);
                for (const _frame of [1, 2, 3]) await new Promise(requestAnimationFrame);
                return ({code})(view, ...values);
            }}""",
            list(arguments),
        )

    def point_at(self, name, x, y):
        code = """({ el, frame }, x, y) => [
            el.getBoundingClientRect().x + frame.x_scale.compute(x),
            el.getBoundingClientRect().y + frame.y_scale.compute(y)]"""
        place = self.in_plot(name, code, x, y)
        self.tab.mouse.move(*place)
        return place

    def until_drawn(self, colour):
        for _attempt in range(100):
            shot = self.locator("[data-bokeh=GrowthPlot]").screenshot()
            pixels = np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"))
            if (pixels == colour).all(axis=-1).sum() > 200:
                return
            self.tab.wait_for_timeout(200)
        raise AssertionError(f"{colour} is not in the plot")


def check_order(app):
    """A control changes the sums and the slow plot, whose hover gives the CPU's exact value."""
    assert app.results() == ["= 1", "= 0"]  # 1e8 + 1 - 1e8 + 1, forward and pairwise, in FP32
    app.choose("BF16")
    assert app.results() == ["= 0", "= 1"]  # 256 + 1 + 1 - 256
    error = relative_error(Summation.of("bf16", "descending"), 1000, np)
    app.point_at("GrowthPlot", 1000, error)
    expect(app.tab.tooltip()).to_contain_text(f"terms1000relative error{error!r}")
    app.tab.mouse.move(0, 0)
    app.until_drawn(BLUE["light"])


def check_files(app, tmp_path):
    """Each file is larger than any one message to Python may be."""
    expected = np.ones(2_800_000)
    actual = expected.copy()
    actual[[5, 2_799_999]] = 2
    for role, values in {"actual": actual, "expected": expected}.items():
        np.save(tmp_path / f"{role}.npy", values)
        app.settle().locator(f'[name="open:{role}"]').set_input_files(tmp_path / f"{role}.npy")
    expect(app.settle().figure("mismatches")).to_contain_text("2 of 2,800,000 values")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("panel")


@pytest.fixture(scope="module")
def served(folder):
    scripts = {
        "chapter": CHAPTER,
        "gpu": ON_GPU + "lab.servable()",
        "widget": WITH_A_WIDGET + "GreetingPage().servable()",
    }
    with hosts.panel_serve(folder, scripts) as address:
        yield address


@pytest.fixture
def open_app(new_tab, served):
    tab = new_tab(served, reduced_motion="reduce")

    def open(path):
        tab.goto(served + path)
        return App(tab).settle()

    return open


def test_panel_serve_answers_controls_and_leaves_the_address_alone(open_app, served):
    app = open_app("chapter?name=order")
    check_order(app)
    app.get_by_role("button", name="Reset").click()
    assert app.results() == ["= 1", "= 0"]
    app.locator("a[href^='#'][data-shows]").first.click()
    assert app.results() != ["= 1", "= 0"]
    assert app.tab.url == served + "chapter?name=order"


@needs_stand_in
def test_panel_serve_computes_on_the_gpu(open_app, folder):
    app = open_app("gpu")
    expect(app.locator(".when-live")).to_have_text("Live on GPU")
    check_order(app)
    assert list(folder.glob("kernels*/*.so"))  # which the stand-in compiled, to run them


def test_show_gives_each_visitor_an_app_of_their_own(new_tab, tmp_path):
    (tmp_path / "lab.py").write_text(SHOWN)
    with hosts.running(tmp_path, "lab", "{port}") as address:
        first, second = (App(new_tab(address, reduced_motion="reduce")) for _visitor in range(2))
        for app in (first, second):
            app.tab.goto(address)
        check_order(first)
        assert second.results() == ["= 1", "= 0"]
        for app in (first, second):
            app.tab.close()


def test_a_click_on_a_point_opens_its_run(open_app):
    app = open_app("chapter?name=tolerance")
    first_dot = """({ model }) => {
        const { data } = model.renderers.find((layer) => layer.data_source.data.key).data_source;
        return [data.x[0], data.y[0], data.key[0]];
    }"""
    x, y, key = app.in_plot("CloudsPlot", first_dot)
    app.tab.mouse.click(*app.point_at("CloudsPlot", x, y))
    expect(app.locator("select[name=program]")).to_have_value(key.partition(":")[0])


def test_large_files_and_long_text_reach_python(open_app, tmp_path):
    app = open_app("chapter?name=compare")
    check_files(app, tmp_path)
    paste = """(box, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text", text);
        box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }"""
    for side, last in {"Actual": "7", "Expected": "8"}.items():
        app.get_by_label(f"{side}, as text").evaluate(paste, "1.2500000 " * 120_000 + last)
    expect(app.settle().figure("mismatches")).to_contain_text("1 of 120,001 values")


def test_what_cannot_work_in_an_app_says_so(open_app):
    app = open_app("chapter?name=mutants")
    app.get_by_role("button", name="Run", exact=True).click()
    expect(app.figure("own_results")).to_contain_text("not in a notebook or a Panel app")
    app = open_app("chapter?name=compare")
    app.get_by_role("link", name="the chapter on tolerances").click()
    expect(app.locator("#notices")).to_contain_text('floatlab.app("tolerance")')


def test_a_stock_panel_widget_works_in_a_page(open_app):
    app = open_app("widget")
    app.get_by_role("textbox").fill("<Ada>")
    app.get_by_role("textbox").press("Enter")
    expect(app.figure("greeting")).to_have_text("Hello, <Ada>")


@pytest.mark.parametrize(
    "name", [name for name in PAGES if name not in ("order", "tolerance", "compare", "mutants")]
)
def test_every_other_chapter_opens_with_its_plots(open_app, name):
    app = open_app(f"chapter?name={name}")
    expect(app.locator("h1")).to_be_visible()
    expect(app.locator("[data-bokeh]:empty")).to_have_count(0)


NOTEBOOK = [
    "import floatlab\nfloatlab.app('order')",
    ON_GPU + "lab" if HAS_STAND_IN else "floatlab.app('order')",
    "floatlab.app('compare')",
    """
from floatlab.compare.report import compare
from floatlab.compare.work import finish
from floatlab.experiments.outputs import sample
finish(compare(sample("layers").request()))
""",
    """
from floatlab.mutation.generator import generate_mutants
from floatlab.mutation.runner import Matrix, kill_matrix
source = "def double(x):\\n    return x * 2\\n"
def at_three(module):
    assert module.double(3) == 6, "<b>not six</b>"
Matrix(["three"], list(kill_matrix(source, generate_mutants(source), {"three": at_three})))
""",
]
HOST_STYLE = """["body", ".jp-Cell", "button"]
    .map((part) => getComputedStyle(document.querySelector(part)))
    .map(({ font, color, background }) => [font, color, background])"""


def test_jupyterlab_shows_apps_that_keep_apart_and_rich_results(new_tab, tmp_path):
    def run_cell(place):
        tab.evaluate(
            """(place) => {
                jupyterapp.shell.currentWidget.content.activeCellIndex = place;
                return jupyterapp.commands.execute("notebook:run-cell").then(() => {});
            }""",
            place,
        )
        return tab.locator(".jp-Cell").nth(place)

    with hosts.jupyter_lab(tmp_path, NOTEBOOK) as (address, path):
        tab = new_tab(address, reduced_motion="reduce")
        tab.goto(address + path)
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        tab.wait_for_function(f"{kernel}?.status === 'idle'", timeout=180_000)
        before = tab.evaluate(HOST_STYLE), tab.url

        run_cell(0)
        first = App(tab, 0)
        check_order(first)
        run_cell(1)
        second = App(tab, 1)
        expect(second.locator(".when-live")).to_have_text(
            "Live on GPU" if HAS_STAND_IN else "Live on CPU"
        )
        check_order(second)
        assert bool(list(tmp_path.glob("kernels*/*.so"))) == HAS_STAND_IN
        box = second.locator("[name=values]")
        box.fill("")
        box.press_sequentially("1, 2, 3")  # each digit is one of Jupyter's shortcuts
        expect(second.locator(".result")).to_have_text(["= 6", "= 6"])
        assert first.results() == ["= 0", "= 1"]
        assert tab.locator(".jp-CodeCell").count() == len(NOTEBOOK)
        assert (tab.evaluate(HOST_STYLE), tab.url) == before

        run_cell(2)
        check_files(App(tab, 2), tmp_path)

        report = run_cell(3).frame_locator("iframe")
        expect(report.locator(".verdict")).to_contain_text("Bug")
        expect(report.locator("[data-bokeh=GapPlot] canvas").first).to_be_visible()
        matrix = run_cell(4).frame_locator("iframe")
        matrix.get_by_role("radio").first.check()
        expect(matrix.locator("[data-mutant]:visible")).to_contain_text("<b>not six</b>")
        frame = tab.locator(".jp-Cell iframe").last.element_handle()
        fits = "(frame) => frame.contentDocument.body.scrollHeight <= frame.clientHeight"
        tab.wait_for_function(fits, arg=frame)

        tab.evaluate(
            "void jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
        )
        expect(matrix.locator("html")).to_have_attribute("data-theme", "dark")
        run_cell(1)  # a cell that is run again gets a new app
        App(tab, 1).settle().until_drawn(BLUE["dark"])
        frame.scroll_into_view_if_needed()
        tab.wait_for_function(fits, arg=frame)  # Jupyter hid it during the change
        tab.close()  # before its server stops, which it would report
    # On a busy machine JupyterLab warns of its own plugins.
    tab.faults[:] = [fault for fault in tab.faults if not fault.startswith("Plugin @jupyterlab/")]
