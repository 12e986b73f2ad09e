"""Runs every generated mutant of the engine through the table's tests."""

import ast
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import ModuleType

from floatlab.i18n import _
from floatlab.mutation.generator import OPERATORS, generate_mutants
from floatlab.mutation.generator.source_text import Changes, SourceText, name_of
from floatlab.mutation.patches import Mutant
from floatlab.mutation.runner import Row, Test, kill_matrix
from floatlab.mutation.runs import Setup
from floatlab.mutation.styles import Style
from floatlab.mutation.versions import ENGINE, ENGINE_FILE, Subject
from floatlab.translated import cache_per_language


def _narrower_arithmetic(node: ast.AST, text: SourceText) -> Changes:
    """The `accumulator` operator for the engine, whose sums go through `ops` and not NumPy."""
    sums = ("sum", "dot", "causal_sum")
    if isinstance(node, ast.Attribute) and node.attr in sums and name_of(node.value) == "ops":
        yield text.replace(node.value, "ops.narrower()"), _("it adds in a narrower format")


@cache_per_language
def engine_mutants() -> list[Mutant]:
    return generate_mutants(ENGINE, OPERATORS | {"accumulator": _narrower_arithmetic})


def as_tests(styles: Iterable[Style], setup: Setup) -> dict[str, Test]:
    subject_of = lru_cache(maxsize=1)(Subject)  # so that a module's tests share its run

    def as_test(style: Style) -> Test:
        def test(module: ModuleType) -> None:
            style.run(subject_of(module), setup).check()

        return test

    return {style.name: as_test(style) for style in styles}


def sweep_engine(styles: Iterable[Style], setup: Setup, start: int = 0) -> Iterator[Row]:
    """Yield the kill matrix's row for each of the engine's mutants, from number `start` on."""
    return kill_matrix(ENGINE, engine_mutants()[start:], as_tests(styles, setup), ENGINE_FILE)
