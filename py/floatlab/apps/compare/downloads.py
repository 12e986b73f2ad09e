"""The report as a file, and the command that makes the same one."""

import shlex

import param
from markupsafe import Markup

from floatlab.apps.compare.results import with_report
from floatlab.apps.compare.saved_report import report_html
from floatlab.apps.compare.state import SHOWN, SIDES, CompareState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import copyable, download, join, tag
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.compare.report import Report
from floatlab.i18n import _
from floatlab.jsontext import json_text

OPTIONS = ("rule", "rtol", "atol", "format")
FILE_OPTIONS = ("dtype", "expected_dtype", "reference_dtype", "shape", "decimal")


class Downloads(Section):
    """The page weighs over a megabyte, so it is made only when the reader asks for it."""

    state: CompareState
    wanted = param.List(doc="The input at the time when the reader asked.")

    def do_save(self, _text: str) -> None:
        self.wanted = self.state.texts_of(SHOWN)

    @figure(*SHOWN, "wanted")
    def save(self) -> Slow:
        return with_report(self.state, self._links)

    def _links(self, report: Report) -> Markup:
        state = self.state
        if self.wanted == state.texts_of(SHOWN):
            text = report_html(report, state.picked(report))
            page = download(_("Save as a page"), "floatlab-report.html", text)
        elif state.is_own:
            page = ui.button(_("Make the report"), "save")
        else:
            return ui.button(_("Make the sample's report"), "save")
        data = download(_("Save as JSON"), "floatlab-report.json", json_text(report.to_json()))
        return join(
            ui.row(page, data),
            all(state.is_own and state.files[role] for role in SIDES)
            and [tag("h3", _("The same from a terminal")), copyable(command(state), "command")],
        )


def command(state: CompareState) -> str:
    """The command line that compares the same files."""
    words = ["floatlab", "compare"]
    for role, files in state.files.items():
        names = [f"./{file.name}" if file.name[:1] == "-" else file.name for file in files]
        words += names if role in SIDES or not names else [f"--{role}", *names]
    changed = state.linked_texts()
    for name in filter(changed.__contains__, (*OPTIONS, *FILE_OPTIONS)):
        words.append(f"--{name.replace('_', '-')}={changed[name].strip()}")
    switches = {
        "--equal-nan": state.nan,
        "--logits": state.logits,
        "--header": state.header,
        "--no-header": state.header is False,
        "--ignore-labels": state.ignore_labels,
    }
    return shlex.join([*words, *filter(switches.get, switches)])
