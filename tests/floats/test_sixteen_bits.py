"""The model's 16-bit shortcuts give the bits of the general way, which MPFR vouches for."""

import numpy as np
import pytest

from floatlab import ordered_sum, round_to
from floatlab.floats.arithmetic import Arithmetic, portable_exp
from floatlab.floats.formats import BF16, FP16
from floatlab.floats.sixteen_bits import every_value
from floatlab.floats.spacing import from_bits
from floatlab.floats.summation import Summation
from oracle import KINDS, ORDERS, assert_same_bits, awkward

pytestmark = pytest.mark.parametrize("format", [BF16, FP16], ids=["bf16", "fp16"])


@pytest.fixture(autouse=True)
def quietly():
    with np.errstate(all="ignore"):
        yield


def check_dots(a, b, format, order):
    ops = Arithmetic(Summation.of(format, order, lanes=4))
    products = round_to(a * b, format)
    assert_same_bits(ops.multiply(a, b), products)
    assert_same_bits(ops.dot(a, b), ordered_sum(products.T, format, order, lanes=4))


@pytest.mark.parametrize("order", ORDERS)
def test_dots_are_sums_of_rounded_products(format, order):
    for kind in KINDS:
        for shape in [(1, 1), (3, 5), (4, 64), (9, 301)]:
            a = round_to(awkward(format.name, np.prod(shape), 1, kind), format).reshape(shape)
            b = round_to(np.random.default_rng(2).normal(size=shape), format)
            check_dots(a, b, format, order)
            check_dots(a, a[::-1], format, order)


def test_products_that_underflow_keep_their_ties_and_their_sign(format):
    values = every_value(format)
    small = values[abs(values) < 4][None]
    tiny = format.smallest_subnormal
    for factor in (1.5, 1 + format.epsilon, 2 - format.epsilon, -0.0, tiny, 255 * tiny, 2.0**-9):
        check_dots(small, np.full((1, 1), factor), format, "forward")


@pytest.mark.parametrize("width", [2, 3000])
@pytest.mark.parametrize("order", ["forward", "kahan", "pairwise"])
def test_dots_at_the_ends_of_the_range(format, order, width):
    big, tiny = format.largest, format.smallest_subnormal
    for column in ([big, big, -big], [big, -big, 1], [-tiny, -0.0, -tiny], [-tiny, tiny, -tiny]):
        a = np.ones((3, width))
        a[:, -1] = column
        for factor in (1, 0.25, 2.0**-13):
            check_dots(a, np.full((1, 1), factor), format, order)


def test_rounding_at_and_beside_every_tie(format):
    ops = Arithmetic(Summation.of(format, "forward"))
    values = np.unique(abs(every_value(format)))[:-2]  # without infinity and NaN
    ties = (values + np.append(values[1:], 2 * format.top_binade)) / 2
    beside = np.stack([values, np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf)], axis=1)
    for part in np.array_split(beside, 256):
        for x in (part, -part, part[:, 2], part[:0]):
            assert_same_bits(ops.round(x), round_to(x, format))


def test_the_table_of_exponentials_is_the_formula(format):
    values = every_value(format)
    assert_same_bits(values[::97], [from_bits(pattern, format) for pattern in range(0, 2**16, 97)])
    actual = Arithmetic(Summation.of(format, "forward")).exp(values[::-1])
    assert_same_bits(actual, round_to(portable_exp(np, values[::-1]), format))
