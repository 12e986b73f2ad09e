"""The real run: its pairs, its steps, its order effect, and its record."""

import time

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    copyable,
    download,
    fold,
    join,
    note,
    sentence,
    snippet,
    table,
    tag,
)
from floatlab.apps.kit.scheduler import SLICE_SECONDS
from floatlab.apps.kit.section import Slow, figure
from floatlab.apps.timing import plots
from floatlab.apps.timing.state import Run, TimingState
from floatlab.errors import InputError
from floatlab.experiments.paired.decoder import model_sha256
from floatlab.i18n import _, pgettext
from floatlab.records import MAX_RECORD_BYTES
from floatlab.timing import PAIRS, WARM_UPS, paired_report
from floatlab.timing.report import ratio_text
from floatlab.timing.sins import SINS, in_order

RESULTS = ("sins", "runs", "chosen")
REPORTED_MS = 14.6855, 9.4708  # medians that others measured, without the cache and with it
RUN_FIRST = _("Nothing is measured yet. Run the protocol, at the top of the page.")


class Lab(TimingState):
    @figure("entries", "runs")
    def settings(self) -> Markup:
        boxes = (
            tag(
                "label",
                tag("input", type="checkbox", name=f"sin:{sin}", checked=sin in self.sins),
                tag("span", label),
            )
            for sin, label in SINS.items()
        )
        label = _("Commit a sin")
        chips = tag("div", boxes, class_="chips", role="group", aria_label=label)
        start = ui.button(
            _("Run again") if self.runs else _("Run it here"), "run", class_="primary"
        )
        return ui.row(
            tag("div", start, class_="control start"),
            tag("div", tag("span", label, class_="label"), chips, class_="control wide"),
        )

    @figure(*RESULTS, "waiting")
    def race(self) -> Slow:
        # A pair cannot be interrupted, so sit out this slice: the click is then answered first.
        slice_end = time.perf_counter() + SLICE_SECONDS
        while self.waiting and time.perf_counter() < slice_end:
            yield 0.0
        while self.waiting:
            try:
                yield self.measure_a_pair()  # nothing is drawn meanwhile: that would slow a side
            except InputError as error:
                self.waiting = ()
                return join(plots.pairs_plot(None), sentence(str(error)))
        words = self.findings(self.shown) if self.shown else self.invitation()
        return join(plots.pairs_plot(self.claim), words, reported(), self.code())

    def invitation(self) -> Markup:
        message = _(
            "Nothing is measured yet. “Run it here” times {warm} warm-up pairs and {pairs} more on "
            "this machine, in about a second."
        )
        return sentence(
            message.format(warm=WARM_UPS, pairs=PAIRS),
            self.sins
            and _("Sins to commit: {sins}.").format(sins=paired_report.sin_list(self.sins)),
        )

    def findings(self, run: Run) -> Markup:
        claim = run.record.conclusion(self.sins)
        head, *rows = paired_report.pair_rows(claim)
        source = _("From your file.") if run.opened else _("Measured here.")
        return join(
            plots.conclusions(claim, self.baseline(run)),
            fold(
                _("Every pair, in figures"),
                tag("div", table(head, rows), tabindex=0),
                kind="more every-pair",
            ),
            note(
                tag("b", source),
                *paired_report.circumstances(run.record, model_sha256()),
                _(paired_report.NOT_MEASURED),
            ),
        )

    def code(self) -> Markup:
        return snippet(
            "from floatlab.experiments.paired.protocol import measure",
            "",
            f"sins = frozenset({in_order(self.sins) or ''})",
            "claim = measure(sins=sins).conclusion(sins)",
            "print(claim.void, claim.ratio, claim.ratio_range)",
        )

    @figure(*RESULTS)
    def steps(self) -> Markup:
        claim = self.claim
        return join(
            plots.steps_plot(claim),
            sentence(paired_report.step_sentence(claim) if claim else RUN_FIRST),
            snippet(
                "from floatlab.experiments.paired.decoder import Decoder",
                "from floatlab.stats.timing import laps",
                "",
                "seconds, logits = laps(Decoder().cached())",
                "print(seconds)  # the prefill, then each step",
            ),
        )

    @figure(*RESULTS)
    def order_effect(self) -> Markup:
        claim = self.claim
        words = paired_report.order_sentences(claim) if claim else [RUN_FIRST]
        return join(plots.order_plot(claim), sentence(*words))

    @figure(*RESULTS)
    def records(self) -> Markup:
        chooser = tag(
            "input", type="file", name="open", accept=".json", data_limit=MAX_RECORD_BYTES
        )
        shown, rows = self.shown, [self.record_row(place) for place in range(len(self.runs))]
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
            copyable(" ".join(["floatlab timing", *(f"--sin {s}" for s in in_order(self.sins))])),
        )

    def saver(self, run: Run) -> Markup:
        stamp = "".join(filter(str.isdecimal, run.record.date))[:14]
        label = _("Download run {n}").format(n=self.runs.index(run) + 1)
        text = run.record.read_with(self.sins).to_json()
        return download(label, f"floatlab-timing-{stamp}.json", text)

    def record_row(self, place: int) -> list[object]:
        run = self.runs[place]
        claim = run.record.conclusion(frozenset(run.record.reading_sins))
        is_shown = run is self.shown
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


def reported() -> Markup:
    before, after = REPORTED_MS
    message = _(
        "By this protocol, with their own code, others got {a} ms over {b} ms: {ratio:.4f}×."
    )
    return note(tag("b", _("Reported.")), message.format(a=before, b=after, ratio=before / after))
