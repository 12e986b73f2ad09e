"""How long text takes to read, and how much memory: the table in docs/speed.md."""

import json
import time
import tracemalloc

import numpy as np

from floatlab.readers import read_bytes

WORDS = [f"{value:.9g}" for value in np.random.default_rng(0).standard_normal(2_000_000)]


def rows(width, named=False):
    lines = (",".join(WORDS[at : at + width]) for at in range(0, len(WORDS), width))
    return "\n".join(f"row{n},{line}" if named else line for n, line in enumerate(lines))


TEXTS = {
    "One row": lambda: rows(len(WORDS)),
    "One column": lambda: rows(1),
    "1,000 columns": lambda: rows(1000),
    "10 columns and row names": lambda: rows(10, named=True),
    "Decimal commas": lambda: rows(10).replace(",", ";").replace(".", ","),
    "A list in brackets": lambda: f"[{', '.join(WORDS)}]",
    "A JSON object": lambda: json.dumps({"x": list(map(float, WORDS))}),
}


def read(data):
    return [load() for load in read_bytes("x.txt", data).loaders.values()]


def seconds(data):
    start = time.process_time()
    read(data)
    return time.process_time() - start


def peak_bytes(data):
    tracemalloc.start()
    read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


if __name__ == "__main__":
    print("| 2,000,000 values as | MB | Seconds | Memory over size |\n|---|---|---|---|")
    for name, write in TEXTS.items():
        data = write().encode()
        best, ratio = min(seconds(data) for _run in range(3)), peak_bytes(data) / len(data)
        print(f"| {name} | {len(data) / 1e6:.0f} | {best:.2f} | {ratio:.1f}x |")
