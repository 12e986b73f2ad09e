import doctest
from pathlib import Path

import pytest

from floatlab.compare.measure.precision import Precision
from floatlab.floats.formats import FORMATS
from floatlab.floats.text import brief

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "docs/library.md", "docs/model.md", "docs/compare.md"]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run_as_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # some write files
    results = doctest.testfile(str(ROOT / page), module_relative=False, encoding="utf-8")
    assert results.attempted
    assert not results.failed


def test_the_verdicts_thresholds_are_those_of_the_code():
    text = (ROOT / "docs/compare.md").read_text(encoding="utf-8")
    names = ("fp64", "fp32", "fp16", "bf16", "e4m3", "e5m2")
    for threshold in ("noise", "ceiling"):
        values = (getattr(Precision(FORMATS[name], "user"), threshold) for name in names)
        assert " | ".join(brief(value, 2) for value in values) in text
