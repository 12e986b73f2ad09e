"""Timing rivals side by side."""

import time
from collections.abc import Callable, Mapping
from statistics import median

SHORTEST_SAMPLE = 0.02  # seconds; anything quicker is repeated, so the clock's tick does not count


def median_seconds(rivals: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each rival's time for one call. They take turns, so a change of load falls on all alike."""
    repeats = {}
    for name, run in rivals.items():
        if (warm := seconds(run, 1)) < 1:  # the first call may compile, or fill caches
            warm = seconds(run, 1)
        repeats[name] = max(1, int(SHORTEST_SAMPLE / max(warm, 1e-5)))
    samples: dict[str, list[float]] = {name: [] for name in rivals}
    for turn in range(rounds):
        for name in list(rivals)[:: -1 if turn % 2 else 1]:
            samples[name].append(seconds(rivals[name], repeats[name]))
    return {name: median(times) for name, times in samples.items()}


def seconds(run: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _repeat in range(repeats):
        run()
    return (time.perf_counter() - start) / repeats
