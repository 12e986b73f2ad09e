"""hardware/: the data of its plots, and the reader's record."""

import json
import re
from fractions import Fraction

import numpy as np
import pytest

import oracle
import tensor_oracle
from floatlab.experiments.kernels import one_row
from floatlab.experiments.tensor_cores import last_step, random_vectors
from floatlab.floats.formats import FP32
from floatlab.floats.tensor_cores import CORES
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


@pytest.mark.slow
def test_the_dots_are_the_errors_of_mma_sim_and_of_a_float32_loop():
    page = opened("hardware", "signs=positive")
    core, loop = (layer(page, "DotErrorsPlot", name) for name in ("core", "loop"))
    a, b = (x.reshape(100, -1) for x in random_vectors("fp16", positive=True))
    true = np.array([float(sum(map(Fraction, row))) for row in a * b])
    looped = np.cumsum(a * b, axis=1, dtype=np.float32)[:, -1]
    on_core = tensor_oracle.product(a[:8], b[:8].T, "h100", "fp16").diagonal()
    assert core["x"].tolist() == loop["x"].tolist() == true.tolist()
    assert loop["y"].tolist() == (looped - true).tolist()
    assert core["y"][:8].tolist() == (on_core - true[:8]).tolist()
    short = f"in 100 of them, and the loop in {(looped < true).sum()}."
    assert short in text_of(page, "core_errors")


@pytest.mark.slow
@pytest.mark.parametrize("core", CORES, ids=lambda core: core.label)
def test_the_bits_that_the_diagram_keeps_add_up_to_mma_sims_result(core):
    def kept(term):
        ones = [place for place, bit in term.bits.items() if bit]
        assert sum(2.0**place for place in ones) == abs(term.value)
        return np.sign(term.value) * sum(2.0**place for place in ones if 2.0**place >= term.unit)

    step = last_step(core, False, 6)
    a, b = (x[6] for x in random_vectors(core.format))
    assert [term.value for term in step.products] == (a[0] * b[:, 0])[-core.group :].tolist()
    assert sum(map(kept, [step.total, *step.products])) == step.sum.value
    assert kept(step.sum) == tensor_oracle.product(a, b, core.chip, core.format.name).item()


def test_a_click_on_a_dot_product_draws_its_last_step():
    page = opened("hardware")
    before = page.render()
    action = re.search('data-on-point="(.*?)"', before["core_errors"])[1]
    page.receive([(action, layer(page, "DotErrorsPlot", "loop")["key"][41])])
    assert "dot product 42:" in text_of(page, "core_step")
    assert re.findall(' d=".*?"', page.render()["core_step"]) != re.findall(
        ' d=".*?"', before["core_step"]
    )
    assert (
        layer(page, "DotErrorsPlot", "opened")["y"] == layer(page, "DotErrorsPlot", "core")["y"][41]
    )


def test_a_check_that_a_record_lacks_is_called_not_measured():
    own = text_of(opened("hardware", "", ("open", json.dumps(RECORD))), "measured")
    assert re.search(r"matrix products ?not measured.*tensor cores ?not measured", own)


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
