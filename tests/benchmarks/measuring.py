"""Tables for docs/accuracy.md and docs/speed.md: python tests/benchmarks/measuring.py"""

import json
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

from floatlab.readers.timings import read_timings
from floatlab.stats.ranks import median_ratio_bounds, ranks_to_compare
from floatlab.stats.speedup import Speedup
from floatlab.stats.timing import median_seconds

sys.path.append(str(Path(__file__).parents[1]))
from noise import SHAPES, coarse

TRIALS = 20_000
SIZES = [(4, 4), (5, 5), (10, 10), (30, 30), (100, 100), (5, 50)]
random = np.random.default_rng(0)


def called_different(before, after):
    """In percent: by floatlab, and by Welch's t-test."""
    low, high = median_ratio_bounds(before, after)
    by_welch = stats.ttest_ind(before, after, axis=1, equal_var=False).pvalue < 0.05
    return f"{100 * ((low > 1) | (high < 1)).mean():.1f} ({100 * by_welch.mean():.1f})"


def rates(title, cases):
    print(f"\n| {title} |", *(f"{m} and {n} runs |" for m, n in SIZES))
    print("|---" * (1 + len(SIZES)) + "|")
    for name, (before, after) in cases.items():
        cells = (
            called_different(before(random, (TRIALS, m)), after(random, (TRIALS, n)))
            for m, n in SIZES
        )
        print(f"| {name} |", *(f"{cell} |" for cell in cells), flush=True)


def scaled(shape, ratio):
    return lambda random, size: ratio * SHAPES[shape](random, size)


def ours(before, after):
    ranks_to_compare.cache_clear()  # a command starts cold
    return Speedup.of(before, after).interval


def bootstrap(before, after):
    def ratio(a, b, axis):
        return np.median(a, axis) / np.median(b, axis)

    options = {"n_resamples": 1000, "method": "percentile", "batch": 10**6 // len(before)}
    return stats.bootstrap((before, after), ratio, **options).confidence_interval


def speeds():
    print(
        "\n| Runs a side | Interval, ms | SciPy's time over ours | Reading a list, ms | JSON, ms |"
    )
    print("|---|---|---|---|---|")
    for runs in (10, 1000, 100_000, 1_000_000):
        before, after = SHAPES["skewed"](random, (2, runs))
        as_json = json.dumps({"results": [{"command": "a", "times": before.tolist()}]})
        rivals = {
            "ours": partial(ours, before, after),
            "list": partial(read_timings, "\n".join(map(str, before.tolist()))),
            "json": partial(read_timings, as_json),
        }
        if runs < 10**6:
            rivals["scipy"] = partial(bootstrap, before, after)
        ms = {name: 1000 * x for name, x in median_seconds(rivals, rounds=3).items()}
        peer = f"{ms['scipy'] / ms['ours']:.3g}x" if "scipy" in ms else "not run"
        cells = (f"{ms[name]:.3g}" if ms[name] < 999 else f"{ms[name]:.0f}" for name in rivals)
        interval, listed, parsed, *_scipy = cells
        print(f"| {runs:,} | {interval} | {peer} | {listed} | {parsed} |", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Precision loss")  # SciPy, on runs that are all tied
    rates("False alarms, %", {name: (shape, shape) for name, shape in SHAPES.items()})
    narrow = {
        "same median, a tenth of the spread": (
            SHAPES["bell"],
            lambda r, size: r.normal(20, 0.1, size),
        )
    }
    faster = {
        f"{shape}, {ratio}x": (scaled(shape, ratio), SHAPES[shape])
        for shape in ("bell", "stalls")
        for ratio in (1.03, 1.1)
    }
    ticks = {"coarse clock, 1.5x": (partial(coarse, ratio=1.5), coarse)}
    rates("Called different, %", faster | ticks | narrow)
    speeds()
