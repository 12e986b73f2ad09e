"""The editor without a browser: the page's request is run here, as its worker would run it."""

import hashlib
import json
import re
from pathlib import Path

import pytest
from markupsafe import Markup

from floatlab.apps.mutants.draft import Draft, unpack
from floatlab.apps.mutants.page import MutantsPage
from floatlab.mutation.own import GIVEN
from floatlab.mutation.sweep import engine_mutants
from floatlab.mutation.versions import ENGINE
from sandboxed import run_sandbox

STORED_LINK = "code=1.eNpLzUvPzEtlOLxSwVbBkIuhJLW4pJhBWSEvPy-VCwCIWAjL"


def opened(*events):
    page = MutantsPage()
    page.receive(events)
    return page


def drawn(page, name):
    """One figure, without the work of the others."""
    page.scheduler.mark_stale(name)
    while name in page.scheduler.jobs:
        page.scheduler.advance(name)
    assert "problem fault" not in page.figures[name]
    return page.figures[name]


def after_running(**files):
    page = opened(*files.items(), ("run", ""))
    run_sandbox(page)
    assert (page.state.sandbox.job, page.state.notices) == (None, [])
    return page


def ran(**files):
    return drawn(after_running(**files), "own_results")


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
    assert (page.state.draft, page.state.sandbox.job) == (Draft("é = 1\n", "# none\n"), None)
    assert "has not run" in drawn(page, "editor")


def test_a_link_made_by_the_first_release_opens_whole_and_still_runs():
    packed = Path(__file__).with_name("released_draft.txt").read_text().strip()
    draft = opened(("link", f"code={packed}")).state.draft
    digest = hashlib.sha256((draft.engine + draft.tests).encode()).hexdigest()
    assert digest == "06f149cd3ca100d26872437837b4586066ad80f85bb51bef5463f503cf5227fb"
    said = Markup(ran(engine=draft.engine, tests=draft.tests)).striptags()
    assert "caught by an assertion in weak-unit, strong-unit, diff-exact, diff-tolerant." in said
    assert "unchanged engine fails" not in said


@pytest.mark.parametrize("damage", [slice(0, -6), slice(2, None), slice(0, 3)])
def test_a_damaged_link_leaves_the_readers_text(damage):
    page = opened(("tests", "# mine"), ("link", "code=" + Draft("x = 1\n" * 9).packed()[damage]))
    assert page.state.draft.tests == "# mine"
    assert "damaged, or was cut short" in page.state.notices[0]


def test_no_link_or_button_loses_the_readers_text():
    others = [("link", f"code={Draft(tests=text).packed()}") for text in "ab"]
    page = opened(("tests", "# mine"), ("link", ""), *others, ("take_out", ""))
    assert (page.state.draft, page.state.link) == (Draft(), "")
    assert [unpack(each).tests for each in page.state.shelf] == ["b", "a", "# mine"]


def test_code_over_the_limit_is_kept_but_not_run_or_linked():
    text = " ".join(str(n * n) for n in range(20_000))
    page = opened(("tests", text), ("run", ""))
    assert (page.state.draft.tests, page.state.sandbox.job, page.state.link) == (text, None, "")
    assert "100,000 characters" in page.state.notices[0]


@pytest.mark.parametrize("body", ["assert 1 == 2", "assert nmp.pi"])
def test_a_test_that_fails_on_every_engine_is_not_blamed_on_the_readers(body):
    said = Markup(ran(engine=ENGINE + "# a remark", tests=f"def test_x(): {body}")).striptags()
    assert "fails test_x, so look for the fault in tests.py. Your engine passes every other" in said


def test_a_test_that_the_settings_break_is_not_blamed_on_the_readers_engine():
    said = Markup(ran(engine=ENGINE + "# a remark", accumulator="e4m3")).striptags()
    assert "With the table's settings, even the unchanged engine fails" in said
    assert "Your engine passes every other test" in said


def test_every_thing_that_a_test_may_ask_for_is_explained():
    explained = re.findall(r"<li><code>(\w+)</code>: \w", drawn(opened(), "editor"))
    assert explained == list(GIVEN)


def test_the_survivors_that_the_readers_tests_kill_are_named():
    killed, spared = engine_mutants()[:2]
    reports = [{"survivor": [killed.name, True]}, {"survivor": [spared.name, False]}]
    page = opened(("run", ""), *(("report:1", json.dumps(report)) for report in reports))
    titles = re.findall(r"<summary>(.*?)</summary>", drawn(page, "own_results"))
    assert [Markup(title).striptags() for title in titles] == [
        f"Line {killed.line}: {killed.summary}"
    ]


def test_no_number_of_borrowed_mutants_or_links_pushes_the_readers_text_out():
    mine = Draft(ENGINE + "# mine", "# mine too")
    borrowing = [("borrow", mutant.name) for mutant in engine_mutants()[:20]]
    page = opened(("engine", mine.engine), ("tests", mine.tests), *borrowing)
    assert (list(map(unpack, page.state.shelf)), page.state.draft.tests) == ([mine], mine.tests)
    page.receive([("link", f"code={Draft(tests=str(n)).packed()}") for n in range(20)])
    assert unpack(page.state.shelf[-1]) == mine
    assert 'name="forget"' in drawn(page, "own_results")
    page.receive([("forget", "")])
    assert (page.state.shelf, page.state.draft.tests) == ((), "19")


def test_a_typed_change_is_kept_even_if_the_sweep_makes_the_same_one():
    typed, borrowed = engine_mutants()[:2]
    page = opened(("engine", typed.source), ("borrow", borrowed.name))
    assert list(map(unpack, page.state.shelf)) == [Draft(typed.source)]


def test_earlier_texts_show_their_first_new_line_and_a_damaged_one_spoils_nothing():
    drafts = Draft(ENGINE + "  a = '<b>'"), Draft(tests=Draft.tests + "\nb = 2\nc = 3")
    page = opened(("shelf", " ".join([*map(Draft.packed, drafts), "1.cut"])), ("tests", "# mine"))
    previews = re.findall(r"</button><code>(.*?)</code>", drawn(page, "own_results"))
    assert previews == ["a = &#x27;&lt;b&gt;&#x27;", "b = 2", ""]
    page.receive([("take_out", "1.cut")])
    assert (page.state.draft.tests, "damaged" in page.state.notices[0]) == ("# mine", True)


def sweep_after(page, *events):
    page.receive(events)
    return Markup(drawn(page, "kill_matrix")).striptags()


def test_a_sweep_whose_tests_fail_unmutated_says_why_and_keeps_its_button():
    said = sweep_after(opened(("accumulator", "e4m3")), ("sweep", "1"))
    assert re.match(r"Run all \d+ mutants.* fails on the unmutated code", said)


def test_a_stopped_sweep_offers_to_go_on_only_with_the_settings_that_it_began_with():
    page = opened(("sweep", "1"))
    while not page.state.last_sweep.outcomes:
        page.scheduler.advance("kill_matrix")
    assert sweep_after(page, ("sweep", "")).startswith("Go on")
    assert sweep_after(page, ("format", "bf16")).startswith("Run all")
    assert page.status["changed"] == ["kill_matrix"]
    assert sweep_after(page, ("format", "fp32")).startswith("Go on")
    assert page.status["changed"] == []


def test_rows_and_tests_added_after_the_prediction_are_not_scored():
    page = opened(("guess:reordered:diff-exact", "1"), ("ran", "1"))
    before = drawn(page, "results")
    page.receive([("more", "1"), ("add:restore", "1")])
    after = drawn(page, "results")
    score = re.search(r"You predicted \d+ of the 20 cells", before)[0]
    assert (score in after, after.count("surprise")) == (True, before.count("surprise"))


def annotations(page):
    """Those of engine.py and of tests.py."""
    found = re.findall(r'data-annotations="(.*?)"', drawn(page, "editor"))
    editors = [json.loads(Markup(each).unescape()) for each in found]
    return [[(each["line"], each["text"], each["kind"]) for each in notes] for notes in editors]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"engine": "\nx = (1"}, [[(2, "SyntaxError: '(' was never closed", "error")], []]),
        ({"tests": "\n\nassert 0"}, [[], [(3, "AssertionError", "error")]]),
        (
            {"tests": "def test_x():\n    1 / 0"},
            [[], [(2, "ZeroDivisionError: division by zero", "error")]],
        ),
        (
            {"tests": "n = iter([0, 7, 8, 7, 0])\ndef test_x():\n    assert not (x := next(n)), x"},
            [
                [],
                [
                    (
                        3,
                        "Fails for weight-twice, stale-input: 7; also for skipped-expert",
                        "assertion",
                    )
                ],
            ],
        ),
    ],
)
def test_errors_and_failed_assertions_are_at_their_lines_until_the_text_changes(files, expected):
    page = after_running(**files)
    assert annotations(page) == expected
    page.receive([(name, "\n" + text) for name, text in files.items()])
    assert annotations(page) == [[], []]
