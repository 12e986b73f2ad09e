"""Runs every version of the engine through each level of test ("rung"), from unit to session."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from floatlab.experiments.oracles.rungs import HEAD_TESTS, RUNGS, Rung
from floatlab.mutation.runs import Setup
from floatlab.mutation.styles import Style
from floatlab.mutation.versions import SESSION_BUGS, VERSIONS, Version

LADDER_VERSIONS = VERSIONS | SESSION_BUGS
LADDER_TESTS = [test for rung in RUNGS for test in rung.tests]


class MismatchCount(TypedDict):
    wrong: int  # of the values that the test looked at
    values: int


def count_mismatches(test: Style, version: Version, seed: int) -> MismatchCount:
    agrees = test.run(version, Setup.of(seed=seed)).agrees
    return MismatchCount(wrong=int(np.sum(~agrees)), values=int(np.size(agrees)))


@dataclass(frozen=True)
class LadderResult:
    """One version's results on all the tests."""

    version: Version
    results: dict[str, MismatchCount]
    heads: str = "ends"  # those that the test of the recurrence looks at

    def tests(self, rung: Rung) -> list[Style]:
        unused = [test for heads, test in HEAD_TESTS.items() if heads != self.heads]
        return [test for test in rung.tests if test not in unused]

    def failing(self, rung: Rung) -> list[str]:
        return [test.name for test in self.tests(rung) if self.results[test.name]["wrong"]]

    @property
    def first(self) -> Rung | None:
        """The lowest rung that the version fails, or None."""
        return next(filter(self.failing, RUNGS), None)

    @property
    def height(self) -> int:
        return RUNGS.index(self.first) if self.first else len(RUNGS)


def climb(name: str, seed: int = 0, heads: str = "ends") -> LadderResult:
    """Run the named version through every test."""
    version = LADDER_VERSIONS[name]
    return LadderResult(
        version, {test.name: count_mismatches(test, version, seed) for test in LADDER_TESTS}, heads
    )
