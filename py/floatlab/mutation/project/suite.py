"""The user's tests, collected by pytest, and then run in any selection."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

import pytest

from floatlab.mutation.runner import ASSERTION, Outcome

# No other workers, no reports on disk, and no alarm but ours.
UNWANTED = {"numprocesses": 0, "dist": "no", "tx": [], "no_cov": True, "xmlpath": None}
UNWANTED |= {"log_file": os.devnull, "timeout": 0}
UNWANTED |= {"benchmark_disable": True, "benchmark_storage": f"file://{tempfile.gettempdir()}"}


class Suite:
    """A pytest plugin. It calls `use` in place of pytest's own loop over the tests."""

    def __init__(self, path: str, use: Callable[["Suite"], object]) -> None:
        self.path, self.use = path, use
        self.items: dict[str, list[pytest.Item]] = {}  # one each, until `name_as`
        self.outcome: Outcome | None = Outcome()  # of the latest test; None if it was skipped
        self.broken: Outcome | None = None  # why collecting failed

    def start(self, arguments: Sequence[str]) -> None:
        try:
            cache = f"cache_dir={tempfile.mkdtemp()}"
            pytest.main([*arguments, "-s", "--tb=no", "-o", cache], plugins=[self])
        except BaseException as error:  # a mutant ran out of steps, or exited, in a conftest
            self.broken = Outcome.of(error, [self.path])

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_parse(self) -> Generator[None, object, object]:
        try:
            return (yield)
        except Exception as error:
            self.broken = Outcome.of(error.__cause__ or error, [self.path])
            raise

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        vars(config.option).update({k: v for k, v in UNWANTED.items() if k in config.option})
        try:
            return (yield)
        except pytest.UsageError as error:
            self.broken = Outcome.of(error, [])
            raise

    def pytest_exception_interact(self, call: pytest.CallInfo[None], report: object) -> None:
        if isinstance(report, pytest.CollectReport) and call.excinfo:
            error = call.excinfo.value
            self.broken = Outcome.of(error.__cause__ or error, [self.path])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.items = {item.nodeid: [item] for item in session.items}
        if not self.broken:
            self.use(self)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self.outcome and self.outcome.failed:
            return report
        if report.skipped:
            self.outcome = None
        elif report.failed:
            error = call.excinfo.value if call.excinfo else AssertionError(report.longrepr)
            self.outcome = Outcome.of(error, [self.path, str(item.path)])
            missed = isinstance(error, pytest.fail.Exception)  # such as "DID NOT RAISE"
            if missed or "doctestfailure" in type(error).__name__.lower():
                self.outcome = replace(self.outcome, kind=ASSERTION)
        return report

    def name_as(self, original: "Suite") -> None:
        """A mutant may change a test's parameters, and how many they are. So a function's cases
        take the original's names in order, and the last name takes all that are left."""
        cases = defaultdict[str, list[pytest.Item]](list)
        for name, items in self.items.items():
            cases[name.partition("[")[0]] += items
        lasts = {name.partition("[")[0]: name for name in original.items}
        self.items = {}
        for name in original.items:
            left = cases[function := name.partition("[")[0]]
            count = len(left) if name == lasts[function] else 1
            self.items[name], left[:count] = left[:count], []

    def run(self, name: str, following: str | None) -> Outcome | None:
        """Fixtures that the following test shares are kept for it."""
        self.outcome, items = Outcome(), self.items[name]
        after = [*items[1:], *self.items.get(following or "", ()), None]
        for item, next_item in zip(items, after, strict=False):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=next_item)
        return self.outcome
