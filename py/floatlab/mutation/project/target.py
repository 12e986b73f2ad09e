"""The module under test: imported from a text of our choice, and changed while it is loaded."""

import __future__

import ast
import builtins
import gc
import site
import sys
from collections.abc import Iterator
from importlib.machinery import NamespaceLoader, SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType

from floatlab.mutation.budget import STEP, Budget, Function, compile_counted, statements
from floatlab.mutation.patches import Mutant

INSTALLED = (sys.base_prefix, *site.getsitepackages(), site.getusersitepackages())


class Target:
    def __init__(self, path: str, source: str) -> None:
        self.path, self.source, self.imported = path, source, False
        self.tree, self.budget = ast.parse(source), Budget()
        self.functions = [node for node in statements(self.tree) if isinstance(node, Function)]
        self.top = next(p for p in Path(path).parents if not (p / "__init__.py").exists())
        self.package = str(self.top / Path(path).relative_to(self.top).parts[0])
        setattr(builtins, STEP, self.budget.step)
        from_disk = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if str(Path(loader.path).resolve()) != path:
                return from_disk(loader, name)
            self.imported = True
            return compile_counted(self.source, path)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def note_import(self) -> None:
        """Call it once the tests are collected."""
        self.ran_on_import = self.budget.lines
        self.live = [
            each
            for each in gc.get_objects()
            if type(each) is FunctionType and each.__code__.co_filename == self.path
        ]

    def function_of(self, mutant: Mutant) -> Function | None:
        """The outermost function whose body holds the change, unless importing ran it."""
        for node in self.functions:
            first = node.body[0].lineno
            if node.lineno < first <= mutant.line <= (node.end_lineno or 0):
                on_signature = first == mutant.line and self.shares_a_line_with_signature(node)
                return None if on_signature or node.lineno in self.ran_on_import else node
        return None

    def shares_a_line_with_signature(self, node: Function) -> bool:
        ends = (getattr(each, "end_lineno", 0) for each in ast.walk(node.args))
        return max(ends) >= node.body[0].lineno

    def swap_in(self, mutant: Mutant, function: Function) -> bool:
        """Give the loaded function the mutant's code. False if only a new import can."""
        outer = next(node for node in self.tree.body if (node.end_lineno or 0) >= function.lineno)
        lines, start = mutant.source.split("\n"), first_line(outer) - 1
        end = (outer.end_lineno or 0) + len(lines) - len(self.source.split("\n"))
        key = function.name, first_line(function)
        holders = [each for each in self.live if key_of(each.__code__) == key]
        for holder in holders:
            flags = holder.__code__.co_flags & __future__.annotations.compiler_flag
            compiled = compile_counted("\n" * start + "\n".join(lines[start:end]), self.path, flags)
            code = next(code for code in nested(compiled) if key_of(code) == key)
            if code.co_freevars != holder.__code__.co_freevars:
                return False
            holder.__code__ = code
        self.source = mutant.source  # for a test that imports it again
        return bool(holders)

    def forget_imports(self, known: set[str], source: str) -> None:
        """The next import of the user's code starts afresh, and finds this source."""
        self.source = source
        for name in list(filter(self.is_users, sys.modules.keys() - known)):
            del sys.modules[name]

    def is_users(self, name: str) -> bool:
        """Whether a loaded module is Python of the target's package, or of no installed one."""
        members = getattr(sys.modules[name], "__dict__", {})
        file = str(members.get("__file__"))
        bare = isinstance(members.get("__loader__"), NamespaceLoader)  # it has no __init__.py
        places = members["__path__"] if bare else [file] * file.endswith(".py")
        return any(at.startswith(self.package) or not at.startswith(INSTALLED) for at in places)


def first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])


def key_of(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)
