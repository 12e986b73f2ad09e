"""The table's settings as plain data, the code that reproduces them, and a sweep under them."""

import json
from dataclasses import dataclass, field
from typing import TypedDict

from markupsafe import Markup

from floatlab.apps.kit.markup import literal, snippet
from floatlab.mutation.runner import Matrix, Outcome, Row
from floatlab.mutation.sweep import engine_mutants


class Settings(TypedDict):
    """The arguments of `Setup.of`."""

    format: str
    order: str
    accumulator: str | None
    rtol: float | None
    atol: float | None
    weak_weight: float
    seed: int


def setup_snippet(settings: Settings, *lines: str) -> Markup:
    """`lines` are imports, and then one statement that uses `setup`."""
    arguments = ", ".join(
        f"{name}={literal(x) if isinstance(x, float) else json.dumps(x)}"
        for name, x in settings.items()
        if x is not None
    )
    *imports, last = lines
    setup = f"setup = Setup.of({arguments})"
    return snippet("from floatlab.mutation.runs import Setup", *imports, "", setup, last)


@dataclass
class SweepRecord:
    """What a sweep has found so far. It outlasts a change of language, so it holds no messages."""

    settings: Settings
    tests: list[str]
    outcomes: list[dict[str, Outcome]] = field(default_factory=list)  # of the first mutants
    fails_unmutated: bool = False

    def add(self, row: Row) -> None:
        self.outcomes.append({test: Outcome(each.kind) for test, each in row.outcomes.items()})

    @property
    def is_finished(self) -> bool:
        return len(self.outcomes) == len(engine_mutants())

    @property
    def matrix(self) -> Matrix:
        return Matrix(self.tests, list(map(Row, engine_mutants(), self.outcomes)))
