"""The kit's plots, and the document that carries them to the browser."""

import json
import math
import re
from html import unescape

import numpy as np
import pytest
from bokeh.document import Document
from hypothesis import given
from hypothesis import strategies as st

import oracle
from floatlab.apps import PAGES, page_class
from floatlab.apps.kit.plots import Plot
from floatlab.apps.kit.session import Session


def layer(page, plot, name):
    return page.views.by_name[plot].select_one({"name": name}).data_source.data


class Browser:
    """The other end of a session: it sends input, and keeps the changes that come back."""

    def __init__(self, name):
        self.page, self.document, self.waiting, self.changes = (
            page_class(name)(),
            Document(),
            [],
            [],
        )
        self.page.scheduler.assume_prerendered()
        Session(self.page, self.document, self.waiting.append)
        self.channel, self.serial = self.document.get_model_by_name("channel"), 0
        self.send("link", "")
        self.document.on_change(self.changes.append)

    def send(self, name, text):
        self.serial += 1
        self.channel.request = {"serial": self.serial, "events": [[name, text]]}
        while self.waiting:
            self.waiting.pop()()


def test_idle_time_builds_the_plots_and_reports_no_progress():
    browser = Browser("order")
    assert {root.name for root in browser.document.roots} == {
        "channel",
        "ShufflesPlot",
        "GrowthPlot",
    }
    page, document, waiting, replies = page_class("order")(), Document(), [], []
    page.scheduler.assume_prerendered()
    Session(page, document, waiting.append)
    (channel,) = document.roots
    channel.on_change("reply", lambda attr, old, new: replies.append(new))
    channel.request = {"serial": 1, "events": [["link", ""]]}
    while waiting:
        waiting.pop()()
    assert len(replies) > 2
    assert not any(reply["progress"] or reply["pending"] for reply in replies)


def test_an_update_changes_sources_and_builds_nothing():
    browser = Browser("order")
    models = set(browser.document.models)
    browser.send("set", "preset=dot&format=fp16&b=strided")
    kinds = {change.kind for change in browser.changes}
    assert kinds == {"ModelChanged", "ColumnDataChanged"}
    assert set(browser.document.models) == models


def test_the_histogram_holds_every_order_at_its_exact_result():
    page = page_class("order")()
    page.receive([("link", "values=256,1,1,0.5&format=bf16")])
    page.render()
    bars = layer(page, "ShufflesPlot", "bars")
    terms = [256, 1, 1, 0.5]
    orders = np.array(np.meshgrid(*[range(4)] * 4)).reshape(4, -1).T
    every = {
        oracle.total([terms[n] for n in order], "bf16", "forward")
        for order in orders
        if len(set(order)) == 4
    }
    assert list(map(float, bars["result"])) == sorted(every)
    assert bars["top"].sum() == 300


@pytest.mark.parametrize("name", PAGES)
def test_every_plot_is_prerendered_and_has_tooltips(name):
    page = page_class(name)()
    markup = "".join(page.prerender().values())
    slots = re.findall(r"""data-bokeh="([\w-]+)"(?: data-snapshot='([^']*)')?""", markup)
    assert len(slots) == len(dict(slots))
    assert slots or name == "home"
    for view, snapshot in slots:
        assert json.loads(unescape(snapshot))["roots"][0]["attributes"]["name"] == view
        assert page.views.by_name[view].hover, view


@given(st.lists(st.floats(), max_size=4), st.booleans())
def test_a_log_axis_has_a_place_on_it_for_any_number(values, zero):
    axis = Plot(x="log").x
    axis.cover(values, zero=zero)
    shown = [value for value in values if not math.isnan(value)]
    fractions = axis.fraction(sorted(value for value in shown if value >= 0))
    assert ((fractions >= 0) & (fractions <= 1)).all()
    assert (np.diff(fractions) >= 0).all()
    assert axis.high / float(axis.place(0)) < 1e308
    assert axis.value_at(float(axis.place(0))) == (0 if zero else axis.low)
