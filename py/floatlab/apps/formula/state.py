"""What the reader has chosen: two formulas, their inputs and their arithmetic."""

from dataclasses import replace

import param

from floatlab.apps.formula import drafts
from floatlab.apps.formula.drafts import OWN, TEXTS, Draft
from floatlab.apps.kit.fields import accumulator_field, field, one_of, optional, seed_field
from floatlab.apps.kit.links import fields_of, fits_link, fragment_of
from floatlab.apps.kit.state import SavedInput, State
from floatlab.errors import InputError, quoted
from floatlab.experiments.formulas.cases import Case
from floatlab.experiments.formulas.inputs import Inputs, LineError, read_inputs
from floatlab.experiments.formulas.sweep import Sweep, read_end
from floatlab.floats.formats import format_named
from floatlab.floats.modes import MODES
from floatlab.floats.orders import ORDERS
from floatlab.floats.text import compact
from floatlab.i18n import _

ARITHMETIC = ("format", "order", "accumulator", "mode", "b_mode", "seed")
SETUP = (*TEXTS, *ARITHMETIC, "sweep", "at", "is_held")
SWEPT = (*SETUP, "low", "high")

_MOST_HERE = 256  # numbers; with more, even our own formulas could hold up the page
_FIRST = drafts.implied_by(drafts.FIRST_PRESET)


def _read_name(text: str) -> str:
    if not text.isidentifier():
        raise InputError(_("{text} is not the name of an input").format(text=quoted(text)))
    return text


class FormulaState(State):
    preset = field(drafts.FIRST_PRESET, one_of(list(drafts.STARTS)))
    a = field(_FIRST["a"], str)
    b = field(_FIRST["b"], str)
    inputs = field(_FIRST["inputs"], str)
    format = field(_FIRST["format"], format_named)
    order = field("forward", one_of(list(ORDERS)))
    accumulator = accumulator_field()
    mode = field("nearest", one_of(list(MODES)))
    b_mode = field("", optional(one_of(list(MODES))))
    seed = seed_field()
    sweep = field(_FIRST["sweep"], _read_name)
    low = field(_FIRST["low"], optional(read_end))
    high = field(_FIRST["high"], optional(read_end))
    at = field("", optional(read_end))  # the swept input's value, if it was picked on the plot
    tested = field("b", one_of(drafts.SIDES))  # the formula that a test is suggested for

    is_held = param.Boolean(False, doc="The code came with a link, and the reader has not run it.")
    shelf = param.ClassSelector(class_=tuple, default=(), doc="Earlier drafts, the latest first.")
    is_revisited = False  # the next link comes from a reload, Back or Forward

    # What to run

    def case(self, side: str) -> Case:
        return Case(
            source=self.texts[side],
            file=f"{side}.py",
            inputs=self.shown_inputs,
            format=self.format.name,
            order=self.order,
            accumulator=self.accumulator and self.accumulator.name,
            mode=(side == "b" and self.b_mode) or self.mode,
            seed=self.seed,
        )

    @property
    def inputs_problem(self) -> LineError | None:
        try:
            read_inputs(self.inputs)
        except LineError as error:
            return error
        return None

    @property
    def parsed_inputs(self) -> Inputs:
        """As typed, without `at`. There are none while the text has a problem."""
        return read_inputs("" if self.inputs_problem else self.inputs)

    @property
    def shown_inputs(self) -> str:
        parsed = self.parsed_inputs
        if self.at is None or self.sweep not in parsed.numbers:
            return str(self.inputs)
        return parsed.with_number(self.sweep, compact(self.at))

    @property
    def swept(self) -> Sweep | None:
        value = self.parsed_inputs.numbers.get(self.sweep)
        return None if value is None else Sweep.around(self.sweep, value, self.low, self.high)

    @property
    def swept_value(self) -> float:
        return float(self.parsed_inputs.numbers[self.sweep] if self.at is None else self.at)

    @property
    def runs_here(self) -> bool:
        """Whether the page's own Python may run the formulas. If not, they need the sandbox."""
        parsed = self.parsed_inputs
        # An input that sets a length could grow along the sweep, or by a click on the plot.
        is_small = parsed.size <= _MOST_HERE and not parsed.has_computed_length
        return is_small and not self.draft.foreign_sources

    # The reader's texts

    @property
    def draft(self) -> Draft:
        return Draft(self._changed_texts(), self.is_held)

    @property
    def all_drafts(self) -> tuple[Draft, ...]:
        return drafts.distinct([self.draft, *self.shelf])

    def do_edit(self, text: str, name: str) -> None:
        self.enter(name, text)
        if name == "inputs":
            self.enter("at", "")
            self._sweep_an_input()
            if (sweep := self.swept) and not sweep.low <= self.swept_value <= sweep.high:
                self.do_vary(sweep.name)  # the plot follows a value that has left it
        # Undo can bring a link's code back into an editor.
        unread = {source for old in self.shelf if old.is_held for source in old.foreign_sources}
        foreign = self.draft.foreign_sources
        self.is_held = bool(foreign & unread or (foreign and self.is_held))

    def do_trust(self, _value: str) -> None:
        foreign = self.draft.foreign_sources
        self.shelf = tuple(
            replace(old, is_held=False) if old.foreign_sources <= foreign else old
            for old in self.shelf
        )
        self.is_held = False

    def do_shelf(self, text: str, *_box: str) -> None:
        """Take the drafts that the browser has stored, perhaps for another tab."""
        self.shelf = drafts.distinct([*self.shelf, *drafts.unpacked(text)])

    do_displaced = do_shelf

    def do_take_out(self, place: str) -> None:
        self._open(self.shelf[int(place)])

    def do_forget(self, _value: str) -> None:
        self.shelf = ()

    def _open(self, draft: Draft) -> None:
        """Set every field. What the editors held goes on the shelf."""
        self.shelf = tuple(old for old in self.all_drafts if old.texts != draft.texts)
        self.is_held = draft.is_held and bool(draft.foreign_sources)
        for name, text in self._defaults(draft.fields.get("preset", "")).items():
            self.enter(name, text)
        super().do_set(fragment_of(**draft.fields))
        self._sweep_an_input()

    # The sweep

    def do_vary(self, name: str) -> None:
        for each, text in {"sweep": name, "low": "", "high": "", "at": ""}.items():
            self.enter(each, text)

    def do_point(self, place: str) -> None:
        if self.swept:
            self.enter("at", compact(self.swept.points[int(float(place))]))

    def do_pick(self, point: str) -> None:
        """A click on the plot, at "x,y"."""
        if self.swept:
            self.do_point(str(self.swept.nearest_point(float(point.split(",")[0]))))

    def _sweep_an_input(self) -> None:
        if (numbers := self.parsed_inputs.numbers) and self.sweep not in numbers:
            self.do_vary(next(iter(numbers)))

    # Links

    def do_revisited(self, _value: str) -> None:
        self.is_revisited = True

    def do_link(self, fragment: str) -> None:
        linked, known = Draft(fields_of(fragment), is_held=True), self.all_drafts
        is_revisited, self.is_revisited = self.is_revisited, False
        if same := [old for old in known if old.texts == linked.texts]:
            linked = replace(linked, is_held=same[0].is_held)
        elif known and linked.is_edited and is_revisited:  # it has been edited since
            linked = known[0]
        elif known and not linked.is_edited and linked.fields.get("preset") == OWN:
            settings = {name: text for name, text in linked.fields.items() if name != "preset"}
            linked = replace(known[0], fields={**known[0].fields, **settings})
        self._open(linked)

    def do_set(self, fragment: str) -> None:
        """A preset, or any text, comes with all its settings."""
        if fields_of(fragment).keys() & {"preset", *TEXTS}:
            self.do_link(fragment)
        else:
            super().do_set(fragment)

    def _defaults(self, preset: str) -> dict[str, str]:
        return {name: each.text for name, each in self.fields.items()} | drafts.implied_by(preset)

    def _changed_texts(self) -> dict[str, str]:
        defaults = self._defaults(self.preset)
        return {name: text for name, text in self.texts.items() if text != defaults[name]}

    def linked_texts(self) -> dict[str, str]:
        """The link to a draft that is too long for one opens the latest that the browser has."""
        texts = self._changed_texts()
        return texts if all(map(fits_link, texts.values())) else {"preset": OWN}

    def save(self) -> SavedInput:
        return replace(super().save(), texts={"shelf": drafts.packed(self.all_drafts)})

    def restore(self, saved: SavedInput, fragment: str) -> None:
        """The drafts come back even if the browser stores nothing."""
        self._open(Draft({}))
        self.shelf = drafts.distinct([*drafts.unpacked(saved.texts["shelf"]), *self.shelf])
        self.notices.clear()  # the link is about to give them again
        self.do_link(fragment)
        super().restore(replace(saved, texts={}), fragment)
