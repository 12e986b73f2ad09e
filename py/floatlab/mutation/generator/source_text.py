"""Source text with its syntax tree. Edits are made to the text, so a diff shows only them."""

import ast
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

from floatlab.mutation.patches import Edit

Changes = Iterator[tuple[Edit, str]]  # each with its summary
Operator = Callable[[ast.AST, "SourceText"], Changes]

_SYMBOL = re.compile(r"(?:[\s()\\]|#.*)*([^\s()#\\\w'\"\[{.~]+|\w+)")


class SourceText:
    def __init__(self, source: str) -> None:
        self.source, self.tree, self.lines = source, ast.parse(source), source.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        imports = (node for node in ast.walk(self.tree) if isinstance(node, ast.Import))
        self.other_modules = {
            alias.asname or alias.name
            for node in imports
            for alias in node.names
            if "numpy" not in alias.name
        }
        self.libraries = _libraries(self.tree)
        self.imported = set(self.libraries.values())
        self.mentions_float64 = "float64" in source or "double" in source
        self.scopes = _scopes(self.tree)

    def library_of(self, node: ast.AST) -> str:
        """Guess "numpy" or "torch", from the nearest enclosing code that names only one.

        `does_not_apply` later checks each mutant that depends on the guess.
        """
        if len(self.imported) < 2:
            return next(iter(self.imported), "numpy")
        for scope in [node, *self.scopes.get(node, ())]:
            parts = scope.bases if isinstance(scope, ast.ClassDef) else [scope]
            names = (
                each for part in parts for each in ast.walk(part) if isinstance(each, ast.Name)
            )
            named = {self.libraries[name.id] for name in names if name.id in self.libraries}
            if len(named) == 1:
                return named.pop()
        return "torch"

    def is_from_another_module(self, function: ast.AST) -> bool:
        """Whether it is a function such as `statistics.mean`, which lacks NumPy's options."""
        return isinstance(function, ast.Attribute) and self.of(function.value) in self.other_modules

    def span(self, node: Any) -> tuple[int, int]:
        def offset(line: int, column: int) -> int:  # the tree counts columns in bytes
            return self.starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())

        return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)

    def line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def of(self, node: ast.AST) -> str:
        return self.source[slice(*self.span(node))]

    def operand(self, node: ast.AST) -> str:
        """The node's text, in brackets unless it is safe as an operand of anything."""
        plain = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant)
        return self.of(node) if plain and "\n" not in self.of(node) else f"({self.of(node)})"

    def replace(self, node: ast.AST, new: str) -> Edit:
        return (*self.span(node), new)

    def replace_symbol(self, left: ast.AST, old: str, new: str) -> tuple[Edit, str]:
        """Replace the operator that follows `left`, skipping brackets and comments."""
        symbol = _SYMBOL.match(self.source, self.span(left)[1])
        assert symbol
        return (symbol.start(1), symbol.start(1) + len(old), new), f"{old} → {new}"


def name_of(node: ast.AST) -> str:
    """The last word of `name` or `some.name`."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _libraries(tree: ast.AST) -> dict[str, str]:
    """For each name that is imported from NumPy or PyTorch, which of them."""
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                package = (getattr(node, "module", None) or alias.name).partition(".")[0]
                if package in ("numpy", "torch"):
                    found[alias.asname or alias.name.partition(".")[0]] = package
    return found


def _scopes(tree: ast.AST) -> dict[ast.AST, tuple[ast.AST, ...]]:
    """The functions and classes around each node, the innermost first."""
    scopes: dict[ast.AST, tuple[ast.AST, ...]] = {tree: ()}
    for node in ast.walk(tree):
        own = (node,) if isinstance(node, ast.FunctionDef | ast.ClassDef) else ()
        scopes.update(dict.fromkeys(ast.iter_child_nodes(node), own + scopes[node]))
    return scopes
