"""Checks that the GPU gives the CPU's bits."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.sweep import KINDS, sweep
from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace, same_bits, to_host
from floatlab.floats.blocks import BLOCK_FORMATS
from floatlab.floats.closeness import RULES, isclose
from floatlab.floats.formats import FORMATS, FP16, FP32, MORE_FORMATS, Format, format_named
from floatlab.floats.modes import MODES
from floatlab.floats.operations import Operations
from floatlab.floats.orders import ORDERS
from floatlab.floats.products import matmul
from floatlab.floats.rounding import round_to
from floatlab.floats.spacing import ulp_distance
from floatlab.floats.summation import Summation, ordered_sum
from floatlab.floats.tensor_cores import CORES
from floatlab.gpu.record import MODES_AND_BLOCKS, PRODUCTS, SIMULATIONS, Check
from floatlab.gpu.simulation_cases import simulation_cases
from floatlab.i18n import for_later
from floatlab.mutation.runs import DEFAULT_TOLERANCES, Setup
from floatlab.mutation.styles import mutation_table
from floatlab.mutation.versions import FIRST_VERSIONS

Case = tuple[str, Callable[[Namespace], Array]]  # a name, and how to compute it on a device
_FORMATS_IN_EVERY_MODE = ("fp64", "bf16", "e4m3fnuz", "e2m1", "e11m30")  # one of each kind


def _hard_rows(format: Format, length: int) -> Array:
    """Rows of edge cases: ordinary, subnormal, nearly overflowing, ties, -0, infinity and NaN."""
    bell = seeded.bell(length, seed=length)
    scales = [1, 4 * format.smallest_subnormal, format.smallest_normal, format.largest / 4]
    ties = np.rint(bell) * np.where(np.arange(length) % 3, 1, 2 / format.epsilon)
    spoiled = [np.append(bell[1:], last) for last in (np.inf, np.nan)]
    return np.stack([*(bell * scale for scale in scales), ties, np.full(length, -0.0), *spoiled])


def on_device(
    function: Callable[..., Array], *arrays: Array, **options: object
) -> Callable[[Namespace], Array]:
    return lambda xp: function(*map(xp.asarray, arrays), **options)


def elementwise_cases() -> Iterator[Case]:
    narrow = _hard_rows(FP32, 1000).astype(np.float32)
    half = _hard_rows(FP16, 1000).astype(np.float16)
    for name, format in FORMATS.items():
        yield f"round_to {name} from float16", on_device(round_to, half, format=name)
        yield (
            f"sum {name} from float32",
            on_device(ordered_sum, narrow, format=name, order="pairwise"),
        )
        rows = _hard_rows(format, 1000)
        yield f"round_to {name}", on_device(round_to, rows, format=name)
        yield f"round_to {name} from float32", on_device(round_to, narrow, format=name)
        yield f"ulp_distance {name}", on_device(ulp_distance, rows, rows[:, ::-1], format=name)
    for rule in RULES:
        yield (
            f"isclose {rule}",
            on_device(isclose, narrow, narrow[:, ::-1], rule=rule, rtol=0.5, atol=0),
        )


def sum_cases() -> Iterator[Case]:
    for format, order, accumulator, length in product(
        FORMATS, ORDERS, (None, "fp32", "bf16"), (1, 301)
    ):
        rows = _hard_rows(FORMATS[format], length)
        name = f"{format} {order}, {length} terms, accumulator {accumulator or format}"
        yield (
            name,
            on_device(ordered_sum, rows, format=format, order=order, accumulator=accumulator),
        )


def mode_cases() -> Iterator[Case]:
    def operated(name: str, format: Format, mode: str) -> Callable[..., Array]:
        return lambda *operands: getattr(Operations(format, mode), name)(*operands)

    for format, mode in product(map(format_named, _FORMATS_IN_EVERY_MODE), MODES):
        rows, where = _hard_rows(format, 101), f"{format.name} {mode}"
        yield f"round_to {where}", on_device(round_to, rows, format=format, mode=mode)
        for name in ("add", "subtract", "multiply", "divide"):
            yield f"{name} {where}", on_device(operated(name, format, mode), rows, rows[0, ::-1])
        yield f"sqrt {where}", on_device(operated("sqrt", format, mode), rows)
        for order in ("pairwise", "exact"):
            yield f"sum {where} {order}", on_device(Summation.of(format, order, mode=mode), rows)
    for name, format in MORE_FORMATS.items():
        rows = _hard_rows(format, 101)
        yield f"round_to {name}", on_device(round_to, rows, format=name)
        yield f"round_to {name} saturating", on_device(round_to, rows, format=name, saturate=True)
        yield f"ulp_distance {name}", on_device(ulp_distance, rows, rows[:, ::-1], format=name)
    for name, mode in product(BLOCK_FORMATS, ("nearest", "stochastic")):
        rows = _hard_rows(FP16, 101)
        yield f"round_to {name} {mode}", on_device(round_to, rows, format=name, mode=mode)


def product_cases() -> Iterator[Case]:
    settings = [
        *((format, order, {}) for format in ("bf16", "fp64") for order in ORDERS),
        *(("fp16", order, {"accumulator": "fp32", "output": "fp32"}) for order in ORDERS),
        *((core.format.name, core.chip, {"output": "fp32"}) for core in CORES),
        *(("bf16", "strided", {"mode": mode}) for mode in ("down", "stochastic")),
        ("mxfp4", "forward", {}),
    ]
    for format, order, options in settings:
        rows = _hard_rows(FORMATS.get(format, FP16), 75)
        yield (
            " ".join([format, order, *(f"{key}={value}" for key, value in options.items())]),
            on_device(matmul, rows, rows[:, ::-1].T, format=format, order=order, **options),
        )


def model_cases() -> Iterator[Case]:
    def logits(format: str) -> Callable[[Namespace], Array]:
        programs = [None, *FIRST_VERSIONS.values()]
        return lambda xp: np.stack(
            [Setup.of(format, xp=xp).output(each).logits for each in programs]
        )

    def table(format: str) -> Callable[[Namespace], Array]:
        return lambda xp: np.array(
            [list(row.values()) for row in mutation_table(Setup.of(format, xp=xp)).values()]
        )

    for format in DEFAULT_TOLERANCES:
        yield f"logits {format}", logits(format)
        yield f"mutation table {format}", table(format)


def _sweep_cases() -> Iterator[Case]:
    def counts(name: str) -> Callable[[Namespace], Array]:
        def run(xp: Namespace) -> Array:
            *_earlier, tally = sweep(CONVERTERS[name].convert, xp)
            return np.array([tally.tested, *(tally.wrong[kind] for kind in KINDS)])

        return run

    return ((name, counts(name)) for name in CONVERTERS)


GROUPS = {
    for_later("rounding and closeness"): elementwise_cases,
    for_later("sums"): sum_cases,
    MODES_AND_BLOCKS: mode_cases,
    PRODUCTS: product_cases,
    SIMULATIONS: simulation_cases,
    for_later("the model"): model_cases,
    for_later("the exhaustive check"): _sweep_cases,
}


def check_group(group: str, cupy: Namespace) -> Check:
    """Run one group's cases on both devices, and list those whose bits differ."""
    cases, failures = list(GROUPS[group]()), []
    for name, compute in cases:
        cpu, gpu = np.asarray(compute(np)), to_host(compute(cupy))
        alike = same_bits if cpu.dtype == np.float64 else np.equal
        if (cpu.shape, cpu.dtype) != (gpu.shape, gpu.dtype) or not alike(cpu, gpu).all():
            failures.append(name)
    return Check(group, len(cases), failures)
