"""bits/: patterns from its own table, the staircases, and the sweep."""

import math
import re

import ml_dtypes
import numpy as np
import pytest

from pages import layer, opened, text_of

DTYPES = {
    "FP32": np.float32,
    "FP16": np.float16,
    "BF16": ml_dtypes.bfloat16,
    "E4M3": ml_dtypes.float8_e4m3fn,
    "E5M2": ml_dtypes.float8_e5m2,
}


def test_a_pattern_as_the_sweeps_table_prints_it_is_read_as_bits():
    page = opened("bits", "", ("value", "0x7F808000"))
    assert "Read as bits of FP32. This is NaN" in text_of(page, "inspector")
    bits = re.findall(r'name="flip:fp32"[^>]*>(\d)<', page.render()["inspector"])
    assert int("".join(bits), 2) == 0x7F808000


@pytest.mark.parametrize("label", DTYPES)
@pytest.mark.parametrize("value", ["0.1", "1e-45", "3e38"])
def test_each_stair_is_the_gap_to_the_formats_next_value(label, value):
    corners = layer(opened("bits", f"value={value}&seed=1"), "StepsPlot", "corners")
    info, checked = ml_dtypes.finfo(DTYPES[label]), 0
    for size, step, formats in zip(corners["x"], corners["y"], corners["formats"], strict=True):
        if label in formats and math.frexp(size)[0] == 0.5:
            stored = np.array(size, DTYPES[label])
            above = (stored.view(f"u{info.bits // 8}") + np.uint8(1)).view(DTYPES[label])
            assert (float(stored), float(above)) == (size, size + step)
            checked += 1
    assert checked >= 18


def test_the_stairs_end_at_each_formats_largest_value_and_the_marker_follows_the_number():
    page = opened("bits", "value=-70000")
    ends = layer(page, "StepsPlot", "ends")
    largest = dict(zip(ends["series"], ends["x"], strict=True))
    assert largest == {"E4M3": 448, "E5M2": 57344, "FP16": 65504}
    assert layer(page, "StepsPlot", "marker_label")["x"].tolist() == [70000]
    page.receive([("value", "3e38")])
    assert "BF16" in layer(page, "StepsPlot", "ends")["series"]
    page.receive([("value", "nan")])
    assert layer(page, "StepsPlot", "marker")["xs"] == []
    assert "BF16" not in layer(page, "StepsPlot", "ends")["series"]


def test_a_sweep_can_be_stopped_and_keeps_what_it_found():
    page = opened("bits", "", ("sweep", "1"))
    (section,) = (each for each in page.sections if hasattr(each, "tallies"))
    while not any(len(tally.wrong) == 2 for tally in section.tallies.values()):
        page.work()
    page.receive([("sweep", ""), ("link", "value=65519")])
    assert re.search("Stopped after.*NaN became infinite.*0x7F80", text_of(page, "exhaustive"))


def test_choosing_another_converter_stops_the_sweep():
    page = opened("bits", "", ("sweep", "1"))
    page.work()
    page.receive([("converter", "ties-away")])
    assert "Not run yet" in text_of(page, "exhaustive")
