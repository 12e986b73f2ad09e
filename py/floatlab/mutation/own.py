"""The reader's own engine and tests. This runs in a disposable worker, and reports as it goes."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple
from functools import partial
from types import ModuleType
from typing import Any, TypedDict

from floatlab.i18n import _, for_later, listing
from floatlab.model.reference import Reference
from floatlab.model.weights import trained_weights
from floatlab.mutation.runner import ERROR, Outcome, attempt, kill_matrix
from floatlab.mutation.runs import Setup
from floatlab.mutation.styles import RELATIONS, STYLES
from floatlab.mutation.sweep import engine_mutants
from floatlab.mutation.versions import ENGINE, ENGINE_FILE, UNCHANGED, VERSIONS, Subject
from floatlab.sandbox.usercode import load

TESTS_FILE = "tests.py"
FILES = ENGINE_FILE, TESTS_FILE
OWN_ROW = "yours"
MOST_TESTS = 20

# What a test is handed, by the names of its parameters.
GIVEN: dict[str, Callable[[Subject, Setup], object]] = {
    "engine": lambda subject, setup: subject.module,
    "ops": lambda subject, setup: setup.arithmetic(subject),
    "weights": lambda subject, setup: trained_weights(setup.summation.format),
    "prompt": lambda subject, setup: setup.prompt,
    "reference": lambda subject, setup: Reference(
        trained_weights(setup.summation.format), setup.arithmetic(None)
    ),
}

EXAMPLE_TESTS = """\
import numpy as np


def test_one_token_at_a_time(engine, weights, ops, prompt):
    whole = engine.Engine(weights, ops).feed(prompt[:3]).logits
    model = engine.Engine(weights, ops)
    pieces = [model.feed([token]).logits[0] for token in prompt[:3]]
    assert np.array_equal(pieces, whole), "the chunking changed the logits"
"""


class JobReport(TypedDict, total=False):
    """One step of a run. An outcome travels as its fields, in order."""

    doing: str
    problem: tuple[str, str, str, int]  # why no test can run
    rows: list[str]
    columns: list[str]
    cell: tuple[str, str, str, str, str, int]  # the row, the test and the outcome
    unsound: list[str]  # the tests that even the unchanged engine fails
    survivor: tuple[str, bool]  # a mutant, and whether the reader's tests kill it
    done: bool


def reports(
    engine: str,
    tests: str,
    settings: dict[str, Any],
    versions: list[str],
    styles: list[str],
    survivors: list[str],
) -> Iterator[JobReport]:
    """Yield the results, and each step's name before it runs, so that a hang can be located."""
    setup = Setup.of(**settings)
    modules: dict[str, ModuleType] = {}

    def add_module(source: str, file: str) -> None:
        modules[file] = load(source, file)

    for file, source in zip(FILES, (engine, tests), strict=True):
        yield {"doing": file}
        if (loading := attempt(partial(add_module, source, file), FILES)).failed:
            yield {"problem": astuple(loading), "done": True}
            return
    own = {
        n: f
        for n, f in vars(modules[TESTS_FILE]).items()
        if n.startswith("test") and inspect.isfunction(f)
    }
    if problem := _problem_with(own, tests):
        yield {"problem": astuple(problem), "done": True}
        return

    def run(name: str, subject: Subject) -> None:
        if name in own:
            result = own[name](
                **{each: GIVEN[each](subject, setup) for each in _required_parameters(own[name])}
            )
            if result is not None:
                raise TypeError(_("{test} returned a value: use assert").format(test=name))
        else:
            (STYLES | RELATIONS)[name].run(subject, setup).check()

    rows: dict[str, Subject] = {name: VERSIONS[name] for name in versions}
    if engine != ENGINE:
        rows[OWN_ROW] = Subject(modules[ENGINE_FILE])
    columns = [*styles, *own]
    yield {"rows": list(rows), "columns": columns}
    for row, subject in rows.items():
        for test in columns:
            yield {"doing": f"{row}: {test}"}
            kind, message, file, line = astuple(attempt(partial(run, test, subject), FILES))
            yield {"cell": (row, test, kind, message, file, line)}

    yield {"doing": for_later("the unchanged engine")}
    unsound = [name for name in columns if attempt(partial(run, name, UNCHANGED), FILES).failed]
    yield {"unsound": unsound}

    if survivors:
        sound = [name for name in own if name not in unsound]
        calls = {n: partial(lambda n, module: run(n, Subject(module)), n) for n in sound}
        mutants = (mutant for mutant in engine_mutants() if mutant.name in survivors)
        yield {"doing": for_later("the sweep's survivors")}
        for result in kill_matrix(ENGINE, mutants, calls, ENGINE_FILE):
            yield {"survivor": (result.mutant.name, bool(result.killers))}
    yield {"done": True}


def _required_parameters(test: Callable[..., object]) -> list[str]:
    parameters = inspect.signature(test).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]


def _problem_with(tests: Mapping[str, Callable[..., object]], source: str) -> Outcome | None:
    """Why these tests cannot be run, or None."""
    if found := re.search(r"^class Test", source, re.MULTILINE):
        line = source.count("\n", 0, found.start()) + 1
        return Outcome(ERROR, _("here a test is a plain function, in no class"), TESTS_FILE, line)
    if len(tests) > MOST_TESTS:
        return Outcome(ERROR, _("at most {n} tests fit here").format(n=MOST_TESTS), TESTS_FILE, 1)
    for name, test in tests.items():
        if unknown := [each for each in _required_parameters(test) if each not in GIVEN]:
            message = _("{test} asks for {name}, but a test can ask only for {names}")
            text = message.format(test=name, name=unknown[0], names=listing(GIVEN))
            return Outcome(ERROR, text, TESTS_FILE, inspect.unwrap(test).__code__.co_firstlineno)
    return None
