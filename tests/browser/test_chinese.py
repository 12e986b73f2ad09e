"""The built Chinese pages, and what runs or is saved apart from them."""

import re

import pytest

from editing import Editor
from floatlab.apps import PAGES
from floatlab.apps.kit.prose import Prose
from rendered_words import english_in

pytestmark = pytest.mark.browser


def test_no_english_is_left_around_the_prose_or_in_the_default_figures(tab):
    for name in PAGES:
        page = tab.request.get(f"{tab.site}zh/{name}/".removesuffix("home/")).text()
        assert "由模型从英文翻译" in page
        figures = re.findall(r"<figure.*?</figure>", page, re.S)
        frame = re.sub(r"<main>.*</main>", "", page, flags=re.S)
        own = english_in(name, [Prose.of(each, "zh").title for each in PAGES])
        left = english_in(name, [*figures, frame]).keys() - own.keys() - {*PAGES}
        assert left <= {"float", "lab", "python3", "http.server", "http", "JavaScript"}, name


def test_the_sandbox_and_the_saved_report_speak_chinese(tab):
    tab.open("zh/mutants/")
    Editor(tab, "tests.py").fill("def test_it(nothing):\n    pass\n")
    tab.get_by_role("button", name="运行", exact=True).click()
    assert re.search(r"test_it [\u4e00-\u9fff]+ nothing", tab.text("own_results"))

    tab.open("zh/compare/")
    tab.get_by_role("button", name="生成示例的报告").click()
    with tab.expect_download() as download:
        tab.locator('a[download$=".html"]').click()
    report = download.value.path().read_text(encoding="utf-8")
    assert '<html lang="zh-Hans">' in report
    words = re.sub(r"<(style|script)\b.*?</\1>", "", report, flags=re.S)
    assert english_in("compare", [words]) == {}
