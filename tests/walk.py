"""A seeded random reader: it finds a page's controls in its markup, and uses them in any order."""

import random
import re
import time
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from html import unescape
from html.parser import HTMLParser

from floatlab.apps import page_class
from floatlab.apps.kit.page import fields_of
from floatlab.bundle.prose import Prose

TYPED = ["", "0", "1", "2", "3", "7", "50", "0.5", "-1", "1e-7", "1e308", "nan", "inf", "two", "数"]
LISTS = ["1, 2, 3", "1 2.5 3", "[[1, 2], [3, 4.1]]", "9 ms, 8 ms, 9.5 ms, 10 ms", "5, 4, 6, 5"]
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
        elif "data-pick" in given:
            self.add(
                "pick", given["data-pick"], *(f"{n / 10},{n * 7 % 11 / 10}" for n in range(11))
            )
        elif kind == "a" and given.get("href", "").startswith("#"):
            self.add("link", "set" if "data-adds" in given else "link", given["href"])
        elif name:
            self.add(kind, name, value or "")


@cache
def examples_of(name):
    """For each field, the texts that the chapter itself gives it."""
    examples = {key: [field.text] for key, field in page_class(name)().fields.items()}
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


@cache
def prerendered(name):
    return page_class(name)().render()


class Visit:
    """A page as a reader has it: the pre-rendered figures stay until Python draws others."""

    def __init__(self, name, link=""):
        self.name, self.page = name, page_class(name)()
        self.page.jobs.clear()
        for pane in self.page.panes.values():
            pane.object = None
        self.send("link", link)

    @property
    def figures(self):
        drawn = {
            key: pane.object for key, pane in self.page.panes.items() if pane.object is not None
        }
        return prerendered(self.name) | drawn

    def send(self, name, text):
        self.page.receive([(name, text)])

    def work(self, steps):
        """As `Page.work`, but counted in steps, so that a seed always gives the same walk."""
        jobs = self.page.jobs
        for figure in [key for key in self.page.panes if jobs.get(key, True) is None]:
            self.page.advance(figure)
        for _ in range(steps):
            if jobs:
                self.page.advance(next(key for key in self.page.panes if key in jobs))

    def settle(self):
        if getattr(self.page, "sweeping", False):  # these take minutes, and have their own tests
            self.send("sweep", "")
        deadline = time.process_time() + PATIENCE
        while self.page.jobs:
            assert time.process_time() < deadline, f"stuck in {list(self.page.jobs)}"
            self.work(100)
        return self.figures

    def redrawn(self):
        for figure in self.page.panes:
            self.page.mark_stale(figure)
        return self.settle()
