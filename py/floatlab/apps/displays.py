"""The library's results in a notebook, drawn as their chapters draw them.

Each is a document in a frame, so that its styles and the notebook's stay apart.
"""

from markupsafe import Markup

from floatlab.apps.compare import findings
from floatlab.apps.compare.gap_plot import GapPlot
from floatlab.apps.compare.saved_report import report_html
from floatlab.apps.kit import assets, logits
from floatlab.apps.kit.markup import join, note, table, tag
from floatlab.apps.kit.standalone import standalone_html
from floatlab.apps.kit.views import Views
from floatlab.apps.mutants import kills
from floatlab.apps.sampling import speedup
from floatlab.compare.comparison import Comparison
from floatlab.compare.logits import LogitsReport
from floatlab.compare.report import Report
from floatlab.i18n import _
from floatlab.mutation.runner import Matrix, Row
from floatlab.readers.timings.series import Series
from floatlab.stats.speedup import Speedup
from floatlab.timing.matching import TimingComparison
from floatlab.timing.report import cautions, summary_rows

MOST_TESTS, MOST_MUTANTS = 25, 300  # in the picture of a kill matrix
_COLUMNS = 30
_OPEN_MUTANT = """
addEventListener("input", ({ target }) => {
  for (const story of document.querySelectorAll("[data-mutant]")) {
    story.hidden = story.dataset.mutant !== target.value;
  }
});
"""


def notebook_html(result: object) -> str:
    """A frame that shows the result. It loads nothing, and needs no running kernel."""
    on_load = assets.read("host.js").replace("export ", "") + "fitFrame(this);"
    frame = tag(
        "iframe",
        srcdoc=document_of(result),
        title=f"floatlab {type(result).__name__}",
        onload=on_load,
        style="display: block; width: 100%; height: 24rem; border: 0",
    )
    return str(frame)


def document_of(result: object) -> str:
    views, script = Views(), ""
    match result:
        case Report():
            return report_html(result)
        case Comparison():
            chapter, content = "compare", _comparison(result, views)
        case LogitsReport():
            chapter, content = "compare", _logits(result, views)
        case Speedup():
            sides = [Series(result.before)], [Series(result.after)]
            return document_of(TimingComparison(*sides, "times", "", result))
        case TimingComparison():
            chapter, content = "sampling", _speedup(result, views)
        case Matrix():
            chapter, content, script = "mutants", _kill_matrix(result), _OPEN_MUTANT
        case Row():
            chapter, content = "mutants", _row(result)
        case _:
            raise TypeError(f"{type(result).__name__} has no display")
    main = tag("main", tag("figure", content))
    return standalone_html("floatlab", main, views, (f"{chapter}.css", "display.css"), script)


def _comparison(tensor: Comparison, views: Views) -> Markup:
    plot = tensor.charts and views.plot(GapPlot).update(tensor.charts)
    return join(findings.tensor_verdict(tensor), findings.mismatches(tensor, plot))


def _logits(report: LogitsReport, views: Views) -> Markup:
    return join(
        logits.verdict_sentence(report.verdict),
        logits.metrics_table(report),
        logits.margins(report, views),
    )


def _speedup(comparison: TimingComparison, views: Views) -> Markup:
    head, *rows = summary_rows(comparison)
    return join(
        speedup.verdict_sentence(comparison),
        speedup.both_plots(views, comparison),
        table(head, rows, "cards summaries"),
        note(*cautions(comparison)),
    )


def _kill_matrix(matrix: Matrix) -> Markup:
    killed = _("Killed {killed} of {n} mutants.").format(
        killed=len(matrix.rows) - len(matrix.survivors), n=len(matrix.rows)
    )
    if not matrix.rows:
        return tag("h3", killed)
    # A run that stops at a mutant's first kill cannot say what each test would have caught.
    is_complete = all(len(row.outcomes) == len(matrix.tests) for row in matrix.rows)
    shown = _excerpt(matrix)
    excerpt = _(
        "Drawn: {tests} of {all_tests:,} tests, those with most kills, and {mutants} of "
        "{all_mutants:,} mutants, survivors first."
    ).format(
        tests=len(shown.tests),
        all_tests=len(matrix.tests),
        mutants=len(shown.rows),
        all_mutants=len(matrix.rows),
    )
    return join(
        tag("h3", killed),
        (len(matrix.tests) > MOST_TESTS or len(matrix.rows) > MOST_MUTANTS) and note(excerpt),
        tag(
            "div", kills.grid(shown, len(shown.rows), "", _COLUMNS), style=f"--columns: {_COLUMNS}"
        ),
        (tag("div", _row(row), data_mutant=row.mutant.name, hidden=True) for row in shown.rows),
        [kills.scores(Matrix(shown.tests, matrix.rows)), kills.conclusion(matrix)]
        if is_complete
        else note(_("Not every test ran on every mutant, so the tests get no scores.")),
        bool(shown.survivors) and kills.survivors(shown),
    )


def _excerpt(matrix: Matrix) -> Matrix:
    """As much of the matrix as can be drawn, in its own order."""
    killed = matrix.by_killer()
    tests = set(sorted(matrix.tests, key=lambda test: -len(killed[test].rows))[:MOST_TESTS])
    rows = set(map(id, sorted(matrix.rows, key=lambda row: bool(row.killers))[:MOST_MUTANTS]))
    return Matrix(
        [test for test in matrix.tests if test in tests],
        [row for row in matrix.rows if id(row) in rows],
    )


def _row(row: Row) -> Markup:
    """The mutant's patch and outcomes. Of very many tests, the failing ones come first."""
    tests = list(row.outcomes)
    if len(tests) > MOST_TESTS:
        tests = list(dict.fromkeys([*row.killers, *tests]))[:MOST_TESTS]
    more = len(row.outcomes) - len(tests)
    return join(
        kills.story(Row(row.mutant, {test: row.outcomes[test] for test in tests})),
        bool(more) and note(_("Tests not listed: {count:,}.").format(count=more)),
    )
