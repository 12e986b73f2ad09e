"""`floatlab.app` without a browser."""

import os
import subprocess
import sys
from pathlib import Path

import panel as pn
import pytest
from markupsafe import Markup

import floatlab
from floatlab.apps.kit import uploads
from floatlab.apps.kit.inbox import Inbox
from floatlab.errors import InputError, SetupError


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "sums"}, "unknown chapter 'sums': choose from home, order, bits"),
        ({"name": "order", "device": "cuda"}, "unknown device 'cuda': choose from cpu, gpu"),
        ({"name": "order", "language": "fr"}, "unknown language 'fr': choose from en, zh"),
        ({"name": "order", "link": "format=fp7"}, "field 'format' was not used"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        floatlab.app(**arguments)


def test_a_missing_gpu_is_an_error_and_not_the_cpu(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(SetupError, match="the GPU needs CuPy"):
        floatlab.app("order", device="gpu")


@pytest.mark.slow
def test_each_display_starts_from_the_link_and_has_figures_of_its_own():
    lab = floatlab.app("order", link="order/#values=40,2,300", language="zh")
    first = pn.panel(lab)
    assert "= 342" in Markup(first.markup).striptags()
    assert 'lang="zh-Hans"' in first.markup
    lab = floatlab.app("sampling")
    figures = [{pane.object for pane in pn.panel(lab).views} for _display in range(2)]
    assert figures[0]
    assert not figures[0] & figures[1]


@pytest.mark.slow
def test_the_library_and_its_displays_do_not_import_panel():
    code = """
import sys, floatlab
from floatlab.stats.speedup import Speedup
assert not {"panel", "bokeh"} & set(sys.modules)
assert Speedup.of([2, 3], [1, 2])._repr_html_()
assert "panel" not in sys.modules
"""
    environment = os.environ | {"PYTHONPATH": str(Path(floatlab.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


def test_an_inbox_joins_pieces_and_holds_only_so_much(monkeypatch):
    monkeypatch.setattr(uploads, "folder", uploads.folder)  # the inbox sets it
    monkeypatch.setattr(uploads, "MOST_HELD", 10)
    inbox = Inbox()
    for piece in (b"abc", b"def"):
        inbox.append("1", piece)
    assert inbox.take("1") == b"abcdef"
    inbox.append("2", bytes(6))
    inbox.append("3", bytes(6))
    assert list(uploads.folder.iterdir()) == []
    with pytest.raises(ValueError, match="must be a number"):
        inbox.append("../4", b"")
