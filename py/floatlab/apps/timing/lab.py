"""The real run: its pairs, its steps, and its order effect."""

import time

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    fold,
    join,
    note,
    sentence,
    snippet,
    table,
    tag,
)
from floatlab.apps.kit.scheduler import SLICE_SECONDS
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.timing.findings import conclusions, pair_opener
from floatlab.apps.timing.plots import OrderPlot, PairsPlot, StepsPlot
from floatlab.apps.timing.state import RESULTS, Run, TimingState
from floatlab.errors import InputError
from floatlab.experiments.paired.decoder import model_sha256
from floatlab.i18n import _, for_later
from floatlab.timing import PAIRS, WARM_UPS, paired_report
from floatlab.timing.conclusion import Conclusion
from floatlab.timing.sins import SINS, in_order

REPORTED_MS = 14.6855, 9.4708  # medians that others measured, without the cache and with it
RUN_FIRST = for_later("Nothing is measured yet. Run the protocol, at the top of the page.")


class Lab(Section):
    state: TimingState

    @figure("entries", "runs")
    def settings(self) -> Markup:
        boxes = (
            tag(
                "label",
                tag("input", type="checkbox", name=f"sin:{sin}", checked=sin in self.state.sins),
                tag("span", label),
            )
            for sin, label in SINS.items()
        )
        label = _("Commit a sin")
        chips = tag("div", boxes, class_="chips", role="group", aria_label=label)
        start = ui.button(
            _("Run again") if self.state.runs else _("Run it here"), "run", class_="primary"
        )
        return ui.row(
            tag("div", start, class_="control start"),
            tag("div", tag("span", label, class_="label"), chips, class_="control wide"),
        )

    @figure(*RESULTS, "waiting", "pair")
    def race(self) -> Slow:
        # A pair cannot be interrupted, so sit out this slice: the click is then answered first.
        slice_end = time.perf_counter() + SLICE_SECONDS
        while self.state.waiting and time.perf_counter() < slice_end:
            yield 0.0
        while self.state.waiting:
            try:
                # Nothing is drawn meanwhile: that would slow a side.
                yield self.state.measure_a_pair()
            except InputError as error:
                self.state.waiting = ()
                return join(self.pairs_plot(None), sentence(str(error)))
        words = self.findings(self.state.shown) if self.state.shown else self.invitation()
        return join(self.pairs_plot(self.state.claim), words, reported(), self.code())

    def pairs_plot(self, claim: Conclusion | None) -> Markup:
        return join(
            self.views.plot(PairsPlot).update(claim, "pair", self.state.pair),
            claim and pair_opener(self.state, "pair", claim, range(len(claim.pairs)), self.views),
        )

    def invitation(self) -> Markup:
        message = _(
            "Nothing is measured yet. “Run it here” times {warm} warm-up pairs and {pairs} more on "
            "this machine, in about a second."
        )
        return sentence(
            message.format(warm=WARM_UPS, pairs=PAIRS),
            self.state.sins
            and _("Sins to commit: {sins}.").format(sins=paired_report.sin_list(self.state.sins)),
        )

    def findings(self, run: Run) -> Markup:
        claim = run.record.conclusion(self.state.sins)
        head, *rows = paired_report.pair_rows(claim)
        source = _("From your file.") if run.opened else _("Measured here.")
        return join(
            conclusions(claim, self.state.baseline(run)),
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
            f"sins = frozenset({in_order(self.state.sins) or ''})",
            "claim = measure(sins=sins).conclusion(sins)",
            "print(claim.void, claim.ratio, claim.ratio_range)",
        )

    @figure(*RESULTS)
    def steps(self) -> Markup:
        claim = self.state.claim
        return join(
            self.views.plot(StepsPlot).update(claim),
            sentence(paired_report.step_sentence(claim) if claim else _(RUN_FIRST)),
            snippet(
                "from floatlab.experiments.paired.decoder import Decoder",
                "from floatlab.stats.timing import laps",
                "",
                "seconds, logits = laps(Decoder().cached())",
                "print(seconds)  # the prefill, then each step",
            ),
        )

    @figure(*RESULTS, "order_pair")
    def order_effect(self) -> Markup:
        claim = self.state.claim
        words = paired_report.order_sentences(claim) if claim else [_(RUN_FIRST)]
        return join(
            self.views.plot(OrderPlot).update(claim, self.state.order_pair),
            claim and pair_opener(self.state, "order_pair", claim, claim.places, self.views),
            sentence(*words),
        )


def reported() -> Markup:
    before, after = REPORTED_MS
    message = _(
        "By this protocol, with their own code, others got {a} ms over {b} ms: {ratio:.4f}×."
    )
    return note(tag("b", _("Reported.")), message.format(a=before, b=after, ratio=before / after))
