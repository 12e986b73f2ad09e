"""Makes a function round the Python floats that it stores, as in `total = 0.0`.

NumPy never hears of arithmetic on those, so each assignment's value is passed through `STORE`.
"""

import ast
import dis
import linecache
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from types import CodeType
from typing import Any

from floatlab.simulation.frames import STORE


class Stores(ast.NodeTransformer):
    """Passes each assigned value through `STORE`."""

    def visit_Assign(self, node: ast.Assign | ast.AugAssign | ast.AnnAssign | ast.NamedExpr) -> Any:
        self.generic_visit(node)
        if node.value is not None:
            node.value = _stored(node.value)
        return node

    visit_AugAssign = visit_AnnAssign = visit_NamedExpr = visit_Assign  # noqa: N815

    def visit_Call(self, node: ast.Call) -> ast.expr:
        """An array that comes from outside, as `rng.normal(size=n)` does, need not be assigned."""
        self.generic_visit(node)
        return _through_store(node, ast.Constant(True))


def _through_store(node: ast.expr, *options: ast.expr) -> ast.expr:
    call = ast.Call(ast.Name(STORE, ast.Load()), [node, *options], [])
    return ast.fix_missing_locations(ast.copy_location(call, node))


def _stored(node: ast.expr) -> ast.expr:
    match node:
        case ast.Tuple() | ast.List():
            node.elts = list(map(_stored, node.elts))
        case ast.Dict():
            node.values = list(map(_stored, node.values))
        case ast.ListComp():
            node.elt = _stored(node.elt)
        case ast.BinOp(left=ast.List(), op=ast.Mult()):
            node.left = _stored(node.left)
        case ast.Starred():
            pass
        case _:
            return _through_store(node)
    return node


@lru_cache(maxsize=256)
def global_names(code: CodeType) -> tuple[str, ...]:
    steps = (step for each in _nested_code(code) for step in dis.get_instructions(each))
    names = (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return tuple(dict.fromkeys(names))


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


@lru_cache(maxsize=32)
def _rewritten(source: str, file: str) -> dict[CodeType, CodeType]:
    """From each function as the file compiles today, to its rewritten code.

    Code that differs from the file, as a mutant's or that of an edited file does, is not a key.
    """
    try:
        tree = ast.parse(source)
        before = list(_nested_code(compile(tree, file, "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return {}
    after = list(_nested_code(compile(Stores().visit(tree), file, "exec", dont_inherit=True)))
    return dict(zip(before, after, strict=True)) if len(before) == len(after) else {}


def with_stores(code: CodeType, store: Callable[[float, CodeType, int], object]) -> CodeType:
    """Without its source, only the float literals that a function assigns can be reached.

    `store(literal, code, line)` then gives what takes such a literal's place.
    """
    source = "".join(linecache.getlines(code.co_filename))
    if not source and sys.argv[:1] == ["-c"] and len(sys.argv) < len(sys.orig_argv):
        source = sys.orig_argv[-len(sys.argv)]  # the text that follows `python -c`
    return _rewritten(source, code.co_filename).get(code) or _with_literals(code, store)


@lru_cache(maxsize=256)
def _assigned_literals(code: CodeType) -> dict[int, int]:
    """The line of each constant that is loaded only to be assigned, by its index."""
    return {
        load.arg: (load.positions and load.positions.lineno) or code.co_firstlineno
        for load, after in pairwise(dis.get_instructions(code))
        if load.opname == "LOAD_CONST"
        and load.arg is not None
        and after.opname.startswith(("STORE_FAST", "STORE_DEREF", "UNPACK_SEQUENCE", "COPY"))
    }


def _with_literals(code: CodeType, store: Callable[[float, CodeType, int], object]) -> CodeType:
    lines = _assigned_literals(code)

    def replaced(index: int, constant: object) -> object:
        if isinstance(constant, CodeType):
            return _with_literals(constant, store)
        if index in lines and isinstance(constant, tuple):
            return tuple(replaced(index, each) for each in constant)
        is_stored = index in lines and isinstance(constant, float)
        return store(constant, code, lines[index]) if is_stored else constant  # type: ignore[arg-type]

    return code.replace(co_consts=tuple(replaced(*each) for each in enumerate(code.co_consts)))
