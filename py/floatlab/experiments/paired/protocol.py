"""The timing protocol: warm up, alternate, keep every pair, and check the results untimed."""

import platform
import sys
from collections.abc import Callable, Generator, Iterator
from datetime import UTC, datetime
from functools import partial

import numpy as np

from floatlab import __version__
from floatlab.errors import InputError
from floatlab.experiments.paired.decoder import Decoder
from floatlab.floats.arrays import Array, Namespace, to_host
from floatlab.floats.text import brief
from floatlab.i18n import _
from floatlab.stats.timing import clock_tick, laps, take_turns
from floatlab.timing import PAIRS, WARM_UPS
from floatlab.timing.conclusion import PairedRun
from floatlab.timing.record import MAX_PAIRS, TimingRecord
from floatlab.timing.sins import IN_THE_RUN, in_order

_FINE_TICK = 25e-6  # seconds; runs are repeated until a tick, shared among them, is about this
_MAX_REPEATS = 10
_COARSEST_TICK = 0.0025


def measure(
    xp: Namespace = np, sins: frozenset[str] = frozenset(), pairs: int = PAIRS
) -> TimingRecord:
    """Time the decoder with and without its cache, and return the raw record."""
    run = time_pairs(xp, sins, pairs)
    while True:
        try:
            next(run)
        except StopIteration as finished:
            record: TimingRecord = finished.value
            return record


def time_pairs(
    xp: Namespace, sins: frozenset[str], pairs: int = PAIRS
) -> Generator[float, None, TimingRecord]:
    """`measure`, yielding the fraction done between pairs, so that each pair runs back to back."""
    if not 2 <= pairs <= MAX_PAIRS:
        raise InputError(_("a run has from 2 to {most} pairs").format(most=MAX_PAIRS))
    decoder, tick = Decoder(xp), clock_tick()
    repeats = _repeats_for(tick)
    jobs: dict[str, Callable[[], Iterator[Array]]] = {
        "uncached": (lambda: Decoder(xp).uncached()) if "loading" in sins else decoder.uncached,
        "cached": partial(decoder.cached, stale="wrong-cache" in sins),
    }
    rivals = {side: partial(timed, job, repeats, xp) for side, job in jobs.items()}
    done: list[PairedRun] = []
    for turn in take_turns(rivals, WARM_UPS + pairs, alternate="fixed-order" not in sins):
        (uncached, expected), (cached, actual) = turn["uncached"], turn["cached"]
        gap = np.nan_to_num(np.abs(actual - expected).max(), nan=sys.float_info.max)
        done.append(PairedRun(len(done) < WARM_UPS, next(iter(turn)), uncached, cached, float(gap)))
        yield len(done) / (WARM_UPS + pairs)
    date = datetime.now(UTC).isoformat(timespec="seconds")
    committed = in_order(sins & IN_THE_RUN)
    return TimingRecord(date, *_machine(xp), decoder.digest(), tick, repeats, committed, done)


def _repeats_for(tick: float) -> int:
    if tick > _COARSEST_TICK:
        message = _(
            "This clock ticks only every {tick} ms, which is too coarse to time the decoder. "
            "Try another browser, or run 'floatlab timing'."
        )
        raise InputError(message.format(tick=brief(1000 * tick)))
    return min(max(round(tick / _FINE_TICK), 1), _MAX_REPEATS)


def timed(
    job: Callable[[], Iterator[Array]], repeats: int, xp: Namespace
) -> tuple[list[float], Array]:
    """Each step's mean time, up to its logits being on the host; and all the logits."""
    if xp is not np:  # a GPU runs asynchronously, so wait for earlier work
        xp.cuda.Device().synchronize()
    # Copying a step's logits waits for the GPU, so a lap holds that step's work and no other's.
    times, logits = laps(to_host(step) for _repeat in range(repeats) for step in job())
    return np.reshape(times, (repeats, -1)).mean(axis=0).tolist(), np.array(logits)


def _machine(xp: Namespace) -> tuple[str, dict[str, str]]:
    versions = {
        "floatlab": __version__,
        "Python": platform.python_version(),
        "NumPy": np.__version__,
    }
    if xp is np:
        return f"CPU, {sys.platform} {platform.machine()}", versions
    card = xp.cuda.runtime.getDeviceProperties(xp.cuda.Device().id)["name"].decode()
    return f"GPU, {card}", versions | {"CuPy": xp.__version__}
