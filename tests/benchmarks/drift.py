"""How often `floatlab speedup` fails a build, on real runs: python tests/benchmarks/drift.py

Each file comes from a process of its own. The sides take turns, and each trial uses files that
were made one after another, as a CI job's are.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from floatlab.readers.timings import read_timings
from floatlab.timing.matching import TimingComparison

ROUNDS = 40
SIDES = (1, 1, 1.05, 1.3)  # the work done: the baseline's, and then each rival's
TESTS = """
import json, os, numpy
work = float(os.environ["WORK"])
def test_loop(benchmark): benchmark(lambda: sum(n * n for n in range(int(5000 * work))))
def test_json(benchmark): benchmark(json.dumps, [{"a": 1, "b": "c"}] * int(500 * work))
def test_sort(benchmark): benchmark(numpy.sort, numpy.random.random(int(50_000 * work)))
"""
PYTEST = "-m pytest --disable-plugin-autoload -p benchmark --benchmark-max-time 0.2"


def session(folder, work):
    """pytest-benchmark's three benchmarks, and hyperfine's one."""
    awk = f"awk 'BEGIN {{ for (n = 0; n < {400_000 * work}; n++) total += n }}'"
    out, found = folder / "out.json", []
    for command in (
        [sys.executable, *PYTEST.split(), "--benchmark-json", out],
        ["hyperfine", "-N", "-r10", awk, "--export-json", out],
    ):
        environment = os.environ | {"WORK": str(work)}
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        found += read_timings(out.read_text())
    return found


def failures(before, after, files, threshold):
    """Percent of the trials, over every benchmark."""
    verdicts = [
        TimingComparison.of(
            old[at : at + files], new[at : at + files], threshold=threshold
        ).speedup.verdict
        for old, new in zip(zip(*before, strict=True), zip(*after, strict=True), strict=True)
        for at in range(ROUNDS - files + 1)
    ]
    return f"{100 * verdicts.count('slower') / len(verdicts):.0f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        Path(name, "test_it.py").write_text(TESTS)
        rounds = [[session(Path(name), work) for work in SIDES] for _round in range(ROUNDS)]
    baseline, *rivals = zip(*rounds, strict=True)
    print("| Called slower, % | Unchanged | 5% more work | 30% more work |\n|---|---|---|---|")
    for label, files, threshold in (
        ("1 file a side, `--threshold 0`", 1, 0),
        ("1 file a side", 1, None),
        ("3 files a side", 3, None),
        ("10 files a side", 10, None),
    ):
        cells = (failures(baseline, rival, files, threshold) for rival in rivals)
        print(f"| {label} | {' | '.join(cells)} |")
