"""Observes CuPy's own FP32 arithmetic: summation order, atomics, batching, FMA and subnormals."""

import numpy as np

from floatlab.experiments.kernels import fma_sensitive_operands
from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace, to_host
from floatlab.floats.formats import FP32
from floatlab.floats.orders import ORDERS
from floatlab.floats.summation import ordered_sum
from floatlab.floats.tree_recovery import recover_tree
from floatlab.gpu.record import Observations

_TERMS = 100_000
_PROBED_TERMS = 64
_ATOMIC_RUNS = 20
ROW_LENGTH = 2048
_BATCHES = (2, 4, 16, 64, 256, 1024)
MULTIPLY_ADD = "float32 a, float32 b, float32 c", "float32 out", "out = a * b + c;", "multiply_add"


def observe(cupy: Namespace) -> Observations:
    def data(*shape: int, seed: int) -> Array:
        return seeded.bell(int(np.prod(shape)), seed).astype(np.float32).reshape(shape)

    def number(array: Array) -> float:
        return float(to_host(array).ravel()[0])

    values = data(_TERMS, seed=0)
    on_card = cupy.asarray(values)
    finding = recover_tree(lambda probe: number(cupy.sum(cupy.asarray(probe))), _PROBED_TERMS)

    def atomic_sum() -> float:
        total = cupy.zeros(1, np.float32)
        cupy.add.at(total, cupy.zeros(_TERMS, np.int32), on_card)  # one atomicAdd a term
        return number(total)

    rows = cupy.asarray(data(_BATCHES[-1], ROW_LENGTH, seed=1))
    matrix = cupy.asarray(data(ROW_LENGTH, ROW_LENGTH, seed=2))
    first_row = {size: to_host((rows[:size] @ matrix)[0]) for size in (1, *_BATCHES)}

    tiny = FP32.smallest_normal / 2
    a, b, c, subnormal, one = (
        cupy.asarray(np.array([value], np.float32))
        for value in (*fma_sensitive_operands(FP32), tiny, 1)
    )
    return Observations(
        terms=_TERMS,
        cupy_sum=number(cupy.sum(on_card)),
        cpu_sums={order: float(ordered_sum(values, FP32, order)) for order in ORDERS},
        cupy_sum_verdict=finding.in_english,
        cupy_sum_tree=finding.expression or "",
        atomic_sums=[atomic_sum() for _run in range(_ATOMIC_RUNS)],
        changed_by_batch={
            str(size): int((first_row[size] != first_row[1]).sum()) for size in _BATCHES
        },
        row_length=ROW_LENGTH,
        fused=number(cupy.ElementwiseKernel(*MULTIPLY_ADD)(a, b, c)),
        unfused=number(a * b + c),  # two kernels, with the product rounded in between
        subnormal=tiny,
        subnormal_times_one=number(subnormal * one),
    )
