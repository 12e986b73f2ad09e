"""The user's tests, collected by pytest, and then run in any selection."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

import pytest

from floatlab.mutation.runner import ASSERTION, Outcome

# No caches or reports on disk, no other workers, no alarm but ours, and no tracebacks to format.
OPTIONS = ["-p", "no:cacheprovider", "-p", "no:timeout", "-p", "no:faulthandler", "-s", "--tb=no"]
UNWANTED = {"numprocesses": 0, "dist": "no", "tx": [], "no_cov": True, "xmlpath": None}


class Suite:
    """A pytest plugin. It calls `use` in place of pytest's own loop over the tests."""

    def __init__(self, path: str, use: Callable[["Suite"], object]) -> None:
        self.path, self.use = path, use
        self.items: dict[str, pytest.Item] = {}
        self.outcome: Outcome | None = Outcome()  # of the latest test; None if it was skipped
        self.broken: Outcome | None = None  # why collecting failed

    def start(self, arguments: Sequence[str]) -> None:
        try:
            pytest.main([*arguments, *OPTIONS], plugins=[self])
        except BaseException as error:  # a mutant ran out of steps, or exited, in a conftest
            self.broken = Outcome.of(error, [self.path])

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> Generator[None, None, None]:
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
        self.items = {item.nodeid: item for item in session.items}
        if not self.broken:
            self.use(self)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.skipped:
            self.outcome = None
        elif report.failed and not (self.outcome and self.outcome.failed):
            error = call.excinfo.value if call.excinfo else AssertionError(report.longrepr)
            self.outcome = Outcome.of(error, [self.path, str(item.path)])
            if isinstance(error, pytest.fail.Exception):  # such as "DID NOT RAISE"
                self.outcome = replace(self.outcome, kind=ASSERTION)
        return report

    def run(self, name: str, following: str | None) -> Outcome | None:
        """Fixtures that the following test shares are kept for it."""
        if (item := self.items.get(name)) is None:  # a mutant shortened a list of parameters
            return None
        self.outcome = Outcome()
        item.ihook.pytest_runtest_protocol(item=item, nextitem=self.items.get(following or ""))
        return self.outcome
