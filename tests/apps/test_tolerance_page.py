"""tolerance/: the pair's own assertion, and the data of both plots."""

import html
import re
from collections import Counter

import numpy as np
import pytest

import oracle
from floatlab.experiments.presets import random_factors
from floatlab.floats.closeness import RULES
from floatlab.floats.formats import BF16
from pages import layer, opened, text_of

CARRIED_OVER = "actual=105.1875&expected=100"


def pair_source(page):
    markup = page.render()["pair_assertion"]
    return html.unescape(re.search('"assertion"><code>(.*?)</code>', markup, re.S)[1])


@pytest.mark.parametrize(
    "rule", [pytest.param(r, marks=[pytest.mark.slow] * (r == "torch")) for r in RULES]
)
def test_the_pair_has_its_own_assertion_which_does_what_the_page_says(rule):
    page = opened("tolerance", f"{CARRIED_OVER}&rtol=0.052&rule={rule}")
    assert "Every rule passes them" in text_of(page, "rules")
    assert "✓ It passes" in text_of(page, "pair_assertion")
    exec(pair_source(page), {})

    page.receive([("rtol", "0.04")])
    assert "✗ It fails" in text_of(page, "pair_assertion")
    with pytest.raises(AssertionError):
        exec(pair_source(page), {})

    (least,) = re.findall(r'name="set" value="([^"]*)"', page.render()["pair_assertion"])
    page.receive([("set", least)])
    assert page.state.rtol == pytest.approx(5.1875 / (105.1875 if rule == "math" else 100))
    assert f"least rtol that passes is {page.state.rtol!r}." in text_of(page, "pair_assertion")
    exec(pair_source(page), {})


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("actual=2e-8&expected=0&atol=0&rule=numpy", "no rtol passes"),
        ("actual=2e-8&expected=0&atol=0&rule=math", "the least rtol that passes is 1."),
        ("actual=nan", "no rtol passes"),
        ("actual=1&expected=1.5&atol=0.5", "the pair needs none"),
        ("actual=inf&rule=numpy", "makes the bound infinite"),
    ],
)
def test_the_least_rtol_is_given_or_said_not_to_exist(link, expected):
    assert expected in text_of(opened("tolerance", link), "pair_assertion")


@pytest.mark.parametrize(("rule", "combine"), [("numpy", np.add), ("math", np.maximum)])
def test_the_curve_is_the_rules_bound_and_the_pair_is_at_its_difference(rule, combine):
    page = opened("tolerance", f"actual=9&expected=10&rtol=1e-3&atol=1e-6&rule={rule}")
    points = layer(page, "AllowancePlot", "pair")
    (*sizes, size), (*allowed, gap) = points["x"], points["y"]
    assert len(sizes) > 100
    assert allowed == combine(1e-6, 1e-3 * np.array(sizes)).tolist()
    assert (size, gap, points["what"][-1]) == (10, 1, "✗ your pair")
    assert "knee at 0.001" in layer(page, "AllowancePlot", "labels")["text"]


def test_a_dot_is_its_runs_largest_error_and_a_click_opens_its_outputs():
    page = opened("tolerance", "format=bf16&length=16", ("open_run", "reverse:3"))
    a, b = random_factors(BF16, (24, 4, 16), seed=0)
    reverse, exact = (
        [oracle.total(terms, "bf16", order) for terms in (a * b)[2]]
        for order in ("reverse", "exact")
    )
    error = abs(np.subtract(reverse, exact)).max()
    dots = layer(page, "CloudsPlot", "dots")
    assert dots["x"][dots["key"].index("reverse:3")] == error > 0
    assert layer(page, "CloudsPlot", "opened")["x"].tolist() == [error]
    cells = re.findall("<td.*?</td>", page.render()["opened_run"])
    shown = [float(re.sub("<.*?>", "", cell).replace("−", "-")) for cell in cells]
    assert (shown[::2], shown[1::2]) == (reverse, exact)
    assert page.state.link.endswith("program=reverse&input=3")


def test_the_hollow_dots_are_the_false_alarms_and_misses_that_the_words_count():
    page = opened("tolerance", "format=bf16&threshold=0.2")
    dots, hollow = (layer(page, "CloudsPlot", name) for name in ("dots", "misjudged"))
    errors, is_bug = dots["x"], np.array(dots["marker"]) == "square"
    alarms, misses = errors[~is_bug & (errors > 0.2)], errors[is_bug & (errors <= 0.2)]
    assert min(len(alarms), len(misses)) > 0
    assert hollow["x"].tolist() == [*alarms, *misses]
    outcomes = Counter(dots["outcome"])
    assert (outcomes["a false alarm"], outcomes["a miss"]) == (len(alarms), len(misses))
    counts = f"False alarms: {len(alarms)} of 216 correct runs. Misses: {len(misses)} of 120"
    assert counts in text_of(page, "assertion")


@pytest.mark.parametrize(("program", "pick"), [("forward", max), ("drops-the-last-term", min)])
def test_a_program_alone_opens_the_input_that_is_hardest_to_judge(program, pick, capsys):
    page = opened("tolerance", f"program={program}")
    dots = layer(page, "CloudsPlot", "dots")
    error = pick(dots["x"][np.array(dots["series"]) == program])
    assert layer(page, "CloudsPlot", "opened")["x"].tolist() == [error]
    exec(html.unescape(re.search("<code>(.*?)</code>", page.render()["opened_run"], re.S)[1]), {})
    actual, exact = map(eval, capsys.readouterr().out.splitlines())
    assert abs(np.subtract(actual, exact)).max() == error


@pytest.mark.parametrize(("place", "threshold"), [("0.00123,4", 0.0012), ("1e-30,4", 0)])
def test_a_click_moves_the_threshold_even_before_python_has_drawn_the_plot(place, threshold):
    page = opened("tolerance", "", ("place", place))
    assert page.state.threshold == threshold
