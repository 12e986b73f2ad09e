"""The record of a real GPU: ours, or the reader's own."""

import param
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import badge, copyable, join, note, sentence, table, tag
from floatlab.apps.kit.section import Section, figure
from floatlab.gpu.record import GpuRecord, committed_record, read_gpu_record
from floatlab.gpu.report import report_sections
from floatlab.i18n import _, titled
from floatlab.records import MAX_RECORD_BYTES


class Records(Section):
    record = param.ClassSelector(
        class_=GpuRecord, doc="The reader's own, which stays out of the link."
    )
    kept = ("record",)

    def do_open(self, text: str) -> None:
        self.record = read_gpu_record(text)

    def link_opened(self, fragment: str) -> None:
        if not fragment.lstrip("#"):  # Reset
            self.record = None

    @figure("record")
    def measured(self) -> Markup:
        chooser = tag(
            "input",
            type="file",
            name="open",
            accept=".json,application/json",
            data_limit=MAX_RECORD_BYTES,
        )
        if self.record:
            shown = _record_view(self.record, _("Your own record"))
        else:
            shown = _record_view(committed_record(), _("Measured on a real GPU"))
        return join(
            ui.row(tag("label", chooser, _("Open your own record…"), class_="as-button")),
            shown,
            copyable("floatlab gpu"),
        )


def _record_view(record: GpuRecord, title: str) -> Markup:
    versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    kept, sums = record.bits_match, record.habits.atomic_sums
    return join(
        tag("h3", titled(title, record.device)),
        note(f"{record.date} · {versions}"),
        badge(kept, _("the same bits as the CPU") if kept else _("not the same bits as the CPU")),
        sentence(
            _(
                "Left alone, the card ran one sum {runs} times with atomic adds, and the number "
                "of different results was {results}."
            ).format(runs=len(sums), results=len(set(sums)))
        ),
        (
            table([section, ""], rows, "cards record")
            for section, rows in report_sections(record).items()
        ),
    )
