"""The user's tests, collected by pytest, and then run in any selection."""

import importlib.metadata
import linecache
import os
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import replace

import pytest

from floatlab.mutation.runner import ASSERTION, Outcome

# A plugin that is loaded beforehand, for speed, would draw that warning.
_OPTIONS = ("-s", "--tb=no", "-W", "ignore::pytest.PytestAssertRewriteWarning")
# No other workers, no debugger, no reports, and the same seed in every process.
_UNWANTED = {"numprocesses": 0, "dist": "no", "tx": [], "no_cov": True, "xmlpath": None}
_UNWANTED |= {"log_file": os.devnull, "usepdb": False, "randomly_seed": 0}
_UNWANTED |= {"benchmark_disable": True, "benchmark_storage": "file://."}


class Suite:
    """A pytest plugin. It calls `use` in place of pytest's own loop over the tests."""

    def __init__(self, path: str, use: Callable[["Suite"], object]) -> None:
        self.path, self.use = path, use
        self.items: list[pytest.Item] = []
        self.names: list[str] = []  # of the items
        self.indices = defaultdict[str, list[int]](list)  # of each name's items
        self.outcome, self.skipped = Outcome(), False  # of the latest test
        self.stop_on_failure = False
        self.broken: Outcome | None = None  # why collecting failed

    def start(self, arguments: Sequence[str]) -> None:
        try:
            pytest.main([*arguments, *_OPTIONS], plugins=[self])
        except BaseException as error:  # a mutant exited in a conftest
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
        vars(config.option).update({k: v for k, v in _UNWANTED.items() if k in config.option})
        try:
            return (yield)
        except pytest.UsageError as error:
            self.broken = Outcome.of(error, [])
            raise

    def pytest_collectstart(self) -> None:
        linecache.cache.pop(self.path, None)  # so that the tracer sees who reads it next

    def pytest_exception_interact(self, call: pytest.CallInfo[None], report: object) -> None:
        if isinstance(report, pytest.CollectReport) and call.excinfo:
            error = call.excinfo.value
            self.broken = Outcome.of(error.__cause__ or error, [self.path])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.items = session.items
        if not self.broken:
            self.use(self)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        self.skipped |= report.skipped
        if report.failed and not self.outcome.failed:
            if self.stop_on_failure:  # pytest then tears every fixture down
                item.session.shouldstop = True
            error = call.excinfo.value if call.excinfo else AssertionError(report.longrepr)
            self.outcome = Outcome.of(error, [self.path, str(item.path)])
            missed = isinstance(error, pytest.fail.Exception)  # such as "DID NOT RAISE"
            if missed or "doctestfailure" in type(error).__name__.lower():
                self.outcome = replace(self.outcome, kind=ASSERTION)
        return report

    def name_items(self, known: Sequence[str], base: str) -> None:
        """Gives each item the name of a known test, or else its own.

        A mutant may change a test's parameters, and how many they are. Then a function's cases
        take the known names in order, and the last name takes all that are left.
        """
        own = [item.nodeid.replace(base, "") for item in self.items]
        self.names, cases, found = list(own), _cases(known), _cases(own)
        self.indices.clear()
        for function, indices in found.items():
            names = [known[index] for index in cases.get(function, ())]
            if names and not {own[index] for index in indices} <= set(names):
                for count, index in enumerate(indices):
                    self.names[index] = names[min(count, len(names) - 1)]
        for index, name in enumerate(self.names):
            self.indices[name].append(index)

    def run(self, index: int, following: int | None, stop_on_failure: bool) -> Outcome:
        """Fixtures that the following test shares are kept for it."""
        self.outcome, self.skipped, item = Outcome(), False, self.items[index]
        self.stop_on_failure = stop_on_failure
        item.repr_failure = _no_traceback  # type: ignore[method-assign]
        next_item = None if following is None else self.items[following]
        item.ihook.pytest_runtest_protocol(item=item, nextitem=next_item)
        return self.outcome


def import_plugins() -> None:
    """Import pytest's plugins early, so that pytest does not spend time rewriting their asserts."""
    if not os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        for plugin in importlib.metadata.entry_points(group="pytest11"):
            with suppress(Exception):  # pytest reports it, unless the plugin is turned off
                plugin.load()


def _cases(names: Sequence[str]) -> dict[str, list[int]]:
    cases = defaultdict(list)
    for index, name in enumerate(names):
        cases[name.partition("[")[0]].append(index)
    return cases


def _no_traceback(excinfo: object, style: object = None) -> str:
    """Skip formatting the traceback, which takes longer than most tests."""
    return ""
