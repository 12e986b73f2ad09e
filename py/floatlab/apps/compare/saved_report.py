"""A report as one file to attach to a bug report. It has no script, and loads nothing."""

from markupsafe import Markup

from floatlab import __version__
from floatlab.apps.compare import findings
from floatlab.apps.kit.logits import metrics_table
from floatlab.apps.kit.markup import join, note, tag
from floatlab.compare import summary
from floatlab.compare.comparison import Comparison
from floatlab.compare.report import Report
from floatlab.i18n import TAGS, _, current_language, titled

# The site's own sheets are not at hand in the browser's Python, and most of them do not apply.
STYLE = """
body { max-width: 54rem; margin: auto; padding: 1rem; background: #fff; color: #1e2329;
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
.a { --tint: #1d5fc4; } .good { --tint: #0d7555; } .loss, .bad { --tint: #c4224b; }
.ink { --tint: #1e2329; } .note, dt, thead, caption, .plot { color: #5d6570; font-size: 13px; }
.badge, .tint, .answer { color: var(--tint); font-weight: 650; }
.answer { margin-right: 1rem; font-size: 1.5rem; }
.says, .verdict, pre { padding: .6rem .9rem; border-radius: .5rem; background: #f3f1eb; }
pre { white-space: pre-wrap; } dd { margin: 0; font-weight: 650; }
.measures { display: flex; flex-wrap: wrap; gap: .4rem 1.5rem; }
table { width: 100%; border-collapse: collapse; } caption { text-align: left; }
th, td { padding: .25rem .5rem; border-bottom: 1px solid #e4e1da; font-weight: 400;
  text-align: left; }
.histogram td:nth-child(2) { width: 55%; }
.histogram i { display: block; min-width: 2px; height: .7rem; background: #1d5fc4; }
.area { height: 13rem; margin: .7rem 1rem 1.5rem 3.5rem; } .strip .area { height: 3rem; }
.x-label { text-align: right; } svg { width: 100%; height: 100%; overflow: visible; }
text { fill: var(--tint, #5d6570); font-size: 12px; } .grid, .axis { stroke: #e4e1da; }
path { fill: none; stroke: var(--tint); stroke-linecap: round; vector-effect: non-scaling-stroke; }
.line { stroke-width: 2; } .dashed { stroke-dasharray: 3 5; stroke-width: 1; }
.band { fill: var(--tint); fill-opacity: .16; stroke: none; }
.dots { stroke-width: 6; } .cloud { stroke-opacity: .6; } .square { stroke-linecap: square; }
.large { stroke-width: 11; } .speck { stroke: #1e2329; stroke-width: 3; }
.map .grid { display: none; }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
.cell, .swatch { fill: #ad5700; background: #ad5700; stroke: none; }
.swatch { display: inline-block; width: 1rem; height: .7rem; }
.shade1 { opacity: .1; } .shade2 { opacity: .25; } .shade3 { opacity: .45; }
.shade4 { opacity: .65; } .shade5 { opacity: .85; }
"""
POLICY = "default-src 'none'; style-src 'unsafe-inline'"
SIGNATURE = (  # how a saved report starts; no other file is ever replaced by one
    rb'<!doctype html>\s+<html lang="[\w-]+"><head><meta charset="utf-8"><meta name="viewport" '
    rb'content="width=device-width"><meta http-equiv="Content-Security-Policy" content="default-src'
)


def attachment(report: Report, picked: Comparison | None = None) -> str:
    """The verdict on the whole, and the details of `picked`, or else of the report's focus."""
    tensor, calibrated = picked or report.focus, picked or report.calibrated
    title = _("{actual} against {expected}").format(**report.files)
    sections = {
        _("Mismatches"): findings.mismatches(tensor),
        _("Where the errors sit"): findings.places(tensor),
        _("Smallest tolerances that pass"): findings.frontier(tensor),
        _("Calibration"): calibrated.calibration
        and findings.calibration(report, calibrated, lambda line: tag("pre", line)),
        _("Logits"): report.logits and metrics_table(report.logits),
    }
    head = join(
        Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        Markup('<meta http-equiv="Content-Security-Policy" content="{}">').format(POLICY),
        tag("title", titled(summary.report_headline(report), title)),
        tag("style", Markup(STYLE)),
    )
    body = join(
        tag("h1", title),
        findings.whole_verdict(report),
        findings.overview(report, lambda _tensor, name: name),
        tensor is not report.focus and findings.tensor_verdict(tensor),
        ([tag("h2", heading), content] for heading, content in sections.items() if content),
        note(_("Made by floatlab {version}.").format(version=__version__)),
    )
    root = tag("html", tag("head", head), tag("body", body), lang=TAGS[current_language()])
    page = f"<!doctype html>\n{root}\n"
    return page.encode(errors="backslashreplace").decode()  # a file's name need not be Unicode
