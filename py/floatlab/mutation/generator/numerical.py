"""The mistakes of numerical code, which general tools do not make."""

import ast
import re
from itertools import pairwise
from typing import Any

from floatlab.i18n import _
from floatlab.mutation.budget import statements
from floatlab.mutation.generator.text import Changes, Text, name_of

EPSILON_NAME = re.compile(r"(^|_)(eps|epsilon|tiny)($|_)", re.IGNORECASE)
REDUCTIONS = ("sum", "nansum", "cumsum", "mean", "var", "std", "prod", "trace")
NARROWER = {"longdouble": "float64", "float64": "float32", "float32": "float16"}
Update = ast.Assign | ast.AugAssign


def wrong_axis(node: Any, text: Text) -> Changes:
    if isinstance(node, ast.keyword) and node.arg == "axis":
        old = text.of(node.value)
        new = "1" if old == "0" else "0"
        yield text.replace(node.value, new), f"axis={old} → axis={new}"


def slice_off_by_one(node: Any, text: Text) -> Changes:
    if not isinstance(node, ast.Slice) or not (node.lower or node.upper):
        return
    for bound, by, summary in [
        (node.lower, 1, _("a slice starts one late")),
        (node.upper, -1, _("a slice ends one early")),
    ]:
        if bound:
            old = text.of(bound)
            moved = f"{text.operand(bound)} {'+' if by > 0 else '-'} 1"
            new = str(int(old) + by) if re.fullmatch(r"-?\d+", old) else moved
            yield text.replace(bound, new), summary


def dropped_guard(node: Any, text: Text) -> Changes:
    """An epsilon, or the maximum that is subtracted to keep an exponential finite."""

    def is_epsilon(node: ast.AST) -> bool:
        if isinstance(node, ast.Constant):
            return isinstance(node.value, float) and 0 < node.value <= 1e-3
        return bool(EPSILON_NAME.search(name_of(node)))

    pair = []
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        pair = [node.left, node.right]
    elif isinstance(node, ast.Call) and name_of(node.func) in ("max", "maximum"):
        pair = node.args if len(node.args) == 2 else []
    for guard, rest in zip(pair, reversed(pair), strict=True):
        if is_epsilon(guard):
            yield text.replace(node, text.operand(rest)), _("an epsilon is dropped")
    subtracts = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub)
    if subtracts and isinstance(node.right, ast.Call) and name_of(node.right.func) == "max":
        yield text.replace(node, text.operand(node.left)), _("the maximum is not subtracted")


def narrower_accumulator(node: Any, text: Text) -> Changes:
    summary = _("it adds in {dtype}")
    if isinstance(node, ast.Attribute) and node.attr in NARROWER:
        end, new = text.span(node)[1], NARROWER[node.attr]
        yield (end - len(node.attr), end, new), f"{node.attr} → {new}"
    for dtype in ("float32", "float16"):  # the source does not say how wide the data is
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
            sides = (f'{text.operand(side)}.astype("{dtype}")' for side in (node.left, node.right))
            yield text.replace(node, " @ ".join(sides)), summary.format(dtype=dtype)
        elif is_numpy_reduction(node) and not text.is_from_another_module(node.func):
            given = [*node.args, *node.keywords]
            arguments = ", ".join([*map(text.of, given), f'dtype="{dtype}"'])
            call = f"{text.operand(node.func)}({arguments})"
            yield text.replace(node, call), summary.format(dtype=dtype)


def is_numpy_reduction(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in REDUCTIONS
        and not any(keyword.arg in ("dtype", None) for keyword in node.keywords)
        and not any(isinstance(each, ast.GeneratorExp | ast.Starred) for each in node.args)
    )


def swapped_update(node: Any, text: Text) -> Changes:
    """Two neighbouring assignments of which one changes what the other reads."""
    if not isinstance(node, ast.FunctionDef):
        return
    first_set = {each.arg: 0 for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
            first_set[each.id] = min(each.lineno, first_set.get(each.id, each.lineno))
    blocks = [getattr(each, "body", []) for each in [node, *statements(node)]]
    for one, other in (pair for block in blocks for pair in pairwise(block)):
        if not (isinstance(one, Update) and isinstance(other, Update)):
            continue
        passed_on = written(one) & read(other)
        runs_swapped = all(first_set.get(name, 0) < one.lineno for name in passed_on)
        if runs_swapped and (passed_on or written(other) & read(one)):
            (start, gap), (resume, end) = text.span(one), text.span(other)
            swapped = text.of(other) + text.source[gap:resume] + text.of(one)
            yield (start, end, swapped), _("two updates change places")


def written(update: Update) -> set[str]:
    targets = update.targets if isinstance(update, ast.Assign) else [update.target]
    parts = (part for target in targets for part in getattr(target, "elts", [target]))
    return {ast.unparse(part).partition("[")[0] for part in parts}


def read(update: Update) -> set[str]:
    whole = update if isinstance(update, ast.AugAssign) else update.value
    names = (each for each in ast.walk(whole) if isinstance(each, ast.Name | ast.Attribute))
    return set(map(ast.unparse, names))
