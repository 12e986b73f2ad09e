"""The record of a run on a GPU, as JSON. docs/gpu.md describes the format."""

import json
from dataclasses import asdict, dataclass, is_dataclass
from importlib.resources import files
from typing import Any, get_args, get_origin, get_type_hints

from floatlab.errors import InputError, quoted
from floatlab.i18n import _

VERSION_KEY, VERSION = "floatlab_gpu_record", 1
MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Check:
    name: str
    cases: int
    failures: list[str]


@dataclass(frozen=True)
class Habits:
    """What the hardware does when floatlab does not hold it to an order. All in FP32."""

    terms: int
    cupy_sum: float
    cpu_sums: dict[str, float]  # by order
    cupy_sum_verdict: str  # the order detective's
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
class Record:
    date: str
    device: str
    versions: dict[str, str]
    checks: list[Check]
    habits: Habits
    copy_bytes_per_second: float
    timings: list[Timing]

    @property
    def promise_kept(self) -> bool:
        return bool(self.checks) and not any(check.failures for check in self.checks)

    def to_json(self) -> str:
        return json.dumps({VERSION_KEY: VERSION} | asdict(self), indent=1) + "\n"


def read_record(text: str) -> Record:
    if len(text.encode(errors="replace")) > MOST_BYTES:
        raise InputError(_("a GPU record is at most {n:,} bytes").format(n=MOST_BYTES))
    try:
        data = json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(_("this is not JSON: {reason}").format(reason=error)) from None
    if not isinstance(data, dict) or VERSION_KEY not in data:
        raise InputError(_("this is not a record saved by 'floatlab gpu'"))
    if build(int, data[VERSION_KEY], VERSION_KEY) != VERSION:
        message = _("this record has format {found}, and this floatlab reads format {known}")
        raise InputError(message.format(found=quoted(data[VERSION_KEY]), known=VERSION))
    record: Record = build(Record, data, "record")
    return record


def build(kind: Any, data: Any, path: str) -> Any:
    """JSON as the annotated type, or an error that names the field."""
    if is_dataclass(kind) and isinstance(kind, type) and isinstance(data, dict):
        hints = get_type_hints(kind).items()
        return kind(**{name: build(hint, data.get(name), f"{path}.{name}") for name, hint in hints})
    if get_origin(kind) is list and isinstance(data, list):
        return [build(get_args(kind)[0], item, f"{path}[{n}]") for n, item in enumerate(data)]
    if get_origin(kind) is dict and isinstance(data, dict):
        return {
            key: build(get_args(kind)[1], item, f"{path}[{quoted(key)}]")
            for key, item in data.items()
        }
    if kind is float and type(data) is int and abs(data) < 1e300:
        return float(data)
    if type(data) is kind:
        return data
    raise InputError(_("{field} is missing, or of the wrong type").format(field=path))


def committed_record() -> Record | None:
    """The project's own run on a real GPU, once there is one."""
    path = files(__package__) / "measured.json"
    return read_record(path.read_text(encoding="utf-8")) if path.is_file() else None
