"""Windows of the error map, and single elements, against plain whole-array formulas."""

import struct
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comparing import source_of
from floatlab.compare.measure import windows
from floatlab.compare.measure.elements import Elements, stored_bits
from floatlab.compare.measure.error_map import map_window
from floatlab.compare.measure.tolerance import Settings
from floatlab.compare.measure.windows import Window, worst_place
from floatlab.compare.request import Request
from floatlab.compare.work import finish

SHAPES = [(), (1,), (700,), (90, 110), (3, 4, 5, 60), (1, 1, 200), (50, 70, 1), (400, 2)]


def measured(actual, expected, rtol=None, atol=None):
    pair = Request(source_of(actual), source_of(expected)).pair("")
    return pair, Settings(rtol=rtol, atol=atol).tolerance_for(pair)


@st.composite
def spans(draw, length):
    start = draw(st.integers(0, length - 1))
    return range(start, draw(st.integers(start + 1, length)))


@settings(max_examples=60)
@given(st.data(), st.sampled_from(SHAPES), st.sampled_from([32, 2**16]), st.sampled_from("CF"))
def test_a_window_has_the_mismatches_and_the_worst_of_that_slice(data, shape, block, order):
    random = np.random.default_rng(0)
    expected = random.standard_normal(shape).astype("f4")
    actual = np.array(expected + 1e-3 * random.standard_normal(shape), "f4", order=order)
    pair, tolerance = measured(actual, expected, rtol=1e-3, atol=1e-3)
    width = ([1] + [length for length in shape if length > 1])[-1]
    rows, columns = data.draw(spans(expected.size // width)), data.draw(spans(width))
    window = Window(pair.layout, rows, columns)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "PAIR_BLOCK", block)
        found = finish(map_window(pair, tolerance, window))
        worst = finish(worst_place(pair, tolerance, window))

    a, b, places = (
        x.reshape(-1, width)[np.ix_(rows, columns)]
        for x in (actual.astype(float), expected.astype(float), np.arange(expected.size))
    )
    failing, gaps = ~np.isclose(a, b, 1e-3, 1e-3), abs(a - b)
    counts = np.zeros((min(len(rows), 24), min(len(columns), 48)), int)
    np.add.at(counts, tuple((np.argwhere(failing) * counts.shape // failing.shape).T), 1)
    assert found.mismatches.tolist() == counts.tolist()
    assert worst == places.flat[(gaps * failing if failing.any() else gaps).argmax()]
    assert (found.elements is not None) == (counts.shape == a.shape)
    if each := found.elements:
        ours = each.places, each.actual, each.expected, each.gaps, each.failing
        for column, values in zip(ours, (places, a, b, gaps, failing), strict=True):
            assert column.tolist() == values.ravel().tolist()


def test_a_window_of_a_large_tensor_needs_a_few_megabytes():
    expected = np.broadcast_to(np.float32(1), (4, 500, 4000))  # 64 MB as float64
    pair, tolerance = measured(np.broadcast_to(np.float32(2), expected.shape), expected)
    window = Window(pair.layout, range(1, 2000), range(1, 4000))
    tracemalloc.start()
    try:
        found = finish(map_window(pair, tolerance, window))
        _now, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert found.mismatches.sum() == 1999 * 3999
    assert peak < 12e6


def test_an_unmatched_nan_is_the_worst_and_a_matched_infinity_passes():
    pair, tolerance = measured([np.inf, 9.0, np.nan], [np.inf, 1.0, 1.0])
    assert finish(worst_place(pair, tolerance, Window.whole(pair.layout))) == 2
    elements = Elements.at(pair, tolerance, np.arange(3))
    assert elements.failing.tolist() == [False, True, True]
    assert elements.finite.tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("values", "bits"),
    [
        (np.array([0, -0.1], ">f4"), [f"{struct.unpack('>I', struct.pack('>f', -0.1))[0]:032b}"]),
        (np.array([0, 1.5], ml_dtypes.bfloat16), ["0011111111000000"]),
        (np.array([0, -2], np.int8), ["11111110"]),
        (np.array([0, 1 - 2j], np.complex64), [f"{0x3F800000:032b}", f"{0xC0000000:032b}"]),
        ("tensor([0.0000, 1.5000], dtype=torch.float16)", ["0011111000000000"]),
    ],
)
def test_an_elements_bits_are_those_of_its_own_dtype(values, bits):
    pair, _tolerance = measured(values, values)
    assert stored_bits(pair.actual, 1) == bits
