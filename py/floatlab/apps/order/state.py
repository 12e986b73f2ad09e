"""What the reader has chosen, and the code that reproduces it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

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
from floatlab.apps.kit.links import fits_link
from floatlab.apps.kit.state import State
from floatlab.apps.order import sums as words
from floatlab.errors import AmbiguousError, InputError
from floatlab.experiments import sums
from floatlab.experiments.presets import PRESETS, Terms, preset_terms, random_terms
from floatlab.floats.orders import ORDERS
from floatlab.floats.summation import Summation
from floatlab.floats.text import MAX_TERMS, show
from floatlab.i18n import for_later
from floatlab.readers.hints import Hints
from floatlab.readers.lists import read_numbers

DATA = ("preset", "values", "size", "spread", "seed", "format")
SUMS = (*DATA, "accumulator", "lanes", "a", "b")
READINGS: dict[str, dict[str | bool, str]] = {  # by the field of Hints, and its value
    "decimal": {
        "comma": for_later("Decimal commas"),
        "point": for_later("Separate numbers"),
        "thousands": for_later("Thousands"),
    },
    "header": {True: for_later("Headings"), False: for_later("Values")},
    "index": {True: for_later("Row names"), False: for_later("Values")},
}


class OrderState(State):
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

    def do_answer(self, answer: str, hint: str) -> None:
        """The text is written out as a plain list, so that a link needs no setting."""
        if "values" not in self.refused:
            return
        text = self.refused["values"][0]
        self.answers = {**self.answers, hint: {str(key): key for key in READINGS[hint]}[answer]}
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
