"""What the reader has chosen, and the code that reproduces it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import (
    accumulator_field,
    counter,
    field,
    format_field,
    one_of,
    optional,
    seed_field,
    whole_number,
)
from floatlab.apps.kit.markup import (
    literal,
    snippet,
)
from floatlab.apps.kit.page import Page, fits_link, fragment_of
from floatlab.apps.order import sums as words
from floatlab.errors import AmbiguousError, InputError
from floatlab.experiments import sums
from floatlab.experiments.presets import PRESETS, Terms, preset_terms, random_terms
from floatlab.floats.orders import ORDERS
from floatlab.floats.summation import Summation
from floatlab.floats.text import MAX_TERMS, show
from floatlab.i18n import _
from floatlab.readers.hints import Hints
from floatlab.readers.lists import read_numbers

DATA = ("preset", "values", "size", "spread", "seed", "format")
SUMS = (*DATA, "accumulator", "lanes", "a", "b")
_READINGS: dict[str, dict[Any, str]] = {  # by the field of Hints, and its value
    "decimal": {
        "comma": _("Decimal commas"),
        "point": _("Separate numbers"),
        "thousands": _("Thousands"),
    },
    "header": {True: _("Headings"), False: _("Values")},
    "index": {True: _("Row names"), False: _("Values")},
}


class OrderState(Page):
    preset = field("lost-one", one_of([*PRESETS, "random", "own"]))
    values = field("", Terms.typed)
    size = counter("100", 1, MAX_TERMS, [2, 4, 8, 16, *sums.lengths_up_to(MAX_TERMS)[1:]])
    spread = counter("3", 0, 30, range(13))
    seed = seed_field()
    format = format_field()
    accumulator = accumulator_field()
    lanes = counter("32", 1, 1024)
    a = field("forward", one_of(ORDERS))
    b = field("pairwise", one_of(ORDERS))
    step = field("", optional(whole_number(0, sums.MAX_DRAWN)))
    longest = field("10000", one_of({str(10**power): 10**power for power in (4, 5, 6)}))
    previewed = ("set", "format")

    answers: Mapping[str, Any] = MappingProxyType({})  # to what the refused text leaves open

    @property
    def terms(self) -> Terms:
        if self.preset == "random":
            return random_terms(self.size, self.spread, self.seed)
        terms: Terms = (
            self.values if self.preset == "own" else preset_terms(self.preset, self.format)
        )
        return terms

    @property
    def ways(self) -> dict[str, Summation]:
        """By colour."""
        return {"a": self.way(self.a.name), "b": self.way(self.b.name)}

    def way(self, order: str) -> Summation:
        return Summation.of(self.format, order, self.accumulator, self.lanes)

    @property
    def results(self) -> list[float]:
        return [sums.result_of(self.terms, way, self.xp) for way in self.ways.values()]

    @property
    def last_step(self) -> int:
        return max(min(len(self.terms.values), sums.MAX_DRAWN) - 1, 0)

    def enter(self, name: str, text: str, implying: bool = True) -> None:
        if name == "values":
            self.answers = {}
        super().enter(name, text, implying)

    def question(self) -> Markup:
        """A button for each reading of a text that has several."""
        try:
            if "values" in self.refused:
                read_numbers(self.refused["values"][0], Hints(**self.answers))
        except AmbiguousError as error:
            readings = _READINGS[error.hint].items()
            return ui.row(*(ui.button(x, f"answer:{error.hint}", str(key)) for key, x in readings))
        except InputError:
            pass
        return Markup()

    def do_answer(self, answer: str, hint: str) -> None:
        """The text is written out as a plain list, so that a link needs no setting."""
        if "values" not in self.refused:
            return
        text = self.refused["values"][0]
        self.answers = {**self.answers, hint: {str(key): key for key in _READINGS[hint]}[answer]}
        try:
            values = read_numbers(text, Hints(**self.answers)).numbers
        except InputError as error:
            self.refused["values"] = text, str(error)
            self.answers = self.answers if isinstance(error, AmbiguousError) else {}
            self.entries = True
        else:
            self.enter("values", ", ".join(map(show, values.tolist())))

    def entered(self, name: str) -> None:
        if name == "values" and self.texts["values"]:
            self.enter("preset", "own")
        if name == "preset":
            self.refused.pop("values", None)
        if name in ("preset", "size"):
            self.enter("step", "")

    def do_link(self, fragment: str) -> None:
        self.refused.pop("values", None)
        super().do_link(fragment)

    def linked_texts(self) -> dict[str, str]:
        texts = super().linked_texts()
        # Numbers imply "own". If they are too long, "own" alone opens an empty box.
        own = self.preset == "own"
        if not own or (texts.get("values") and fits_link(texts["values"])):
            texts.pop("preset" if own else "values", None)
        return texts

    def do_move(self, move: str) -> None:
        self.enter("values", words.moved(self.terms.values.tolist(), move))

    def do_advance(self, by: str) -> None:
        """From the finished tree, a step forward starts again."""
        now = self.last_step if self.step is None else min(self.step, self.last_step)
        wraps = int(by) > 0 and now == self.last_step
        self.enter("step", str(min(1, self.last_step) if wraps else max(now + int(by), 0)))

    def preset_choice(self) -> Markup:
        options = {
            fragment_of(preset=name, a="forward", b=preset.rival): preset.label
            for name, preset in PRESETS.items()
        } | {fragment_of(preset="random"): _("Random"), fragment_of(preset="own"): _("Yours")}
        lit = next(key for key in options if key.split("&")[0] == f"preset={self.preset}")
        return ui.radios("set", _("Numbers to add"), options, lit, "chips")

    def format_choice(self) -> Markup:
        return ui.format_choice(self, dict.fromkeys([*ui.MAIN_FORMATS, self.format.name]))

    def code(self, *lines: str, imports: str = "") -> Markup:
        """`values`, and `total(order)` with the page's settings, then the lines."""
        source, values = "", self.terms.values
        if len(values) <= 64:
            data = f"[{', '.join(map(literal, values.tolist()))}]"
        elif self.preset == "own":
            source = "from floatlab.floats.text import parse_numbers"
            request = _("Paste the numbers, on one line: ")
            data = f'parse_numbers(input("{request}"))'
        elif self.preset == "random":
            source = "from floatlab.experiments.presets import random_terms"
            data = f"random_terms({self.size}, spread={self.spread}, seed={self.seed}).values"
        else:
            source = (
                "from floatlab.experiments.presets import preset_terms\nfrom "
                "floatlab.floats.formats import FORMATS"
            )
            data = f'preset_terms("{self.preset}", FORMATS["{self.format.name}"]).values'
        a, b = (f"ordered_sum(values, {self.arguments(order.name)})" for order in (self.a, self.b))
        heading = filter(None, [f"from floatlab import ordered_sum{imports}", source])
        return snippet(*heading, "", f"values = {data}", f"a = {a}", f"b = {b}", *lines)

    def arguments(self, order: str) -> str:
        accumulator = f', accumulator="{self.accumulator.name}"' if self.accumulator else ""
        lanes = f", lanes={self.lanes}" if order == "strided" else ""
        return f'"{self.format.name}", "{order}"{accumulator}{lanes}'
