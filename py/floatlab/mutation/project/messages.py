"""What the processes say to each other."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from floatlab.mutation.patches import Edit
from floatlab.mutation.project.functions import Module
from floatlab.mutation.project.layout import Layout
from floatlab.mutation.runner import Outcome

IMPORT = ""  # the name under which collecting the tests is timed and traced


class Route(enum.Enum):
    """What is done once, and not again for each run. The quickest is first."""

    COLLECTED = enum.auto()  # the tests are collected, and a run swaps one function's code
    PRELOADED = enum.auto()  # installed packages are imported, and a run starts pytest
    COLD = enum.auto()  # nothing


@dataclass(frozen=True)
class Job:
    path: Path
    module: Module
    encoding: str
    newline: str
    arguments: Sequence[str]  # for pytest
    layout: Layout
    timeout: float


@dataclass(frozen=True)
class Baseline:
    """What the tests do on the unmutated code."""

    tests: Sequence[str] = ()
    imports: Sequence[str] = ()  # of installed modules, in order
    writes: Sequence[str] = ()  # outside the copy
    memory_limit: int | None = None


@dataclass
class Usage:
    """What a test uses of the module."""

    lines: set[int] = field(default_factory=set)  # where those functions begin
    everything: bool = False  # it read the source, as TorchScript does, or started a process
    imported: bool = False


@dataclass(frozen=True)
class Trial:
    edits: Sequence[Edit] = ()
    tests: tuple[str, ...] | None = None  # None for all
    first_kill: bool = False
    traced: bool = False
    protected: bool = False  # by the kernel, outside the copy


@dataclass(frozen=True)
class Result:
    """Of one test in one run."""

    outcome: Outcome = field(default_factory=Outcome)
    skipped: bool = False
    seconds: float = 0
    cpu_seconds: float = 0
    usage: Usage | None = None
    imports: Sequence[str] = ()
    memory_limit: int = 0  # ample for this test


Results = Mapping[str, Result]


def has_failure(results: Results) -> bool:
    return any(result.outcome.failed for result in results.values())
