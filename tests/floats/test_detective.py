import math
import random

import ml_dtypes
import numpy as np
import pytest

import oracle
from floatlab import ordered_sum, recover_tree


def test_a_handwritten_sum_is_recovered():
    finding = recover_tree(lambda x: (x[0] + x[3]) + ((x[4] + x[1]) + x[2]), 5)
    assert finding.expression == "((0+3)+((1+4)+2))"


@pytest.mark.parametrize("format", oracle.FORMATS)
@pytest.mark.parametrize(
    ("order", "expression"),
    [
        ("forward", "((((0+1)+2)+3)+4)"),
        ("reverse", "(0+(1+(2+(3+4))))"),
        ("pairwise", "(((0+1)+(2+3))+4)"),
        ("strided", "(((0+2)+4)+(1+3))"),
    ],
)
def test_fixed_orders_are_recovered_in_every_format(format, order, expression):
    finding = recover_tree(lambda x: oracle.total(x, format, order, lanes=2), 5, format)
    assert finding.expression == expression


@pytest.mark.parametrize("count", [1, 2, 9, 150])
def test_the_real_numpy_sum_has_the_tree_of_the_numpy_order(count):
    ours = recover_tree(lambda x: ordered_sum(x, "fp32", "numpy"), count).expression
    assert ours is not None
    assert recover_tree(np.sum, count).expression == ours


def test_a_wider_accumulator_is_noticed():
    assert recover_tree(np.sum, 40, "fp16").accumulator.name == "fp32"


def test_a_narrower_accumulator_is_noticed():
    finding = recover_tree(lambda x: x.astype(ml_dtypes.bfloat16).sum(keepdims=True), 20)
    assert finding.accumulator.name == "bf16"


def test_a_long_chain_takes_few_probes():
    finding = recover_tree(lambda x: np.cumsum(x[::-1])[-1], 1500)
    assert finding.expression.endswith("(1498+1499" + ")" * 1499)
    assert finding.probes < 10 * 1500


shuffler = random.Random(0)


@pytest.mark.parametrize(
    "function",
    [
        math.fsum,
        np.max,
        lambda x: math.nan,
        lambda x: oracle.total(x, "fp32", "kahan"),
        lambda x: oracle.total(x, "fp32", "ascending"),
        lambda x: oracle.total(x, "fp32", "descending"),
        lambda x: oracle.total(x, "fp32", "shuffled", seed=shuffler.randrange(99)),
    ],
)
@pytest.mark.parametrize("count", [4, 12])
def test_a_function_without_a_fixed_tree_is_called_that(function, count):
    finding = recover_tree(function, count)
    assert finding.tree is None
    assert "No fixed addition tree" in str(finding)


def test_more_ones_than_the_format_can_count_are_refused():
    with pytest.raises(ValueError, match="1 to 256 terms"):
        recover_tree(np.sum, 300, "bf16")
