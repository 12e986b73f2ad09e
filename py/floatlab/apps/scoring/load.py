"""Throughput and latency against concurrency: simulated, by Little's law, and as reported."""

from dataclasses import replace
from functools import lru_cache

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import counter
from floatlab.apps.kit.markup import fold, join, note, say, sentence, snippet, table, tag, tinted
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.apps.kit.section import figure
from floatlab.apps.kit.state import State
from floatlab.experiments.scoring.queueing import (
    REPORTED,
    REQUESTS,
    Load,
    Server,
    littles_law_ms,
    simulate,
)
from floatlab.floats.text import brief
from floatlab.i18n import _, ngettext

LEVELS = (1, 2, 4, 8, 16, 32, 64, 128)
STOPS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
CLIENTS = Axis(-0.1, 2.2, _("clients at once"), log=True, ticks={n: str(n) for n in LEVELS})

remembering = lru_cache(maxsize=256)(simulate)


def simulated(clients: int, server: Server) -> Load:
    """Spare room in a pass changes nothing, so those runs are shared as the slider moves."""
    return remembering(clients, server._replace(batch=min(clients, server.batch)))


class Queue(State):
    clients = counter("16", 1, LEVELS[-1], STOPS)
    batch = counter("16", 1, LEVELS[-1], LEVELS)
    pass_ms = counter("58", 0, 1000, [0, 5, 10, 20, 40, 58, 80, 120, 200, 400])
    request_ms = counter("16", 1, 1000, [1, 2, 4, 8, 16, 32, 64, 128])

    @figure("entries")
    def load(self) -> Markup:
        return join(
            ui.row(
                ui.slider(self, "clients", _("Clients at once")),
                ui.slider(self, "batch", _("Most requests in a pass")),
            ),
            fold(
                _("More: what a pass costs"),
                ui.row(
                    ui.slider(self, "pass_ms", _("ms for any pass")),
                    ui.slider(self, "request_ms", _("ms more for each request")),
                ),
            ),
        )

    @figure("clients", "batch", "pass_ms", "request_ms")
    def queue(self) -> Markup:
        server = Server(self.batch, self.pass_ms, self.request_ms)
        curve = [simulated(n, server) for n in sorted({*LEVELS, self.batch, self.clients})]
        here = simulated(self.clients, server)
        return join(
            tag("div", throughput_plot(curve, here), latency_plot(curve, here), class_="sides"),
            tag(
                "p",
                tinted(_("━ simulated; the shading reaches P99"), "a"),
                tinted(_("┅ the mean, by Little's law"), "ink"),
                tinted(_("■ reported, for a real server"), "b"),
                class_="key",
            ),
            explanation(here, server),
            note(method()),
            fold(_("The numbers"), numbers(curve)),
            snippet(
                "from floatlab.experiments.scoring.queueing import Server, simulate",
                "",
                f"print(simulate({self.clients}, {server!r}))",
            ),
        )


def method() -> str:
    message = _(
        "Each run times at least {n:,} requests, mostly short and a few long. The default costs "
        "are fitted to the reported throughput."
    )
    return message.format(n=REQUESTS)


def ms(time: float) -> str:
    return _("{time:,.0f} ms").format(time=time)


def duration(power: int) -> str:
    """Of 10**power ms."""
    return f"{brief(10.0**power)} ms" if power < 3 else f"{brief(10.0 ** (power - 3))} s"


def explanation(here: Load, server: Server) -> Markup:
    result = ngettext(
        "{clients} client gets {rate} decisions a second, and waits {mean} on average.",
        "{clients} clients get {rate} decisions a second, and wait {mean} on average.",
        here.clients,
    )
    if server.pass_ms == 0 or server.batch == 1:
        reason = _("Sharing a pass saves nothing here, so more clients only add waiting.")
    elif here.clients < server.batch:
        reason = _("A pass has room for more, and full ones would give {gain} times what one gets.")
    else:
        reason = _(
            "Every pass is full, at {gain} times what one client gets: more clients only add "
            "waiting."
        )
    rate = f"{here.throughput:,.1f}"
    return sentence(
        say(
            result, clients=here.clients, rate=tinted(rate, "a"), mean=tinted(ms(here.mean_ms), "a")
        ),
        say(
            _("Little's law says {clients} ÷ {rate} a second = {time}."),
            clients=here.clients,
            rate=rate,
            time=tag("b", ms(littles_law_ms(here.clients, here.throughput))),
        ),
        say(reason, gain=f"{server.gain:.1f}"),
    )


def numbers(curve: list[Load]) -> Markup:
    rows = []
    for load in curve:
        rate, p50 = REPORTED.get(load.clients, (None, None))
        law = littles_law_ms(load.clients, load.throughput)
        times = map(ms, (load.mean_ms, law, load.p50_ms, load.p99_ms))
        clients = ngettext("{n} client", "{n} clients", load.clients).format(n=load.clients)
        rows.append((clients, f"{load.throughput:,.1f}", *times, rate, p50 and ms(p50)))
    head = ["", _("Per second"), _("Mean"), _("Little's law"), "P50", "P99"]
    return table([*head, _("Reported rate"), _("Reported P50")], rows, "cards loads")


def throughput_plot(curve: list[Load], here: Load) -> Markup:
    rates, reported = (
        [load.throughput for load in curve],
        [rate for rate, _p50 in REPORTED.values()],
    )
    step = float(brief(max(rates + reported) / 3, 1))
    top = 1.25 * max(rates + reported)
    ticks = {n * step: brief(n * step) for n in range(8) if n * step <= top}
    plot = Plot(CLIENTS, Axis(0, top, _("decisions a second"), ticks=ticks))
    plot.line([load.clients for load in curve], rates, "a")
    plot.mark(here.clients, here.throughput, f"{here.throughput:,.1f}", "a")
    plot.dots(list(REPORTED), reported, "b square")
    description = _("Throughput goes from {first:.1f} a second for one client to {last:.1f}.")
    return plot.draw(description.format(first=rates[0], last=rates[-1]))


def latency_plot(curve: list[Load], here: Load) -> Markup:
    counts, reported = [load.clients for load in curve], [p50 for _rate, p50 in REPORTED.values()]
    p50s, p99s = [load.p50_ms for load in curve], [load.p99_ms for load in curve]
    y = Axis.covering(p50s + p99s + reported, _("P50 latency"))
    times = {10.0**power: duration(power) for power in range(int(y.low), int(y.high) + 1)}
    plot = Plot(CLIENTS, replace(y, ticks=times))
    plot.band(counts, p50s, p99s, "a")
    plot.line(counts, p50s, "a")
    plot.line(counts, [littles_law_ms(x.clients, x.throughput) for x in curve], "ink thin dashed")
    plot.mark(here.clients, here.p50_ms, ms(here.p50_ms), "a", dy=24)
    plot.dots(list(REPORTED), reported, "b square")
    description = _("Median latency goes from {first} for one client to {last}.")
    return plot.draw(description.format(first=ms(p50s[0]), last=ms(p50s[-1])))
