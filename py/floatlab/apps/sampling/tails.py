"""A long-tailed latency, and how steady its percentiles are."""

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    in_a_row,
    join,
    note,
    say,
    sentence,
    snippet,
    table,
    tag,
    tinted,
)
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.sampling.common import PERCENTILE_TINTS, redraw_button, seconds, simulated
from floatlab.apps.sampling.latency_plots import LatencyPlot, Mark, RerunsPlot
from floatlab.apps.sampling.state import REQUESTS, RERUNS, SamplingState
from floatlab.experiments import sampling
from floatlab.experiments.sampling import PERCENTS, latency
from floatlab.floats.arrays import Array
from floatlab.floats.text import brief
from floatlab.i18n import _, listing, ngettext
from floatlab.stats.percentiles import STEADY_TAIL, percentile, rank, samples_needed

SLOWEST_LISTED = 5
SERVER = "from floatlab.experiments.sampling import Server"


class Tails(Section):
    state: SamplingState

    @figure("entries")
    def stop_setting(self) -> Markup:
        return ui.row(ui.slider(self.state, "stop", _("Chance that a token is the last, %")))

    @figure("stop", "seed")
    def long_tail(self) -> Markup:
        server, code, seed = self.state.server, self.state.server_code, self.state.seed
        lengths = server.lengths(REQUESTS, seed)
        marks = marks_of(lengths)
        found = [mark.length for mark in marks]
        true = [server.mean_length, *map(server.true_length, PERCENTS)]
        reported = [sampling.REPORTED_MEAN, *sampling.REPORTED_PERCENTILES]
        rows = [
            (_("Length, tokens"), *(f"{length:,.0f}" for length in found)),
            (_("Latency"), *(tag("b", seconds(latency(length))) for length in found)),
            (_("Exact, for these odds"), *(seconds(latency(length)) for length in true)),
            (_("Reported, for a real server"), *(_("{n} s").format(n=x) for x in reported)),
        ]
        message = _(
            "Half the answers are done in {p50}, yet one in a hundred takes over {p99}: "
            "{times:.1f} times as long. The tail pulls the mean up to {mean}, which {quicker:.0%} "
            "of the answers beat."
        )
        return join(
            self.views.plot(LatencyPlot).update(lengths, marks, reach=found[-1]),
            table(["", *(tinted(name, tint, name) for _x, name, tint in marks)], rows, "figures"),
            sentence(
                say(
                    message,
                    p50=tinted(seconds(latency(found[1])), "a"),
                    p99=tinted(seconds(latency(found[3])), "loss"),
                    times=latency(found[3]) / latency(found[1]),
                    mean=tag("b", seconds(latency(found[0]))),
                    quicker=float((lengths < found[0]).mean()),
                )
            ),
            simulated(
                _(
                    "{n:,} requests, each of {first} s and {each} ms a token. The reported row "
                    "was measured by others, on a server with a queue."
                ).format(
                    n=REQUESTS, first=sampling.FIRST_TOKEN, each=brief(1000 * sampling.EACH_TOKEN)
                )
            ),
            snippet(
                f"{SERVER}, latency",
                "from floatlab.stats.percentiles import percentile",
                "",
                f"seconds = latency({code}.lengths({REQUESTS}, seed={seed}))",
                f"print(seconds.mean(), [percentile(seconds, p) for p in {PERCENTS}])",
            ),
        )

    @figure("entries")
    def rerun_settings(self) -> Markup:
        return ui.row(
            ui.slider(self.state, "requests", _("Requests in one benchmark")),
            redraw_button(_("Rerun them all")),
        )

    @figure("stop", "requests", "seed", "rerun")
    def reruns(self) -> Markup:
        state = self.state
        found = state.server.reruns(state.requests, RERUNS, state.seed)
        true = {percent: latency(state.server.true_length(percent)) for percent in PERCENTS}
        measurable = {p: found[p] for p in PERCENTS if state.requests >= samples_needed(p)}
        arguments = f"{state.requests}, {RERUNS}, seed={state.seed}"
        numbers = {str(n): str(n) for n in range(1, RERUNS + 1)}
        return join(
            self.views.plot(RerunsPlot).update(measurable, true, state.rerun),
            ui.point_menu(state, "rerun", _("Open a rerun"), numbers),
            state.rerun and self.opened_rerun(state.rerun),
            sentence(*(self.steadiness(p, found[p], true[p]) for p in (99, 50))),
            simulated(_("The server never changes. The dashed lines are its true percentiles.")),
            snippet(
                SERVER,
                "",
                f"p99 = {state.server_code}.reruns({arguments})[99]",
                "print(p99.min(), p99.max())",
            ),
        )

    def opened_rerun(self, number: int) -> Markup:
        lengths = self.state.server.rerun_lengths(self.state.requests, RERUNS, self.state.seed)[
            number - 1
        ]
        slowest = latency(np.sort(lengths)[::-1][:SLOWEST_LISTED])
        plot = self.views.plot(LatencyPlot, "rerun")
        return tag(
            "div",
            note(
                tag("b", _("Rerun {n}.").format(n=number)),
                _("Its slowest requests: {times}.").format(times=listing(map(seconds, slowest))),
            ),
            plot.update(lengths, marks_of(lengths), reach=lengths.max(), kind="short"),
            class_="opened-point",
        )

    def steadiness(self, percent: int, found: Array, true: float) -> Markup:
        beyond = self.state.requests - rank(self.state.requests, percent)
        if not beyond:
            message = _("Too few requests for {name}: it needs {fewest:,} to leave one beyond it.")
        else:
            message = ngettext(
                "{name} has {beyond:,} request beyond it, and reads from {low} to {high}: "
                "up to {error:.0%} off.",
                "{name} has {beyond:,} requests beyond it, and reads from {low} to {high}: "
                "up to {error:.0%} off.",
                beyond,
            )
        steady = samples_needed(percent, STEADY_TAIL)
        return in_a_row(
            say(
                message,
                name=tinted(f"P{percent}", PERCENTILE_TINTS[percent], f"P{percent}"),
                fewest=samples_needed(percent),
                beyond=beyond,
                low=tag("b", seconds(found.min())),
                high=tag("b", seconds(found.max())),
                error=sampling.worst_error(found, true),
            ),
            self.state.requests < steady
            and _("It is steady from {n:,} requests.").format(n=steady),
        )


def marks_of(lengths: Array) -> list[Mark]:
    """The mean, and each percentile that has a request beyond it."""
    percentiles = (
        Mark(percentile(lengths, percent), f"P{percent}", tint)
        for percent, tint in PERCENTILE_TINTS.items()
        if len(lengths) >= samples_needed(percent)
    )
    return [Mark(float(lengths.mean()), _("mean"), "ink"), *percentiles]
