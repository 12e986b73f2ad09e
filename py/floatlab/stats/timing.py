"""Times several functions in interleaved rounds, for the benchmarks and the timing chapter."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from statistics import median
from time import perf_counter
from typing import TypeVar

_T = TypeVar("_T")

_SHORTEST_SAMPLE = 0.02  # seconds; anything quicker is repeated, so the clock's tick does not count


def take_turns(
    rivals: Mapping[str, Callable[[], _T]], rounds: int, alternate: bool = True
) -> Iterator[dict[str, _T]]:
    """Call each function once a round, and yield the round's results in running order.

    The order is reversed every other round, so that a change of load affects all alike, and none
    always runs after another.
    """
    for turn in range(rounds):
        order = list(rivals)[:: -1 if alternate and turn % 2 else 1]
        yield {name: rivals[name]() for name in order}


def laps(steps: Iterable[_T]) -> tuple[list[float], list[_T]]:
    """The seconds that each step takes, and its result.

    One reading ends a lap and starts the next, so the clock's errors do not add up in the total.
    """
    results, readings = [], [perf_counter()]
    for result in steps:
        readings.append(perf_counter())
        results.append(result)
    return [end - start for start, end in pairwise(readings)], results


def clock_tick() -> float:
    """The smallest step that the clock shows, in seconds. Browsers coarsen theirs on purpose."""

    def next_step() -> float:
        start = perf_counter()
        while (now := perf_counter()) == start:
            pass
        return now - start

    return min(next_step() for _attempt in range(5))


def seconds(run: Callable[[], object], repeats: int = 1) -> float:
    """The mean time of one call."""
    start = perf_counter()
    for _repeat in range(repeats):
        run()
    return (perf_counter() - start) / repeats


def sample_seconds(
    rivals: Mapping[str, Callable[[], object]], rounds: int = 5
) -> dict[str, list[float]]:
    """Each function's time per call in every round, after a warm-up. No sample is dropped."""
    timers = {}
    for name, run in rivals.items():
        if (warm := seconds(run)) < 1:  # the first call may compile, or fill caches
            warm = seconds(run)
        timers[name] = partial(seconds, run, max(1, int(_SHORTEST_SAMPLE / max(warm, 1e-5))))
    turns = list(take_turns(timers, rounds))
    return {name: [turn[name] for turn in turns] for name in rivals}


def median_seconds(rivals: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each function's median time per call."""
    return {name: median(times) for name, times in sample_seconds(rivals, rounds).items()}
