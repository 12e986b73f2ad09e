"""Runs mutants through tests, and says which test killed which, and why."""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from types import ModuleType

import numpy as np

from floatlab.displayable import Displayable
from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.mutation.budget import STEP, Budget, OutOfSteps, allowance, compile_counted
from floatlab.mutation.patches import Mutant
from floatlab.sandbox.usercode import describe, error_text

Test = Callable[[ModuleType], object]  # it is given the module under test, and asserts

PASSED, ASSERTION, ERROR, HANG = "passed", "assertion", "error", "hang"
FAILURES = ASSERTION, ERROR, HANG


@dataclass(frozen=True)
class Outcome:
    """The result of one test on one mutant."""

    kind: str = PASSED
    message: str = ""
    file: str = ""  # with `line`: the innermost place in the code under test, or in its tests
    line: int = 0

    @property
    def failed(self) -> bool:
        return self.kind != PASSED

    @classmethod
    def of(cls, error: BaseException, files: Collection[str]) -> "Outcome":
        message, file, line = describe(error, files)
        if isinstance(error, OutOfSteps):
            return cls(HANG, _("it ran out of steps"), file, line)
        if isinstance(error, AssertionError):
            return cls(ASSERTION, error_text(error), file, line)
        return cls(ERROR, message, file, line)


@dataclass(frozen=True)
class Row(Displayable):
    """One mutant's outcomes."""

    mutant: Mutant
    outcomes: Mapping[str, Outcome]  # by test; one that was not run is left out
    reached: bool = True  # False if it is known that no test runs the changed function

    @cached_property
    def killers(self) -> list[str]:
        # A chain is the tests that ran, over the passes of all the others.
        ran = self.outcomes.maps[0] if isinstance(self.outcomes, ChainMap) else self.outcomes
        return [test for test, outcome in ran.items() if outcome.failed]


@dataclass
class Matrix(Displayable):
    """A kill matrix: a row for each mutant, and a column for each test."""

    tests: Sequence[str]
    rows: list[Row] = field(default_factory=list)

    @property
    def survivors(self) -> list[Row]:
        return [row for row in self.rows if not row.killers]

    def kills(self, test: str, kinds: Collection[str] = FAILURES) -> int:
        return sum(row.outcomes[test].kind in kinds for row in self.rows if test in row.outcomes)

    def sole_kills(self, test: str) -> int:
        return sum(row.killers == [test] for row in self.rows)

    def by_killer(self) -> dict[str, "Matrix"]:
        """For each test, the matrix of the rows that it killed."""
        killed = {test: Matrix([test]) for test in self.tests}
        for row in self.rows:
            for test in row.killers:
                killed[test].rows.append(row)
        return killed

    def redundant_tests(self) -> list[str]:
        """Tests that can all be removed together with no kill lost, the weakest first."""
        killers_left = {id(row): len(row.killers) for row in self.rows}
        redundant = []
        for test, killed in sorted(self.by_killer().items(), key=lambda pair: len(pair[1].rows)):
            if all(killers_left[id(row)] > 1 for row in killed.rows):
                redundant.append(test)
                for row in killed.rows:
                    killers_left[id(row)] -= 1
        return redundant


def attempt(action: Callable[[], object], files: Collection[str]) -> Outcome:
    """Run the action, and return how it ended. `files` are those whose lines may be reported."""
    try:
        with np.errstate(all="ignore"):  # mutants divide by zero all the time
            action()
    except (Exception, SystemExit, OutOfSteps) as error:
        return Outcome.of(error, files)
    return Outcome()


def baseline_error(test: str, outcome: Outcome) -> InputError:
    """The error for a test that fails on the unmutated code."""
    message = _("{test} fails on the unmutated code, so no kill would mean anything: {reason}")
    return InputError(message.format(test=test, reason=outcome.message or outcome.kind))


def kill_matrix(
    source: str,
    mutants: Iterable[Mutant],
    tests: Mapping[str, Test],
    filename: str = "mutant.py",
    test_file: str = "",
) -> Iterator[Row]:
    """Yield a row for each mutant, run in this process. `mutate` uses separate processes."""
    budget, files = Budget(), (filename, test_file)

    def trials(text: str, limit: float) -> Iterator[tuple[str, Outcome]]:
        module = ModuleType(filename.removesuffix(".py"))
        setattr(module, STEP, budget.step)
        budget.reset(limit)
        loading = attempt(lambda: exec(compile_counted(text, filename), vars(module)), files)
        for name, test in tests.items():
            if loading.failed:
                yield name, loading
            else:
                yield name, attempt(partial(test, module), files)
                budget.reset(limit)

    usual_steps = 0
    for name, outcome in trials(source, np.inf):
        if outcome.failed:
            raise baseline_error(name, outcome)
        usual_steps = max(usual_steps, budget.used)  # one for all, since tests may share work
    for mutant in mutants:
        yield Row(mutant, dict(trials(mutant.source, allowance(usual_steps))))
