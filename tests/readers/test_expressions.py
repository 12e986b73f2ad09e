"""The reader of arithmetic: Python's grouping, the one parser's numbers, and its limits."""

import ast
import random
from fractions import Fraction

import pytest

from floatlab.errors import InputError
from floatlab.readers.expressions import Operation, parse_expression

SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


def as_python_groups(node):
    if isinstance(node, ast.Constant):
        return Fraction(node.value)
    if isinstance(node, ast.UnaryOp):
        return Operation("-", (as_python_groups(node.operand),))
    return Operation(SYMBOLS[type(node.op)], tuple(map(as_python_groups, (node.left, node.right))))


def test_operations_group_as_in_python():
    chooser = random.Random(0)

    def written(depth):
        if depth == 0:
            return chooser.choice(["", "-"]) + str(chooser.randint(1, 9))
        sides = written(chooser.randrange(depth)), written(depth - 1)
        text = chooser.choice(["+", " - ", "-", "*", " / "]).join(sides)
        return chooser.choice(["{}", "{}", "({})", "(-({}))"]).format(text)

    for text in (written(4) for _ in range(300)):
        assert parse_expression(text) == as_python_groups(ast.parse(text, mode="eval").body), text


@pytest.mark.parametrize(
    ("text", "symbol", "left", "right"),
    [
        ("1e-3-1E+2", "-", "1/1000", "100"),
        ("0x1.ep-1+0X1P+4", "+", "15/16", "16"),
        ("1.e-1*.5", "*", "1/10", "1/2"),
        ("（１．５）×2**-3", "*", "3/2", "1/8"),
        ("1_000 ÷ 2^(+3)", "/", "1000", "8"),
        ("2^3−1", "-", "8", "1"),
    ],
)
def test_each_number_keeps_all_its_digits_however_it_is_written(text, symbol, left, right):
    assert parse_expression(text) == Operation(symbol, (Fraction(left), Fraction(right)))


@pytest.mark.parametrize("text", ["-5", "(-5)", "[-5]", "-5,", "−5e+0", "-0x5", "-5." + "0" * 1400])
def test_a_lone_number_is_no_operation(text):
    assert parse_expression(text) == -5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected one number"),
        ("1+", "a number is missing at the end"),
        ("1*/2", "expected a number before '/'"),
        ("1//2", "expected a number before '/'"),
        ("(1+2", "brackets do not match"),
        ("1+2)", "brackets do not match"),
        ("[1+2]*3", r"expected a number before '\['"),
        ("1,5+2", "before ','"),
        ("2(1+2)", r"before '\('"),
        ("1+pi", "'pi' is not a number"),
        ("1+print(1)", "'print' is not a number"),
        ("1e-", "'1e-' is not a number"),
        ("1e999/2", "too large even for FP64"),
        ("0x3F800000+1", "hexadecimal needs an exponent"),
        *((power, "only powers") for power in ("9^9", "2^2^2", "2^.5", "2^1024", "2^", "(2)^2")),
        ("1+" * 32 + "1", "at most 32 numbers"),
        ("(" * 900 + "1+1" + ")" * 900, "nested more than 16 deep"),
        ("- " * 1000 + "1", "more than 2,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_text_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_expression(text)


def test_text_at_the_limits_is_read():
    assert parse_expression("1+" * 31 + "1").symbol == "+"
    assert parse_expression("(" * 16 + "1+1" + ")" * 16) == Operation("+", (1, 1))
    assert parse_expression("-" * 1998 + "1") == 1
