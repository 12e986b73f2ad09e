"""bits/: patterns from its own table, expressions, each diagram and plot, and the sweep."""

import html
import math
import re

import gfloat
import gfloat.formats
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


@pytest.mark.parametrize(
    ("link", "figure", "words"),
    [
        ("value=0.1+0.2", "inspector", "as in a program: FP64 gives 0.30000000000000004."),
        ("value=0.1+0.2", "inspector", "0.3, only once would give another value in FP64, TF32"),
        ("value=0.1+0.2", "inspector", "hex0x3FD3333333333334rounded only once0.3"),
        ("value=1/3", "inspector", "≈0.333333333333333333, only once would give the same values"),
        ("value=1/3", "inspector", "hex0x3EAAAAAB"),
        ("value=nan", "inspector", "E2M1 has no NaN"),
        ("value=-100", "inspector", "stores−6as−(1 + 1/21) × 22error94step2largest6hex0xF"),
        ("", "close_up", "× 21, since 16 − bias 15 = 1"),
        ("", "close_up", "0x4248+1= 3.140625"),
        ("", "close_up", "from ≈5.96e-8 to 65,504, in about 3.3 digits"),
        ("number=2^-10&format=e4m3fnuz", "close_up", "1 − bias 8 = −7"),
        ("number=nan&format=e3m2", "close_up", "no pattern for NaN"),
        ("number=70000&format=e6m9", "close_up", "= 70016"),
        ("", "number_line", "258 (75%) 260 (25%)"),
        ("point=257", "number_line", "last bit is 0 is 256; the one away from zero is 258"),
        ("point=-258.5", "number_line", "75% of the way from −260 to −258"),
        ("point=256", "number_line", "BF16 holds 256 exactly"),
        ("point=456&line_format=e4m3", "number_line", "448 (75%) nan (25%)"),
        ("point=-7&line_format=e2m1", "number_line", "every mode stops at the end"),
    ],
)
def test_a_figure_says(link, figure, words):
    page = opened("bits", link)
    page.scheduler.jobs = {figure: None}
    assert words in text_of(page, figure)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text", ["0", "-inf", "nan", "1e300*" * 31 + "1e300", "1e-300/7*" * 15 + "-1", "1/(.1+.2-.3)"]
)
def test_extreme_numbers_draw_and_the_code_runs(text, capsys):
    events = [(name, text) for name in ("value", "number", "point", "outlier")]
    page = opened("bits", "format=e2m1&line_format=fp32&span=26&block=int8", *events)
    assert text_of(page)
    markup = "".join(page.render().values())
    assert not re.search(r' (d|x)="[^"]*(nan|inf)', markup)
    for code in re.findall(r'<pre class="python"><code>(.*?)</code>', markup, re.S):
        if "sweep(" not in code:
            exec(html.unescape(code), {})
            assert capsys.readouterr().out


def test_the_sliders_make_a_format_and_find_the_named_ones():
    page = opened("bits", "", ("width:exponent", "8"))
    assert page.state.link == "format=tf32"
    page.receive([("width:fraction", "3"), ("width:exponent", "4"), ("number", "300")])
    assert page.state.link == "number=300&format=e4m3ieee"
    assert "to 240, in about 1.2 digits. Your number comes out as inf" in text_of(page, "close_up")
    page.receive([("step:pattern", "-1"), ("toggle", "7")])
    assert page.state.texts["number"] == "-240"


def test_the_line_stays_put_during_a_drag_and_a_zoom_finds_the_point_again():
    page = opened("bits", "", ("drag", "128"), ("drag", "127"), ("drag", "0"))
    assert page.state.link == "point=254&centre=258"
    assert "BF16 from 254 to 262" in opened("bits", page.state.link).render()["number_line"]
    page.receive([("zoom", "0")])
    assert "BF16 from 253 to 255" in page.render()["number_line"]
    page.receive([("drag", "96"), ("point", "-1")])
    assert "BF16 from −1.0078125 to −0.9921875" in page.render()["number_line"]


@pytest.mark.parametrize("outlier", [1, 24, 31, -1000])
@pytest.mark.parametrize("name", ["mxfp8_e4m3", "mxfp6_e3m2", "mxfp4_e2m1"])
def test_the_blocks_dots_are_gfloats_and_lie_on_its_lines(name, outlier):
    page = opened("bits", f"block={name[:5]}&outlier={outlier}")
    page.scheduler.jobs = {"shared_scale": None}
    dots, info = layer(page, "BlockPlot", "stored"), getattr(gfloat.formats, f"format_info_{name}")
    expected = gfloat.quantize_block(info, dots["value"], gfloat.compute_scale_amax)
    assert (dots["stored"].tolist(), dots["value"][11]) == (expected.tolist(), outlier)
    others, errors = np.delete(expected, 11), np.delete(expected - dots["value"], 11)
    assert set(others) <= set(layer(page, "BlockPlot", "levels")["ys"][0])
    assert dots["tint"].count("loss") == (others == 0).sum()
    said = f"turns {(others == 0).sum()} of the other 31 values into zero; the mean error is "
    said += f"≈{abs(errors).mean():.2g}."
    assert said in text_of(page, "shared_scale")


def test_nvfp4_keeps_the_outlier_to_its_own_half():
    stored = layer(opened("bits", "block=nvfp4&outlier=100"), "BlockPlot", "stored")["stored"]
    assert np.count_nonzero(stored[:16]) == 1
    assert np.count_nonzero(stored[16:]) >= 14
