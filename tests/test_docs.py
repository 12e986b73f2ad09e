import doctest
import re
from pathlib import Path

import pytest

from floatlab.compare.measure.precision import Precision
from floatlab.floats.formats import FORMATS
from floatlab.floats.text import brief

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
# tests/mutation/test_project.py runs mutation.md's, in a copy of its example project.
WITH_EXAMPLES = [page for page in PAGES if "\n>>> " in PAGES[page] and page != "docs/mutation.md"]


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_the_examples_run_as_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # some write files
    results = doctest.testfile(str(ROOT / page), module_relative=False, encoding="utf-8")
    assert results.attempted
    assert not results.failed


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings_that_exist(page):
    prose = re.sub(r"```.*?```|`[^`\n]+`|^    [^\n]*", "", PAGES[page], flags=re.DOTALL | re.M)
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_verdicts_thresholds_are_those_of_the_code():
    names = ("fp64", "fp32", "fp16", "bf16", "e4m3", "e5m2")
    for threshold in ("noise", "ceiling"):
        values = (getattr(Precision(FORMATS[name], "user"), threshold) for name in names)
        assert " | ".join(brief(value, 2) for value in values) in PAGES["docs/compare.md"]
