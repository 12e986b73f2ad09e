"""A rewritten module gives what the plain one gives, and makes nothing before it is asked to."""

import importlib
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

import pytest

from floatlab.bundle.inside import deferred
from floatlab.bundle.inside.deferring import deferring, without

PACKAGE = {
    "__init__": "from .shapes import *\nfrom .state import state\nfrom . import patching",
    "made": "names = []",
    "state": "state = 'the object, not the module'",
    "shapes": """
from dataclasses import dataclass
from typing import ClassVar
from .made import names
import math as shortlived
__all__ = ("Square", "Circle", "PI", "max")
PI = shortlived.pi
del shortlived
class Shape:
    def __init_subclass__(cls): names.append(cls.__name__)
@dataclass
class Square(Shape):
    corners: "ClassVar[int]" = 4
    side: int
    def largest(self): return max(self.side)
class Circle(Shape): pass
def max(side): return 'ours'
""",
    "patching": """
class Thing:
    def name(): return 'first'
original = Thing.name
Thing.name = lambda: original() + ', patched'
count = 0
def bump():
    global count
    count += 1
    return count
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    (tmp_path / "sample").mkdir()
    for name, source in PACKAGE.items():
        (tmp_path / "sample" / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setitem(sys.modules, "deferred", deferred)

    def load(rewrite=None):
        if rewrite:
            monkeypatch.setattr(
                SourceFileLoader, "source_to_code", lambda _, data, path: rewrite(Path(path), path)
            )
        return importlib.import_module("sample")

    yield load
    for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
        del sys.modules[name]


@pytest.mark.parametrize("rewrite", [None, deferring])
def test_it_behaves_as_the_plain_module_does(load, rewrite):
    sample = load(rewrite)
    importlib.import_module("sample.state")
    assert sample.state == "the object, not the module"
    assert (sample.Square(2).largest(), round(sample.PI, 2)) == ("ours", 3.14)
    assert sample.patching.Thing.name() == "first, patched"
    assert [sample.patching.bump(), sample.patching.bump()] == [1, 2]
    assert not hasattr(sample, "Shape")


def test_only_what_is_used_is_made_and_only_once(load):
    sample = load(deferring)
    assert "sample.shapes" not in sys.modules
    assert sample.Circle is sys.modules["sample.shapes"].Circle
    assert sys.modules["sample.made"].names == ["Circle"]


def test_what_was_pruned_says_so(load):
    def pruned(path, name):
        code = deferring(path, name)
        circles = {each for each in code.co_consts if isinstance(each, bytes) and b"Circle" in each}
        return without(code, circles if path.stem == "shapes" else set())

    sample = load(pruned)
    assert sample.Square(1).side == 1
    with pytest.raises(ImportError, match="left it out"):
        sample.Circle()
