"""Decides which tests each mutant is run against, and by which route."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.mutation.generator.numerical import does_not_apply
from floatlab.mutation.patches import Mutant
from floatlab.mutation.project.functions import FunctionSpan
from floatlab.mutation.project.messages import (
    IMPORT,
    Baseline,
    Job,
    Results,
    Route,
    Trial,
    Usage,
    has_failure,
)
from floatlab.mutation.project.pool import Pool
from floatlab.mutation.runner import Matrix, Outcome, Row, baseline_error

_UNKNOWN = Usage(everything=True)


class Campaign:
    def __init__(
        self, job: Job, pool: Pool, first_kill: bool, progress: Callable[[int], object]
    ) -> None:
        self.job, self.pool, self.first_kill, self.progress = job, pool, first_kill, progress
        self.routes = list(Route)
        self.independent = True  # unless a test fails without the others
        self.writes: list[str] = []  # of the unmutated tests, outside the copy
        # The tests that use each function. Those under None may use any.
        self.users = defaultdict[FunctionSpan | None, set[str]](set)
        self.selections: dict[FunctionSpan, tuple[str, ...] | None] = {}
        self.outcomes: dict[Mutant, dict[str, Outcome]] = {}

    # The unmutated code

    def survey(self) -> None:
        """Run the unmutated tests, which must pass, and record which functions each one uses."""
        with self.pool.others_doing("warm_up"):
            results, self.writes = self.pool.ask_first("survey", Route.COLLECTED, True)
        if results is None:
            self.routes.remove(Route.COLLECTED)
            results, self.writes = self.pool.ask_first("survey", Route.COLD, True)
        if has_failure(results):  # which the tracer, or the fork, may have caused
            self.routes = [Route.PRELOADED, Route.COLD]
            results, self.writes = self.pool.ask_first("survey", Route.COLD, False)
        _check(results)
        self.tests = [name for name in results if name != IMPORT]
        self.skipped = {name for name in self.tests if results[name].skipped}
        self._note_usage(results)
        imports = [name for result in results.values() for name in result.imports]
        memory_limit = max(result.memory_limit for result in results.values())
        baseline = Baseline(self.tests, results, imports, self.writes, memory_limit)
        self.pool.ask_all("learn", baseline)
        if self.writes:  # the processes would share those files
            self.pool.size = 1
        if not any(result.usage and result.usage.imported for result in results.values()):
            self._check_that_it_is_imported()
        if Route.COLLECTED in self.routes and len(self.tests) > 1:
            # Run alone, a test also enters what an earlier one had cached, or put in a fixture.
            busy = set().union(*self.users.values()) if self.first_kill else set()
            trials = [Trial(tests=(name,), traced=True) for name in self.tests if name not in busy]
            for _index, alone in self.pool.map("observe", Route.COLLECTED, trials):
                self._note_usage(alone or {})
                self.independent &= not has_failure(alone or {})

    def _note_usage(self, results: Results) -> None:
        for name, result in results.items():
            usage = result.usage or _UNKNOWN
            functions = set(filter(None, map(self.job.module.function_at, usage.lines)))
            for function in [None] if usage.everything else functions:
                self.users[function].add(name)

    def _check_that_it_is_imported(self) -> None:
        """Raise unless breaking the module fails a test, as it would in a child process too."""
        trial = Trial([(0, 0, "raise ImportError\n")], first_kill=True)
        if not has_failure(self.pool.ask_first("judge", Route.COLD, [trial])[0] or {}):
            message = _("no test imports {path}: is another copy installed, or is it a test file?")
            raise InputError(message.format(path=self.job.path))

    # The mutants

    def judge(self, mutants: Sequence[Mutant]) -> Matrix:
        """Run the mutants, each by the fastest route that works for it."""
        for route in self.routes:
            pending = [mutant for mutant in mutants if mutant not in self.outcomes]
            if route is Route.COLLECTED:
                pending = list(filter(self._function_of, pending))
            self._confirm(route, self._try_chosen_tests(route, pending))
        if len(self.outcomes) < len(mutants):
            raise InputError(_("the tests passed on the unmutated code once, but not every time"))
        if self.writes:  # what C code wrote there cannot be put back, but can be written again
            self.pool.ask_first("observe", Route.COLD, [Trial()])
        return self._matrix(mutants)

    def _function_of(self, mutant: Mutant) -> FunctionSpan | None:
        """The function that it changes, unless the change can take effect on import."""
        function = self.job.module.function_of(mutant.edits[0])
        on_import = IMPORT in self.users[None] or IMPORT in self.users[function]
        return None if on_import else function

    def _tests_for(self, mutant: Mutant) -> tuple[str, ...] | None:
        """The tests that can reach the mutant, or None for all of them."""
        if not (function := self._function_of(mutant)):
            return None
        if function not in self.selections:
            names = sorted(self.users[function] | self.users[None])
            enough = not names or (self.independent and len(names) < len(self.tests))
            self.selections[function] = tuple(names) if enough else None
        return self.selections[function]

    def _try_chosen_tests(self, route: Route, mutants: list[Mutant]) -> list[Mutant]:
        """Run each mutant against its own tests. Returns the survivors that need all the tests."""
        reached = [mutant for mutant in mutants if self._tests_for(mutant) != ()]
        survivors = [mutant for mutant in mutants if self._tests_for(mutant) == ()]
        trials = [Trial(each.edits, self._tests_for(each), self.first_kill) for each in reached]
        for index, results in self.pool.map("judge", route, trials):
            if results is None:
                continue
            if has_failure(results) or trials[index].tests is None:
                self._settle(reached[index], self._outcomes_of(results))
            else:
                survivors.append(reached[index])
        return sorted(survivors, key=lambda mutant: mutant.edits)

    def _confirm(self, route: Route, survivors: list[Mutant]) -> None:
        """Run the survivors against all the tests, since one test may leave state for another.

        A run holds one mutant from each function, and a group that fails is halved.
        """
        by_function = defaultdict(list)
        for mutant in survivors:
            by_function[self._function_of(mutant)].append(mutant)
        groups = [list(filter(None, group)) for group in zip_longest(*by_function.values())]
        while groups:
            trials = [
                Trial([each.edits[0] for each in group], None, self.first_kill or len(group) > 1)
                for group in groups
            ]
            halves = []
            for index, results in self.pool.map("judge", route, trials):
                group = groups[index]
                if results is not None and not has_failure(results):
                    for mutant in group:
                        self._settle(mutant, {})
                elif len(group) > 1:
                    halves += [group[: len(group) // 2], group[len(group) // 2 :]]
                elif results is not None:
                    self._settle(group[0], self._outcomes_of(results))
            groups = halves

    def _settle(self, mutant: Mutant, outcomes: dict[str, Outcome]) -> None:
        self.outcomes[mutant] = outcomes
        self.progress(len(self.outcomes))

    def _outcomes_of(self, results: Results) -> dict[str, Outcome]:
        if IMPORT in results and (outcome := results[IMPORT].outcome).failed:
            tests = [name for name in self.tests if name not in self.skipped] or self.tests
            return dict.fromkeys(tests[:1] if self.first_kill else tests, outcome)
        return {name: result.outcome for name, result in results.items() if name != IMPORT}

    def _matrix(self, mutants: Iterable[Mutant]) -> Matrix:
        rows = [
            Row(mutant, self.outcomes[mutant])
            for mutant in mutants
            if not does_not_apply(mutant, self.outcomes[mutant].values())
        ]
        # A test that is skipped, or that only a mutant brings about, is listed if it made a kill.
        killers = dict.fromkeys(test for row in rows for test in row.killers)
        tests = [name for name in self.tests if name in killers or name not in self.skipped]
        passed = dict.fromkeys([*tests, *killers], Outcome())
        for index, row in enumerate(rows):
            ran = {name: outcome for name, outcome in row.outcomes.items() if name in passed}
            rows[index] = replace(
                row,
                outcomes=ran if self.first_kill and row.killers else ChainMap(ran, passed),
                reached=bool(row.killers) or self._tests_for(row.mutant) != (),
            )
        return Matrix(list(passed), rows)


def _check(results: Results) -> None:
    for name, result in results.items():
        if result.outcome.failed and name == IMPORT:
            message = _("the tests could not be run: {reason}")
            raise InputError(message.format(reason=result.outcome.message))
        if result.outcome.failed:
            raise baseline_error(name, result.outcome)
    if set(results) == {IMPORT}:
        raise InputError(_("no tests were found to run"))
