"""Plain Bokeh figures and stock Panel widgets work on the static site, or else stop the build.

The tests add stock_chapter/ to a copy of the project as its only chapter, and build that.
"""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from floatlab.apps.kit.assets import SITE
from floatlab.bundle.static import file_server
from floatlab.i18n import LANGUAGES

pytestmark = pytest.mark.browser

CHAPTER = Path(__file__).with_name("stock_chapter").joinpath("page.py").read_text()
PROSE = "# Stock\n\nA chapter for tests.\n\n{{ widgets curve rebuilt total log }}\n"


def build(folder, chapter):
    package = shutil.copytree(SITE.parent / "py/floatlab", folder / "py/floatlab")
    shutil.copytree(SITE, folder / "site")
    with (package / "apps/__init__.py").open("a") as contents:
        contents.write('CONTENTS, PAGES = {"stock": "Tests"}, ("stock",)\n')
    (package / "apps/stock").mkdir()
    (package / "apps/stock/__init__.py").touch()
    (package / "apps/stock/page.py").write_text(chapter)
    for language in LANGUAGES:
        (folder / f"site/{language}/stock.md").write_text(PROSE)
        (folder / f"site/{language}/demos/stock.md").touch()
    command = [sys.executable, "-m", "floatlab", "build", folder / "built"]
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def stock_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    built = build(folder, CHAPTER)
    assert built.returncode == 0, built.stderr
    with file_server(folder, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/built/"
        server.shutdown()


def test_a_plain_bokeh_figure_is_drawn_before_python_arrives(new_tab, stock_site):
    tab = new_tab(stock_site)
    tab.do_without_python()
    tab.goto(stock_site + "stock/")
    expect(tab.figure("curve").locator("canvas").first).to_be_visible()


def test_stock_widgets_drive_a_plain_bokeh_figure_a_pane_and_markup(new_tab, stock_site):
    """The tab fails on any request that leaves the site, and on any warning in the console."""
    tab = new_tab(stock_site)
    tab.open("stock/")
    widgets, total, log = map(tab.figure, ("widgets", "total", "log"))
    expect(total.locator("strong")).to_have_text("14")
    assert tab.layer("curve", "powers")["y"] == [1, 4, 9]

    widgets.get_by_role("slider").press("ArrowRight")
    expect(total.locator("strong")).to_have_text("30")
    widgets.get_by_role("combobox").select_option("cubes")
    expect(total.locator("p")).to_have_text("The cubes add up to 100.")
    assert tab.layer("curve", "powers") == {"x": [1, 2, 3, 4], "y": [1, 8, 27, 64]}
    expect(tab.figure("rebuilt").locator(".bk-Figure")).to_have_count(1)
    assert tab.layer("rebuilt", "line")["x"] == [0, 4]

    for presses in (1, 2):
        widgets.get_by_role("button", name="Press").click()
        expect(log).to_contain_text(f"Presses: {presses}.")
    expect(widgets.get_by_role("button")).to_have_text("Press again")
    tab.mouse.click(*tab.point_at("curve", 3, 27))
    expect(log).to_contain_text("Picked: [2].")

    log.get_by_role("button", name="Start again").click()  # a native control moves a widget
    expect(widgets.get_by_role("slider")).to_have_attribute("aria-valuenow", "1.0")
    expect(total.locator("strong")).to_have_text("1")
    assert tab.layer("curve", "powers")["y"] == [1]


def test_a_widget_whose_script_is_not_shipped_stops_the_build(tmp_path):
    failed = build(tmp_path, CHAPTER.replace("(slider,", "(slider, pn.widgets.CodeEditor(),"))
    assert failed.returncode == 2
    assert "'widgets' has AcePlot" in failed.stderr.splitlines()[-1]
    assert "the site does not ship" in failed.stderr.splitlines()[-1]
    assert not (tmp_path / "built").exists()
