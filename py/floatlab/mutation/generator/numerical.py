"""Mutation operators for numerical code, which general tools lack."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeGuard

from floatlab.i18n import _
from floatlab.mutation.budget import statements
from floatlab.mutation.generator.source_text import Changes, SourceText, name_of
from floatlab.mutation.patches import Mutant, apply_edits
from floatlab.mutation.runner import ERROR, Outcome

_EPSILON_NAME = re.compile(r"(^|_)(eps|epsilon|tiny)($|_)", re.IGNORECASE)
_REDUCTIONS = ("sum", "nansum", "cumsum", "mean", "var", "std", "prod", "trace")
_NARROWER = {"longdouble": "float64", "float64": "float32", "float32": "float16"}
# A plain function, a layer, an in-place method, or a draw of random numbers.
_MAY_HAVE_EFFECTS = re.compile(r"^\w+$|^self\.\w+$|_$|\.(rand\w*|dropout\w*|normal|\w*sample|pop)$")
_WRONG_TYPE = ("TypeError", "AttributeError", "RuntimeError", "NotImplementedError", "UFunc")
_Update = ast.Assign | ast.AugAssign


def wrong_axis(node: ast.AST, text: SourceText) -> Changes:
    if is_axis(node):
        old = text.of(node.value)
        new = "1" if old == "0" else "0"
        yield text.replace(node.value, new), f"{node.arg}={old} → {node.arg}={new}"


def is_axis(node: ast.AST) -> TypeGuard[ast.keyword]:
    """Whether it is an `axis=` argument, or a `dim=` that is too small to be a model's width."""
    if not isinstance(node, ast.keyword):
        return False
    small = node.arg == "dim" and re.fullmatch(r"-?[0-3]", ast.unparse(node.value))
    return node.arg == "axis" or bool(small)


def slice_off_by_one(node: ast.AST, text: SourceText) -> Changes:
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


def dropped_guard(node: ast.AST, text: SourceText) -> Changes:
    """Drop an epsilon, or the maximum that is subtracted to keep an exponential finite."""

    def is_epsilon(node: ast.AST) -> bool:
        if isinstance(node, ast.Constant):
            return isinstance(node.value, float) and 0 < node.value <= 1e-3
        return bool(_EPSILON_NAME.search(name_of(node)))

    pair = []
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        pair = [node.left, node.right]
    elif isinstance(node, ast.Call) and name_of(node.func) in ("max", "maximum"):
        pair = node.args if len(node.args) == 2 else []
    for guard, rest in zip(pair, reversed(pair), strict=True):
        if is_epsilon(guard):
            yield text.replace(node, text.operand(rest)), _("an epsilon is dropped")
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) and _is_maximum(node.right):
        yield text.replace(node, text.operand(node.left)), _("the maximum is not subtracted")


def _is_maximum(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript) or name_of(node) == "values":  # of PyTorch's pair
        node = getattr(node, "value", node)
    return isinstance(node, ast.Call) and name_of(node.func) in ("max", "amax")


def narrower_accumulator(node: ast.AST, text: SourceText) -> Changes:
    if isinstance(node, ast.Attribute) and node.attr in _NARROWER:
        end, new = text.span(node)[1], _NARROWER[node.attr]
        yield (end - len(node.attr), end, new), f"{node.attr} → {new}"
    elif _is_product(node) or _is_reduction(node):
        narrow = _narrow_torch if text.library_of(node) == "torch" else _narrow_numpy
        for dtype, new in narrow(node, text):
            yield text.replace(node, new), _("it adds in {dtype}").format(dtype=dtype)


def _narrow_numpy(node: Any, text: SourceText) -> Iterator[tuple[str, str]]:
    for dtype in ("float32", "float16"):  # the source does not say how wide the data is
        if _is_product(node):
            sides = (f'{text.operand(side)}.astype("{dtype}")' for side in (node.left, node.right))
            yield dtype, " @ ".join(sides)
        elif not text.is_from_another_module(node.func):
            arguments = ", ".join([*map(text.of, [*node.args, *node.keywords]), f'dtype="{dtype}"'])
            yield dtype, f"{text.operand(node.func)}({arguments})"


def _narrow_torch(node: Any, text: SourceText) -> Iterator[tuple[str, str]]:
    """Narrow a PyTorch operation's inputs, and cast its result back to the original dtype.

    That evaluates the original expression too, so it must have no side effects.
    """
    if _is_product(node):
        inputs = [node.left, node.right]
    elif text.libraries.get(text.of(node.func.value)) == "torch":
        inputs = node.args[:1]
    else:
        inputs = [] if text.is_from_another_module(node.func) else [node.func.value]
    calls = (text.of(each.func) for each in ast.walk(node) if isinstance(each, ast.Call))
    if not inputs or any(map(_MAY_HAVE_EFFECTS.search, calls)):
        return
    start, original = text.span(node)[0], text.of(node)
    for dtype, method in {"float32": "float", "float16": "half"}.items():
        if dtype == "float16" or text.mentions_float64:  # float32 is the default
            casts = [(*text.span(each), f"{text.operand(each)}.{method}()") for each in inputs]
            narrowed = apply_edits(original, [(a - start, b - start, new) for a, b, new in casts])
            yield dtype, f"({narrowed}).type_as({original})"


def does_not_apply(mutant: Mutant, outcomes: Iterable[Outcome]) -> bool:
    """Whether an accumulator mutant crashed on a dtype or option, which is not a real kill."""
    if mutant.kind != "accumulator":
        return False
    last_line = mutant.line + mutant.edits[0][2].count("\n")
    return any(
        outcome.message.startswith(_WRONG_TYPE)
        or (outcome.message.startswith("ValueError") and mutant.line <= outcome.line <= last_line)
        for outcome in outcomes
        if outcome.kind == ERROR
    )


def _is_product(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult)


def _is_reduction(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in _REDUCTIONS
        and not any(keyword.arg in ("dtype", None) for keyword in node.keywords)
        and not any(isinstance(each, ast.GeneratorExp | ast.Starred) for each in node.args)
    )


def swapped_update(node: ast.AST, text: SourceText) -> Changes:
    """Swap two neighbouring assignments of which one changes what the other reads."""
    if not isinstance(node, ast.FunctionDef):
        return
    first_set = {each.arg: 0 for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
            first_set[each.id] = min(each.lineno, first_set.get(each.id, each.lineno))
    blocks = [getattr(each, "body", []) for each in [node, *statements(node)]]
    for one, other in (pair for block in blocks for pair in pairwise(block)):
        if not (isinstance(one, _Update) and isinstance(other, _Update)):
            continue
        passed_on = _written(one) & _read(other)
        runs_swapped = all(first_set.get(name, 0) < one.lineno for name in passed_on)
        if runs_swapped and (passed_on or _written(other) & _read(one)):
            (start, gap), (resume, end) = text.span(one), text.span(other)
            swapped = text.of(other) + text.source[gap:resume] + text.of(one)
            yield (start, end, swapped), _("two updates change places")


def _written(update: _Update) -> set[str]:
    targets = update.targets if isinstance(update, ast.Assign) else [update.target]
    parts = (part for target in targets for part in getattr(target, "elts", [target]))
    return {ast.unparse(part).partition("[")[0] for part in parts}


def _read(update: _Update) -> set[str]:
    whole = update if isinstance(update, ast.AugAssign) else update.value
    names = (each for each in ast.walk(whole) if isinstance(each, ast.Name | ast.Attribute))
    return set(map(ast.unparse, names))
