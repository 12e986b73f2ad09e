"""A chapter without a browser: open it, and read its words and its plots."""

from markupsafe import Markup

from floatlab.apps import page_class


def opened(name, link="", *events):
    page = page_class(name)()
    page.receive([("link", link), *events])
    return page


def text_of(page, figure=None):
    figures = page.render()
    assert not any("problem fault" in markup for markup in figures.values())
    return Markup(figures[figure] if figure else " ".join(figures.values())).striptags()


def layer(page, plot, name):
    """The columns of a plot's layer."""
    page.render()
    return next(r for r in page.views.by_name[plot].renderers if r.name == name).data_source.data
