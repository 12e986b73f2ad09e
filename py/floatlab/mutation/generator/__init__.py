"""Makes mutants of any Python source. An operator looks at a node, and proposes changes."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping

from floatlab.mutation.generator import numerical, usual
from floatlab.mutation.generator.source_text import Operator, SourceText
from floatlab.mutation.patches import Mutant

OPERATORS: dict[str, Operator] = {
    "axis": numerical.wrong_axis,
    "slice": numerical.slice_off_by_one,
    "epsilon": numerical.dropped_guard,
    "accumulator": numerical.narrower_accumulator,
    "update": numerical.swapped_update,
    "operator": usual.other_operator,
    "condition": usual.other_condition,
    "function": usual.other_function,
    "constant": usual.other_constant,
    "statement": usual.dropped_statement,
}
_PRAGMA = "pragma: no mutate"


def generate_mutants(source: str, operators: Mapping[str, Operator] = OPERATORS) -> list[Mutant]:
    """All mutants, in source order. Each is named by its line, and a count within that line."""
    text = SourceText(source)
    nodes = list(_mutable_nodes(text.tree))
    found: dict[tuple[int, int, str], tuple[str, str]] = {}
    for kind, operator in operators.items():  # the first to propose a change names it
        for node in nodes:
            for edit, summary in operator(node, text):
                found.setdefault(edit, (summary, kind))
    mutants, counts = [], Counter[int]()
    for edit, (summary, kind) in sorted(found.items()):
        line = text.line_at(edit[0])
        if _PRAGMA not in text.lines[line - 1]:
            counts[line] += 1
            mutants.append(Mutant(f"{line}.{counts[line]}", summary, source, (edit,), kind))
    return mutants


def _mutable_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes to mutate: not annotations, asserts, messages, decorators or main guards."""
    if isinstance(node, ast.JoinedStr | ast.Assert | ast.pattern):
        return
    if isinstance(node, ast.If) and any(
        word in ast.unparse(node.test) for word in ("__name__", "TYPE_CHECKING")
    ):
        return
    yield node
    if numerical.is_axis(node):  # it has an operator of its own
        return
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns", "exc", "decorator_list"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from _mutable_nodes(child)
