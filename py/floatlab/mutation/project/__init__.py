"""Mutation testing of your own module by your own pytest tests.

No test runs in the caller's process, or in the user's files. The `Campaign` hands trials to a
`Pool`. Each `Worker` there has a `Workspace`, its copy of the project, and a `ForkServer` in it.
"""

import ast
import math
import os
import tokenize
from collections.abc import Callable, Iterable
from pathlib import Path

from floatlab.errors import InputError, SetupError
from floatlab.i18n import _
from floatlab.mutation.generator import generate_mutants
from floatlab.mutation.project.campaign import Campaign
from floatlab.mutation.project.functions import Module
from floatlab.mutation.project.layout import scan
from floatlab.mutation.project.messages import Job
from floatlab.mutation.project.pool import Pool
from floatlab.mutation.runner import Matrix

_LARGEST_MODULE = 2**20  # bytes
_MUTANTS_PER_PROCESS = 16  # at least, by default: each process imports the tests for itself
AnyPath = str | os.PathLike[str]


def mutate(
    module: AnyPath,
    tests: AnyPath | Iterable[AnyPath] = (),
    *,
    first_kill: bool = False,
    processes: int | None = None,
    timeout: float = 60.0,
    no_copy: AnyPath | Iterable[AnyPath] = (),
    progress: Callable[[int, int], object] | None = None,
) -> Matrix:
    """Run every mutant of a Python file through the tests, and give the kill matrix.

    `tests` are paths as pytest takes them. With `first_kill`, a mutant's first failing test is its
    last. `timeout` is for one test on the unmutated code, in seconds. The tests run in a copy of
    the project, in which the paths of `no_copy` are links to the real ones. `progress` is told how
    many mutants are done, and of how many. Raises InputError if the unmutated code fails a test.
    """
    if not hasattr(os, "fork"):
        raise SetupError(_("mutation testing needs Linux, macOS or WSL"))
    if processes is not None and not 1 <= processes <= 256:
        raise InputError(_("processes must be from 1 to 256, not {n}").format(n=processes))
    if not 0 < timeout <= 86_400:
        raise InputError(_("the timeout must be over 0 and at most 86,400 seconds"))
    source, encoding, newline = _read_module(Path(module))
    if not (mutants := generate_mutants(source)):
        raise InputError(_("{path} has nothing to mutate").format(path=module))
    arguments = _as_strings(tests)
    test_paths = (Path(argument.partition("::")[0]) for argument in arguments)
    layout = scan(Path(module), filter(os.path.exists, test_paths), map(Path, _as_strings(no_copy)))
    job = Job(Path(module).resolve(), Module(source), encoding, newline, arguments, layout, timeout)
    size = processes or min(os.cpu_count() or 1, math.ceil(len(mutants) / _MUTANTS_PER_PROCESS))
    with Pool(job, min(size, len(mutants))) as pool:
        pool.start()
        campaign = Campaign(
            job, pool, first_kill, lambda done: progress and progress(done, len(mutants))
        )
        campaign.survey()
        return campaign.judge(mutants)


def _as_strings(paths: AnyPath | Iterable[AnyPath]) -> list[str]:
    return list(map(str, [paths] if isinstance(paths, str | os.PathLike) else paths))


def _read_module(path: Path) -> tuple[str, str, str]:
    """Its text, encoding and line ending."""
    if not path.is_file():
        raise InputError(_("{path} is not a file: name one Python module").format(path=path))
    if path.stat().st_size > _LARGEST_MODULE:
        raise InputError(_("{path} is over the limit of 1 MiB").format(path=path))
    try:
        with tokenize.open(path) as file:
            source = file.read()
            newline = file.newlines if isinstance(file.newlines, str) else "\n"
        ast.parse(source)
    except (SyntaxError, ValueError, RecursionError) as error:
        message = _("{path} is not valid Python: {reason}")
        raise InputError(message.format(path=path, reason=error)) from None
    return source, file.encoding, newline
