"""The editor without a browser: the page's request is run here, as its worker would run it."""

import pytest
from markupsafe import Markup

from floatlab.apps.mutants import MutantsPage
from floatlab.apps.mutants.draft import Draft, unpack
from floatlab.mutation.own import run_job
from floatlab.mutation.versions import ENGINE

STORED_LINK = "code=1.eNpLzUvPzEtlOLxSwVbBkIuhJLW4pJhBWSEvPy-VCwCIWAjL"


def opened(*events):
    page = MutantsPage()
    page.receive(events)
    return page


def ran(**files):
    page = opened(*files.items(), ("run", ""))
    run_job(page.errand["request"], lambda report: page.receive([("report:1", report)]))
    assert (page.errand, page.notices) == (None, [])
    return page.own_results()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "The engine is unchanged"),
        ({"engine": ENGINE + "# a remark"}, "passes every test"),
        (
            {"engine": ENGINE.replace("count=1", "count=2")},
            "assertion in diff-exact, diff-tolerant",
        ),
        (
            {"engine": ENGINE.replace("logits.T,", "logits.T[-1],")},
            "the shape is (96,), not (8, 96)",
        ),
        ({"engine": ""}, "has no attribute 'Engine'"),
        ({"tests": "x = 1\n  y = 2"}, "tests.py, line 2 IndentationError"),
        ({"tests": "\ndef test_x(model): pass"}, "line 2 test_x asks for model"),
        ({"tests": "def test_x(): return 1 == 2"}, "returned a value: use assert"),
        ({"tests": "\nclass TestIt: pass"}, "line 2 here a test is a plain function"),
        ({"tests": "def test_x(ops, n=3): assert 0, n"}, "line 1: 3"),
        ({"tests": "def check(): pass"}, "no new column"),
        (
            {"tests": "def test_x(reference, prompt): assert 0, len(reference.run(prompt))"},
            "line 1: 3",
        ),
    ],
)
def test_what_a_run_says(files, words):
    assert words in Markup(ran(**files)).striptags()


def test_whatever_the_code_says_stays_text():
    tests = (
        "print('<img>' * 9999)\n"
        "def test_x(): raise ValueError('<img>')\ndef test_y(): assert 0, '<img>'"
    )
    markup = ran(tests=tests)
    assert "<img" not in markup
    assert 800 < markup.count("&lt;img&gt;") < 900


def test_a_stored_link_opens_and_runs_nothing():
    page = opened(("link", STORED_LINK))
    assert (page.draft, page.errand) == (Draft("é = 1\n", "# none\n"), None)
    assert "has not run" in page.editor()


@pytest.mark.parametrize("damage", [slice(0, -6), slice(2, None), slice(0, 3)])
def test_a_damaged_link_leaves_the_readers_text(damage):
    page = opened(("tests", "# mine"), ("link", "code=" + Draft("x = 1\n" * 9).packed()[damage]))
    assert page.draft.tests == "# mine"
    assert "damaged, or was cut short" in page.notices[0]


def test_no_link_or_button_loses_the_readers_text():
    others = [("link", f"code={Draft(tests=text).packed()}") for text in "ab"]
    page = opened(("tests", "# mine"), ("link", ""), *others, ("take_out", ""))
    assert (page.draft, page.link) == (Draft(), "")
    assert [unpack(each).tests for each in page.shelf] == ["b", "a", "# mine"]


def test_code_over_the_limit_is_kept_but_not_run_or_linked():
    text = " ".join(str(n * n) for n in range(20_000))
    page = opened(("tests", text), ("run", ""))
    assert (page.draft.tests, page.errand, page.link) == (text, None, "")
    assert "100,000 characters" in page.notices[0]
