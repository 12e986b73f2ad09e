"""What the reader has chosen: the table's settings, rows and columns, and their own code."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product

import param

from floatlab.apps.kit.fields import (
    accumulator_field,
    field,
    format_field,
    one_of,
    optional,
    seed_field,
    tolerance_field,
)
from floatlab.apps.kit.links import fields_of, fits_link, fragment_of
from floatlab.apps.kit.state import State
from floatlab.apps.mutants.draft import Draft, unpack
from floatlab.apps.mutants.settings import Settings, SweepRecord
from floatlab.errors import InputError, quoted
from floatlab.floats.orders import ORDERS
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _
from floatlab.model.text import encode
from floatlab.mutation.runs import DEFAULT_TOLERANCES, Setup
from floatlab.mutation.styles import RELATIONS, STYLES, Style
from floatlab.mutation.versions import FIRST_VERSIONS, VERSIONS, Version

SETUP = ("format", "accumulator", "order", "seed", "rtol", "atol", "weight")
RESULTS = (*SETUP, "cell", "more", "added")
CELLS = {
    f"{version.name}:{style.name}": (version, style)
    for version, style in product(VERSIONS.values(), (STYLES | RELATIONS).values())
}
LETTERS = "abcd"  # of the quiz's texts
_SWITCH = {"": False, "1": True}
_LONGEST_OPENING = 60


def _read_opening(text: str) -> list[int]:
    if not 1 <= len(text) <= _LONGEST_OPENING or not (tokens := encode(text)):
        raise InputError(_("an opening has 1 to {n} characters").format(n=_LONGEST_OPENING))
    return tokens


def _read_weight(text: str) -> float:
    if not 0 <= (weight := parse_number(text)) <= 1:
        raise InputError(_("a routing weight is from 0 to 1, not {text}").format(text=quoted(text)))
    return weight


def _some_of(names: Iterable[str]) -> Callable[[str], set[str]]:
    read_one = one_of(list(names))
    return lambda text: {read_one(name) for name in text.split(",") if name}


class MutantsState(State):
    opening = field("It was the ", _read_opening)
    draw = seed_field()
    pick = field("", optional(one_of(LETTERS)))
    format = format_field(DEFAULT_TOLERANCES)
    accumulator = accumulator_field()
    order = field("pairwise", one_of(list(ORDERS)))
    seed = seed_field()
    rtol = tolerance_field("", "rtol", -8, 0)
    atol = tolerance_field("", "atol", -8, 1)
    weight = field("1", _read_weight, [brief(tenths / 10) for tenths in range(11)])
    more = field("", one_of(_SWITCH))
    added = field("", _some_of(RELATIONS))
    guesses = field("", _some_of(CELLS))
    cell = field("reordered:diff-exact", one_of(CELLS))
    ran = field("", one_of(_SWITCH))
    code = field("", unpack)

    draft = param.ClassSelector(class_=Draft, default=Draft(), doc="The text in the editor.")
    draft_replaced = param.Event(doc="Fires when a link or a button puts other code there.")
    shelf = param.ClassSelector(
        class_=tuple, default=(), doc="Earlier drafts, packed, the latest first."
    )
    is_from_link = False  # the draft came with a link, and has not run
    is_revisited = False  # the next link comes from a reload, Back or Forward
    borrowed_engine = ""  # the mutant that the sweep last put in the editor
    last_sweep: SweepRecord | None = None
    kept = ("is_from_link", "borrowed_engine", "last_sweep")

    # The table

    @property
    def settings(self) -> Settings:
        return {
            "format": self.format.name,
            "order": self.order,
            "accumulator": self.accumulator and self.accumulator.name,
            "rtol": self.rtol,
            "atol": self.atol,
            "weak_weight": self.weight,
            "seed": self.seed,
        }

    @property
    def setup(self) -> Setup:
        return Setup.of(**self.settings, xp=self.xp)

    @property
    def setup_is_refused(self) -> bool:
        return not self.refused.keys().isdisjoint(SETUP)

    @property
    def versions(self) -> list[Version]:
        return list((VERSIONS if self.more else FIRST_VERSIONS).values())

    @property
    def styles(self) -> list[Style]:
        return [*STYLES.values(), *(s for s in RELATIONS.values() if s.name in self.added)]

    def run_models(self, versions: Iterable[Version]) -> Iterator[float]:
        """Run the reference and each version, yielding between them. `Setup` caches the outputs."""
        setup, programs = self.setup, [None, *versions]
        for done, version in enumerate(programs):
            yield done / len(programs)
            setup.output(version)

    # The reader's code

    def set_draft(self, draft: Draft) -> None:
        self.texts["code"], self.draft = draft.packed(), draft

    def shelve(self, draft: Draft) -> None:
        self.shelf = tuple(filter(None, dict.fromkeys([draft.packed(), *self.shelf])))

    def replace_draft(self, draft: Draft, is_from_link: bool = False) -> None:
        """Set the draft, and shelve the old one if any of the reader's work would go with it."""
        if draft != self.draft:
            self.shelf = tuple(each for each in self.shelf if each != draft.packed())
            has_own_engine = self.draft.engine not in (Draft.engine, self.borrowed_engine)
            if has_own_engine or draft.tests != self.draft.tests:
                self.shelve(self.draft)
            self.is_from_link, self.draft_replaced = is_from_link, True
        self.set_draft(draft)

    # Input and links

    def enter(self, name: str, text: str, implying: bool = True) -> None:
        """A link with no code in it, and Reset, leave the editor alone."""
        if name != "code" or text:
            super().enter(name, text, implying)
        if name == "code" and text and name not in self.refused:
            self.replace_draft(unpack(text), is_from_link=True)

    def entered(self, name: str) -> None:
        if name in ("opening", "draw"):
            self.enter("pick", "")

    def do_revisited(self, _value: str) -> None:
        self.is_revisited = True

    def do_link(self, fragment: str) -> None:
        given = fields_of(fragment)
        if self.is_revisited:  # the code that the browser stored is newer than the address's
            given.pop("code", None)
        self.is_revisited = False
        super().do_link(fragment_of(**given))
        if "ran" not in given and given.keys() & RESULTS:  # a link to a setting shows its results
            self.enter("ran", "1")

    def linked_texts(self) -> dict[str, str]:
        texts = super().linked_texts()
        if not fits_link(self.texts["code"]):  # the browser stores it, so it is not lost
            del texts["code"]
        return texts | {"ran": self.texts["ran"]} if texts.keys() & RESULTS else texts

    def shared_link(self, address: str) -> str:
        """Code is too long for most QR codes, and goes only with the editor's card."""
        fields = fields_of(self.link)
        if not address.endswith("=editor"):
            fields.pop("code", None)
        return fragment_of(**fields)
