"""A seeded random reader: it finds a page's controls in its markup, and uses them in any order."""

import json
import random
import re
import time
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from html import unescape
from html.parser import HTMLParser

import numpy as np

from floatlab.apps import page_class
from floatlab.apps.kit.links import fields_of
from floatlab.apps.kit.prose import Prose
from floatlab.apps.kit.views import names_in

TYPED = ["", "0", "1", "2", "3", "7", "50", "0.5", "-1", "1e-7", "1e308", "nan", "inf", "two", "数"]
LISTS = ["1, 2, 3", "1 2.5 3", "[[1, 2], [3, 4.1]]", "9 ms, 8 ms, 9.5 ms, 10 ms", "5, 4, 6, 5"]
PLACES = [f"{x},{y}" for x in (0, 1e-9, 3e-5, 0.5, 7, 1e4) for y in (0, 1e-7, 0.02, 3)]
PATIENCE = 120  # seconds of CPU time, after which a page is stuck


@dataclass(frozen=True)
class Control:
    """`texts` are what `site/js/dom.js` can send for it, under its name."""

    kind: str
    name: str
    texts: tuple[str, ...]


class Controls(HTMLParser):
    def __init__(self, markup, examples):
        super().__init__()
        self.examples, self.found = examples, {}
        self.feed(markup)

    def add(self, kind, name, *texts):
        self.found.setdefault((kind, name), []).extend(texts)

    def handle_starttag(self, element, pairs):
        given = dict(pairs)
        kind, name, value = given.get("type", element), given.get("name"), given.get("value")
        if "disabled" in given or "hidden" in given or (kind == "text" and not name):  # SVG's
            return
        if kind == "select":
            self.menu = name
        elif kind == "option":
            self.add("select", self.menu, value)
        elif kind == "range":
            low, high, step = (Decimal(given.get(key, 1)) for key in ("min", "max", "step"))
            stops = (low + n * step for n in range(1 + int((high - low) / step)))
            self.add(kind, name, *(f"{stop.normalize():f}" for stop in stops))
        elif kind == "checkbox":
            self.add(kind, name, "" if "checked" in given else value or "on")
        elif kind in ("text", "textarea"):
            lists = LISTS * 3 if kind == "textarea" else LISTS
            self.add("text", name, *TYPED, *lists, *self.examples.get(name, []) * 3)
        elif kind == "file":
            self.add("bytes" if "data-total" in given else "file", name, *LISTS, "", "{}")
        elif "data-move" in given:
            place = int(given["data-move"])
            self.add(
                "move", "move", *[f"{place},{place - 1}", f"{place - 1},{place}"] * (place > 0)
            )
        elif "data-on-click" in given:
            self.add("click", given["data-on-click"], *PLACES)
        elif kind == "a" and given.get("href", "").startswith("#"):
            self.add("link", "set" if "data-adds" in given else "link", given["href"])
        elif name:
            self.add(kind, name, value or "")


@cache
def examples_of(name):
    """For each field, the texts that the chapter itself gives it."""
    examples = {key: [field.text] for key, field in page_class(name)().state.fields.items()}
    for link in re.findall(r'href="(#[^"]*)"', Prose.of(name).html):
        for key, text in fields_of(unescape(link)).items():
            examples[key].append(text)
    return examples


def controls_of(name, figures):
    markup = "".join(figures.values()) + Prose.of(name).html + '<a href="#">Reset</a>'
    found = Controls(markup, examples_of(name)).found
    return [Control(*key, tuple(texts)) for key, texts in found.items() if texts]


class Chooser:
    """Picks at random among the controls that it has used least, so that it soon meets them all."""

    def __init__(self, seed):
        self.random, self.uses = random.Random(seed), {}

    def next(self, controls):
        def family(control):
            return control.kind, control.name.partition(":")[0]

        def turn(each):
            return self.uses.get(each, 0) + 1.5 * self.random.random()

        chosen = min(dict.fromkeys(map(family, controls)), key=turn)
        self.uses[chosen] = self.uses.get(chosen, 0) + 1
        control = self.random.choice([each for each in controls if family(each) == chosen])
        return control, self.random.choice(control.texts)


def drawn(page):
    """Each figure's markup, followed by the limits and the data of its plots."""

    def content(figure):
        ranges = [(each.start, each.end) for each in (figure.x_range, figure.y_range)]
        sources = [layer.data_source.data for layer in figure.renderers]
        return json.dumps([ranges, sources], default=np.ndarray.tolist).replace("<", "")

    return {
        name: markup + "".join(content(page.views.by_name[view]) for view in names_in(markup))
        for name, markup in page.figures.items()
    }


@cache
def prerendered(name):
    page = page_class(name)()
    page.render()
    return drawn(page)


class Visit:
    """A page as a reader has it: the pre-rendered figures stay until Python draws others."""

    def __init__(self, name, link=""):
        self.name, self.page = name, page_class(name)()
        self.scheduler = self.page.scheduler
        self.scheduler.assume_prerendered()
        self.send("link", link)

    @property
    def figures(self):
        return prerendered(self.name) | drawn(self.page)

    def send(self, name, text):
        self.page.receive([(name, text)])

    def work(self, steps):
        """As `Page.work`, but counted in steps, so that a seed always gives the same walk."""
        self.scheduler.work(seconds=0)
        for _ in range(steps):
            if jobs := self.scheduler.jobs:
                self.scheduler.advance(next(key for key in self.scheduler.figures if key in jobs))

    def settle(self):
        # Sweeps take minutes, and have their own tests.
        if any(getattr(part, "sweeping", False) for part in (self.page.state, *self.page.sections)):
            self.send("sweep", "")
        deadline = time.process_time() + PATIENCE
        while self.scheduler.jobs:
            assert time.process_time() < deadline, f"stuck in {list(self.scheduler.jobs)}"
            self.work(100)
        return self.figures

    def redrawn(self):
        for figure in self.scheduler.figures:
            self.scheduler.mark_stale(figure)
        return self.settle()
