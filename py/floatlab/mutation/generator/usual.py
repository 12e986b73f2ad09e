"""The mutation operators that general tools have too."""

import ast

from floatlab.i18n import _
from floatlab.mutation.generator.source_text import Changes, SourceText, name_of

_SYMBOLS: dict[type, tuple[str, str]] = {
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "/"),
    ast.Div: ("/", "*"),
    ast.FloorDiv: ("//", "%"),
    ast.Mod: ("%", "//"),
    ast.Pow: ("**", "*"),
    ast.MatMult: ("@", "*"),
    ast.LShift: ("<<", ">>"),
    ast.RShift: (">>", "<<"),
    ast.BitAnd: ("&", "|"),
    ast.BitOr: ("|", "&"),
    ast.BitXor: ("^", "&"),
    ast.Lt: ("<", "<="),
    ast.LtE: ("<=", "<"),
    ast.Gt: (">", ">="),
    ast.GtE: (">=", ">"),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.And: ("and", "or"),
    ast.Or: ("or", "and"),
}
_OPPOSITES = [
    ("max", "min"),
    ("maximum", "minimum"),
    ("argmax", "argmin"),
    ("any", "all"),
    ("sin", "cos"),
    ("floor", "ceil"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like"),
]
_OTHER_FUNCTION = dict(_OPPOSITES) | {b: a for a, b in _OPPOSITES} | {"mean": "sum"}
_DROPPABLE = ("abs", "sqrt", "copy", "deepcopy")  # the argument can stand in for the result


def other_operator(node: ast.AST, text: SourceText) -> Changes:
    if isinstance(node, ast.BinOp):
        yield text.replace_symbol(node.left, *_SYMBOLS[type(node.op)])
    elif isinstance(node, ast.AugAssign):
        yield text.replace_symbol(node.target, *_SYMBOLS[type(node.op)])
    elif isinstance(node, ast.UnaryOp) and not isinstance(node.operand, ast.Constant):
        yield text.replace(node, text.operand(node.operand)), _("a negation is dropped")


def other_condition(node: ast.AST, text: SourceText) -> Changes:
    if isinstance(node, ast.Compare):
        for left, operator in zip([node.left, *node.comparators], node.ops, strict=False):
            if type(operator) in _SYMBOLS:
                yield text.replace_symbol(left, *_SYMBOLS[type(operator)])
    elif isinstance(node, ast.BoolOp):
        yield text.replace_symbol(node.values[0], *_SYMBOLS[type(node.op)])
    elif isinstance(node, ast.If | ast.IfExp | ast.While):
        yield text.replace(node.test, f"(not {text.operand(node.test)})"), _("a test is negated")


def other_function(node: ast.AST, text: SourceText) -> Changes:
    if isinstance(node, ast.Call):
        name, end = name_of(node.func), text.span(node.func)[1]
        if name == "mean" and text.is_from_another_module(node.func):
            return
        if other := _OTHER_FUNCTION.get(name):
            yield (end - len(name), end, other), f"{name} → {other}"
        elif name in _DROPPABLE and len(node.args) == 1 and text.of(node.args[0])[0] != "*":
            edit = text.replace(node, text.operand(node.args[0]))
            yield edit, _("{name} is dropped").format(name=name)


def other_constant(node: ast.AST, text: SourceText) -> Changes:
    if isinstance(node, ast.Constant) and isinstance(value := node.value, int | float):
        if isinstance(value, bool):
            other: float = not value
        else:
            other = value + 1 if isinstance(value, int) or value == 0 else 2 * value
        if abs(other) < 1e308:
            yield text.replace(node, repr(other)), f"{text.of(node)} → {other!r}"


def dropped_statement(node: ast.AST, text: SourceText) -> Changes:
    """Replace a statement with `pass`, but never a name's first assignment."""
    if isinstance(node, ast.Assign):
        read = {each.id for each in ast.walk(node.value) if isinstance(each, ast.Name)}
        target = node.targets[0]
        droppable = isinstance(target, ast.Attribute | ast.Subscript) or name_of(target) in read
    elif isinstance(node, ast.Expr):
        droppable = isinstance(node.value, ast.Call)
    else:
        droppable = isinstance(node, ast.AugAssign | ast.Raise | ast.Break | ast.Continue)
    if droppable:
        yield text.replace(node, "pass"), _("a statement is dropped")
