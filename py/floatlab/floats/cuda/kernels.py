"""Builds the two kinds of kernel: an elementwise formula, and a loop down each column."""

import sys
from collections.abc import Callable, Sequence
from functools import cache, partial

from floatlab.floats.arrays import Array
from floatlab.floats.cuda.tracing import Trace, source_of
from floatlab.floats.formats import Format


def elementwise_kernel(
    inputs: list[str], outputs: list[str], body: str, name: str
) -> Callable[..., Array]:
    cupy = sys.modules["cupy"]  # loaded, since the caller holds one of its arrays
    return cupy.ElementwiseKernel(", ".join(inputs), ", ".join(outputs), body, f"floatlab_{name}")


def doubles(prefix: str, count: int) -> list[str]:
    return [f"float64 {prefix}{index}" for index in range(count)]


@cache
def formula_kernel(
    formula: Callable[..., object], format: Format, operands: int
) -> Callable[..., Array]:
    """An elementwise kernel that takes the formula's operands."""
    trace = Trace()
    result = formula(trace, format, *(trace.read(f"in{index}") for index in range(operands)))
    body = f"{trace}\nout0 = {source_of(result)};"
    return elementwise_kernel(doubles("in", operands), doubles("out", 1), body, format.name)


@cache
def fold_kernel(
    step: Callable[..., Sequence[object]],
    addition: Callable[..., object],
    format: Format,
    parts: int,
) -> Callable[..., Array]:
    """A kernel that takes the state's parts, the C-contiguous terms, their count and width."""
    trace = Trace()
    state = [trace.read(f"state{part}") for part in range(parts)]
    after = step(partial(addition, trace, format), state, trace.read("terms[row * width + i]"))
    lines = [
        *(f"double state{part} = in{part};" for part in range(parts)),
        "for (long long row = 0; row < count; row++) {",
        str(trace),
        *(f"state{part} = {source_of(symbol)};" for part, symbol in enumerate(after)),
        "}",
        *(f"out{part} = state{part};" for part in range(parts)),
    ]
    inputs = [*doubles("in", parts), "raw float64 terms", "int64 count", "int64 width"]
    return elementwise_kernel(
        inputs, doubles("out", parts), "\n".join(lines), f"fold_{format.name}"
    )
