"""Matrix products by the MMA-Sim package, an instruction at a time. It imports no floatlab."""

import numpy as np
import torch
from mmasim.nv_ptx.sim import MMA, WGMMA

DTYPES = {
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "tf32": torch.float32,
    "e4m3": torch.float8_e4m3fn,
    "e5m2": torch.float8_e5m2,
}
PAIRS = [("a100", format) for format in list(DTYPES)[:3]] + [("h100", format) for format in DTYPES]


def instruction(chip, format):
    kind = format.replace("fp", "f")
    if chip == "h100":
        depth = 32 // DTYPES[format].itemsize
        return WGMMA("Hopper", f"m64n8k{depth}.f32.{kind}.{kind}")
    return MMA("Ampere", f"m16n8k{8 if format == 'tf32' else 16}.f32.{kind}.{kind}.f32")


def product(a, b, chip, format):
    """For matrices whose values the format's dtype holds. Zeros fill up the last instructions."""
    run, (rows, inner), columns = instruction(chip, format), a.shape, b.shape[1]
    a = np.pad(a, [(0, -rows % run.m), (0, -inner % run.k)])
    b = np.pad(b, [(0, -inner % run.k), (0, -columns % run.n)])
    a, b = (torch.from_numpy(x).to(DTYPES[format]) for x in (a, b))
    result = torch.zeros(len(a), b.shape[1])
    for i in range(0, rows, run.m):
        for j in range(0, columns, run.n):
            tile = result[i : i + run.m, j : j + run.n]
            for k in range(0, inner, run.k):
                tile[:] = run(
                    a[i : i + run.m, k : k + run.k], b[k : k + run.k, j : j + run.n], tile
                )
    return result[:rows, :columns].double().numpy()
