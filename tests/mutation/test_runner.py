import pytest

from floatlab.errors import InputError
from floatlab.mutation.patches import Mutant
from floatlab.mutation.runner import Matrix, Outcome, Row, kill_matrix
from floatlab.mutation.runs import Setup
from floatlab.mutation.styles import RELATIONS, STYLES
from floatlab.mutation.sweep import as_tests, engine_mutants, sweep_engine
from floatlab.mutation.versions import ENGINE

SOURCE = '''\
def count(n):
    """Up to n."""
    i = 0
    while i < n:
        try:
            i += 1
        except Exception:
            pass
    return i
'''


def counts(module):
    assert module.count(3) == 3, "not three"
    assert module.count.__doc__ == "Up to n."


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        (("i < n", "i != n"), Outcome()),
        (("i < n", "i <= n"), Outcome("assertion", "not three")),
        (("i += 1", "i += None"), Outcome("hang", "it ran out of steps", "mutant.py", 4)),
        (("i = 0", "i = 1 // 0"), Outcome("error", "ZeroDivisionError", "mutant.py", 3)),
        (("return i", "return i +"), Outcome("error", "SyntaxError", "mutant.py", 9)),
        (("return i", "raise SystemExit"), Outcome("error", "SystemExit", "mutant.py", 9)),
    ],
)
def test_each_ending_is_told_apart(change, outcome):
    (row,) = kill_matrix(SOURCE, [Mutant.edit("m", "", SOURCE, change)], {"counts": counts})
    got = row.outcomes["counts"]
    assert (got.kind, got.file, got.line) == (outcome.kind, outcome.file, outcome.line)
    assert got.message.startswith(outcome.message)


def test_it_refuses_tests_that_fail_on_the_original():
    with pytest.raises(InputError, match=r"counts fails on the unmutated code.*not three"):
        next(kill_matrix(SOURCE.replace("<", "<="), [], {"counts": counts}))


def test_of_two_tests_with_the_same_kills_only_one_is_called_redundant():
    rows = [
        Row(None, {test: Outcome("error") for test in tests}) for tests in ("ab", "abc", "d", "")
    ]
    matrix = Matrix("abcde", rows)
    assert matrix.redundant_tests() == ["e", "c", "a"]
    assert [matrix.sole_kills(test) for test in "abd"] == [0, 0, 1]
    assert matrix.survivors == rows[-1:]


@pytest.mark.slow
def test_the_sweep_ranks_the_styles_and_the_relations_kill_what_sessions_hide():
    matrix = Matrix(list(STYLES), list(sweep_engine(STYLES.values(), Setup.of())))
    kills = [
        matrix.kills(t)
        for t in ("weak-unit", "strong-unit", "smoke", "diff-tolerant", "diff-exact")
    ]
    assert kills == sorted(set(kills))
    assert len(matrix.rows) == len(engine_mutants()) > kills[-1]
    survivors = [row.mutant for row in matrix.survivors]
    again = list(kill_matrix(ENGINE, survivors, as_tests(RELATIONS.values(), Setup.of())))
    assert len(survivors) / 2 < sum(bool(row.killers) for row in again) < len(survivors)
