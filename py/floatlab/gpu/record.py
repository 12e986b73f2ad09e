"""The record of a run on a GPU, as JSON. docs/gpu.md describes the format.

Its words are English whatever the language, and are translated when they are shown.
"""

import json
from dataclasses import asdict, dataclass
from importlib.resources import files

from floatlab.i18n import for_later
from floatlab.records import from_json, load_versioned

_VERSION_KEY, _VERSION = "floatlab_gpu_record", 1
SIGNATURE = rb'\s*\{\s*"floatlab_gpu_record"'  # how a saved record starts

MODES_AND_BLOCKS = for_later("rounding modes and block formats")
PRODUCTS = for_later("matrix products")
SIMULATIONS = for_later("simulated functions")
TENSOR_CORES = for_later("the card's own tensor cores")
# A record lacks these if it is older than they are, or from a card whose cores are not simulated.
OPTIONAL_CHECKS = (MODES_AND_BLOCKS, PRODUCTS, SIMULATIONS, TENSOR_CORES)


@dataclass(frozen=True)
class Check:
    name: str
    cases: int
    failures: list[str]


@dataclass(frozen=True)
class Observations:
    """The results of CuPy's own FP32 operations, with no order imposed by floatlab."""

    terms: int
    cupy_sum: float
    cpu_sums: dict[str, float]  # by order
    cupy_sum_verdict: str  # that of `recover_tree`, in English
    cupy_sum_tree: str
    atomic_sums: list[float]  # one a run
    changed_by_batch: dict[str, int]  # elements of row 0 that differ from a batch of one
    row_length: int
    fused: float
    unfused: float
    subnormal: float
    subnormal_times_one: float


@dataclass(frozen=True)
class Timing:
    name: str
    gpu_seconds: float
    cpu_seconds: float
    share_of_copy: float  # the least memory traffic that the job needs, over copy bandwidth
    target: str
    met: bool


@dataclass(frozen=True)
class GpuRecord:
    date: str
    device: str
    versions: dict[str, str]
    checks: list[Check]
    habits: Observations
    copy_bytes_per_second: float
    timings: list[Timing]

    @property
    def bits_match(self) -> bool:
        return bool(self.checks) and not any(check.failures for check in self.checks)

    def to_json(self) -> str:
        return json.dumps({_VERSION_KEY: _VERSION} | asdict(self), indent=1) + "\n"


def read_gpu_record(text: str) -> GpuRecord:
    record: GpuRecord = from_json(GpuRecord, load_versioned(text, "gpu", _VERSION), "record")
    return record


def committed_record() -> GpuRecord:
    """The record that ships with floatlab, from a real GPU."""
    return read_gpu_record((files(__package__) / "measured.json").read_text(encoding="utf-8"))
