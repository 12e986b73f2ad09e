"""Each sin on a made-up machine, where the truth is known; and what one slow sample means."""

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import join, note, say, sentence, snippet, table, tag
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.timing.findings import conclusions, pair_opener
from floatlab.apps.timing.plots import PairsPlot
from floatlab.apps.timing.state import TimingState
from floatlab.experiments.paired.simulated import HAZARDS, TRUE_SECONDS, RunSummary, simulate
from floatlab.floats.text import brief
from floatlab.i18n import _
from floatlab.timing.sins import SINS

STEADY, QUICK, GOAL = [8, 8, 8], [4, 4], 10  # ms


class Hazards(Section):
    state: TimingState

    @figure("entries")
    def hazard_setting(self) -> Markup:
        return ui.row(ui.radios("hazard", _("The sin"), SINS, self.state.hazard, "chips"))

    @figure("hazard", "hazard_pair")
    def known_truth(self) -> Markup:
        claim = simulate(self.state.hazard, sinning=True)
        truth = _("Both sides really take {n} ms, so the true ratio is 1.")
        return join(
            note(
                tag("b", _("Simulated.")),
                truth.format(n=brief(1000 * TRUE_SECONDS)),
                HAZARDS[self.state.hazard],
            ),
            self.views.plot(PairsPlot, "hazard").update(
                claim, "hazard_pair", self.state.hazard_pair, kind="short"
            ),
            pair_opener(self.state, "hazard_pair", claim, range(len(claim.pairs))),
            conclusions(claim, simulate(self.state.hazard, sinning=False)),
            snippet(
                "from floatlab.experiments.paired.simulated import simulate",
                "",
                "for sinning in (False, True):",
                f'    claim = simulate("{self.state.hazard}", sinning)',
                "    print(claim.void, claim.ratio, claim.ratio_range)",
            ),
        )

    @figure("entries")
    def slow_setting(self) -> Markup:
        return ui.row(ui.slider(self.state, "slow", _("The new version's slowest run, ms")))

    @figure("slow")
    def slow_sample(self) -> Markup:
        runs = {_("Old"): STEADY, _("New"): [*QUICK, self.state.slow], _("New, tidied"): QUICK}
        old, new, _tidied = outlooks = [RunSummary.of(times, GOAL) for times in runs.values()]
        rows = [
            (name, ", ".join(map(str, times)), brief(x.median), brief(x.mean), x.missed)
            for (name, times), x in zip(runs.items(), outlooks, strict=True)
        ]
        message = (
            _("By the median the new version is {median} times as fast; by the mean it is slower.")
            if new.mean > old.mean
            else _("By the median the new version is {median} times as fast; by the mean, {mean}.")
        )
        ratios = {"median": old.median / new.median, "mean": old.mean / new.mean}
        head = ["", _("Runs, ms"), _("Median"), _("Mean"), _("Over {n} ms").format(n=GOAL)]
        return join(
            table(head, rows),
            sentence(
                say(message, **{name: tag("b", brief(x)) for name, x in ratios.items()}),
                _("It misses a {n} ms goal once, which the old one never does.").format(n=GOAL)
                if new.missed
                else _("Both always meet a {n} ms goal.").format(n=GOAL),
            ),
            note(tag("b", _("Simulated.")), _("“Tidied” is the same runs without the slowest.")),
        )
