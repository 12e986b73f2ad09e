import operator
from fractions import Fraction
from functools import partial, reduce

import gmpy2
import numpy as np
import pytest

import mode_oracle
import oracle
from floatlab import ordered_sum, round_to
from floatlab.floats.formats import format_named
from floatlab.floats.operations import Operations
from floatlab.floats.spacing import round_exact
from floatlab.floats.summation import Summation
from mode_oracle import MODES, assert_same_bits, computed

MPFR = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "div", "sqrt": "sqrt"}
WIDE = ["fp64", "e11m51", "e6m52", "e11m4", "e9m30"]
NARROW = ["fp32", "bf16", "e4m3", "e5m2fnuz", "e2m1", "e2m2"]
ENDS = [0.0, -0.0, 1.0, -1.0, 5e-324, 1 + 2**-52, -np.finfo(float).max, np.inf, np.nan]


def scattered(format, count, seed):
    """Values of few and of many digits: near 1, and near both ends of the format's range."""
    info, random = mode_oracle.info(format), np.random.default_rng(seed)
    digits = np.choose(
        random.integers(3, size=count),
        [random.uniform(-2, 2, count), random.integers(-7, 8, count) / 4, 1 - 2.0**-53],
    )
    centres = random.choice([0, 0, -info.precision, info.emax, -info.bias], count)
    return np.ldexp(digits, np.minimum(centres + random.integers(-2, 2, count), 1023))


def hard_operands(name, format, count):
    """Operands whose exact result is at, or a hair from, a value or a tie of the format."""
    info = mode_oracle.info(format)
    with np.errstate(all="ignore"):
        marks = mode_oracle.rounded(scattered(format, count, 1), format)
        steps = np.ldexp(1.0, np.maximum(np.frexp(marks)[1], 2 - info.bias) - info.precision)
        nudges = np.resize([0, 0.5, -0.5, -0.25, 2.0**-70, -(2.0**-70), 0.5 + 2.0**-53], count)
        target, other = marks + steps * nudges, scattered(format, count, 2)
        a, b = {
            "add": (marks, steps * nudges),
            "subtract": (target, steps * np.resize([2.0**-70, -(2.0**-70)], count)),
            "multiply": (target / other, other),
            "divide": (target * other, other),
            "sqrt": (target * target, other),
        }[name]
    a = np.concatenate([a, scattered(format, count, 3), np.repeat(ENDS, len(ENDS))])
    b = np.concatenate([b, other, np.tile(ENDS, len(ENDS))])
    return [a] if name == "sqrt" else [a, b]


def expected_of(name, format, mode, operands):
    rows = zip(*(x.ravel().tolist() for x in np.broadcast_arrays(*operands)), strict=True)
    return [computed(MPFR[name], format, mode, *row) for row in rows]


@pytest.mark.parametrize("name", MPFR)
@pytest.mark.parametrize("format", WIDE + NARROW)
def test_any_float64_operands_are_rounded_once_as_by_mpfr(format, name):
    operands = hard_operands(name, format, 210)
    for mode in MODES:
        actual = getattr(Operations(format, mode), name)(*operands)
        assert_same_bits(actual, expected_of(name, format, mode, operands))


@pytest.mark.parametrize("name", MPFR)
@pytest.mark.parametrize("format", ["e2m1", "e3m2", "e2m2"])
def test_every_pair_of_a_tiny_format_agrees_with_mpfr(format, name):
    values = mode_oracle.every_value(format)
    operands = [values] if name == "sqrt" else [values[:, None], values]
    for mode in MODES:
        actual = getattr(Operations(format, mode), name)(*operands)
        assert_same_bits(actual.ravel(), expected_of(name, format, mode, operands))


@pytest.mark.parametrize("name", MPFR)
@pytest.mark.parametrize("format", ["fp32", "e5m2fnuz", "e9m30", "fp64"])
def test_a_result_does_not_depend_on_the_others_in_its_call(format, name):
    """Alone, an operand of few digits takes a shortcut, which it cannot in this company."""
    with np.errstate(all="ignore"):
        short = [x[::15].astype("f4").astype("f8") for x in hard_operands(name, "fp32", 210)]
    operands = [np.append(x, y) for x, y in zip(short, [0.1, 1e-30], strict=False)]
    for mode in [*MODES, "stochastic"]:
        one_by_one = map(getattr(Operations(format, mode, 5), name), *operands)
        assert_same_bits(getattr(Operations(format, mode, 5), name)(*operands), list(one_by_one))


@pytest.mark.parametrize("name", ["add", "multiply", "divide"])
@pytest.mark.parametrize("format", ["bf16", "fp64"])
def test_a_stochastic_result_goes_up_when_its_draw_is_below_its_share_of_the_gap(format, name):
    a, b = np.random.default_rng(0).uniform(-4, 4, (2, 300))
    exact = {"add": operator.add, "multiply": operator.mul, "divide": operator.truediv}[name]
    expected = []
    for x, y, draw in zip(a, b, mode_oracle.draws(7, 300).tolist(), strict=True):
        low, high = map(Fraction, mode_oracle.neighbours(MPFR[name], format, x, y))
        threshold = low + (high - low) * Fraction(draw, 2**32)
        expected.append(high if exact(Fraction(x), Fraction(y)) > threshold else low)
    assert_same_bits(getattr(Operations(format, "stochastic", 7), name)(a, b), expected)


def test_operands_broadcast_and_are_left_alone():
    a, b = np.random.default_rng(0).normal(size=(2, 150))
    kept = a.copy()
    products = Operations("fp64", "up").multiply(a[:, None], b)  # in several blocks
    assert_same_bits(products[-1], expected_of("multiply", "fp64", "up", [a[-1], b]))
    assert_same_bits(a, kept)
    assert not np.shares_memory(Operations("fp64").round(a), a)
    assert Operations("e2m1", "down").divide(1, 3) == 0
    assert Operations("bf16", "stochastic").divide(np.ones((0, 3)), 3.0).shape == (0, 3)


@pytest.mark.parametrize("format", WIDE + NARROW)
def test_a_fraction_is_rounded_once_in_every_mode(format):
    info = mode_oracle.info(format)
    tie, hair = Fraction(1, 2**info.precision), Fraction(1, 10**400)
    numbers = [1 + tie, 1 + 3 * tie, 1 - tie / 2, 1, Fraction(info.smallest) / 2, 2**1024, 0]
    for number in (sign * x + y for x in numbers for sign in (1, -1) for y in (0, hair, -hair)):
        parts = [gmpy2.mpfr(part, 9000) for part in number.as_integer_ratio()]
        actual = [round_exact(Fraction(number), format_named(format), mode) for mode in MODES]
        assert_same_bits(actual, [computed("div", format, mode, *parts) for mode in MODES])


def expected_sum(values, format, order, accumulator, mode):
    terms = [computed("mul", format, mode, x, 1.0) for x in values.tolist()]
    add = partial(computed, "add", accumulator, mode)
    if order == "exact":
        wide = gmpy2.context(precision=2200, round=mode_oracle.MPFR_MODES.get(mode, 0))
        total = reduce(wide.add, (gmpy2.mpfr(x, 53) for x in terms))
    elif order == "forward":
        total = reduce(add, terms)
    elif order == "kahan":
        total, excess = terms[0], 0.0
        for term in terms[1:]:
            corrected, before = add(term, -excess), total
            total = add(before, corrected)
            excess = add(add(total, -before), -corrected)
    else:
        while len(terms) > 1:
            terms = [reduce(add, terms[at : at + 2]) for at in range(0, len(terms), 2)]
        total = terms[0]
    return computed("mul", format, mode, total, 1.0)


@pytest.mark.parametrize("order", ["forward", "pairwise", "kahan", "exact"])
@pytest.mark.parametrize(
    ("format", "accumulator"),
    [
        *((name, name) for name in WIDE + NARROW + ["e5m23", "e3m4"]),
        *(("e2m1", "fp32"), ("bf16", "e4m3fnuz"), ("fp16", "e3m2"), ("e9m30", "fp16")),
    ],
)
def test_sums_in_any_format_and_mode_agree_with_mpfr(format, accumulator, order):
    rows = np.stack(
        [
            *scattered(format, 4 * 9, 4).reshape(4, 9),
            *np.random.default_rng(0).normal(size=(3, 9)),
            [1, -1, *[0] * 7],
            *(np.full(9, x) for x in (0.0, -0.0, -1e-30, np.inf, mode_oracle.info(format).max)),
        ]
    )
    for mode in MODES:
        expected = [expected_sum(row, format, order, accumulator, mode) for row in rows]
        summation = Summation.of(format, order, accumulator, mode=mode)
        assert_same_bits(summation(rows), expected)
        assert_same_bits([summation(row) for row in rows[::2]], expected[::2])


@pytest.mark.parametrize("order", oracle.ORDERS)
def test_every_order_is_the_same_order_outside_the_quick_adders(order):
    rows = round_to(np.random.default_rng(2).normal(size=(2, 150)), "bf16")
    expected = [oracle.total(row, "bf16", order) for row in rows]
    assert_same_bits(ordered_sum(rows, "e9m7", order), expected)  # BF16 with more range


def test_small_terms_that_nearest_loses_survive_stochastic_rounding():
    ones = np.ones((100, 1000))
    stochastic = Summation.of("bf16", "forward", mode="stochastic")
    assert ordered_sum(ones[0], "bf16", "forward") == 256
    sums = stochastic(ones)
    assert abs(sums.mean() - 1000) < 12 < sums.std()
    draws = Operations("bf16", "stochastic").draws
    assert stochastic(ones[0], draws) == stochastic(ones[0]) != stochastic(ones[0], draws)
