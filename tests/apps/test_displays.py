"""What a notebook gets from the library's results. tests/browser/test_apps.py shows them."""

import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from markupsafe import Markup

from floatlab.apps.displays import MOST_MUTANTS, MOST_TESTS
from floatlab.compare.logits import compare_logits
from floatlab.compare.report import compare
from floatlab.compare.request import Request
from floatlab.compare.work import finish
from floatlab.mutation.patches import Mutant
from floatlab.mutation.runner import ASSERTION, Matrix, Outcome, Row
from floatlab.readers.tensors import Source
from floatlab.stats.speedup import Speedup

HOSTILE = '"><img src=x onerror=alert(1)></script>'
CAUGHT = Outcome(ASSERTION, HOSTILE)


class Elements(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.found = []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def document_of(result):
    """The document in the display's one frame, without its scripts and styles."""
    ((element, attributes),) = Elements(result._repr_html_()).found
    assert element == "iframe"
    assert "default-src &#39;none&#39;" in attributes["srcdoc"]
    document = re.sub(r"<(script|style)\b.*?</\1>", "", attributes["srcdoc"], flags=re.DOTALL)
    assert "img" not in dict(Elements(document).found)
    return document


def text_of(result):
    return Markup(document_of(result)).striptags()


def plots_of(result):
    found = Elements(document_of(result)).found
    return {a["data-bokeh"]: json.loads(a["data-snapshot"]) for _, a in found if "data-bokeh" in a}


def cells_of(matrix):
    columns = re.findall(r"<label.*?</label>", document_of(matrix))
    return [re.findall(r'<i class="(\w+)">', column) for column in columns]


def mutant(name):
    return Mutant.edit(name, HOSTILE, f"x = 1  # {HOSTILE}\n", ("x = 1", "x = 2"))


@pytest.mark.slow
def test_a_report_and_each_of_its_tensors_show_their_verdict_and_plot():
    sides = ({HOSTILE: np.array([1.0, 2.0, last])} for last in (3.0, 5.0))
    report = finish(compare(Request(*(Source.from_object(HOSTILE, side) for side in sides))))
    for result in (report, report.tensors[0]):
        assert "1 of 3 values fails" in text_of(result)
        assert "<img src=x" in text_of(result)
        assert "GapPlot" in plots_of(result)


def test_a_logits_report_counts_its_flips():
    expected = np.tile([3.0, 1.0, 0.0], (4, 1))
    actual = expected.copy()
    actual[2, 1] = 4
    report = compare_logits(actual, expected)
    assert "75%" in text_of(report)
    assert list(plots_of(report)) == ["MarginsPlot"]


def test_a_speedup_shows_its_ratio_and_both_plots():
    speedup = Speedup.of([8, 9, 10, 11, 12, 10], [4, 5, 5, 5, 6, 5])
    assert "The ratio of medians is 2.00" in text_of(speedup)
    assert list(plots_of(speedup)) == ["RunsPlot", "RatioPlot"]


def test_a_kill_matrix_shows_each_outcome_and_its_scores_without_bokeh():
    rows = [
        Row(mutant(HOSTILE), {"a": Outcome(), HOSTILE: CAUGHT}),
        Row(mutant("alive"), {"a": Outcome(), HOSTILE: Outcome()}),
    ]
    matrix = Matrix(["a", HOSTILE], rows)
    assert cells_of(matrix) == [["passed", "assertion"], ["passed", "passed"]]
    assert "Killed 1 of 2 mutants." in text_of(matrix)
    assert f"{HOSTILE}50%" in text_of(matrix)
    assert len(matrix._repr_html_()) < 100_000
    assert f"caught by an assertion: {HOSTILE}" in text_of(rows[0])
    assert "Killed 0 of 0" in text_of(Matrix(["a"]))


def test_a_run_that_stopped_at_first_kills_keeps_its_lines_and_gets_no_scores():
    matrix = Matrix(["a", "b", "c"], [Row(mutant("m"), {"b": CAUGHT})])
    assert cells_of(matrix) == [["unrun", "assertion", "unrun"]]
    assert "the tests get no scores" in text_of(matrix)
    assert "add nothing" not in text_of(matrix)


@pytest.mark.slow
def test_a_large_matrix_keeps_its_survivors_and_best_tests_and_says_what_it_left_out():
    tests = [f"test_{n}" for n in range(MOST_TESTS + 5)]
    passes = dict.fromkeys(tests, Outcome())
    rows = [Row(mutant(f"m{n}"), passes | {tests[-1]: CAUGHT}) for n in range(MOST_MUTANTS + 9)]
    matrix = Matrix(tests, [*rows, Row(mutant("alive"), passes)])
    cells, text = cells_of(matrix), text_of(matrix)
    assert cells[0] == ["passed"] * 24 + ["assertion"]
    assert (len(cells), cells[-1]) == (300, ["passed"] * 25)
    assert "Killed 309 of 310" in text
    assert "25 of 30 tests" in text
    assert "Tests not listed: 5." in text
