"""A closed-loop queue: each client sends its next request as soon as its last one is answered."""

from collections import deque
from functools import cache
from math import fsum
from typing import NamedTuple

from floatlab.errors import InputError
from floatlab.floats import seeded
from floatlab.i18n import _
from floatlab.stats.percentiles import percentile

REQUESTS = 2048  # timed in each run, at the least
_MAX_CLIENTS = 128  # with more, each sends too few of them for a steady state

# By concurrency: decisions a second, and P50 in ms. Others measured these, on another system.
REPORTED = {1: (13.5, 64), 4: (34, 112), 16: (51, 311), 32: (51, 500), 64: (51, 1100)}


class Server(NamedTuple):
    """Serves the oldest requests in one batched pass. The defaults are fitted to REPORTED."""

    batch: int = 16  # the most requests in a pass
    pass_ms: float = 58  # paid once a pass
    request_ms: float = 16  # paid for each request of average length

    @property
    def gain(self) -> float:
        """The most that concurrency can multiply throughput by: full passes against single ones."""
        alone, full = self.pass_ms + self.request_ms, self.pass_ms + self.batch * self.request_ms
        return self.batch * alone / full


class Load(NamedTuple):
    clients: int
    throughput: float  # requests a second
    mean_ms: float
    p50_ms: float
    p99_ms: float


def littles_law_ms(clients: int, throughput: float) -> float:
    """The mean latency of any closed loop, whatever the server does inside."""
    return 1000 * clients / throughput


@cache
def lengths() -> list[float]:
    """Prompt lengths with mean 1 and median 1/2: most are short, and a few are long."""
    (ranks,) = seeded.permutations(REQUESTS, [0]).tolist()
    return [4 * share * share * share for share in ((rank + 0.5) / REQUESTS for rank in ranks)]


def simulate(clients: int, server: Server) -> Load:
    """Simulate the closed loop. Latencies are timed per request, so Little's law can check them."""
    costly = server.pass_ms >= 0 and server.request_ms > 0
    if not (1 <= clients <= _MAX_CLIENTS and server.batch >= 1 and costly):
        message = _("a queue needs 1 to {most:,} clients, room in a pass, and work that takes time")
        raise InputError(message.format(most=_MAX_CLIENTS))
    batch, length = min(clients, server.batch), lengths()
    sent = deque([0.0] * clients)
    now = start = 0.0
    served = 0
    latencies: list[float] = []
    while len(latencies) < REQUESTS:
        work = 0.0
        for request in range(served, served + batch):
            work += length[request % REQUESTS]
        now += server.pass_ms + server.request_ms * work
        waited = [now - sent.popleft() for _request in range(batch)]
        sent.extend([now] * batch)
        if served < clients:  # the first requests arrive all at once, so they are not timed
            start = now
        else:
            latencies += waited
        served += batch
    count = len(latencies)
    return Load(
        clients,
        throughput=1000 * count / (now - start),
        mean_ms=fsum(latencies) / count,
        p50_ms=percentile(latencies, 50),
        p99_ms=percentile(latencies, 99),
    )
