"""Every default page, computed on the stand-in for CuPy, against the same page on the CPU."""

import pytest

from floatlab.apps import PAGES, page_class
from floatlab.apps.kit import remembered

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", PAGES)
def test_a_page_has_the_same_figures_plots_and_slow_results(stand_in, monkeypatch, name):
    expected, cpu_results = page_class(name)().prerender(), remembered.recent
    assert expected.keys() > {"qr_code"}  # which every page has
    assert not [figure for figure, markup in expected.items() if "problem fault" in markup]

    # A remembered result's key names no device, so the CPU's would otherwise be reused.
    monkeypatch.setattr(remembered, "recent", device_results := {})
    assert page_class(name)(stand_in).prerender() == expected
    assert device_results == {key: cpu_results[key] for key in device_results}
