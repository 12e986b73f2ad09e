"""A report as one file to attach to a bug report. It holds its scripts, and loads nothing."""

import base64
import hashlib

from markupsafe import Markup

from floatlab import __version__
from floatlab.apps.compare import findings
from floatlab.apps.compare.gap_plot import GapPlot
from floatlab.apps.compare.map_plot import MapPlot
from floatlab.apps.kit import assets
from floatlab.apps.kit.logits import metrics_table
from floatlab.apps.kit.markup import code_block, join, note, tag
from floatlab.apps.kit.views import Views
from floatlab.compare import summary
from floatlab.compare.comparison import Comparison
from floatlab.compare.report import Report
from floatlab.i18n import TAGS, _, current_language, titled

SIGNATURE = (  # how a saved report starts; no other file is ever replaced by one
    rb'<!doctype html>\s+<html lang="[\w-]+"><head><meta charset="utf-8"><meta name="viewport" '
    rb'content="width=device-width"><meta http-equiv="Content-Security-Policy" content="default-src'
)
# Only the scripts with these hashes run. Bokeh compiles a figure's formatters, which needs eval.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'unsafe-eval' "
_STYLES = ("page.css", "figures.css", "plots.css", "compare.css")
_START = """
document.querySelectorAll("[data-snapshot]").forEach(showSnapshot);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => restyleAll(document));
watchPlots(document);
"""


def report_html(report: Report, picked: Comparison | None = None) -> str:
    """The report as a self-contained HTML document, with the workbench's plots."""
    views = Views()
    content = Markup(views.with_snapshots(report_content(report, views, picked)))
    # A browser hashes a script after it has made every line end a line feed.
    bokeh, plots = (assets.read(name).replace("\r\n", "\n") for name in ("bokeh.js", "plots.js"))
    plots += _START
    head = join(
        Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        Markup('<meta http-equiv="Content-Security-Policy" content="{}">').format(
            f"{_POLICY}{_hash_source(bokeh)} {_hash_source(plots)}"
        ),
        tag("title", titled(summary.report_headline(report), _title(report))),
        tag("style", Markup("".join(map(assets.read, _STYLES)))),
    )
    body = tag(
        "body",
        content,
        tag("script", Markup(bokeh)),
        tag("script", Markup(plots), type="module"),
        class_="report",
    )
    page = (
        f"<!doctype html>\n{tag('html', tag('head', head), body, lang=TAGS[current_language()])}\n"
    )
    return page.encode(errors="backslashreplace").decode()  # a file's name need not be Unicode


def report_content(report: Report, views: Views, picked: Comparison | None = None) -> Markup:
    """The verdict on the whole, and the details of `picked`, or else of the report's focus."""
    tensor, calibrated = picked or report.focus, picked or report.calibrated
    charts = tensor.charts
    error_map = charts and [
        views.plot(MapPlot).update(charts.map, charts.map),
        not charts.map.elements
        and note(_("This page holds only these cells. The workbench zooms to single elements.")),
    ]
    sections = {
        _("Mismatches"): findings.mismatches(tensor, charts and views.plot(GapPlot).update(charts)),
        _("Where the errors sit"): charts and findings.places(tensor, error_map),
        _("Smallest tolerances that pass"): findings.frontier(tensor, views),
        _("Calibration"): findings.calibration(report, calibrated, code_block),
        _("Logits"): report.logits and metrics_table(report.logits),
    }
    main = tag(
        "main",
        tag("h1", _title(report)),
        tag(
            "figure",
            findings.whole_verdict(report),
            findings.overview(report, lambda _tensor, name: name),
            tensor is not report.focus and findings.tensor_verdict(tensor),
            tag("noscript", note(_("The plots need JavaScript, which this viewer does not run."))),
        ),
        (
            [tag("h2", name), tag("figure", content)]
            for name, content in sections.items()
            if content
        ),
    )
    return join(main, tag("footer", _("Made by floatlab {version}.").format(version=__version__)))


def _title(report: Report) -> str:
    return _("{actual} against {expected}").format(**report.files)


def _hash_source(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
