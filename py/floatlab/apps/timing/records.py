"""The runs so far: to show, to save, and to open from a file."""

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    copyable,
    download,
    join,
    note,
    sentence,
    table,
    tag,
)
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.timing.state import RESULTS, Run, TimingState
from floatlab.i18n import _, pgettext
from floatlab.records import MAX_RECORD_BYTES
from floatlab.timing import paired_report
from floatlab.timing.record import read_timing_record
from floatlab.timing.report import ratio_text
from floatlab.timing.sins import IN_THE_RUN, in_order


class Records(Section):
    state: TimingState

    def do_show(self, place: str) -> None:
        self.state.chosen = self.state.runs[int(place)]
        record = self.state.chosen.record
        reading = record.reading_sins if self.state.chosen.opened else self.state.sins - IN_THE_RUN
        self.state.enter("sins", ",".join(in_order({*record.sins, *reading})))

    def do_open(self, text: str) -> None:
        record, summary_is_true = read_timing_record(text)
        self.state.runs += (Run(record, True, summary_is_true),)
        self.do_show("-1")

    @figure(*RESULTS)
    def records(self) -> Markup:
        chooser = tag(
            "input", type="file", name="open", accept=".json", data_limit=MAX_RECORD_BYTES
        )
        shown, rows = (
            self.state.shown,
            [self.record_row(place) for place in range(len(self.state.runs))],
        )
        return join(
            table(
                [pgettext("a noun", "Run"), _("Made"), _("Ratio of medians"), ""], rows, "records"
            )
            if rows
            else sentence(_("There are no records yet. Each run adds one here.")),
            shown and note(paired_report.provenance(shown.record)),
            shown
            and not shown.summary_is_true
            and tag("p", _(paired_report.UNTRUE_SUMMARY), class_="problem"),
            ui.row(
                shown and self.saver(shown),
                tag("label", chooser, _("Open a record…"), class_="as-button"),
            ),
            copyable(
                " ".join(["floatlab timing", *(f"--sin {s}" for s in in_order(self.state.sins))])
            ),
        )

    def saver(self, run: Run) -> Markup:
        stamp = "".join(filter(str.isdecimal, run.record.date))[:14]
        label = _("Download run {n}").format(n=self.state.runs.index(run) + 1)
        text = run.record.read_with(self.state.sins).to_json()
        return download(label, f"floatlab-timing-{stamp}.json", text)

    def record_row(self, place: int) -> list[object]:
        run = self.state.runs[place]
        claim = run.record.conclusion(frozenset(run.record.reading_sins))
        is_shown = run is self.state.shown
        button = ui.button(
            _("Shown") if is_shown else _("Show"),
            "show",
            place,
            aria_label=not is_shown and _("Show run {n}").format(n=place + 1),
            aria_pressed=str(is_shown).lower(),
        )
        return [
            _("{n}, from a file").format(n=place + 1) if run.opened else place + 1,
            paired_report.sin_list(claim.sins),
            _("void") if claim.void else ratio_text(claim.ratio) + "×",
            button,
        ]
