"""Mutation testing of your own module by your own pytest tests.

The work is done by a separate program (`__main__.py`), so no mutant runs in the caller's process.
"""

import ast
import json
import os
import signal
import subprocess
import sys
import tempfile
import tokenize
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from floatlab.errors import InputError, SetupError
from floatlab.i18n import _
from floatlab.mutation.generator import generate
from floatlab.mutation.runner import Matrix, Outcome, Row

LARGEST_MODULE = 2**20  # bytes
# The processes use the cores, and thread pools do not survive a fork.
ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")}
AnyPath = str | os.PathLike[str]


def mutate(
    module: AnyPath,
    tests: AnyPath | Iterable[AnyPath] = (),
    *,
    first_kill: bool = False,
    processes: int | None = None,
    timeout: float = 60.0,
    progress: Callable[[int, int], object] | None = None,
) -> Matrix:
    """Run every mutant of a Python file through the tests, and give the kill matrix.

    `tests` are paths as pytest takes them. With `first_kill`, a mutant's first failing test is its
    last. `timeout` is for one test on the unmutated code, in seconds. `progress` is told how many
    mutants are done, and of how many. Raises InputError if the unmutated code fails a test.
    """
    if not hasattr(os, "fork"):
        raise SetupError(_("mutation testing needs Linux, macOS or WSL"))
    if processes is not None and not 1 <= processes <= 256:
        raise InputError(_("processes must be from 1 to 256, not {n}").format(n=processes))
    if not 0 < timeout <= 86_400:
        raise InputError(_("the timeout must be over 0 and at most 86,400 seconds"))
    source = read_module(Path(module))
    if not (mutants := generate(source)):
        raise InputError(_("{path} has nothing to mutate").format(path=module))
    job = {
        "path": str(Path(module).resolve()),
        "source": source,
        "edits": [mutant.edits[0] for mutant in mutants],
        "tests": list(map(str, [tests] if isinstance(tests, str | os.PathLike) else tests)),
        "first_kill": first_kill,
        "processes": processes or os.cpu_count(),
        "timeout": timeout,
    }
    with closing(replies(job)) as answers:
        matrix = Matrix(next(answers)["tests"])
        for mutant, answer in zip(mutants, answers, strict=False):
            outcomes = {test: Outcome(*fields) for test, fields in answer["outcomes"].items()}
            if not first_kill:  # a test that never runs the changed function passes
                outcomes = dict.fromkeys(matrix.tests, Outcome()) | outcomes
            matrix.rows.append(Row(mutant, outcomes, reached=bool(answer["outcomes"])))
            if progress:
                progress(len(matrix.rows), len(mutants))
    return matrix


def read_module(path: Path) -> str:
    if not path.is_file():
        raise InputError(_("{path} is not a file: name one Python module").format(path=path))
    if path.stat().st_size > LARGEST_MODULE:
        raise InputError(_("{path} is over the limit of 1 MiB").format(path=path))
    try:
        with tokenize.open(path) as file:
            source = file.read()
        ast.parse(source)
    except (SyntaxError, ValueError, RecursionError) as error:
        message = _("{path} is not valid Python: {reason}")
        raise InputError(message.format(path=path, reason=error)) from None
    return source


def replies(job: dict[str, Any]) -> Generator[dict[str, Any], None, None]:
    """Starts the program. When this is closed, it ends, with all that it started."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=ONE_THREAD | os.environ | leave_no_trace(scratch),
            start_new_session=True,
        ) as program,
    ):
        assert program.stdin
        assert program.stdout
        try:
            program.stdin.write(json.dumps(job).encode())
            program.stdin.close()
            for answer in map(json.loads, program.stdout):
                if "refused" in answer:
                    raise InputError(answer["refused"])
                yield answer
            raise SetupError(_("the test process ended early ({n})").format(n=program.wait()))
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(program.pid, signal.SIGTERM)


def leave_no_trace(scratch: str) -> dict[str, str]:
    folders = ("TMPDIR", "HYPOTHESIS_STORAGE_DIRECTORY", "NUMBA_CACHE_DIR")
    return dict.fromkeys(folders, scratch) | {"PYTHONDONTWRITEBYTECODE": "1"}
