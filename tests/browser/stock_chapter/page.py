"""A chapter as a contributor might write it, from a plain Bokeh figure and stock Panel widgets."""

import asyncio

import numpy as np
import panel as pn
import param
from bokeh import plotting
from bokeh.models import ColumnDataSource

from floatlab.apps.kit.markup import tag
from floatlab.apps.kit.page import Page
from floatlab.apps.kit.section import Section, figure

POWERS = {"squares": 2, "cubes": 3}


class Powers(Section):
    count = param.Integer(3, bounds=(1, 9))
    kind = param.Selector(objects=list(POWERS))
    presses = param.Integer(0)
    picked = param.List()

    def __init__(self, state, views):
        super().__init__(state, views)
        self.source = ColumnDataSource({"x": [], "y": []})
        self.source.selected.on_change("indices", self.pick)
        self.plot = plotting.figure(height=250, tools="tap,reset")
        self.plot.scatter("x", "y", source=self.source, size=15, name="powers")

    def pick(self, attr, old, new):
        self.picked = list(new)

    async def press(self, event):
        self.presses += 1
        await asyncio.sleep(0.2)
        event.obj.label = "Press again"

    def values(self):
        return np.arange(1.0, self.count + 1) ** POWERS[self.kind]

    @figure()
    def widgets(self):
        button = pn.widgets.Button(label="Press")
        button.on_click(self.press)
        slider = pn.widgets.IntSlider.from_param(self.param.count)
        return pn.Column(slider, pn.widgets.Select.from_param(self.param.kind), button)

    @figure("count", "kind")
    def curve(self):
        self.source.data = {"x": np.arange(1.0, self.count + 1), "y": self.values()}
        return self.plot

    @figure("count")
    def rebuilt(self):
        plot = plotting.figure(height=120)
        plot.line([0, self.count], [0, 1], name="line")
        return plot

    @figure("count", "kind")
    def total(self):
        return pn.pane.Markdown(f"The {self.kind} add up to **{self.values().sum():.0f}**.")

    @figure("presses", "picked")
    def log(self):
        restart = tag("button", "Start again", type="button", name="restart")
        return tag("p", f"Presses: {self.presses}. Picked: {self.picked}.", restart)

    def do_restart(self, text):
        self.count = 1


class StockPage(Page):
    section_classes = (Powers,)


PAGE = StockPage
