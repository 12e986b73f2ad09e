"""Rewrites a module so that its imports, classes and tables are made on first use.

Importing Panel builds some 700 classes, and a page uses a few dozen. The source is unchanged;
only the time at which a top-level statement runs differs. `deferred.py` is the other half.
"""

import ast
import marshal
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

DEFINITION = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
# A dataclass looks for ClassVar and InitVar among its module's names, without using them.
AT_ONCE = {"__future__", "typing", "dataclasses"}


def deferring(path: Path, filename: str) -> CodeType:
    statements = [each for node in parse(path) for each in one_name_each(node, path)]
    future = [node for node in statements if getattr(node, "module", "") == "__future__"]
    times_bound = Counter(name for node in statements for name in set(bound_by(node)))
    rebound = {name for name, times in times_bound.items() if times > 1}
    targets = [each for node in statements for each in getattr(node, "targets", [])]
    patched = {target.attr for target in targets if isinstance(target, ast.Attribute)}

    def code(*body: ast.stmt) -> bytes:
        tree = ast.fix_missing_locations(ast.Module(list(body), []))
        return marshal.dumps(compile(tree, filename, "exec", dont_inherit=True, optimize=2))

    at_once, waiting = [], {}
    for node in statements:
        name = name_that_can_wait(node, patched, rebound)
        if name and name not in rebound:
            waiting[name] = code(*future, node)
        else:
            at_once.append(node)
    call = f"__import__('deferred').run(globals(), {code(*at_once)!r}, {waiting!r})"
    return compile(call, filename, "exec")


def without(module: CodeType, statements: set[bytes]) -> CodeType:
    """The same module, where using one of these statements' names is an error."""
    refusal = marshal.dumps(compile("raise ImportError('the build left it out')", "", "exec"))
    kept = (refusal if each in statements else each for each in module.co_consts)
    return module.replace(co_consts=tuple(kept))


def parse(path: Path) -> list[ast.stmt]:
    return ast.parse(path.read_bytes()).body


def one_name_each(node: ast.stmt, path: Path) -> list[ast.stmt]:
    if isinstance(node, ast.Import):
        return [ast.Import([alias]) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        aliases = [ast.alias(name) for name in starred(node, path)] or node.names
        return [ast.ImportFrom(node.module, [alias], node.level) for alias in aliases]
    return [node]


def starred(node: ast.stmt, path: Path) -> list[str]:
    """The names of `from .module import *`, if that module lists them."""
    if not (isinstance(node, ast.ImportFrom) and node.level and node.names[0].name == "*"):
        return []
    target = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
    target = target / "__init__.py" if target.is_dir() else target.with_suffix(".py")
    names = []
    for each in parse(target):
        names += starred(each, target)
        if "__all__" in bound_by(each):
            names += [str(part.value) for part in ast.walk(each) if isinstance(part, ast.Constant)]
    return list(dict.fromkeys(names))


def bound_by(node: ast.AST) -> Iterator[str]:
    """The module's names that a statement may set or delete."""
    if isinstance(node, DEFINITION):
        yield node.name
        yield from (
            n for part in ast.walk(node) if isinstance(part, ast.Global) for n in part.names
        )
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from bound_by(child)


def name_that_can_wait(node: ast.stmt, patched: set[str], rebound: set[str]) -> str | None:
    match node:
        case ast.Import([ast.alias(module)]) | ast.ImportFrom(module) if module in AT_ONCE:
            return None
        case ast.Assign(value=ast.Attribute(attr=attribute)) if attribute in patched:
            return None  # it keeps an original
        case ast.Assign([ast.Name()]) | ast.AnnAssign(ast.Name(), value=ast.expr()):
            if rebound & {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}:
                return None
        case ast.Try([ast.Import() | ast.ImportFrom()]) if len(set(bound_by(node))) == 1:
            pass  # an optional dependency
        case _ if not isinstance(node, DEFINITION | ast.Import | ast.ImportFrom):
            return None
    name = next(bound_by(node))
    special = name == "*" or (name.startswith("__") and name not in ("__all__", "__version__"))
    return None if special else name
