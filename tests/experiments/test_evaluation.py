"""Expressions, exactly and step by step, against fractions, MPFR and real dtypes."""

import math
import random
from fractions import Fraction

import gmpy2
import numpy as np
import pytest

import mode_oracle
import oracle
from floatlab.experiments.inspector import read_typed, store, store_exact
from floatlab.floats.formats import FP16, FP64, NAMED_FORMATS, format_named

NUMBERS = ["0.1", "0.2", "3", "7.7", "1e-5", "257", "6e4", "1e-40", "3e38", "1e300", "1e-320"]
OPERATIONS = {"+": "add", "-": "sub", "*": "mul", "/": "div"}


@pytest.mark.parametrize("name", [*NAMED_FORMATS, "e9m40", "e11m30"])
def test_every_number_and_operation_is_rounded_as_mpfr_rounds_it(name):
    chooser, format = random.Random(name), format_named(name)

    def mpfr(operation, *operands):
        return mode_oracle.computed(operation, name, "nearest", *operands)

    def rounded(number):
        parts = number.as_integer_ratio()
        return mpfr("div", *(gmpy2.mpfr(part, part.bit_length() + 2) for part in parts))

    for _ in range(40):
        a, b, c = chooser.sample(NUMBERS, 3)
        first, second = chooser.choices(list(OPERATIONS), k=2)
        typed = read_typed(f"({a} {first} {b}) {second} {c}")
        exact = eval(f"(F('{a}') {first} F('{b}')) {second} F('{c}')", {"F": Fraction})
        x, y, z = (rounded(Fraction(text)) for text in (a, b, c))
        stepwise = mpfr(OPERATIONS[second], mpfr(OPERATIONS[first], x, y), z)
        assert typed.number == exact
        actual = [store(typed, format).value, store_exact(typed, format).value]
        oracle.assert_same_bits(actual, [stepwise, rounded(exact)])


@pytest.mark.parametrize("symbol", OPERATIONS)
def test_zeros_infinities_and_nan_follow_ieee_754_both_ways(symbol):
    texts = ["0", "-0", "inf", "-inf", "nan", "2", "-2"]
    for a, b in ((a, b) for a in texts for b in texts):
        typed = read_typed(f"{a} {symbol} {b}")
        with np.errstate(all="ignore"):
            expected = float(eval(f"F('{a}') {symbol} F('{b}')", {"F": np.float16}))
        oracle.assert_same_bits([float(typed.number), store(typed, FP16).value], [expected] * 2)


def test_the_famous_sum_and_a_division_by_what_should_be_zero():
    typed = read_typed("0.1+0.2")
    assert (store(typed, FP64).value, store_exact(typed, FP64).value) == (0.1 + 0.2, 0.3)
    assert store(typed, FP64).error == Fraction(0.1 + 0.2) - Fraction(3, 10)
    stored = store(read_typed("1/(0.1+0.2-0.3)"), FP64)
    assert (stored.number, stored.value, stored.error) == (math.inf, 1 / (0.1 + 0.2 - 0.3), None)
    assert not stored.exact
