"""What the reader has chosen: the two versions of the model, and their texts."""

import base64
from collections.abc import Callable

import param

from floatlab.apps.kit.controls import MAIN_FORMATS
from floatlab.apps.kit.fields import (
    accumulator_field,
    counter,
    field,
    format_field,
    one_of,
    optional,
    whole_number,
)
from floatlab.apps.kit.links import fields_of
from floatlab.apps.kit.state import State
from floatlab.errors import InputError, quoted
from floatlab.experiments.flips.contenders import CHOICES, Contender
from floatlab.experiments.flips.free import checked_prompt
from floatlab.experiments.flips.traps import TRAPS
from floatlab.floats.formats import FORMATS
from floatlab.floats.orders import ORDERS
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _, for_later
from floatlab.model.text import HELD_OUT, decode, encode
from floatlab.model.weights import CONTEXT
from floatlab.translated import Messages

LOGIT_RANGE = (19.75, 20.25)
SIDES = ("expected", "actual")
TEXTS = Messages(
    {
        "prose": for_later("Prose"),
        "code": for_later("Code"),
        "dialogue": for_later("Dialogue"),
        "own": for_later("Your own"),
    }
)
_TRAITS = ("", "_format", "_order", "_accumulator")
_SWITCH = {"": False, "1": True}
_LONGEST_OWN = 100_000  # characters; only the first few hundred are read

# The fields of both sides, and all those of a free run and of a teacher-forced run.
BOTH = tuple(side + trait for side in SIDES for trait in _TRAITS)
FREE = (*BOTH, "prompt", "dice")
FORCED = (*BOTH, "text", "own", "typed", "length")


def to_base64(text: str) -> str:
    """For a link, where each space and line end would take three characters."""
    return base64.urlsafe_b64encode(text.encode(errors="replace")).decode().rstrip("=")


def from_base64(letters: str) -> str:
    try:
        return base64.b64decode(letters + "=" * (-len(letters) % 4), "-_", validate=True).decode()
    except ValueError:
        raise InputError(_("it is not a text in base64")) from None


def _read_own(letters: str) -> str:
    """The part that fits the model's context, in its alphabet."""
    if len(text := from_base64(letters)) > _LONGEST_OWN:
        raise InputError(_("more than {most:,} characters").format(most=_LONGEST_OWN))
    fitting = text.removeprefix("\ufeff").replace("\r", "")[: CONTEXT + 1]
    return decode(encode(fitting)[: CONTEXT + 1])


def _between(low: float, high: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        if not low <= (number := parse_number(text)) <= high:
            message = _("{text} is not a number from {low} to {high}")
            raise InputError(message.format(text=quoted(text), low=low, high=high))
        return number

    return read


class FlipsState(State):
    cat = field("20.05", _between(*LOGIT_RANGE))
    dog = field("20.01", _between(*LOGIT_RANGE))
    error = field("0.025", _between(0, 0.125), [brief(n / 200) for n in range(26)])
    format = format_field(MAIN_FORMATS)
    trap = field("agreement", one_of(list(TRAPS)))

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
    write = field("", one_of(_SWITCH))
    text = field("prose", one_of(list(TEXTS)))
    own = field("", _read_own)
    typed = param.Event(doc="The box of `own`: a text is refused under this name.")
    length = counter("256", 1, CONTEXT)
    rerun = field("", one_of(_SWITCH))
    position = field("", optional(whole_number(0, CONTEXT - 1)))  # the one that is open

    def do_typed(self, text: str) -> None:
        self.enter("typed", text)

    def enter(self, name: str, text: str, implying: bool = True) -> None:
        """The box `typed` holds `own` as plain text, and keeps what is refused."""
        if name in ("own", "typed"):
            self.refused.pop("typed", None)
        if name != "typed":
            super().enter(name, text, implying)
            return
        super().enter("own", to_base64(text), implying)
        if "own" in self.refused:
            self.refused["typed"] = text, self.refused.pop("own")[1]
            self.entries = True

    def entered(self, name: str) -> None:
        if name == "own":
            self.enter("text", "own")
        if name in FREE:
            self.enter("write", "" if name in BOTH else "1")
        if name in FORCED:  # each new case is first judged as it stands
            self.enter("rerun", "")
            self.enter("position", "")

    def do_link(self, fragment: str) -> None:
        """The reader's text outlasts a visit to an example, but not Reset."""
        own, refused, given = self.texts["own"], self.refused.get("typed"), fields_of(fragment)
        super().do_link(fragment)
        if given and "own" not in given:
            self.enter("own", own, implying=False)
            if refused:
                self.enter("typed", refused[0], implying=False)
        if "write" not in given:
            self.enter("write", "")

    def linked_texts(self) -> dict[str, str]:
        """The reader's text goes into a link only while it is on show."""
        texts = super().linked_texts()
        return {name: text for name, text in texts.items() if name != "own" or self.text == "own"}

    def contender(self, side: str) -> Contender:
        version, format, order, accumulator = (getattr(self, side + trait) for trait in _TRAITS)
        return Contender.of(version, format, order, accumulator, self.xp)

    @property
    def contenders(self) -> tuple[Contender, Contender]:
        return self.contender("actual"), self.contender("expected")

    def result_key(self, *inputs: str) -> str:
        """Names a result of both sides, for `remembered`."""
        return repr(["flips", *(side.name for side in self.contenders), *inputs])

    @property
    def passage(self) -> str:
        """One character more than there are positions, since the first is never predicted."""
        if self.text == "own":
            return str(self.own)
        return HELD_OUT[self.text][: self.length + 1]
