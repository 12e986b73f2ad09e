"""The messages between the caller, the workers and their fork servers."""

import enum
import io
import pickle
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any

from floatlab.mutation.patches import Edit
from floatlab.mutation.project.functions import Module
from floatlab.mutation.project.landlock import Protection
from floatlab.mutation.project.layout import ProjectLayout
from floatlab.mutation.runner import Outcome

IMPORT = ""  # the name under which collecting the tests is timed and traced


class Route(enum.Enum):
    """How much of pytest's start-up is shared between runs. The fastest route is first."""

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
    layout: ProjectLayout
    timeout: float


@dataclass
class Usage:
    """What a test uses of the module."""

    lines: set[int] = field(default_factory=set)  # where those functions begin
    everything: bool = False  # it read the source, as TorchScript does, or started a process
    imported: bool = False


@dataclass(frozen=True)
class Trial:
    """One run to make: the edits, and the tests."""

    edits: Sequence[Edit] = ()
    tests: tuple[str, ...] | None = None  # None for all
    first_kill: bool = False
    traced: bool = False
    protection: Protection = Protection.NONE


@dataclass(frozen=True)
class Result:
    """The result of one test in one run."""

    outcome: Outcome = field(default_factory=Outcome)
    skipped: bool = False
    seconds: float = 0
    cpu_seconds: float = 0
    usage: Usage | None = None
    imports: Sequence[str] = ()
    memory_limit: int = 0  # ample for this test


Results = Mapping[str, Result]


@dataclass(frozen=True)
class Baseline:
    """What the tests do on the unmutated code."""

    tests: Sequence[str] = ()
    results: Results = field(default_factory=dict)
    imports: Sequence[str] = ()  # of installed modules, in order
    writes: Sequence[str] = ()  # outside the copy
    memory_limit: int | None = None


@dataclass(frozen=True)
class TrialRequest:
    trial: Trial
    usual: Results | None  # of those tests on the unmutated code; None if this is that run
    done: Collection[str] = ()  # tests to leave out, since an earlier attempt got through them
    hung: bool = False


@dataclass(frozen=True)
class TrialReply:
    results: Results | None  # None if this route cannot run that trial
    finished: bool = True  # False if a test took the process down


# Pickle would look these up by name, and so import the project's copy if floatlab is part of it.
_CLASSES = (Baseline, Outcome, Protection, TrialReply, TrialRequest, Result, Trial, Usage)


class _Pickler(pickle.Pickler):
    def persistent_id(self, obj: object) -> int | None:
        return _CLASSES.index(obj) if isinstance(obj, type) and obj in _CLASSES else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, pid: int) -> type:
        return _CLASSES[pid]


def dump_message(message: object, file: IO[bytes]) -> None:
    _Pickler(file).dump(message)


def load_message(file: IO[bytes]) -> Any:
    return _Unpickler(file).load()


def send(connection: Connection, message: object) -> None:
    dump_message(message, buffer := io.BytesIO())
    connection.send_bytes(buffer.getvalue())


def receive(connection: Connection) -> Any:
    return load_message(io.BytesIO(connection.recv_bytes()))


def has_failure(results: Results) -> bool:
    return any(result.outcome.failed for result in results.values())
