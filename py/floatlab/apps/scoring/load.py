"""Throughput and latency against concurrency: simulated, by Little's law, and as reported."""

from functools import lru_cache

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import fold, join, note, say, sentence, snippet, table, tag, tinted
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.scoring.load_plots import MedianPlot, ThroughputPlot, load_legend, ms
from floatlab.apps.scoring.state import LEVELS, ScoringState
from floatlab.experiments.scoring.queueing import (
    REPORTED,
    REQUESTS,
    Load,
    Server,
    littles_law_ms,
    simulate,
)
from floatlab.i18n import _, ngettext

remembering = lru_cache(maxsize=256)(simulate)


def simulated(clients: int, server: Server) -> Load:
    """Spare room in a pass changes nothing, so those runs are shared as the slider moves."""
    return remembering(clients, server._replace(batch=min(clients, server.batch)))


class Queue(Section):
    state: ScoringState

    @figure("entries")
    def load(self) -> Markup:
        return join(
            ui.row(
                ui.slider(self.state, "clients", _("Clients at once")),
                ui.slider(self.state, "batch", _("Most requests in a pass")),
            ),
            fold(
                _("More: what a pass costs"),
                ui.row(
                    ui.slider(self.state, "pass_ms", _("ms for any pass")),
                    ui.slider(self.state, "request_ms", _("ms more for each request")),
                ),
            ),
        )

    @figure("clients", "batch", "pass_ms", "request_ms")
    def queue(self) -> Markup:
        server = Server(self.state.batch, self.state.pass_ms, self.state.request_ms)
        curve = [
            simulated(n, server) for n in sorted({*LEVELS, self.state.batch, self.state.clients})
        ]
        here = simulated(self.state.clients, server)
        return join(
            tag(
                "div",
                self.views.plot(ThroughputPlot).update(curve, here),
                self.views.plot(MedianPlot).update(curve, here),
                class_="sides",
            ),
            load_legend(),
            explanation(here, server),
            note(method()),
            fold(_("The numbers"), numbers(curve)),
            snippet(
                "from floatlab.experiments.scoring.queueing import Server, simulate",
                "",
                f"print(simulate({self.state.clients}, {server!r}))",
            ),
        )


def method() -> str:
    message = _(
        "Each run times at least {n:,} requests, mostly short and a few long. The default costs "
        "are fitted to the reported throughput."
    )
    return message.format(n=REQUESTS)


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
