"""`floatlab mutate` beside mutmut, in one run: python tests/benchmarks/mutation.py

Each is timed as a whole command, in a fresh copy of the project, stopping at the first kill.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from floatlab.stats.timing import median_seconds

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


def example(folder):
    for name in ("layers.py", "test_layers.py"):
        shutil.copy(ROOT / "docs" / "example" / name, folder)
    return "layers.py"


def detective(folder):
    """A module of floatlab's own, whose tests are slower and import much more."""
    shutil.copy(ROOT / "py/floatlab/floats/detective.py", folder)
    shutil.copy(ROOT / "tests/oracle.py", folder)
    tests = (ROOT / "tests/floats/test_detective.py").read_text(encoding="utf-8")
    tests = tests.replace(", recover_tree\n", "\nfrom detective import recover_tree\n", 1)
    (folder / "test_detective.py").write_text(tests, encoding="utf-8")
    return "detective.py"


def ours(folder, module, processes):
    command = [
        BIN / "floatlab",
        "mutate",
        module,
        "--first-kill",
        "--json",
        f"--processes={processes}",
    ]
    result = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
    return len(result["mutants"])


def mutmut(folder, module, processes):
    (folder / "setup.cfg").write_text(
        f"[mutmut]\nsource_paths={module}\nalso_copy=\n    oracle.py\n    test_{module}\n"
        f"pytest_add_cli_args_test_selection=test_{module}\n"
    )
    command = [BIN / "mutmut", "run", f"--max-children={processes}"]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    codes = json.loads((folder / "mutants" / f"{module}.meta").read_text())["exit_code_by_key"]
    assert None not in codes.values()
    return len(codes)


def run(tool, project, processes, counts):
    with tempfile.TemporaryDirectory() as folder:
        counts[tool.__name__] = tool(Path(folder), project(Path(folder)), processes)


if __name__ == "__main__":
    print("| Module | Processes | floatlab | mutmut | Ratio |\n|---|---|---|---|---|")
    for project in (example, detective):
        for processes in (1, 2):
            counts = {}
            jobs = {t.__name__: partial(run, t, project, processes, counts) for t in (ours, mutmut)}
            seconds = median_seconds(jobs, rounds=3 if project is example else 1)
            rates = {tool: counts[tool] / seconds[tool] for tool in jobs}
            cells = " | ".join(f"{rates[tool]:.1f} ({counts[tool]} mutants)" for tool in jobs)
            ratio = rates["ours"] / rates["mutmut"]
            print(f"| {project.__name__} | {processes} | {cells} | {ratio:.1f}x |", flush=True)
