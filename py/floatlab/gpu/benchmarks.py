"""Times the GPU against the CPU, and against its own copy bandwidth, with synchronisation."""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from floatlab.experiments.converters import right
from floatlab.experiments.sweep import sweep
from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace
from floatlab.floats.products import matmul
from floatlab.floats.rounding import round_to
from floatlab.floats.summation import ordered_sum
from floatlab.gpu.record import Timing
from floatlab.i18n import for_later
from floatlab.stats.timing import median_seconds

ELEMENTS = 2**27  # 1 GiB of float64
_ROW_LENGTH = 256
MATRIX_SIDE = 1024


def benchmark(cupy: Namespace) -> tuple[float, list[Timing]]:
    """The copy bandwidth in bytes a second, counting reads and writes; and the timings."""
    on_host = np.resize(seeded.bell(min(ELEMENTS, 1_000_003), seed=0), ELEMENTS)
    on_card, size = cupy.asarray(on_host), on_host.nbytes

    def finished(run: Callable[[], object]) -> Callable[[], object]:
        return lambda: (run(), cupy.cuda.Device().synchronize())

    bandwidth = 2 * size / median_seconds({"copy": finished(on_card.copy)})["copy"]

    def timed(name: str, job: Callable[[Array], object], traffic: int, target: str) -> Timing:
        functions: dict[str, Callable[[], object]] = {
            "gpu": finished(partial(job, on_card)),
            "cpu": partial(job, on_host),
        }
        gpu, cpu = median_seconds(functions, rounds=3).values()
        share = traffic / gpu / bandwidth
        wording, met = {
            "bandwidth": (for_later("half of copy bandwidth"), share >= 0.5),
            "speedup": (for_later("50 times the CPU"), cpu / gpu >= 50),
            "product": (for_later("100 times the CPU"), cpu / gpu >= 100),
            "second": (for_later("under 1 s"), gpu < 1),
        }[target]
        return Timing(name, gpu, cpu, share, wording, met)

    def batch(order: str) -> Callable[[Array], object]:
        return lambda values: ordered_sum(values.reshape(-1, _ROW_LENGTH), "bf16", order)

    def product(order: str) -> Callable[[Array], object]:
        def run(values: Array) -> Array:
            a, b = values[: 2 * MATRIX_SIDE**2].reshape(2, MATRIX_SIDE, MATRIX_SIDE)
            return matmul(a, b, "bf16", order, accumulator="fp32")

        return run

    def exhaustive(values: Array) -> object:
        return deque(sweep(right, np if values is on_host else cupy), maxlen=1)

    return bandwidth, [
        timed(for_later("round to BF16"), partial(round_to, format="bf16"), 2 * size, "bandwidth"),
        timed(for_later("round to E4M3"), partial(round_to, format="e4m3"), 2 * size, "bandwidth"),
        timed(
            for_later("one pairwise BF16 sum"),
            partial(ordered_sum, format="bf16", order="pairwise"),
            size,
            "bandwidth",
        ),
        timed(for_later("a batch of pairwise BF16 sums"), batch("pairwise"), size, "speedup"),
        timed(for_later("a batch of forward BF16 sums"), batch("forward"), size, "speedup"),
        timed(for_later("a forward BF16 product, 1024 cubed"), product("forward"), 0, "product"),
        timed(for_later("the same in the h100 order"), product("h100"), 0, "product"),
        timed(for_later("all 2^32 patterns"), exhaustive, 0, "second"),
    ]
