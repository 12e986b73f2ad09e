"""The plots of mutants/, against values worked out here from the models' outputs."""

import numpy as np
import pytest

from floatlab.apps.mutants.page import MutantsPage
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import FIRST_VERSIONS, VERSIONS


def drawn(figure, link=""):
    page = MutantsPage()
    page.receive([("link", link)])
    while figure in page.scheduler.jobs:
        page.scheduler.advance(figure)
    return page


def dots(page, plot):
    figure = page.views.by_name[plot]
    return next(layer for layer in figure.renderers if layer.name == "dots").data_source.data


def test_each_layer_has_its_largest_difference_and_the_first_broken_one_is_marked():
    points = dots(drawn("why", "cell=stale-input:diff-tolerant"), "LayerErrorsPlot")
    actual, expected = (Setup.of().output(each) for each in (VERSIONS["stale-input"], None))
    layers = list(zip(actual.hidden, expected.hidden, strict=True))
    assert points["x"].tolist() == list(range(48))
    assert points["y"].tolist() == [np.abs(ours - theirs).max() for ours, theirs in layers]
    assert (points["tint"].count("bad"), points["tint"][1]) == (1, "bad")
    assert points["experts"] == [
        "the same" if list(map(set, ours)) == list(map(set, theirs)) else "changed"
        for ours, theirs in zip(actual.routes, expected.routes, strict=True)
    ]


def test_the_maps_edges_are_the_least_atols_that_pass_the_correct_version_and_a_bug():
    points, setup = dots(drawn("tolerance_map"), "ToleranceMapPlot"), Setup.of()
    expected = setup.output(None).logits

    def least_atol(version, rtol):  # by the rule of math.isclose
        actual = setup.output(version).logits
        errors = abs(actual - expected)
        return errors[errors > rtol * np.maximum(abs(actual), abs(expected))].max(initial=0)

    *edges, own = zip(points["series"], points["x"], points["y"], strict=True)
    assert (len(edges), own) == (2 * 87, ("your tolerance", 1e-5, 1e-4))
    for series, rtol, atol in edges:
        is_bug = series == "A bug is missed above"
        versions = [version for version in FIRST_VERSIONS.values() if version.is_bug == is_bug]
        assert atol == min(least_atol(version, rtol) for version in versions)


@pytest.mark.parametrize(
    ("place", "tolerances"),
    [("0.00123456,0.5", (0.0012, 0.5)), ("3e-9,4e-9", (0, 0)), ("1e-6,5e-9", (1e-6, 0))],
)
def test_a_click_on_the_map_sets_two_digits_or_zero(place, tolerances):
    page = MutantsPage()
    page.receive([("place", place)])
    assert (page.state.setup.tolerances, page.state.notices) == (tolerances, [])
