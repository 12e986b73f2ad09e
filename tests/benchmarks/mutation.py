"""`floatlab mutate` beside mutmut, and on ever longer modules.

    python tests/benchmarks/mutation.py [browser] [mutmut] [growth]

Each is timed as a whole command, in a fresh copy of the project, stopping at the first kill.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from floatlab.stats.timing import median_seconds, seconds

sys.path.append(str(Path(__file__).parents[1]))
import chromium

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


def example(folder):
    for name in ("layers.py", "test_layers.py"):
        shutil.copy(ROOT / "docs" / "example" / name, folder)
    return "layers.py"


def example_with_no_hangs(folder):
    """Without the solver, some of whose mutants loop for ever."""
    for name in (example(folder), "test_layers.py"):
        text = re.split("def (?:test_)?square_root", (folder / name).read_text())[0]
        (folder / name).write_text(text.replace(", square_root", ""))
    return "layers.py"


def many_functions(folder, count):
    """Of one line each, with one test that calls them all."""
    functions = (f"def f{n}(x): return x + {n + 1}\n" for n in range(count))
    (folder / "many.py").write_text("".join(functions))
    (folder / "test_many.py").write_text(
        f"import many\ndef test_all():\n    for n in range({count}):\n"
        "        assert getattr(many, f'f{n}')(1) == n + 2\n"
    )
    return "many.py"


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
        f"[mutmut]\nsource_paths={module}\nalso_copy=\n    test_{module}\n"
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


def in_the_browser():
    with chromium.served_site() as site, chromium.launch() as browser:
        page = browser.new_page()
        page.goto(f"{site}mutants/")
        page.wait_for_selector("html[data-lab=live]")
        start = time.perf_counter()
        page.locator("[name=sweep]").dispatch_event("click")
        for event, selector in [("first row", "[name=inspect]"), ("all", "html[data-lab=live]")]:
            page.wait_for_selector(selector, state="attached")
            print(f"The FP32 sweep in the browser, {event}: {time.perf_counter() - start:.1f} s")


def beside_mutmut():
    print("| Module | Processes | floatlab | mutmut | Ratio |\n|---|---|---|---|---|")
    for project, processes in [
        (example_with_no_hangs, 1),
        (example_with_no_hangs, 2),
        (example, 2),
    ]:
        counts = {}
        jobs = {t.__name__: partial(run, t, project, processes, counts) for t in (ours, mutmut)}
        if project is example:  # once, since mutmut waits out each hang
            times = {tool: seconds(job) for tool, job in jobs.items()}
        else:
            times = median_seconds(jobs, rounds=3)
        rates = {tool: counts[tool] / times[tool] for tool in jobs}
        cells = " | ".join(f"{rates[tool]:.1f} ({counts[tool]} mutants)" for tool in jobs)
        ratio = rates["ours"] / rates["mutmut"]
        print(f"| {project.__name__} | {processes} | {cells} | {ratio:.1f}x |", flush=True)


def growth():
    print("| Functions | Mutants | Seconds | ms a mutant |\n|---|---|---|---|")
    for count in (100, 300, 1000, 3000):
        counts = {}
        taken = seconds(partial(run, ours, partial(many_functions, count=count), 2, counts))
        each = 1000 * taken / counts["ours"]
        print(f"| {count:,} | {counts['ours']:,} | {taken:.1f} | {each:.1f} |", flush=True)


PARTS = {"browser": in_the_browser, "mutmut": beside_mutmut, "growth": growth}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
