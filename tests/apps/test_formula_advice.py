"""formula/'s suggested test: its plot, its mutants, and where its code runs."""

import html
import re

import numpy as np
import pytest

from floatlab.apps.kit.links import fragment_of
from floatlab.sandbox.usercode import load
from pages import opened
from sandboxed import run_sandbox

MINE = "def f(x, scale=3):\n    return scale * x + 1"


def advice(page):
    """Only this figure, since the sweep takes far longer."""
    while "advice" in page.scheduler.jobs:
        page.scheduler.advance("advice")
    assert "problem fault" not in page.figures["advice"]
    return page.figures["advice"]


def words(page):
    return html.unescape(re.sub("<[^>]*>", "", advice(page)))


def dots(page, name):
    advice(page)
    return next(
        r for r in page.views.by_name["AdvicePlot"].renderers if r.name == name
    ).data_source.data


def pasted(page):
    code = re.search("suggested-test[^>]*><code>(.*?)</code>", advice(page), re.S)[1]
    return html.unescape(code)


@pytest.mark.slow
def test_the_plot_holds_the_errors_of_real_float32_and_a_click_opens_the_diff():
    page = opened("formula", "preset=quadratic")
    b, exact = np.float32(3000), 2 / (-3000 - np.sqrt(3000.0**2 - 4))
    correct, mutants = dots(page, "correct"), dots(page, "mutants")
    error = dict(zip(correct["name"], correct["error"], strict=True))["NumPy float32"]
    assert error == pytest.approx(abs(float(2 / (-b - np.sqrt(b * b - 4))) / exact - 1), rel=1e-6)

    (rtol,) = {*dots(page, "lines")["xs"][0]}
    assert f"Use rtol {rtol:.0e}".replace("e-0", "e-") in words(page)
    assert max(correct["x"]) < rtol
    assert [x > rtol for x in mutants["x"]] == [row == "caught" for row in mutants["series"]]

    at = mutants["name"].index("line 5: 2 → 3")
    assert mutants["error"][at] == pytest.approx(0.5)
    page.receive([("open_mutant", mutants["key"][at])])
    assert "catches this mutant: its error is 0.5." in words(page)
    assert "+    return 3 * c / bottom" in words(page)
    assert list(dots(page, "opened")["y"]) == [mutants["y"][at]]
    page.receive([("format", "fp64")])
    assert "this mutant" not in words(page)


def test_the_things_to_try_show_what_the_prose_says():
    page = opened("formula", "preset=quadratic")
    assert "catches 6 of 11" in words(page)
    assert "+    d = b * b - 4 / a * c" in words(page)
    load(pasted(page), "pasted.py").test_rearranged()
    page.receive([("set", fragment_of(preset="quadratic", inputs="a = 2\nb = 30\nc = 3"))])
    assert "catches 11 of 11" in words(page)

    page.receive([("set", "preset=variance&tested=a")])
    assert "one_pass has lost its answer" in words(page)
    assert "A test to paste" not in words(page)
    assert len(dots(page, "mutants")["x"]) == len(dots(page, "lines")["xs"]) == 0


def test_the_readers_code_runs_only_in_the_sandbox_and_only_on_a_click():
    page = opened("formula", fragment_of(preset="expm1", b=MINE), ("advise", ""))
    assert "First run the formulas" in words(page)
    page.receive([("trust", "")])
    assert "Suggest a test" in words(page)
    assert page.status["sandbox_job"] is None

    page.receive([("advise", "")])
    assert "Stop" in words(page)
    run_sandbox(page)
    assert "correct runs of f in FP32" in words(page)
    assert 'suggest_test(f, inputs["x"], 3, format="fp32")' in words(page)
    load(pasted(page), "pasted.py").test_f()

    page.receive([("edit:b", MINE + "0")])
    assert "rtol" not in words(page)
    page.receive([("advise", ""), ("halt", "")])
    assert "You stopped it." in words(page)
    page.receive([("advise", ""), ("format", "bf16")])
    assert "Suggest a test" in words(page)
    assert page.status["sandbox_job"] is None


@pytest.mark.parametrize(
    ("source", "problem"),
    [("def f(x):\n    return y", "f fails at line 2: NameError"), ("def f(x:", "SyntaxError")],
)
def test_a_broken_formula_says_why_it_gets_no_test(source, problem):
    page = opened("formula", "preset=expm1", ("edit:b", source), ("advise", ""))
    run_sandbox(page)
    assert f"No test can be suggested: {problem}" in words(page)
