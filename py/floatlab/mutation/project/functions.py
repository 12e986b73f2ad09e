"""The module's outermost functions, and how to change one while it is loaded.

That takes time in proportion to the function, where a new import pays for the whole module.
"""

import __future__

import ast
import gc
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import CodeType, FunctionType, GeneratorType
from typing import Any

from floatlab.mutation.budget import FunctionNode
from floatlab.mutation.generator.source_text import SourceText
from floatlab.mutation.patches import Edit, apply_edits


@dataclass(frozen=True)
class FunctionSpan:
    line: int  # of its first decorator, as in its code object
    last_line: int
    start: int  # these are offsets into the source, of whole lines
    end: int
    body: int
    defaults: tuple[tuple[int, int], ...]  # if they are all literals
    classes: tuple[str, ...]  # around it, the outermost first


class Module:
    def __init__(self, source: str) -> None:
        text = SourceText(source)
        self.source, self.functions = source, list(_functions(text.tree, text, ()))
        self.loaded: dict[int, list[FunctionType]] = defaultdict(list)  # by first line

    def function_at(self, line: int) -> FunctionSpan | None:
        index = bisect_right(self.functions, line, key=lambda function: function.line) - 1
        return (
            self.functions[index]
            if index >= 0 and line <= self.functions[index].last_line
            else None
        )

    def function_of(self, edit: Edit) -> FunctionSpan | None:
        """The function that must be called for this change to take effect, if there is one."""
        start, end, new = edit
        index = bisect_right(self.functions, start, key=lambda function: function.start) - 1
        if index < 0 or new.count("\n") > self.source.count("\n", start, end):
            return None
        function = self.functions[index]
        spans = [(function.body, function.end), *function.defaults]
        return function if any(low <= start and end <= high for low, high in spans) else None

    def edited(self, edits: Sequence[Edit]) -> str:
        """The edited source, padded with blank lines so that `inspect` finds each function."""
        padding = [
            (function.end, function.end, "\n" * lost)
            for start, end, new in edits
            if (lost := self.source.count("\n", start, end) - new.count("\n")) > 0
            and (function := self.function_of((start, end, new)))
        ]
        return apply_edits(self.source, sorted([*edits, *padding]))

    def find_loaded(self, filenames: set[str]) -> bool:
        """Find the module's function objects after its import.

        Returns False if the import transformed the source or left a generator suspended: then a
        change needs a new import.
        """
        plain = set(_nested(compile(self.source, "", "exec", dont_inherit=True)))
        for each in gc.get_objects():
            if type(each) is FunctionType and each.__code__.co_filename in filenames:
                self.loaded[each.__code__.co_firstlineno].append(each)
                if each.__code__ not in plain:
                    return False
            elif type(each) is GeneratorType and each.gi_code.co_filename in filenames:
                return False
        return True

    def swap_in(self, edit: Edit) -> None:
        """Replace the loaded function's code with the edited code.

        Raises ValueError or SyntaxError if the edit needs a new import.
        """
        function = self.function_of(edit)
        assert function
        start, end, new = edit
        text = self.source[function.start : start] + new + self.source[end : function.end]
        node: Any = ast.parse(f"if 1:\n{text}" if text[0].isspace() else f"\n{text}").body[0]
        node = node.body[0] if isinstance(node, ast.If) else node
        ast.increment_lineno(node, function.line - 2)
        for holder in self.loaded[function.line]:
            if holder.__code__.co_name != node.name:  # a lambda among its defaults
                continue
            holder.__code__ = _compile_like(holder.__code__, node, function.classes)
            if start < function.body:
                arguments = node.args
                keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
                holder.__defaults__ = tuple(map(ast.literal_eval, arguments.defaults))
                holder.__kwdefaults__ = {k.arg: ast.literal_eval(v) for k, v in keywords if v}


def _functions(
    parent: ast.AST, text: SourceText, classes: tuple[str, ...]
) -> Iterator[FunctionSpan]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, FunctionNode):
            line = min(each.lineno for each in [node, *node.decorator_list])
            last_line = node.end_lineno or line
            defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
            spans = tuple(map(text.span, defaults)) if all(map(_is_literal, defaults)) else ()
            start, end = text.starts[line - 1], text.starts[last_line] - 1
            yield FunctionSpan(
                line, last_line, start, end, text.span(node.body[0])[0], spans, classes
            )
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node, text, (*classes, node.name))
        elif not isinstance(node, ast.expr):
            yield from _functions(node, text, classes)


def _is_literal(node: ast.expr) -> bool:
    kinds = ast.Constant | ast.UnaryOp | ast.USub | ast.Tuple | ast.Load
    return all(isinstance(each, kinds) for each in ast.walk(node))


def _compile_like(old: CodeType, node: Any, classes: tuple[str, ...]) -> CodeType:
    if "__class__" in old.co_freevars:  # a function must keep its cells, even with no `super()`
        node.body += ast.increment_lineno(ast.parse("if 0: __class__"), node.end_lineno - 1).body
    tree = scope = ast.parse("")
    for name in classes:  # they give the qualified and the mangled names
        scope.body = ast.parse(f"class {name}: pass").body
        scope = scope.body[0]  # type: ignore[assignment]
    scope.body = [node]
    flags = old.co_flags & __future__.annotations.compiler_flag
    compiled = compile(tree, old.co_filename, "exec", flags, dont_inherit=True)
    for code in _nested(compiled):
        if (code.co_qualname, code.co_freevars) == (old.co_qualname, old.co_freevars):
            return code
    raise ValueError(old.co_qualname)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
