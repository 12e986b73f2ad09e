"""The workbench's plots, its zoom and its opened element, without a browser."""

import io
import re

import numpy as np
import pytest
from markupsafe import Markup

from floatlab.apps import page_class
from floatlab.apps.compare.state import File
from floatlab.apps.kit.links import fragment_of

EXPECTED = np.random.default_rng(0).standard_normal((3, 40, 500)).astype("f4")
ACTUAL = EXPECTED * np.float32(1 + 2**-22)
ACTUAL[1, 7, 321] += 0.5  # in row 47
ACTUAL[2, 30, 10] += 0.25  # in row 110


def opened(link="", *arrays):
    page = page_class("compare")()
    page.receive([("link", link)])
    for side, array in zip(("actual", "expected"), arrays, strict=False):
        np.save(file := io.BytesIO(), array)
        page.state.files[side] = [File(f"{side}.npy", file.getvalue())]
    send(page)
    return page


def send(page, *events):
    page.receive(events)
    assert "problem fault" not in "".join(page.render().values())
    assert page.state.notices == []


def layer(page, plot, name):
    return next(iter(page.views.by_name[plot].select({"name": name}))).data_source.data


def text_of(page, figure):
    return Markup(page.figures[figure]).striptags()


def in_view(page):
    figure = page.views.by_name["MapPlot"]
    return [end for each in (figure.x_range, figure.y_range) for end in (each.start, each.end)]


@pytest.fixture
def page():
    return opened("sample=own", ACTUAL, EXPECTED)


def test_each_dot_is_the_element_that_it_names(page):
    dots = layer(page, "GapPlot", "dots")
    at = np.unravel_index(dots["key"].astype(int), EXPECTED.shape)
    a, b = ACTUAL[at].astype(float), EXPECTED[at].astype(float)
    assert dots["at"] == [str(index) for index in np.transpose(at).tolist()]
    for name, values in {"actual": a, "expected": b, "x": abs(b), "y": abs(a - b)}.items():
        assert dots[name].tolist() == values.tolist()
    failing = [i for i, series in zip(dots["at"], dots["series"], strict=True) if series == "fails"]
    assert failing == ["[1, 7, 321]", "[2, 30, 10]"]
    line = layer(page, "GapPlot", "lines")
    assert line["ys"][0] == pytest.approx(1e-5 + 1.3e-6 * line["xs"][0])


def test_every_point_of_the_frontier_passes_and_the_last_is_the_readers(page):
    points = layer(page, "FrontierPlot", "dots")
    passing = [
        np.allclose(ACTUAL, EXPECTED, *p) for p in zip(points["x"], points["y"], strict=True)
    ]
    assert passing == [True] * (len(passing) - 1) + [False]
    assert (points["x"][-1], points["y"][-1], points["tint"][-1]) == (1.3e-6, 1e-5, "bad")


def test_the_cells_tile_the_tensor_and_a_click_opens_a_cells_worst(page):
    cells = layer(page, "MapPlot", "cells")
    assert ((cells["right"] - cells["left"]) * (cells["bottom"] - cells["top"])).sum() == 60_000
    first, _second = np.flatnonzero(cells["count"])
    assert (cells["first"][first], cells["last"][first]) == ("[1, 5, 313]", "[1, 9, 322]")
    assert cells["alpha"][first] == cells["alpha"].max() > np.median(cells["alpha"])
    send(page, ("pick", cells["key"][first]))
    assert page.state.texts["element"] == "1,7,321"
    assert f"actual is {float(ACTUAL[1, 7, 321])}" in text_of(page, "opened_element")
    assert f"{ACTUAL[1, 7, 321].view('u4'):032b}" in text_of(page, "opened_element")
    ring = layer(page, "MapPlot", "opened")
    assert (*ring["x"], *ring["y"]) == (321, 47)


def test_a_zoom_shows_the_elements_in_view_and_leaves_the_readers_view_alone(page):
    whole = in_view(page)
    send(page, ("pan", "318.2,323.9,48.4,45.6"))
    assert (page.state.texts["zoom"], in_view(page)) == ("46:49,318:325", whole)
    elements = layer(page, "MapPlot", "elements")
    assert elements["actual"].tolist() == ACTUAL[1, 6:9, 318:325].ravel().tolist()
    assert elements["expected"].tolist() == EXPECTED[1, 6:9, 318:325].ravel().tolist()
    assert elements["at"][elements["outcome"].index("fails")] == "[1, 7, 321]"
    assert not len(layer(page, "MapPlot", "cells")["left"])
    send(page, ("atol", "1"))
    assert set(layer(page, "MapPlot", "elements")["outcome"]) == {"passes"}
    send(page, ("pan", ",".join(map(str, whole))))
    assert (page.state.link, len(layer(page, "MapPlot", "cells")["key"])) == (
        "sample=own&atol=1",
        24 * 48,
    )


def test_buttons_reach_any_element_and_the_map_follows(page):
    send(page, ("pan", "-0.5,200,119.5,-0.5"), ("worst", ""))
    assert page.state.element == (2, 30, 10)
    send(page, ("element", "[-1, -1, 1]"), ("closer", ""))
    assert in_view(page) == [-0.5, 23.5, 119.5, 107.5]
    send(page, *[("step", "0,-1")] * 3, ("step", "1,0"))
    assert page.state.element == (2, 39, 0)
    send(page, *[("step", "-1,0")] * 40)
    assert (page.state.element, page.state.zoom[0]) == ((1, 39, 0), range(73, 85))


def test_a_link_holds_the_zoom_and_the_element_until_another_tensor_is_chosen():
    page = opened("sample=layers&tensor=2&zoom=1:4,2:9&element=2,3")
    assert in_view(page) == [1.5, 8.5, 3.5, 0.5]
    assert "At [2, 3]" in text_of(page, "mismatches")
    send(page, ("tensor", "3"))
    assert page.state.link == "sample=layers&tensor=3"
    assert in_view(page)[0] == -0.5


def test_a_click_on_the_prerendered_page_is_answered():
    page = page_class("compare")()
    page.scheduler.assume_prerendered()
    send(page, ("link", ""), ("pan", "39.5,47.5,5.5,-0.5"), ("pick", "50"))
    assert (page.state.link, in_view(page)) == (
        fragment_of(zoom="0:6,40:48", element="1,2"),
        [39.5, 47.5, 5.5, -0.5],
    )


def test_an_index_that_is_not_there_is_named(page):
    send(page, ("element", "3, 0, 0"), ("zoom", "900:901,0:9999"))
    assert "no element [3, 0, 0] in a tensor of shape (3, 40, 500)" in text_of(
        page, "opened_element"
    )
    send(page, ("element", "1.5"))
    assert "'1.5' is not an index" in text_of(page, "element_settings")


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [
        ([2**62 + 1], [2**62], "is 4611686018427387905 and .* 4611686018427387904. The gap is 1,"),
        ([1 + 2j], [1 - 2j], r"is 1\+2j and expected is 1-2j. The gap is 4,"),
        ([np.nan], [np.inf], r"Not close.*is nan and expected is inf\. *Type"),
        (np.float16(1), np.float16(1 + 2**-9), r"At \[\],.*In FP16 they are 2 ULPs apart"),
    ],
)
def test_an_opened_element_is_exact_in_any_dtype(actual, expected, words):
    page = opened("sample=own", actual, expected)
    send(page, ("pick", "0"))
    assert re.search(words, text_of(page, "opened_element"), re.I)


def test_the_saved_page_is_made_on_demand_and_does_not_outlive_its_input(page):
    assert "floatlab-report.html" not in page.figures["save"]
    send(page, ("save", ""))
    assert "floatlab-report.html" in page.figures["save"]
    send(page, ("atol", "1"))
    assert "floatlab-report.html" not in page.figures["save"]
