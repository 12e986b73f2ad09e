"""The workbench's speed: python tests/benchmarks/workbench.py [library] [command] [page]

`command` writes 4 GB of temporary files. Memory is read from /proc, so it needs Linux.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch

from floatlab import assert_close
from floatlab.stats.timing import median_seconds

sys.path.append(str(Path(__file__).parents[1]))
import chromium

RANDOM = np.random.default_rng(0)


def outcome(check, actual, expected):
    try:
        check(actual, expected)
    except AssertionError:
        return "fails"
    return "passes"


def library():
    torch.set_num_threads(1)
    expected = RANDOM.standard_normal((10_000, 1_000), "f4")
    near, wide = expected * np.float32(1 + 2**-23), expected.astype("f8")
    last = near.copy()
    last[-1, -1] += 1
    noisy = expected + RANDOM.standard_normal(expected.shape, "f4") / 100
    pairs = {
        "FP32, noise everywhere": (noisy, expected),
        "FP32, a constant factor": (expected * np.float32(1.01), expected),
        "FP32, one wrong value, the last": (last, expected),
        "FP32, transposed": (expected.T.reshape(expected.shape), expected),
        "FP64, noise everywhere": (noisy.astype("f8"), wide),
        "FP16, noise everywhere": (noisy.astype("f2"), expected.astype("f2")),
        "FP32, close": (near, expected),
    }
    tolerances = {"rtol": 1.3e-6, "atol": 1e-5}
    checks = {
        "ours": assert_close,
        "numpy": np.testing.assert_allclose,
        "torch": lambda a, b, **more: torch.testing.assert_close(
            *map(torch.as_tensor, (a, b)), **more
        ),
    }
    print("| Pair of 1e7 values | It | `assert_close`, ms | NumPy takes | PyTorch takes |")
    print("|---" * 5 + "|")
    for name, pair in pairs.items():
        rivals = {
            who: partial(outcome, partial(check, **tolerances), *pair)
            for who, check in checks.items()
        }
        (result,) = {run() for run in rivals.values()}
        ours, *peers = median_seconds(rivals).values()
        ratios = " | ".join(f"{peer / ours:.1f}x" for peer in peers)
        print(f"| {name} | {result} | {ours * 1e3:.0f} | {ratios} |")


def megabytes(pid, key):
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split(key)[1].split()[0]) * 1024 / 1e6
    return 0


def write_pair(folder, suffix, rows):
    """Rounding-sized noise, and one wrong row."""
    piece = RANDOM.standard_normal((1000, 5000), "f4")
    for name, factor in (("expected", 1), ("actual", 1 + 2**-22)):
        array = np.tile(piece * np.float32(factor), (rows // 1000, 1))
        array[rows // 2] *= 1 + (name == "actual")
        path = folder / f"{name}{suffix}"
        np.save(path, array) if suffix == ".npy" else safetensors.numpy.save_file(
            {"x": array}, path
        )
    return [folder / f"{name}{suffix}" for name in ("actual", "expected")]


def command():
    print("| Two files of | Seconds | Private memory, MB | With the mapped pages, MB |")
    print("|---" * 4 + "|")
    for suffix, rows in ((".npy", 1000), (".npy", 100_000), (".safetensors", 100_000)):
        with tempfile.TemporaryDirectory() as folder:
            line = [
                sys.executable,
                "-m",
                "floatlab",
                "compare",
                *write_pair(Path(folder), suffix, rows),
            ]
            began, private, resident = time.perf_counter(), 0, 0
            with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
                while run.poll() is None:
                    private = max(private, megabytes(run.pid, "RssAnon:"))
                    resident = max(resident, megabytes(run.pid, "VmHWM:"))
                    time.sleep(0.01)
                assert b"confined to one row" in run.stdout.read()
            taken = time.perf_counter() - began
            print(
                f"| {rows // 50:,} MB, `{suffix}` | {taken:.1f} | {private:.0f} | {resident:.0f} |"
            )


def page():
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium.served_site() as site,
        chromium.launch() as browser,
    ):
        actual, expected = write_pair(Path(folder), ".npy", 5000)
        tab = browser.new_page()
        tab.goto(f"{site}compare/")
        tab.wait_for_selector("html[data-lab=live]")
        began = time.perf_counter()
        tab.set_input_files('[name="open:actual"]', actual)
        tab.set_input_files('[name="open:expected"]', expected)
        tab.get_by_text("confined to one row").wait_for(timeout=300_000)
        tab.wait_for_selector("html[data-lab=live]")
        print(
            f"The page, from two 100 MB files to every figure: {time.perf_counter() - began:.1f} s"
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["library", "command", "page"]:
        globals()[name]()
        print()
