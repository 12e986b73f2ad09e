"""Every version of the engine through every rung, to see which rung first catches which bug."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from floatlab.experiments.oracles.rungs import HEAD_TESTS, RUNGS, Rung
from floatlab.mutation.runs import Setup
from floatlab.mutation.styles import Style
from floatlab.mutation.versions import SESSION_BUGS, VERSIONS, Version

CLIMBERS = VERSIONS | SESSION_BUGS
TESTS = [test for rung in RUNGS for test in rung.tests]


class Result(TypedDict):
    wrong: int  # of the values that the test looked at
    values: int


def run(test: Style, version: Version, seed: int) -> Result:
    agrees = test.run(version, Setup.of(seed=seed)).agrees
    return Result(wrong=int(np.sum(~agrees)), values=int(np.size(agrees)))


@dataclass(frozen=True)
class Climb:
    version: Version
    results: dict[str, Result]
    heads: str = "ends"  # those that the test of the recurrence looks at

    def tests(self, rung: Rung) -> list[Style]:
        unused = [test for heads, test in HEAD_TESTS.items() if heads != self.heads]
        return [test for test in rung.tests if test not in unused]

    def failing(self, rung: Rung) -> list[str]:
        return [test.name for test in self.tests(rung) if self.results[test.name]["wrong"]]

    @property
    def first(self) -> Rung | None:
        """The lowest rung that it fails."""
        return next(filter(self.failing, RUNGS), None)

    @property
    def height(self) -> int:
        return RUNGS.index(self.first) if self.first else len(RUNGS)


def climb(name: str, seed: int = 0, heads: str = "ends") -> Climb:
    version = CLIMBERS[name]
    return Climb(version, {test.name: run(test, version, seed) for test in TESTS}, heads)
