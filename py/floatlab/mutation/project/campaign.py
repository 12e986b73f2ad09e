"""First the tests on the unmutated code, then each mutant, every run in a fork of its own."""

import importlib
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.mutation.budget import allowance
from floatlab.mutation.patches import Edit, Mutant
from floatlab.mutation.project import forks
from floatlab.mutation.project.suite import Suite
from floatlab.mutation.project.target import Target
from floatlab.mutation.runner import ERROR, HANG, Outcome, refusal

SPARE_SECONDS = 3  # on top of ten times a test's usual time, for hangs that take no steps


@dataclass
class Habits:
    """What a test does on the unmutated code."""

    outcome: Outcome | None  # None if it is skipped
    steps: int = 0
    seconds: float = 0
    memory: int = 0
    lines: list[int] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)  # installed modules that it loaded itself


class Campaign:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job, self.target = job, Target(job["path"], job["source"])
        self.modules_before, self.began = set(sys.modules), time.perf_counter()
        sys.path[:0] = [str(Path.cwd()), str(self.target.top)]
        self.writes: set[Path] = set()  # by the unmutated code, outside the temp folder
        forks.watch_writes(self.writes.add)

    # The unmutated code

    def check(self, suite: Suite) -> None:
        """All the tests, in their order, must pass."""
        self.suite = suite
        self.importing = Habits(None, self.target.budget.used, time.perf_counter() - self.began)
        self.target.note_import()
        observed = self.observe(list(suite.items))
        self.habits = {name: habits for name, habits in observed.items() if habits.outcome}
        for name, habits in self.habits.items():
            if habits.outcome and habits.outcome.failed:
                raise refusal(name, habits.outcome)
        if not self.habits:
            raise InputError(_("no tests were found to run"))
        if not (self.target.imported or any(habits.lines for habits in self.habits.values())):
            message = _("no test imports {path}: is another copy installed, or is it a test file?")
            raise InputError(message.format(path=self.target.path))
        self.writes.update(Path(path) for each in self.habits.values() for path in each.writes)
        # What NumPy and the like load on first use, every fork would otherwise load again.
        for name in sorted({name for each in self.habits.values() for name in each.imports}):
            with suppress(Exception):
                importlib.import_module(name)

    def observe(self, names: list[str]) -> dict[str, Habits]:
        def work(tell: forks.Tell) -> None:
            budget, known = self.target.budget, set(sys.modules)
            for name, following in zip_longest(names, names[1:]):
                forks.limit_time(self.job["timeout"])
                budget.reset()
                began, outcome = time.perf_counter(), self.suite.run(name, following)
                usage = budget.used, time.perf_counter() - began, forks.peak_memory()
                loaded = sys.modules.keys() - known
                known |= loaded
                imports = [name for name in loaded if not self.target.is_users(name)]
                traces = [*budget.lines], [*map(str, self.writes)], imports
                tell([outcome and astuple(outcome), *usage, *traces])

        told, status = forks.in_fork(work)
        habits = [Habits(outcome and Outcome(*outcome), *rest) for outcome, *rest in told]
        return dict(zip(names, [*habits, Habits(death(status))], strict=False))

    def learn(self, alone: Iterable[dict[str, Habits]]) -> None:
        """Run alone, a test shows all that it depends on: no fixture or cache is filled for it."""
        habits = {name: each for observed in alone for name, each in observed.items()}
        self.independent = all(each.outcome == Outcome() for each in habits.values())
        if self.independent:
            self.habits = habits

    def check_fresh_import(self) -> None:
        """If that alone failed a test, it would pass for a kill of every changed constant."""
        mutants = (Mutant("", "", self.job["source"], (edit,)) for edit in self.job["edits"])
        if not all(map(self.target.function_of, mutants)):
            for name, outcome in self.judge((0, 0, "")).items():
                if outcome.failed:
                    message = _("{test} fails when the code is imported a second time: {reason}")
                    raise InputError(message.format(test=name, reason=outcome.message))

    # The mutants

    def judge(self, edit: Edit) -> dict[str, Outcome]:
        """The outcomes of the tests that can notice this change."""
        mutant = Mutant("", "", self.job["source"], (edit,))
        function = self.target.function_of(mutant)
        names = [n for n, h in self.habits.items() if not function or function.lineno in h.lines]
        if names and not self.independent:
            names = list(self.habits)
        elif self.job["first_kill"]:
            names.sort(key=lambda name: self.habits[name].seconds)

        def work(tell: forks.Tell) -> None:
            self.guard(tell)
            if function and self.target.swap_in(mutant, function):
                self.run(self.suite, names, tell)
            else:
                self.import_afresh(mutant, names, tell)

        outcomes: dict[str, Outcome] = {}
        while names:  # again after a test that took its process down
            told, status = forks.in_fork(work)
            for made in (Path(path) for path in reversed(told) if isinstance(path, str)):
                with suppress(OSError):
                    made.rmdir() if made.is_dir() else made.unlink()
            results = [Outcome(*fields) for fields in told if isinstance(fields, list)]
            for outcome in [*results, death(status)][: len(names)]:
                outcomes[names.pop(0)] = outcome
                if outcome.failed and self.job["first_kill"]:
                    return outcomes
        return outcomes

    def guard(self, tell: forks.Tell) -> None:
        """A mutant may change the files that the tests write anyway. Any that it makes are told."""
        own = set(self.writes)

        def check(path: Path) -> None:
            if path not in own:
                if path.exists():
                    raise PermissionError(_("a mutant may not change {path}").format(path=path))
                own.add(path)
                tell(str(path))

        forks.watch_writes(check)
        forks.limit_memory(max(habits.memory for habits in self.habits.values()))

    def allow(self, habits: Habits) -> None:
        self.target.budget.reset(allowance(habits.steps))
        forks.limit_time(10 * habits.seconds + SPARE_SECONDS)

    def run(self, suite: Suite, names: list[str], tell: forks.Tell) -> None:
        for name, following in zip_longest(names, names[1:]):
            self.allow(self.habits[name])
            outcome = suite.run(name, following) or Outcome()
            tell(astuple(outcome))
            if outcome.failed and self.job["first_kill"]:
                return

    def import_afresh(self, mutant: Mutant, names: list[str], tell: forks.Tell) -> None:
        def run(suite: Suite) -> None:
            suite.name_as(self.suite)
            self.run(suite, names, tell)

        self.target.forget_imports(self.modules_before, mutant.source)
        self.allow(self.importing)
        suite = Suite(self.target.path, run)
        suite.start(self.job["tests"])
        if suite.broken:
            for _name in names:
                tell(astuple(suite.broken))


def death(status: int) -> Outcome:
    if status == -signal.SIGALRM:
        return Outcome(HANG, _("it ran out of time"))
    cause = signal.strsignal(-status) if status < 0 else _("exit code {n}").format(n=status)
    return Outcome(ERROR, _("the process ended: {cause}").format(cause=cause))
