"""The apps without a browser: what they say, for good input and bad."""

import html
import json
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
from floatlab.apps import PAGES, page_class
from floatlab.apps.kit.links import fragment_of
from floatlab.apps.kit.prose import Prose
from pages import opened, text_of
from sandboxed import run_sandbox


def try_links(name):
    return [html.unescape(link) for link in re.findall(r'href="#([^"]*)"', Prose.of(name).html)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "link", "figure", "expected"),
    [
        ("home", "", "puzzle", "the 1 was lost at step 1: near 100,000,000, FP32 steps by 8"),
        ("order", "format=fp16", "story", "the 1 was lost at step 1: near 2048, FP16 steps by 2"),
        ("order", "format=bf16", "story", "near 256, BF16 steps by 2"),
        (
            "order",
            "values=1e%2B8,1,-1e+8,1&format=FP32&a=forward&b=pairwise",
            "line",
            "1,065,353,216 ULPs",
        ),
        ("order", "values=1e8,1&format=fp16", "story", "1e8 is inf before anything is added"),
        ("order", "b=strided&lanes=2", "trees", "= 2"),
        ("order", "preset=tenths", "ledger", "99.9990463256836"),
        ("order", "preset=tenths", "ledger", "1.49012e-6"),
        ("order", "preset=near-zero&b=reverse", "equal", "only an absolute tolerance"),
        ("order", "preset=near-zero&b=reverse&format=bf16", "equal", "only an absolute tolerance"),
        ("order", "preset=dot&format=fp16&b=strided", "equal", "needs a looser"),
        (
            "order",
            "values=1e-50,1e-50",
            "story",
            "Rounding the inputs to FP32 changed their sum by −2e-50",
        ),
        ("order", "values=0.1,0.2&format=fp64", "line", "exact ≈0.300000000000000017"),
        (
            "order",
            "values=256,1,1&format=bf16&b=kahan&step=2",
            "story",
            "(1 + 1 carried) gives 258",
        ),
        ("order", "preset=ones&format=bf16", "trees", "= 256"),
        ("order", "preset=ones&format=bf16&accumulator=fp32", "story", "Both orders give 1000"),
        ("order", "preset=overflow&format=fp16&b=reverse", "story", "step 1 overflowed"),
        ("order", "values=256,1,1,1,1&format=bf16&b=kahan", "trees", "= 260"),
        ("order", "preset=random&size=5000", "story", "first 4,096 terms"),
        ("tolerance", "", "picture", "Not close"),
        ("tolerance", "rtol=1e-5", "picture", "✓ Close"),
        ("tolerance", "actual=10&expected=9&rtol=0.1&atol=0", "rules", "close only under math"),
        ("tolerance", "actual=1e-9&expected=9e-9&rtol=&atol=&rule=numpy", "picture", "✓ Close"),
        ("tolerance", "actual=nan&expected=nan", "rules", "close only under assert_allclose"),
        ("tolerance", "", "assertion", "False alarms: 0 of 216 correct runs. Misses: 0 of 120"),
        ("tolerance", "threshold=1000", "assertion", "Misses: 120 of 120"),
        ("tolerance", "format=bf16", "assertion", "No threshold separates them"),
        ("tolerance", "format=bf16&accumulator=fp32", "assertion", "Misses: 0 of 120"),
        ("mutants", "guesses=reordered:diff-exact", "results", "You predicted 11 of the 20"),
        ("mutants", "cell=weight-twice:strong-unit", "why", "1 × 0.7 + 3 × 0.31.60.7"),
        ("mutants", "cell=stale-input:weak-unit", "why", "never runs"),
        ("mutants", "cell=stale-input:diff-tolerant", "why", "out of tolerance is layer 1"),
        (
            "mutants",
            "format=fp16&rtol=1e-5&atol=1e-4&cell=reordered:diff-tolerant",
            "why",
            "false alarm",
        ),
        (
            "mutants",
            "format=bf16&order=reverse&seed=79&cell=reordered:diff-tolerant",
            "why",
            "false alarm",
        ),
        ("mutants", "format=bf16&accumulator=e5m2", "tolerance_map", "no atol works"),
        ("mutants", "format=bf16&accumulator=fp32", "tolerance_map", "from 0 up to"),
        ("bits", "", "inspector", "0.100000001490116119384765625"),
        ("bits", "value=70000", "inspector", "70144"),
        ("bits", "value=65520", "inspector", "It overflows FP16, E4M3, E5M2"),
        ("bits", "value=0x1.01000004p0", "inspector", "1.0078125"),
        ("hardware", "", "fused", "5.960464477539063e-8"),
        ("hardware", "", "detective", "A fixed tree"),
        ("hardware", "suspect=kahan", "detective", "No fixed addition tree"),
    ],
)
def test_a_link_leads_to_the_right_words(name, link, figure, expected):
    page = opened(name, link)
    assert expected in text_of(page, figure)
    assert page.state.notices == []


@pytest.mark.parametrize("name", PAGES)
def test_the_prose_places_every_figure_once(name):
    placed = " ".join(re.findall(r"\{\{ (.*) \}\}", Prose.of(name).html)).split()
    assert sorted([*placed, "qr_code"]) == sorted(page_class(name)().scheduler.figures)


@pytest.mark.parametrize(
    ("name", "link"), [(n, link) for n in PAGES for link in ["", *try_links(n)]]
)
def test_every_thing_to_try_opens_and_its_own_link_opens_the_same(name, link):
    page = opened(name, link)
    assert page.state.notices == []
    assert text_of(opened(name, page.state.link)) == text_of(page)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "link"),
    [
        *((name, "") for name in PAGES[1:]),
        ("order", "preset=dot&format=bf16&accumulator=fp32&b=strided&lanes=4"),
        ("order", "preset=random&format=e4m3"),
        ("order", "values=inf,nan,-0"),
        ("tolerance", "actual=-inf&rtol=&format=fp16&accumulator=fp32"),
        ("mutants", "format=fp16&accumulator=fp32&atol=0&rtol=0.1"),
        ("hardware", "suspect=strided&a=nan"),
    ],
)
def test_the_code_under_every_figure_runs_as_shown(name, link):
    page = opened(name, link)
    markup = "".join(page.render().values())
    snippets = re.findall(r'<pre class="python"><code>(.*?)</code>', markup, re.S)
    buttons = re.findall(r'name="(run_code:\w+)"', markup)
    assert len(snippets) == len(buttons) >= 2
    for snippet, button in zip(snippets, buttons, strict=True):
        page.receive([(button, "")])
        request = json.loads(page.status["sandbox_job"]["request"])
        assert request["arguments"] == {"code": html.unescape(snippet)}
        run_sandbox(page)
        assert re.search(r"It printed:\s*\S", text_of(page, button.removeprefix("run_code:")))


def test_the_code_prints_what_the_figure_shows(capsys):
    page = opened("order", "preset=dot&format=fp16&b=strided&lanes=4")
    exec(html.unescape(re.search("<code>(.*?)</code>", page.render()["story"], re.S)[1]), {})
    expected = [
        oracle.total(page.state.terms.values, "fp16", order, lanes=4)
        for order in ("forward", "strided")
    ]
    assert list(map(float, capsys.readouterr().out.split())) == expected == page.state.results


@pytest.mark.parametrize("rule", ["math", "numpy", "assert_allclose", "pytest"])
def test_the_copied_assertion_accepts_noise_and_rejects_a_bug(rule):
    page = opened("tolerance", f"rule={rule}")
    line = html.unescape(re.search('"assertion"><code>(.*?)</code>', page.render()["assertion"])[1])
    names = {name: sys.modules[name] for name in ("math", "numpy", "pytest")} | {"expected": 0.0}
    exec(line, names | {"actual": page.state.clouds.noise.max()})
    with pytest.raises(AssertionError):
        exec(line, names | {"actual": page.state.clouds.bugs.min()})


def test_a_damaged_link_names_its_bad_fields_and_uses_the_rest():
    page = opened("order", "format=fp33&b=reverse&colour=red&values=1,two")
    notices = " ".join(page.state.notices)
    assert all(word in notices for word in ("'format'", "'fp33'", "'colour'", "'two'"))
    assert (page.state.format.name, page.state.b.name) == ("fp32", "reverse")


@pytest.mark.parametrize("text", ["-1e-9", "nan"])
def test_a_bad_tolerance_is_refused_and_stays_in_its_box(text):
    page = opened("tolerance", "", ("rtol", text))
    assert "rtol must be a number, 0 or more" in text_of(page, "settings")
    assert f'value="{text}"' in page.render()["settings"]
    assert page.state.rtol == 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("name", PAGES)
def test_markup_in_any_field_stays_text(name):
    attack = '"></textarea><img src=x onerror=alert(1)>'
    page = opened(name, fragment_of(**dict.fromkeys(page_class(name)().state.fields, attack)))
    free_text = {"mutants": {"opening"}, "scoring": {"labels"}, "formula": {"a", "b", "inputs"}}
    assert set(page.state.refused) == set(page.state.fields) - free_text.get(name, set())
    assert "<img" not in "".join(page.render().values())


def test_own_numbers_survive_a_visit_to_a_preset():
    page = opened("order", "", ("values", "3 4"), ("set", "preset=dot"), ("set", "preset=own"))
    assert (page.state.results, page.state.link) == ([7, 7], "values=3%204")


def test_numbers_too_long_for_a_link_stay_on_the_page():
    page = opened("order", "", ("values", "0.5 " * 5000))
    assert "too long for a link" in text_of(page, "numbers")
    assert (page.state.results, page.state.link) == ([2500, 2500], "preset=own")
    page.receive([("link", "longest=100000")])
    assert (page.state.results, page.state.link) == ([1, 0], "longest=100000")
    page.receive([("link", "preset=own")])
    assert page.state.results == [2500, 2500]


numbers = st.floats().map(repr) | st.sampled_from(
    ["0", "1", "-1", "1e308", "5e-324", "65504", "inf"]
)
formats = st.sampled_from(oracle.FORMATS)
orders = st.sampled_from(oracle.ORDERS)
STATES = {
    "order": {
        "values": st.lists(numbers, max_size=10).map(" ".join),
        "format": formats,
        "accumulator": formats,
        "a": orders,
        "b": orders,
        "step": st.integers(0, 12),
    },
    "tolerance": {
        "actual": numbers,
        "expected": numbers,
        "rtol": numbers,
        "atol": numbers,
        "threshold": numbers,
        "format": formats,
        "accumulator": formats,
        "length": st.sampled_from([16, 99]),
    },
    "bits": {"value": numbers, "number": numbers, "format": formats, "point": numbers},
    "hardware": {
        "a": numbers,
        "b": numbers,
        "c": numbers,
        "format": formats,
        "lanes": st.integers(1, 256),
        "batch": st.integers(1, 256),
        "suspect": orders,
        "count": st.integers(2, 12),
        "i": st.integers(0, 12),
    },
    "mutants": {
        "rtol": numbers,
        "atol": numbers,
        "weight": numbers,
        "accumulator": st.sampled_from(["e4m3", ""]),
        "cell": st.sampled_from(["reordered:diff-tolerant", "weight-twice:weak-unit"]),
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("name", STATES)
@settings(max_examples=80)
@given(st.data())
def test_no_state_breaks_a_figure(name, data):
    page = opened(name, fragment_of(**data.draw(st.fixed_dictionaries({}, optional=STATES[name]))))
    assert text_of(page)
    assert not re.search(
        r'[ "ML]-?(nan|inf)[ %]',
        " ".join(re.findall(r' (?:d|x|y)="[^"]*"', "".join(page.render().values()))),
    )


def test_a_fault_in_one_figure_leaves_the_rest_working_and_clears(monkeypatch):
    page = opened("order")
    with monkeypatch.context() as patch:
        patch.setattr("floatlab.apps.order.evidence.number_line", lambda *args: 1 / 0)
        figures = page.render()
    assert "ZeroDivisionError" in figures["line"]
    assert "The true sum" in figures["story"]
    page.receive([("b", "reverse")])
    assert "ULP" in text_of(page, "line")


def test_the_defaults_that_links_leave_out_stay_as_they_are():
    """A link names only what differs from these, so changing one changes what old links show."""
    defaults = {n: {k: v for k, v in page_class(n)().state.texts.items() if v} for n in PAGES[:7]}
    for text in ("a", "b", "inputs"):
        del defaults["formula"][text]
    assert {name: fragment_of(**texts) for name, texts in defaults.items()} == {
        "home": "values=1e8,%201,%20-1e8,%201",
        "order": "preset=lost-one&size=100&spread=3&seed=0&format=fp32&lanes=32&a=forward"
        "&b=pairwise&longest=10000",
        "bits": "value=0.1&seed=0&converter=no-nan-guard&number=3.14&format=fp16&point=258.5"
        "&line_format=bf16&span=1&block=mxfp4&outlier=24",
        "formula": "preset=variance&format=fp32&order=forward&mode=nearest&seed=0&sweep=offset"
        "&low=1&high=1e5&tested=b",
        "tolerance": "actual=99.9990463256836&expected=100&rtol=1e-6&atol=1e-8&rule=math"
        "&format=fp32&length=256",
        "hardware": "format=fp32&seed=0&lanes=32&batch=16&core=h100-fp16&signs=mixed&dot=1"
        "&suspect=numpy.sum&count=19&box_lanes=4&i=0&j=2",
        "mutants": "opening=It%20was%20the%20&draw=0&format=fp32&order=pairwise&seed=0&weight=1"
        "&cell=reordered:diff-exact",
    }
