import math

import numpy as np
import pytest

import oracle
from floatlab.floats.arithmetic import Arithmetic, portable_exp
from floatlab.floats.formats import FP64
from floatlab.floats.summation import Summation
from floatlab.model.engine import Engine
from floatlab.model.reference import Reference
from floatlab.model.session import Session
from floatlab.model.text import encode
from floatlab.model.weights import CONTEXT, trained_weights

PROMPT = encode("The old ship")[:10]


def parts(format="bf16", order="pairwise", accumulator=None):
    summation = Summation.of(format, order, accumulator, lanes=4)
    return trained_weights(summation.format), Arithmetic(summation)


@pytest.mark.parametrize(
    ("format", "order", "accumulator"),
    [
        *(("bf16", order, None) for order in oracle.ORDERS),
        *(
            (format, order, None)
            for format in ("fp32", "fp16")
            for order in ("forward", "pairwise")
        ),
        ("fp16", "strided", "fp32"),
        ("fp32", "reverse", "bf16"),
        ("fp32", "pairwise", "bf16"),
        ("fp32", "kahan", None),
    ],
)
def test_engine_and_reference_agree_bit_for_bit(format, order, accumulator):
    weights, ops = parts(format, order, accumulator)
    actual, expected = Engine(weights, ops).feed(PROMPT), Reference(weights, ops).run(PROMPT)
    assert np.isfinite(actual.logits).all()
    for got, wanted in zip(actual, expected, strict=True):
        oracle.assert_same_bits(got.astype(float), wanted.astype(float))


@pytest.mark.parametrize("order", ["forward", "pairwise", "kahan", "numpy"])
@pytest.mark.parametrize("cuts", [[1, 2, 3, 4, 5, 6, 7, 8, 9], [3, 8]])
def test_any_chunking_gives_the_same_bits(order, cuts):
    engine = Engine(*parts(order=order))
    chunks = [engine.feed(chunk.tolist()).logits for chunk in np.split(np.array(PROMPT), cuts)]
    oracle.assert_same_bits(np.concatenate(chunks), Engine(*parts(order=order)).feed(PROMPT).logits)


@pytest.mark.parametrize("page_size", [1, 3, 512])
def test_pages_of_any_size_in_any_place_give_the_same_bits(page_size):
    table = np.random.default_rng(0).permutation(math.ceil(CONTEXT / page_size))
    engine = Engine(*parts(), Session(parts()[1], page_size, table))
    engine.feed(PROMPT[:4])
    oracle.assert_same_bits(
        engine.feed(PROMPT[4:]).logits, Engine(*parts()).feed(PROMPT).logits[4:]
    )


def test_a_saved_session_can_be_restored_again_and_again():
    expected = Engine(*parts()).feed(PROMPT).logits[6:]
    engine = Engine(*parts())
    engine.feed(PROMPT[:6])
    saved = engine.save()
    engine.feed([1, 2, 3])
    for each in (engine, engine, Engine(*parts())):
        each.restore(saved)
        oracle.assert_same_bits(each.feed(PROMPT[6:]).logits, expected)


@pytest.mark.parametrize("name", trained_weights(FP64))
def test_every_weight_matters(name):
    weights, ops = parts("fp32")
    changed = Engine(weights | {name: weights[name] * 2}, ops).feed(PROMPT)
    assert abs(changed.logits - Engine(weights, ops).feed(PROMPT).logits).max() > 0.01


@pytest.mark.parametrize("tokens", [[], [96], [-1], [0.5], [0] * (CONTEXT + 1)])
def test_a_bad_chunk_is_refused_and_leaves_the_session_alone(tokens):
    engine = Engine(*parts())
    with pytest.raises(ValueError, match="tokens"):
        engine.feed(tokens)
    assert (engine.session.position, engine.session.history) == (0, [])


@pytest.mark.parametrize("format", ["fp32", "fp16", "bf16"])
def test_no_rotary_angle_is_near_enough_to_a_tie_for_a_platform_to_matter(format):
    for angle in [t / scale for t in range(CONTEXT) for scale in (1, 10)]:
        for value in (math.cos(angle), math.sin(angle)):
            low, high = (oracle.rounded(value * (1 + by), format) for by in (-1e-14, 1e-14))
            assert low == high


@pytest.mark.parametrize("order", oracle.ORDERS)
@pytest.mark.parametrize(
    ("format", "accumulator"), [("fp32", None), ("fp16", None), ("fp16", "bf16")]
)
def test_a_causal_sum_is_each_tokens_own_sum(format, accumulator, order):
    _weights, ops = parts(format, order, accumulator)
    terms = ops.round(np.random.default_rng(0).normal(size=(21, 3, 19)))
    terms[:, 1], terms[-1, 2] = -0.0, np.nan  # the future must not leak, even as NaN
    expected = [
        [
            oracle.total(
                terms[: 3 + t, row, t].tolist(), format, order, accumulator=accumulator, lanes=4
            )
            for t in range(19)
        ]
        for row in range(3)
    ]
    with np.errstate(invalid="ignore"):
        oracle.assert_same_bits(ops.causal_sum(terms).astype(float), np.array(expected))


def test_the_exponential_has_twelve_digits():
    x = np.linspace(-700, 700, 5001)
    np.testing.assert_allclose(portable_exp(np, x), [math.exp(each) for each in x], rtol=1e-12)
