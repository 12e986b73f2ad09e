"""`floatlab mutate`: mutation-tests the user's own module."""

import signal
import sys

from floatlab.cli.common import Arguments, Commands
from floatlab.cli.kill_matrix import print_kill_matrix
from floatlab.i18n import _
from floatlab.mutation.project import mutate


def add_commands(commands: Commands) -> None:
    option = commands.add(
        "mutate",
        _mutate_project,
        _("mutation-test your own module with its pytest tests"),
        json=True,
    )
    option("module", metavar="MODULE.py")
    option("tests", nargs="*", metavar="TESTS", help=_("as pytest takes them"))
    option("--first-kill", action="store_true", help=_("stop each mutant at its first failure"))
    option("--processes", type=int, help=_("default: one for each core"))
    option("--timeout", type=float, default=60, help=_("seconds for an unmutated test; default 60"))
    option(
        "--no-copy",
        action="append",
        default=[],
        metavar="PATH",
        help=_("data that the tests use in place, where a mutant might change it"),
    )


def _mutate_project(arguments: Arguments) -> int:
    def progress(done: int, total: int) -> None:
        line = _("{done} of {total} mutants").format(done=done, total=total)
        print(f"\r{line}", end="\n" * (done == total), file=sys.stderr, flush=True)

    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(ending, signal.default_int_handler)  # so that its processes are ended too
    matrix = mutate(
        arguments.module,
        arguments.tests,
        first_kill=arguments.first_kill,
        processes=arguments.processes,
        timeout=arguments.timeout,
        no_copy=arguments.no_copy,
        progress=progress if sys.stderr.isatty() else None,
    )
    print_kill_matrix(matrix, arguments, complete=not arguments.first_kill)
    return 1 if matrix.survivors else 0
