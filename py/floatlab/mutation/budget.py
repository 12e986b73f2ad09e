"""Counts a program's steps, so that a hang is stopped without waiting for a clock.

A step is a call of one of its functions, or a turn of one of its loops.
"""

import ast
import math
from collections.abc import Iterator
from types import CodeType

STEP = "__step__"
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_Loop = ast.While | ast.For | ast.AsyncFor


class OutOfSteps(BaseException):
    """Not an Exception, so that the code under test does not catch it."""


class Budget:
    def __init__(self) -> None:
        self.reset()

    def reset(self, limit: float = math.inf) -> None:
        self.limit, self.used = limit, 0
        self.lines: set[int] = set()  # where the functions and loops that ran begin

    def step(self, line: int) -> None:
        self.used += 1
        self.lines.add(line)
        if self.used > self.limit:
            raise OutOfSteps


def allowance(usual_steps: int) -> int:
    """The steps that a mutant may take, given those that the correct code took."""
    return 10 * usual_steps + 2000


def compile_counted(source: str | ast.Module, filename: str, flags: int = 0) -> CodeType:
    """Compile with a call of `STEP` in each function and loop. The caller must define it."""
    tree = ast.parse(source, filename) if isinstance(source, str) else source
    for node in list(statements(tree)):
        if isinstance(node, FunctionNode | _Loop):
            at = {"lineno": node.lineno, "col_offset": 0}
            name = ast.Name(STEP, ast.Load(), **at)  # type: ignore[arg-type]
            call = ast.Call(name, [ast.Constant(node.lineno, **at)], [], **at)  # type: ignore[arg-type]
            documented = (
                isinstance(node, FunctionNode) and ast.get_docstring(node, False) is not None
            )
            node.body.insert(documented, ast.Expr(call, **at))
    code: CodeType = compile(tree, filename, "exec", flags, dont_inherit=True)
    return code


def statements(node: ast.AST) -> Iterator[ast.AST]:
    """All statements, outer ones first, except in functions that a JIT compiles."""
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        for child in getattr(node, field, ()):
            decorators = " ".join(map(ast.unparse, getattr(child, "decorator_list", ())))
            if "jit" not in decorators and "vectorize" not in decorators:
                yield child
                yield from statements(child)
