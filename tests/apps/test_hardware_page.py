"""hardware/: the data of its plots, and the reader's record."""

import json
import re

import numpy as np
import pytest

import oracle
from floatlab.experiments.kernels import one_row
from floatlab.floats.formats import FP32
from pages import layer, opened, text_of
from samples import RECORD

SIZES = [1, 2, 3, 4, 8, 16, 32, 64, 128, 256]


@pytest.mark.parametrize(
    ("field", "lanes"), [("lanes", SIZES), ("batch", [256, 128, 64, 64, 32, 16, 8, 4, 2, 1])]
)
def test_each_stalk_is_the_rows_result_and_its_ulps_from_the_exact_sum(field, lanes):
    tips = layer(opened("hardware", f"{field}=3&seed=1"), f"StalksPlot-{field}", "dots")
    row = one_row(FP32, seed=1)
    results = [oracle.total(row, "fp32", "strided", lanes=n) for n in lanes]
    exact = oracle.total(row, "fp32", "exact")
    ulps = (np.float32(results).view(np.int32) - np.float32(exact).view(np.int32)) * np.sign(exact)
    assert tips["key"] == list(map(str, SIZES))
    assert (tips["result"].tolist(), tips["y"].tolist()) == (results, ulps.tolist())
    assert tips["tint"] == ["a", "faint", "b", *["faint"] * 7]


@pytest.mark.parametrize(
    ("figure", "plot", "expected"),
    [("lane_counts", "lanes", "; with 8,"), ("batch_sizes", "batch", "In a batch of 8 it has 32")],
)
def test_a_click_on_a_stalk_chooses_it(figure, plot, expected):
    page = opened("hardware")
    action = re.search('data-on-point="(.*?)"', page.render()[figure])[1]
    page.receive([(action, layer(page, f"StalksPlot-{plot}", "dots")["key"][3])])
    assert expected in text_of(page, figure)


def test_only_the_committed_record_is_called_measured():
    ours = text_of(opened("hardware"), "measured")
    assert re.search("Measured on a real GPU: NVIDIA .*✓ the same bits as the CPU", ours)
    own = text_of(opened("hardware", "", ("open", json.dumps(RECORD))), "measured")
    assert "Your own record: <b>A made-up card</b>" in own
    assert "real GPU" not in own


def test_the_readers_record_outlasts_a_link_but_not_reset():
    page = opened("hardware", "", ("open", json.dumps(RECORD)), ("link", "#lanes=4"))
    assert "Your own record" in text_of(page, "measured")
    page.receive([("link", "#")])
    assert "Your own record" not in text_of(page, "measured")
