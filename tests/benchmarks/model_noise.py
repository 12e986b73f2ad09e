"""The noise behind the default tolerances: python tests/benchmarks/model_noise.py"""

import sys

import numpy as np

from floatlab.mutation.analysis import changed_routes, largest_error
from floatlab.mutation.runs import DEFAULT_TOLERANCES, PROMPTS, Setup
from floatlab.mutation.styles import diff_exact, diff_tolerant
from floatlab.mutation.versions import FIRST_VERSIONS

reordered, *bugs = FIRST_VERSIONS.values()
seeds = range(len(PROMPTS))
print(
    "| Format | rtol, atol | Noise, median | Noise, worst | Smallest bug | Rerouted | "
    "Pattern broken |"
)
print("|---|---|---|---|---|---|---|")
for format, (rtol, atol) in DEFAULT_TOLERANCES.items():
    noise, smallest, rerouted, broken = [], [], 0, []
    for seed in seeds:
        setup = Setup.of(format, seed=seed)
        noise.append(largest_error(reordered, setup))
        smallest.append(min(largest_error(bug, setup) for bug in bugs))
        rerouted += bool(changed_routes(reordered, setup))
        wrong = [diff_tolerant(v, setup).passed == v.is_bug for v in FIRST_VERSIONS.values()]
        if any(wrong) or diff_exact(reordered, setup).passed:
            broken.append(seed)
    print(
        f"| {format} | {rtol}, {atol} | {np.median(noise):.2g} | {max(noise):.2g} "
        f"| {min(smallest):.2g} | {rerouted} of {len(seeds)} | {len(broken)} of {len(seeds)} |"
    )
    overlaps = [seed for seed in seeds if noise[seed] >= smallest[seed]]
    print(f"{format}: broken at {broken}; noise as large as a bug at {overlaps}", file=sys.stderr)
