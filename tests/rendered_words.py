"""The English words that a reader meets on translated pages.

A process has one language, so tests run this file, which prints them as JSON.
"""

import json
import os
import re
import sys
from functools import cache
from html import escape, unescape
from html.parser import HTMLParser

from floatlab.apps import MODEL_PAGES, PAGES, page_class
from floatlab.apps.formula.drafts import STARTS
from floatlab.apps.kit.prose import Prose
from floatlab.errors import InputError
from floatlab.experiments.scoring.recordings import recording
from floatlab.i18n import _, current_language

WORD = re.compile(r"(?<![\w.-])[a-z][\w.-]*\w", re.ASCII | re.IGNORECASE)
SPOKEN = {"aria-label", "aria-valuetext", "title", "alt", "placeholder", "data-column", "data-copy"}
VOID = {"input", "br", "img", "meta", "link"}
CODE = {"code", "pre", "samp", "textarea", "script"}
MODEL_TEXT = {"written", "letters", "prompt"}  # classes
NAMES = """
    floatlab Python NumPy CuPy CUDA runtime driver NVIDIA H100 HBM3 CPU GPU SIMD JSON ASCII base64
    PyTorch Worker Tab Esc Ctrl hyperfine pytest-benchmark llama-bench google flan-t5-base Welch
    NaN nan inf ULP rtol atol max dtype float32 float64 math.isclose cupy.sum ms GB tok token
    P50 P95 P99 L2 RMS KL KV Top-1 logit logprob logprobs top_logprobs true softmax sigmoid tanh
    epsilon delta n-gram actual expected engine.py tests.py feed recur attend route mix_experts
    smoke weak-unit strong-unit diff-exact diff-tolerant pages chunks restore drafts
    scales offsets codes attention_in embedding first-layer norm rotation lookup end-heads
    all-heads attention experts copy itertools functools operator collections dataclasses typing
    fractions statistics random chat legacy off example letters ratings no-label
    argmax OpenAI Ollama FNUZ FP6 FP4 A100 JavaScript
"""
# A format of any widths, a sample file's layers, this machine's name, and Python's own words.
QUOTED = r"\bE\d+M\d+|layer\.\d+|CPU, \w+ \w+;|Expecting value|'[^']*'"
# The model's pages take a minute in full. Without this, their longest figures are left undrawn.
IN_FULL = bool(os.environ.get("FLOATLAB_SLOW_FIGURES"))


@cache
def names():
    """NAMES, and the choices that fields take, which are the same in every language."""
    found = set(NAMES.split())
    pattern = _("unknown {kind} {name}: choose from {names}").format(
        kind=".*", name=".*", names="(.*)"
    )
    for page in PAGES:
        for field in page_class(page)().state.fields.values():
            try:
                field.read("?")
            except InputError as error:
                found.update(WORD.findall("".join(re.findall(pattern, str(error)))))
    return found | {name.upper() for name in found if re.search(r"\d", name)}


@cache
def formula_names():
    """The names in formula/'s own code, in its mutants, and of the files of its tests."""
    code = " ".join(f"{each.a} {each.b} {each.inputs}" for each in STARTS.values())
    found = set(re.findall(r"\w+", re.sub("#.*", "", code)))
    others = "Softmax RMSNorm Welford ax bx min float16"
    return found | {f"test_{name}.py" for name in found} | set(others.split())


@cache
def quotations():
    """QUOTED, and the questions that scoring/'s model was asked, with their options."""
    asked = {replies[0].question for replies in recording().replies}
    texts = sorted({text for each in asked for text in (each.text, *each.options)}, key=len)
    return re.compile(rf"(?<![a-z])({'|'.join(map(re.escape, texts[::-1]))})(?![a-z])")


class Words(HTMLParser):
    """`found` gives the text in which each word was first seen."""

    def __init__(self, page):
        super().__init__()
        self.page, self.found, self.exempt = page, {}, [False]

    def handle_starttag(self, element, pairs):
        given = dict(pairs)
        for name in SPOKEN & given.keys():
            self.handle_data(given[name])
        if element not in VOID:
            is_model_text = not MODEL_TEXT.isdisjoint(given.get("class", "").split())
            is_marked = given.get("lang") == "en"
            self.exempt.append(self.exempt[-1] or element in CODE or is_model_text or is_marked)

    def handle_endtag(self, element):
        self.exempt.pop()

    def handle_data(self, text):
        if not self.exempt[-1]:
            own = quotations().sub(" ", text) if self.page == "scoring" else text
            known = names() | formula_names() if self.page == "formula" else names()
            for word in set(WORD.findall(re.sub(QUOTED, " ", own))) - known:
                self.found.setdefault(word, text[:200])


def english_in(page, markups):
    words = Words(page)
    for markup in filter(None, dict.fromkeys(markups)):
        words.feed(markup)
    return words.found


def words_of(figure):
    """What a Bokeh figure can show: its labels, its ticks and its tooltips."""
    texts = [text for axis in figure.axis for _place, text in axis.formatter.args["labels"]]
    for layer in figure.renderers:
        texts += layer.data_source.data.get("text", [])
    for hover in figure.hover:
        yield re.sub(r"@\w+\{exact}", "", hover.tooltips)
        for column in hover.formatters:
            texts += list(hover.renderers[0].data_source.data.get(column[1:], []))
    yield from (escape(text) for text in texts if isinstance(text, str))


def markup_of(name):
    """At the defaults, at each link and demonstration, and with bad input in each field."""
    page, prose = page_class(name)(), Prose.of(name, current_language())
    links = {unescape(link) for link in re.findall(r'href="(#[^"]*)"', prose.html)}
    links |= {demo.link for demo in prose.demos}
    visits = [[("link", link)] for link in sorted({"", *links})]
    visits += [
        [("link", ""), *((key, bad) for key in page.state.fields)] for bad in ("数", "-1e300")
    ]
    for events in visits:
        page.receive(events)
        if name in MODEL_PAGES and not IN_FULL:
            for figure in list(page.scheduler.jobs):
                page.scheduler.advance(figure)
            page.scheduler.jobs.clear()
        yield from page.render().values()
        yield from (text for view in page.views.by_name.values() for text in words_of(view))
        yield from page.state.notices
        yield from (message for _text, message in page.state.refused.values())


if __name__ == "__main__":
    json.dump({name: english_in(name, markup_of(name)) for name in PAGES}, sys.stdout)
