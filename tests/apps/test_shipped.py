"""A figure may hold only what the site has the scripts and styles for."""

import panel as pn
import pytest
from bokeh.document import Document
from bokeh.plotting import figure

from floatlab.apps.kit.views import Views
from floatlab.errors import SetupError


def show(content):
    views = Views()
    views.place("mine", content)
    return views.model("mine", Document())


def test_plain_figures_and_stock_components_are_taken():
    widgets = pn.widgets.IntSlider(), pn.widgets.Select(), pn.widgets.Button(icon="<svg></svg>")
    root = show(pn.Tabs(pn.Row(*widgets), pn.Card("**text**"), figure(x_axis_label="x")))
    kinds = {type(model).__name__ for model in root.references()}
    assert {"Slider", "Button", "HTML", "figure"} <= kinds


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: pn.Row(pn.widgets.CodeEditor()), "AcePlot"),
        (lambda: pn.widgets.Button(icon="home"), "TablerIcon"),
        (lambda: pn.widgets.ButtonIcon(icon="home"), "ButtonIcon"),
        (lambda: pn.Row(stylesheets=["https://elsewhere.invalid/a.css"]), "ImportedStyleSheet"),
        (lambda: figure(x_axis_label="$$x^2$$"), "figure"),
        (lambda: figure(output_backend="webgl"), "figure"),
    ],
)
def test_what_needs_another_file_is_refused_by_name(make, named):
    with pytest.raises(SetupError, match=f"'mine' has {named}, .* does not ship"):
        show(make())


def test_what_a_figure_returns_later_is_checked_too():
    views = Views()
    views.place("mine", "text")
    root = views.model("mine", Document())
    views.place("mine", pn.widgets.IntSlider(value=1))
    assert [child.value for child in root.children] == [1]
    with pytest.raises(SetupError, match="AcePlot"):
        views.place("mine", pn.widgets.CodeEditor())
