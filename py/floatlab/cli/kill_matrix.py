"""Prints a kill matrix, for `floatlab mutate` and `floatlab mutants --sweep`."""

from dataclasses import asdict

from floatlab.cli.common import Arguments, print_json, print_table
from floatlab.i18n import _, listing
from floatlab.mutation.runner import FAILURES, Matrix, Row


def print_kill_matrix(matrix: Matrix, arguments: Arguments, complete: bool = True) -> None:
    """Print a kill matrix. Each test's own kills are shown only if the matrix is `complete`."""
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
