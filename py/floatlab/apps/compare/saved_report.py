"""A report as one file to attach to a bug report. It holds its scripts, and loads nothing."""

from markupsafe import Markup

from floatlab import __version__
from floatlab.apps.compare import findings
from floatlab.apps.compare.gap_plot import GapPlot
from floatlab.apps.compare.map_plot import MapPlot
from floatlab.apps.kit.logits import metrics_table
from floatlab.apps.kit.markup import code_block, join, note, tag
from floatlab.apps.kit.standalone import standalone_html
from floatlab.apps.kit.views import Views
from floatlab.compare import summary
from floatlab.compare.comparison import Comparison
from floatlab.compare.report import Report
from floatlab.i18n import _, titled

SIGNATURE = (  # how a saved report starts; no other file is ever replaced by one
    rb'<!doctype html>\s+<html lang="[\w-]+"><head><meta charset="utf-8"><meta name="viewport" '
    rb'content="width=device-width"><meta http-equiv="Content-Security-Policy" content="default-src'
)


def report_html(report: Report, picked: Comparison | None = None) -> str:
    """The report as a self-contained HTML document, with the workbench's plots."""
    views = Views()
    title = titled(summary.report_headline(report), _title(report))
    return standalone_html(title, report_content(report, views, picked), views, ("compare.css",))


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
