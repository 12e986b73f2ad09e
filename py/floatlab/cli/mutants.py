"""`floatlab mutants` and `floatlab mutate`."""

import signal
import sys
from dataclasses import asdict

from floatlab.cli.common import Arguments, Commands, print_json, print_table
from floatlab.floats.arrays import namespace_for
from floatlab.floats.text import parse_number
from floatlab.i18n import _, listing
from floatlab.mutation.contracts import first_breach
from floatlab.mutation.project import mutate
from floatlab.mutation.runner import FAILURES, Matrix, Row
from floatlab.mutation.runs import DEFAULT_TOLERANCES, Setup
from floatlab.mutation.styles import OUTCOMES, RELATIONS, STYLES, mutation_table
from floatlab.mutation.sweep import sweep_engine
from floatlab.mutation.versions import FIRST_VERSIONS, VERSIONS


def add_commands(commands: Commands) -> None:
    option = commands.add(
        "mutants",
        _mutants,
        _("run the model's versions through five tests"),
        json=True,
        device=True,
    )
    option(
        "--format",
        default="fp32",
        help=_("{names}; default fp32").format(names=listing(DEFAULT_TOLERANCES)),
    )
    option("--order", default="pairwise", help=_("of the version 'reordered'; default pairwise"))
    option("--accumulator", help=_("the format of the additions; default --format"))
    option("--rtol", help=_("of diff-tolerant; the default depends on the format"))
    option("--atol", help=_("likewise"))
    option("--seed", type=int, default=0, help=_("of the prompt"))
    option("--all", action="store_true", help=_("every version, not only the first four"))
    option("--relations", action="store_true", help=_("add the four metamorphic tests"))
    option("--sweep", action="store_true", help=_("generated mutants, in place of the versions"))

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


def _mutants(arguments: Arguments) -> None:
    rtol, atol = (
        None if text is None else parse_number(text) for text in (arguments.rtol, arguments.atol)
    )
    setup = Setup.of(
        arguments.format,
        arguments.order,
        arguments.accumulator,
        rtol,
        atol,
        seed=arguments.seed,
        xp=namespace_for(arguments.device),
    )
    styles = STYLES | RELATIONS if arguments.relations else STYLES
    if arguments.sweep:
        return _report(Matrix(list(styles), list(sweep_engine(styles.values(), setup))), arguments)
    versions, summation = VERSIONS if arguments.all else FIRST_VERSIONS, setup.summation
    passed = mutation_table(setup, versions.values(), styles.values())
    breaches = {name: first_breach(v, setup) for name, v in versions.items() if v.is_bug}
    settings = {
        "format": summation.format.name,
        "accumulator": summation.accumulator.name,
        "order": summation.order.name,
        "rtol": setup.tolerances[0],
        "atol": setup.tolerances[1],
        "seed": setup.seed,
    }
    if arguments.json:
        first_broken = {name: breach and asdict(breach) for name, breach in breaches.items()}
        return print_json(settings | {"passed": passed, "first_broken": first_broken})
    print(", ".join(f"{name} {value}" for name, value in settings.items()), end="\n\n")
    rows = [
        [
            name,
            *(OUTCOMES[versions[name].is_bug, ok] for ok in row.values()),
            str(breaches.get(name) or ""),
        ]
        for name, row in passed.items()
    ]
    print_table([["", *styles, _("first broken")], *rows])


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
    _report(matrix, arguments, complete=not arguments.first_kill)
    return 1 if matrix.survivors else 0


def _report(matrix: Matrix, arguments: Arguments, complete: bool = True) -> None:
    """What each test adds can be told only if every mutant met every test."""
    killed, redundant = len(matrix.rows) - len(matrix.survivors), matrix.redundant_tests()
    if arguments.json:
        summary = {"killed": killed, "redundant_tests": redundant if complete else None}
        return print_json(
            {"tests": matrix.tests, **summary, "mutants": [_as_json(row) for row in matrix.rows]}
        )
    for row in matrix.survivors:
        heading = _("Survived: {name}, {summary}")
        if not row.reached:
            heading = _("Survived, since no test runs its function: {name}, {summary}")
        print(heading.format(name=row.mutant.name, summary=row.mutant.summary))
        print(
            *(f"  {line}" for line in row.mutant.diff if line[0] != "@" and line.strip()),
            "",
            sep="\n",
        )
    head = [_("test"), _("kills"), _("by assertion"), _("by error"), _("by hang")]
    rows = [
        [test, str(own.kills(test)), *(str(own.kills(test, [kind])) for kind in FAILURES)]
        + [str(own.sole_kills(test))] * complete
        for test, own in matrix.by_killer().items()
    ]
    print_table([head + [_("alone")] * complete, *rows])
    if complete and redundant:
        print(_("\nThese tests add no kill: {tests}").format(tests=listing(redundant)))
    print(_("\nKilled {killed} of {n} mutants.").format(killed=killed, n=len(matrix.rows)))


def _as_json(row: Row) -> dict[str, object]:
    mutant = row.mutant
    return {
        "id": mutant.name,
        "line": mutant.line,
        "kind": mutant.kind,
        "summary": mutant.summary,
        "diff": "\n".join(mutant.diff),
        "reached": row.reached,
        "killed_by": {test: asdict(row.outcomes[test]) for test in row.killers},
    }
