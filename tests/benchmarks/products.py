"""matmul beside its peers, in one run: python tests/benchmarks/products.py

MMA-Sim runs in two ways: an instruction at a time, as its interface has it, and with all the
outputs in one call of its dot product, which is the fastest use of it that we found.
"""

import sys
from functools import partial, reduce
from pathlib import Path

import ml_dtypes
import numpy as np
import torch

from floatlab import matmul, round_to
from floatlab.stats.timing import median_seconds

sys.path.append(str(Path(__file__).parents[1]))
import tensor_oracle

ROWS, INNER, COLUMNS = 64, 256, 64


def in_one_call(a, b, chip, format):
    rows, columns = (torch.from_numpy(x).to(tensor_oracle.DTYPES[format]) for x in (a, b.T.copy()))
    run = tensor_oracle.instruction(chip, format)
    return run.dpa(rows[:, None], columns[None], torch.zeros(ROWS, COLUMNS)).numpy()


def loop(a, b, dtype):
    return reduce(np.add, map(np.outer, a.T.astype(dtype), b.astype(dtype)))


def compare(name, ours, peers):
    for peer in peers.values():
        assert np.array_equal(ours(), peer().astype(float)), name
    times = median_seconds({"ours": ours, **peers}, rounds=3)
    ratios = ", ".join(f"{peer} {times[peer] / times['ours']:.3g}x" for peer in peers)
    print(
        f"| {name} | {times['ours'] / (ROWS * INNER * COLUMNS) * 1e9:.2g} | {ratios} |", flush=True
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    random = np.random.default_rng(0)
    x, y = random.normal(size=(ROWS, INNER)), random.normal(size=(INNER, COLUMNS))
    print("| Product | ns a term | Peer's time over ours |\n|---|---|---|")
    for chip, format in tensor_oracle.PAIRS:
        given = round_to(x, format), round_to(y, format)
        peers = {
            "MMA-Sim": partial(tensor_oracle.product, *given, chip, format),
            "in one call": partial(in_one_call, *given, chip, format),
        }
        compare(f"{chip} {format}", partial(matmul, *given, format, chip, output="fp32"), peers)
    for format, dtype in {
        "bf16": ml_dtypes.bfloat16,
        "fp16": np.float16,
        "fp32": np.float32,
    }.items():
        given = round_to(x, format), round_to(y, format)
        peers = {"a loop of outer products in that dtype": partial(loop, *given, dtype)}
        compare(f"forward {format}", partial(matmul, *given, format, "forward"), peers)
