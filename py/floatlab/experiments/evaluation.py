"""The two values of an expression: the exact one, and the one that a program computes."""

import operator
from fractions import Fraction

import numpy as np

from floatlab.floats.formats import Format
from floatlab.floats.operations import Operations
from floatlab.floats.rounding import round_to
from floatlab.floats.spacing import round_exact
from floatlab.readers.expressions import Expression, Operation

_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ROUNDED = {
    "+": Operations.add,
    "-": Operations.subtract,
    "*": Operations.multiply,
    "/": Operations.divide,
}


def exact_value(expression: Expression) -> Fraction | float:
    """With no rounding at all. Zeros, infinities and NaN are floats, and follow IEEE 754."""
    if not isinstance(expression, Operation):
        return expression
    operands = [exact_value(each) for each in expression.operands]
    if len(operands) == 1:
        return -operands[0]
    operate, (a, b) = _EXACT[expression.symbol], operands
    is_sum = expression.symbol in "+-"
    if any(isinstance(x, Fraction) for x in operands) and all(
        isinstance(x, Fraction) or (is_sum and x == 0) for x in operands
    ):
        return Fraction(operate(Fraction(a), Fraction(b))) or 0.0
    # The result is a zero, an infinity or NaN, which depends on a fraction's sign alone.
    signs = (x if isinstance(x, float) else 1 if x > 0 else -1 for x in operands)
    with np.errstate(all="ignore"):
        return float(operate(*map(np.float64, signs)))


def rounded_value(expression: Expression, format: Format) -> float:
    """With every number, and the result of every operation, rounded to the format."""
    if not isinstance(expression, Operation):
        return round_number(expression, format)
    operands = [rounded_value(each, format) for each in expression.operands]
    if len(operands) == 1:
        return round_number(-operands[0], format)  # some formats have no -0
    return float(_ROUNDED[expression.symbol](Operations(format), *operands))


def round_number(number: Fraction | float, format: Format, mode: str = "nearest") -> float:
    """Round one number, from all its digits."""
    if isinstance(number, Fraction):
        return round_exact(number, format, mode)
    return float(round_to(number, format, mode=mode))
