"""The library beside its peers, in one run: python tests/benchmarks/library.py [--pyodide]

Every rival starts from the same float64 array, and must give the same numbers as floatlab.
A ratio marked ~ is within noise of 1.
"""

import shutil
import sys
import tempfile
from collections import deque
from dataclasses import replace
from functools import partial, reduce
from importlib.util import find_spec
from pathlib import Path

import gfloat
import numpy as np
from gfloat import formats as gfloat_formats

from floatlab import ordered_sum, round_to
from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.sweep import sweep
from floatlab.floats import seeded
from floatlab.stats.speedup import Speedup
from floatlab.stats.timing import sample_seconds, seconds

NATIVE = sys.platform != "emscripten"  # ml_dtypes has no WebAssembly build
DTYPES = {"fp32": np.float32, "fp16": np.float16}
if NATIVE:
    import ml_dtypes

    DTYPES |= {
        "bf16": ml_dtypes.bfloat16,
        "e4m3": ml_dtypes.float8_e4m3fn,
        "e5m2": ml_dtypes.float8_e5m2,
    }
GFLOAT = {
    "bf16": gfloat_formats.format_info_bfloat16,
    "e4m3": gfloat_formats.format_info_ocp_e4m3,
    "e5m2": gfloat_formats.format_info_ocp_e5m2,
    "e3m2": gfloat_formats.format_info_ocp_e3m2,
    "e2m1": gfloat_formats.format_info_ocp_e2m1,
    "e4m3fnuz": replace(gfloat_formats.format_info_ocp_e4m3, bias=8, has_nz=False, num_high_nans=0),
}
GFLOAT_MODES = {
    "nearest": gfloat.RoundMode.TiesToEven,
    "away": gfloat.RoundMode.TiesToAway,
    "zero": gfloat.RoundMode.TowardZero,
    "up": gfloat.RoundMode.TowardPositive,
    "down": gfloat.RoundMode.TowardNegative,
    "stochastic": gfloat.RoundMode.StochasticFastest,
}


def pairwise(x):
    while (n := x.shape[-1]) > 1:
        pairs = x[..., 0 : n - 1 : 2] + x[..., 1::2]
        x = np.concatenate([pairs, x[..., -1:]], axis=-1) if n % 2 else pairs
    return x[..., 0]


def strided(x):
    whole = len(x) // 32 * 32
    lanes = np.add.reduce(x[:whole].reshape(-1, 32))
    lanes[: len(x) - whole] += x[whole:]
    return pairwise(lanes)


def forward(x):
    return np.cumsum(x)[-1] if x.ndim == 1 else reduce(np.add, x.T)


def compare(name, size, ours, peers):
    for peer in peers.values():
        assert np.array_equal(ours(), np.asarray(peer(), dtype=float), equal_nan=True), name
    times = sample_seconds({"floatlab": ours, **peers}, rounds=4 if size > 1e6 else 8)
    results = {peer: Speedup.of(times[peer], times["floatlab"]) for peer in peers}
    ratios = ", ".join(
        f"{peer} {'' if result.beyond_noise else '~'}{result.median_ratio:.2g}x"
        for peer, result in results.items()
    )
    each = np.median(times["floatlab"]) / size * 1e9
    print(f"| {name} | {size:.0e} | {each:.3g} | {ratios or 'none'} |".replace("e+0", "e"))


def roundings(x):
    for format in ("bf16", "e4m3", "e5m2"):
        peers = {"gfloat": partial(gfloat.round_ndarray, GFLOAT[format], x)}
        if NATIVE:
            dtype = DTYPES[format]
            peers["ml_dtypes"] = lambda dtype=dtype: x.astype(dtype).astype(float)
            peers["its cast alone"] = partial(x.astype, dtype)
        compare(f"round to {format}", x.size, partial(round_to, x, format), peers)


def modes(x):
    """gfloat is given its random bits, and floatlab makes its own."""
    bits = (seeded.Draws(0).take(x.size) * 2**32).astype(np.int64)
    bits = np.where(x < 0, bits, 2**32 - 1 - bits)  # gfloat goes away from 0 when they are large
    cases = [("bf16", mode) for mode in GFLOAT_MODES if mode != "nearest"]
    cases += [("e4m3", "stochastic"), *((name, "nearest") for name in ("e3m2", "e2m1", "e4m3fnuz"))]
    for format, mode in cases:
        saturate, drawn = format != "bf16", (bits, 32) if mode == "stochastic" else ()
        peer = partial(
            gfloat.round_ndarray, GFLOAT[format], x, GFLOAT_MODES[mode], saturate, *drawn
        )
        ours = partial(round_to, x, format, mode=mode, saturate=saturate)
        compare(f"round to {format}, {mode}", x.size, ours, {"gfloat": peer})


def blocks(x):
    def peer():
        info, scale = gfloat_formats.format_info_mxfp4_e2m1, gfloat.compute_scale_amax
        return np.ravel([gfloat.quantize_block(info, block, scale) for block in x.reshape(-1, 32)])

    compare("round to mxfp4", x.size, partial(round_to, x, "mxfp4"), {"gfloat": peer})


def sums(x):
    batch = x.reshape(-1, 100)
    for format in ("bf16", "e4m3", "fp16", "fp32"):
        cases = [(pairwise, x), (strided, x), (forward, x), (pairwise, batch), (forward, batch)]
        for order, data in cases if format == "bf16" else cases[::2]:
            name = f"{format} {order.__name__}" + ", rows of 100" * (data is batch)
            peers = {}
            if dtype := DTYPES.get(format):
                peer = "NumPy" if format.startswith("fp") else "ml_dtypes"
                peers[peer] = lambda f=order, data=data, dtype=dtype: f(data.astype(dtype))
                peers["given its dtype"] = partial(order, data.astype(dtype))
            compare(name, x.size, partial(ordered_sum, data, format, order.__name__), peers)


def main():
    print("| Job | Elements | ns each | Peer's time over ours |\n|---|---|---|---|")
    random = np.random.default_rng(0)
    for size in (10**3, 10**7):
        x = random.normal(size=size) / 16  # small enough for FP8 to hold the sum
        roundings(x)
        sums(x)
    for size in (10**3, 10**6):
        modes(random.normal(size=size))
    blocks(random.normal(size=10_240))
    million = {
        "normal": random.normal(size=10**6),
        "uniform": random.uniform(-1, 1, 10**6),
        "positive": random.uniform(0, 1, 10**6),
        "swinging": np.resize([3.0, -2.75, 1.5, -1.75], 10**6),
    }
    for name, x in million.items():
        peers = (
            {"ml_dtypes' loop alone": partial(forward, round_to(x, "bf16").astype(DTYPES["bf16"]))}
            if NATIVE
            else {}
        )
        compare(
            f"bf16 forward, {name} terms", x.size, partial(ordered_sum, x, "bf16", "forward"), peers
        )
    for name in ("right", "no-nan-guard"):
        taken = seconds(partial(deque, sweep(CONVERTERS[name].convert), maxlen=0))
        print(f"Sweep of all 2^32 patterns, {name}: {taken:.1f} s")


IN_PYODIDE = """\
import contextlib, library
async def main():
    with open("/work/table.md", "w") as table, contextlib.redirect_stdout(table):
        library.main()
"""


def run_in_pyodide():
    """The site's own runtime, under Node, with floatlab and the pure-Python peer copied in."""
    from floatlab.bundle import libraries, runtime

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        packages = work / libraries.SITE_PACKAGES
        for name in ("floatlab", "gfloat", "array_api_compat", "more_itertools"):
            shutil.copytree(Path(find_spec(name).origin).parent, packages / name)
        shutil.copy(__file__, packages)
        (packages / "benchmark.py").write_text(IN_PYODIDE)
        runtime.run_in_pyodide(libraries.compiled_libraries(), work, "benchmark")
        print((work / "table.md").read_text(), end="")


if __name__ == "__main__":
    run_in_pyodide() if "--pyodide" in sys.argv else main()
