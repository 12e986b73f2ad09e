"""The two versions of the model and their texts: the state, and its controls."""

import base64
from typing import Any

import param
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import (
    accumulator_field,
    counter,
    field,
    one_of,
    optional,
    whole_number,
)
from floatlab.apps.kit.links import fields_of, fragment_of
from floatlab.apps.kit.markup import fold, join, note, tag
from floatlab.apps.kit.section import figure
from floatlab.apps.kit.state import State
from floatlab.errors import InputError
from floatlab.experiments.flips.contenders import CHOICES, Contender
from floatlab.experiments.flips.free import checked_prompt
from floatlab.floats.formats import FORMATS
from floatlab.floats.orders import ORDERS
from floatlab.i18n import _, pgettext
from floatlab.model.text import HELD_OUT, decode, encode
from floatlab.model.weights import CONTEXT

SIDES = {"expected": pgettext("a program", "Expected"), "actual": pgettext("a program", "Actual")}
TRAITS = ("", "_format", "_order", "_accumulator")
BOTH = tuple(side + trait for side in SIDES for trait in TRAITS)
FREE = (*BOTH, "prompt", "dice")
FORCED = (*BOTH, "text", "own", "typed", "length")
TEXTS = {"prose": _("Prose"), "code": _("Code"), "dialogue": _("Dialogue"), "own": _("Your own")}
SWITCH = {"": False, "1": True}
LONGEST_OWN = 100_000  # characters; only the first few hundred are read
PRESETS = {
    _("FP32 against BF16"): {"actual_format": "bf16"},
    _("Another order"): {"actual_order": "pairwise"},
    _("A bug"): {"actual": "weight-twice"},
    _("A small bug, in BF16"): {
        "actual": "activation-format",
        "actual_format": "bf16",
        "expected_format": "bf16",
    },
}
PLAIN = dict(zip(BOTH, ("unchanged", "fp32", "forward", "") * 2, strict=True))


def packed(text: str) -> str:
    """For a link, where each space and line end would take three characters."""
    return base64.urlsafe_b64encode(text.encode(errors="replace")).decode().rstrip("=")


def unpacked(letters: str) -> str:
    try:
        return base64.b64decode(letters + "=" * (-len(letters) % 4), "-_", validate=True).decode()
    except ValueError:
        raise InputError(_("it is not a text in base64")) from None


def read_own(letters: str) -> str:
    """The part that fits the model's context, in its alphabet."""
    if len(text := unpacked(letters)) > LONGEST_OWN:
        raise InputError(_("more than {most:,} characters").format(most=LONGEST_OWN))
    fitting = text.removeprefix("\ufeff").replace("\r", "")[: CONTEXT + 1]
    return decode(encode(fitting)[: CONTEXT + 1])


class Versions(State):
    expected = field("unchanged", one_of(list(CHOICES)))
    expected_format = field("fp32", one_of(list(FORMATS)))
    expected_order = field("forward", one_of(list(ORDERS)))
    expected_accumulator = accumulator_field()
    actual = field("unchanged", one_of(list(CHOICES)))
    actual_format = field("bf16", one_of(list(FORMATS)))
    actual_order = field("forward", one_of(list(ORDERS)))
    actual_accumulator = accumulator_field()
    prompt = field("The captain ", checked_prompt)
    dice = field("1", optional(whole_number(0, 2**32)))
    write = field("", one_of(SWITCH))
    text = field("prose", one_of(list(TEXTS)))
    own = field("", read_own)
    typed: Any = param.Event(doc="The box of `own`: a text is refused under this name.")
    length = counter("256", 1, CONTEXT)
    rerun = field("", one_of(SWITCH))

    def do_typed(self, text: str) -> None:
        """The box holds the text itself, and keeps it if it is refused."""
        self.enter("own", packed(text))
        if "own" in self.refused:
            self.refused["typed"] = text, self.refused.pop("own")[1]

    def enter(self, name: str, text: str, implying: bool = True) -> None:
        if name == "own":
            self.refused.pop("typed", None)
        super().enter(name, text, implying)

    def entered(self, name: str) -> None:
        if name == "own":
            self.enter("text", "own")
        if name in FREE:
            self.enter("write", "" if name in BOTH else "1")
        if name in FORCED:  # each new case is first judged as it stands
            self.enter("rerun", "")

    def do_link(self, fragment: str) -> None:
        """The reader's text outlasts a visit to an example, but not Reset."""
        own, given = self.texts["own"], fields_of(fragment)
        super().do_link(fragment)
        if given and "own" not in given:
            self.enter("own", own, implying=False)
        if "write" not in given:
            self.enter("write", "")

    def linked_texts(self) -> dict[str, str]:
        """The reader's text goes into a link only while it is on show."""
        texts = super().linked_texts()
        return {name: text for name, text in texts.items() if name != "own" or self.text == "own"}

    def traits(self, side: str) -> list[Any]:
        return [getattr(self, side + trait) for trait in TRAITS]

    @property
    def contenders(self) -> tuple[Contender, Contender]:
        version, format, order, accumulator = self.traits("actual")
        actual = Contender.of(version, format, order, accumulator, self.xp)
        version, format, order, accumulator = self.traits("expected")
        return actual, Contender.of(version, format, order, accumulator, self.xp)

    @property
    def passage(self) -> str:
        """One character more than there are positions, since the first is never predicted."""
        if self.text == "own":
            return str(self.own)
        return HELD_OUT[self.text][: self.length + 1]

    def side_settings(self, side: str, colour: str) -> Markup:
        formats = {name: format.label for name, format in FORMATS.items()}
        accumulators = {"": _("as the format")} | formats
        versions = {name: name for name in CHOICES}
        return tag(
            "fieldset",
            tag("legend", SIDES[side], class_="tint"),
            ui.row(
                ui.menu(self, side, _("Version"), versions),
                ui.menu(self, f"{side}_format", _("Format"), formats),
                ui.menu(self, f"{side}_order", _("Order of sums"), ui.ORDER_NAMES),
                ui.menu(self, f"{side}_accumulator", _("Accumulator"), accumulators),
            ),
            getattr(self, side) != "unchanged" and note(CHOICES[getattr(self, side)].summary),
            class_=f"contender {colour}",
        )

    def pair_settings(self, **also: str) -> Markup:
        """A preset sets the fields in `also` too."""
        presets = {fragment_of(**PLAIN | texts, **also): label for label, texts in PRESETS.items()}
        chosen = fragment_of(**{name: ui.current(self, name) for name in BOTH}, **also)
        sides = self.side_settings("expected", "a"), self.side_settings("actual", "b")
        return join(
            ui.row(ui.radios("set", _("Compare"), presets, chosen, "chips")),
            fold(_("More: any version, format and order"), tag("div", sides, class_="sides")),
        )

    @figure("entries")
    def free_settings(self) -> Markup:
        prompt = ui.entry(self, "prompt", _("Prompt"), kind="wide")
        picks = {ui.current(self, "dice") or "1": _("By the same dice"), "": _("The likeliest")}
        pick = ui.choice(self, "dice", _("Each picks"), picks)
        again = ui.button(_("Roll again"), "dice", (self.dice or 0) + 1, class_="control end")
        return join(self.pair_settings(write="1"), ui.row(prompt, pick, again))

    @figure("entries")
    def forced_settings(self) -> Markup:
        lengths = {str(count): count for count in (64, 128, 256, CONTEXT)}
        box = ui.text_area(self, "typed", unpacked(self.texts["own"]), rows=2)
        label = _("Your text: the first {most} characters are read").format(most=CONTEXT + 1)
        own = ui.row(ui.labelled(label, box, ui.problem(self, "typed"), kind="wide"))
        is_own = self.text == "own"
        return join(
            self.pair_settings(),
            ui.row(
                ui.choice(self, "text", _("Text"), TEXTS),
                not is_own and ui.choice(self, "length", _("Positions"), lengths),
            ),
            (is_own or "typed" in self.refused) and own,
        )

    @figure("entries")
    def verdict_settings(self) -> Markup:
        return self.pair_settings()
