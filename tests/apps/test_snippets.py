"""Running and editing the code under a figure, and the page's side of the sandbox."""

import html
import json
import re

import pytest

from floatlab.apps import page_class
from floatlab.apps.kit.links import fragment_of
from pages import opened, text_of
from sandboxed import run_sandbox

RUN = ("run_code:story", "")


def in_editor(page):
    box = re.search(r'name="edit_code:story"[^>]*>\n(.*?)</textarea>', page.figures["story"], re.S)
    return html.unescape(box[1])


def editing(code):
    page = opened("order")
    page.render()
    page.receive([RUN, ("run_code:story", "stop"), ("edit_code:story", code)])
    return page


def ran(code):
    page = editing(code)
    page.receive([RUN])
    run_sandbox(page)
    return page


def test_the_button_runs_the_figures_code_and_draws_nothing_again():
    page = opened("order", "values=1e8,1,-1e8,1&a=forward&b=pairwise")
    assert "textarea" not in page.render()["story"]
    page.receive([RUN])
    assert not page.scheduler.jobs
    assert "Starting Python" in text_of(page, "story")
    run_sandbox(page)
    assert "It printed:1.0 0.0" in text_of(page, "story")
    assert page.status["sandbox_job"] is None


def test_a_press_before_python_has_drawn_the_figure_is_answered():
    page = page_class("order")()
    page.scheduler.assume_prerendered()
    page.receive([("link", ""), RUN])
    page.render()
    run_sandbox(page)
    assert "It printed:1.0 0.0" in text_of(page, "story")


def test_a_link_cannot_press_the_button_or_fill_the_editor():
    page = opened("order", fragment_of(**{"edit_code:story": "print(1)", "run_code:story": "1"}))
    assert "textarea" not in page.render()["story"]
    assert page.status["sandbox_job"] is None


def test_the_editor_follows_the_figure_only_until_the_reader_changes_it():
    page = opened("order", "", RUN)
    page.render()
    run_sandbox(page)
    page.receive([("format", "bf16")])
    assert "The code has changed since this run." in text_of(page, "story")
    assert "bf16" in in_editor(page)
    assert page.status["sandbox_job"] is None
    page.receive([("edit_code:story", "print(7)"), ("format", "fp16"), ("link", "format=e5m2")])
    page.render()
    assert (in_editor(page), page.status["unlinked"]) == ("print(7)", ["edit_code:story"])
    page.receive([("restore_code:story", "")])
    assert "e5m2" in in_editor(page)


def test_an_edit_outlasts_a_change_of_language_and_its_run_does_not():
    page = editing("print(7)")
    page.receive([RUN])
    other = page_class("order")(language="zh")
    other.saved = page.close()
    other.receive([("link", "")])
    other.render()
    assert (in_editor(other), other.status["sandbox_job"]) == ("print(7)", None)


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        ("x = 1\ny = (", 2, "SyntaxError: '(' was never closed"),
        ("def f():\n    return 1 / 0\n\nf()", 2, "ZeroDivisionError"),
        ("import floatlab\n\nfloatlab.round_to(1, 'fp33')", 3, "fp33"),
        ("import os", 1, "os cannot be imported here"),
        ("x = input('numbers: ')", 1, "input() cannot ask"),
        ("\nopen('no such file.npy')", 2, "cannot see your computer's files"),
        ("raise SystemExit(3)", 1, "SystemExit: 3"),
    ],
)
def test_an_error_is_shown_at_its_line_until_the_text_changes(code, line, words):
    def marks():
        found = re.search('data-annotations="(.*?)"', page.figures["story"])
        return json.loads(html.unescape(found[1]))

    page = ran(code)
    assert [(mark["line"], words in mark["text"]) for mark in marks()] == [(line, True)]
    assert f"Line {line} " in text_of(page, "story")
    page.receive([("edit_code:story", "\n" + code)])
    assert marks() == []


def test_what_the_reader_writes_and_prints_stays_text():
    code = "print('</textarea></code></div></details><img src=x>')\nraise ValueError('<img>')"
    page = ran(code)
    assert "<img" not in page.figures["story"]
    assert in_editor(page) == code
    assert page.figures["story"].count("&lt;img src=x&gt;") == 2


def test_long_output_is_cut_and_long_code_is_refused_but_kept():
    assert "Only the first 4,000 characters" in text_of(ran("print('x' * 9999)"), "story")
    page = editing("#" * 100_001)
    page.receive([RUN])
    assert page.state.notices == ["A file may have 100,000 characters at most."]
    assert (page.status["sandbox_job"], len(in_editor(page))) == (None, 100_001)


@pytest.mark.parametrize(
    ("cause", "words"),
    [
        ("time", "Stopped after 60 seconds"),
        ("memory", "more than 1 GB"),
        ("crash", "Its worker failed: why"),
        ("server", "This server runs no code"),
        ("app", "not in a notebook"),
    ],
)
def test_a_stop_is_explained_and_keeps_the_text_and_the_output(cause, words):
    page = editing("print(7)")
    page.receive([RUN])
    report = f"report:{page.status['sandbox_job']['id']}"
    stop = json.dumps({"stopped": cause, "reason": "why"})
    page.receive([(report, '{"printed": "so far"}'), (report, stop), (report, '{"printed": ""}')])
    assert all(each in text_of(page, "story") for each in (words, "so far", "print(7)"))
    assert page.status["sandbox_job"] is None


def test_a_new_run_ends_the_last_one_whose_late_reports_are_ignored():
    page = editing("print(7)")
    page.receive([RUN])
    first = page.status["sandbox_job"]["id"]
    page.receive([("run_code:ledger", ""), (f"report:{first}", '{"printed": "late", "done": 1}')])
    assert "make way for another run" in text_of(page, "story")
    run_sandbox(page)
    assert "It printed:" in text_of(page, "ledger")
    assert "late" not in text_of(page, "story") + text_of(page, "ledger")
