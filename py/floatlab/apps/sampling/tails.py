"""A long-tailed latency, how steady its percentiles are, and how often a task meets the tail."""

import math

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import counter, field
from floatlab.apps.kit.markup import in_a_row, join, say, sentence, snippet, table, tag, tinted
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.apps.kit.scales import linear
from floatlab.apps.kit.section import figure
from floatlab.apps.sampling.state import Seeded, between, simulated
from floatlab.experiments import sampling
from floatlab.experiments.sampling import PERCENTS, Server, latency
from floatlab.floats.arrays import Array
from floatlab.floats.text import brief
from floatlab.i18n import _, ngettext
from floatlab.stats.percentiles import STEADY_TAIL, percentile, rank, samples_needed

REQUESTS, RERUNS, TASKS, MOST_CALLS, BINS = 10_000, 30, 1000, 300, 50
COLOURS = {50: "a", 95: "b", 99: "loss"}
SERVER = "from floatlab.experiments.sampling import Server"


def seconds(value: float) -> str:
    return _("{n:.2f} s").format(n=value)


class Tails(Seeded):
    stop = field("2", between(0.1, 50), "0.5 0.7 1 1.2 1.5 2 2.5 3 4 5 7 10 20".split())  # noqa: SIM905
    requests = counter("100", 1, REQUESTS, [10, 20, 50, 100, 200, 500, 1000, 2000, 5000, REQUESTS])
    calls = counter("10", 1, MOST_CALLS, [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 200, 300])

    @property
    def server(self) -> Server:
        return Server(self.stop / 100)

    @property
    def server_code(self) -> str:
        return f"Server(stop={self.stop} / 100)"

    @figure("entries")
    def stop_setting(self) -> Markup:
        return ui.row(ui.slider(self, "stop", _("Chance that a token is the last, %")))

    @figure("stop", "seed")
    def long_tail(self) -> Markup:
        server = self.server
        lengths = server.lengths(REQUESTS, self.seed)
        found = [float(lengths.mean()), *(percentile(lengths, percent) for percent in PERCENTS)]
        true = [server.mean_length, *map(server.true_length, PERCENTS)]
        reported = [sampling.REPORTED_MEAN, *sampling.REPORTED_PERCENTILES]
        names = [_("mean"), *(f"P{percent}" for percent in PERCENTS)]
        marks = list(zip(found, names, ["ink", *COLOURS.values()], strict=True))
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
            length_histogram(lengths, marks),
            table(["", *(tinted(name, colour) for _x, name, colour in marks)], rows, "figures"),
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
                f"seconds = latency({self.server_code}.lengths({REQUESTS}, seed={self.seed}))",
                f"print(seconds.mean(), [percentile(seconds, p) for p in {PERCENTS}])",
            ),
        )

    @figure("entries")
    def rerun_settings(self) -> Markup:
        return ui.row(
            ui.slider(self, "requests", _("Requests in one benchmark")),
            self.redraw_button(_("Rerun them all")),
        )

    @figure("stop", "requests", "seed")
    def reruns(self) -> Markup:
        found = self.server.reruns(self.requests, RERUNS, self.seed)
        true = {percent: latency(self.server.true_length(percent)) for percent in PERCENTS}
        plot = Plot(
            linear(0.5, RERUNS + 0.5, _("rerun of the same benchmark")),
            linear(0, max(1.8 * true[99], 1.05 * found[99].max()), _("latency, s")),
        )
        for percent, colour in COLOURS.items():
            plot.line([0, RERUNS + 1], true[percent], f"{colour} thin dashed")
            if self.requests >= samples_needed(percent):
                plot.line(np.arange(1, RERUNS + 1), found[percent], f"{colour} thin")
                plot.dots(np.arange(1, RERUNS + 1), found[percent], colour)
                plot.tell_range(f"P{percent}", found[percent])
            plot.label(
                RERUNS + 1, true[percent], f"\u2002P{percent}", f"strong {colour}", 4, "start"
            )
        return join(
            plot.draw(_("P50, P95 and P99 in each rerun, around their true values"), "labelled"),
            sentence(*(self.steadiness(p, found[p], true[p]) for p in (99, 50))),
            simulated(_("The server never changes. The dashed lines are its true percentiles.")),
            snippet(
                SERVER,
                "",
                f"p99 = {self.server_code}.reruns({self.requests}, {RERUNS}, seed={self.seed})[99]",
                "print(p99.min(), p99.max())",
            ),
        )

    def steadiness(self, percent: int, found: Array, true: float) -> Markup:
        beyond = self.requests - rank(self.requests, percent)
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
                name=tinted(f"P{percent}", COLOURS[percent]),
                fewest=samples_needed(percent),
                beyond=beyond,
                low=tag("b", seconds(found.min())),
                high=tag("b", seconds(found.max())),
                error=sampling.worst_error(found, true),
            ),
            self.requests < steady and _("It is steady from {n:,} requests.").format(n=steady),
        )

    @figure("entries")
    def calls_setting(self) -> Markup:
        return ui.row(ui.slider(self, "calls", _("Calls in one task")))

    @figure("calls", "seed")
    def tasks(self) -> Markup:
        ticks = {float(n): str(n) for n in (1, 3, 10, 30, 100, MOST_CALLS)}
        plot = Plot(
            Axis(0, math.log10(MOST_CALLS), _("calls in one task"), log=True, ticks=ticks),
            linear(0, 100, _("tasks with a call slower than the percentile"), suffix="%"),
        )
        counts = np.arange(1, MOST_CALLS + 1)
        for percent, labelled_at in ((95, 14), (99, 70)):
            colour = COLOURS[percent]
            plot.line(counts, 100 * sampling.meets_tail(counts, percent), colour)
            plot.tell(
                f"P{percent}, %",
                list(ticks),
                100 * sampling.meets_tail(np.array(list(ticks)), percent),
            )
            height = 100 * sampling.meets_tail(labelled_at, percent)
            plot.label(labelled_at, height, f"P{percent}", f"strong {colour}", 18, "start")
        chance = float(sampling.meets_tail(self.calls, 99))
        plot.mark(self.calls, 100 * chance, f"{chance:.1%}", "loss")
        message = ngettext(
            "With {calls} call, {chance} of tasks meet one slower than P99, and {often} meet one "
            "slower than P95.",
            "With {calls} calls, {chance} of tasks meet one slower than P99, and {often} meet one "
            "slower than P95.",
            self.calls,
        )
        met = sampling.tasks_meeting_tail(self.calls, 99, TASKS, self.seed)
        return join(
            plot.draw(_("The chance of meeting the tail, against the number of calls")),
            sentence(
                say(
                    message,
                    calls=self.calls,
                    chance=tinted(f"{chance:.1%}", "loss"),
                    often=tinted(f"{sampling.meets_tail(self.calls, 95):.1%}", "b"),
                )
            ),
            simulated(
                _(
                    "Of {tasks:,} such tasks, {met} met P99. The curves are exact, if the calls "
                    "are independent."
                ).format(tasks=TASKS, met=met)
            ),
            snippet(
                "from floatlab.experiments.sampling import meets_tail",
                "",
                f"print(meets_tail({self.calls}, 99))  # 1 - 0.99 ** {self.calls}",
            ),
        )


def length_histogram(lengths: Array, marks: list[tuple[float, str, str]]) -> Markup:
    """Each bar spans a whole number of lengths, or some bars would hold one more than others."""
    reach = 1.08 * marks[-1][0]
    longest = max(reach, 500 if reach > 100 else 100)  # steady, so that the tail is seen to grow
    width = math.ceil(longest / BINS)
    counts, edges = np.histogram(lengths, np.arange(BINS + 1) * width + 0.5)
    tallest = counts.max()
    plot = Plot(
        linear(0, latency(edges[-1]), _("latency, s"), most=7),
        linear(0, 1.45 * tallest, _("requests"), most=4),
    )
    plot.bars(latency(edges[:-1] + width / 2), counts, "faint")
    plot.tell(plot.y.label, latency(edges[:-1] + width / 2), counts, most=8)
    heights = tallest * np.array([1.18, 1.34, 1.02, 0.86])
    for (length, _name, colour), height in zip(marks, heights, strict=True):
        plot.upright(latency(length), f"{colour} thin", height)
    for (length, name, colour), height in zip(marks, heights, strict=True):
        plot.label(latency(length), height, name, f"strong {colour}", -3, "start")
    return plot.draw(_("A histogram of latencies, with the mean, P50, P95 and P99 marked"))
