"""The controls that choose the two versions, and what they write or read."""

from markupsafe import Markup

from floatlab.apps.flips.parts import side_title
from floatlab.apps.flips.state import BOTH, TEXTS, FlipsState, from_base64
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.links import fragment_of
from floatlab.apps.kit.markup import fold, join, note, tag
from floatlab.apps.kit.section import Section, figure
from floatlab.experiments.flips.contenders import CHOICES
from floatlab.floats.formats import FORMATS
from floatlab.i18n import _, for_later
from floatlab.model.weights import CONTEXT

PRESETS = {
    for_later("FP32 against BF16"): {"actual_format": "bf16"},
    for_later("Another order"): {"actual_order": "pairwise"},
    for_later("A bug"): {"actual": "weight-twice"},
    for_later("A small bug, in BF16"): {
        "actual": "activation-format",
        "actual_format": "bf16",
        "expected_format": "bf16",
    },
}
PLAIN = dict(zip(BOTH, ("unchanged", "fp32", "forward", "") * 2, strict=True))


class Settings(Section):
    state: FlipsState

    def side_settings(self, side: str, colour: str) -> Markup:
        state = self.state
        formats = {name: format.label for name, format in FORMATS.items()}
        accumulators = {"": _("as the format")} | formats
        chosen = getattr(state, side)
        versions = {name: name for name in CHOICES}
        return tag(
            "fieldset",
            tag("legend", side_title(side), class_="tint"),
            ui.row(
                ui.menu(state, side, _("Version"), versions),
                ui.menu(state, f"{side}_format", _("Format"), formats),
                ui.menu(state, f"{side}_order", _("Order of sums"), ui.ORDER_NAMES),
                ui.menu(state, f"{side}_accumulator", _("Accumulator"), accumulators),
            ),
            chosen != "unchanged" and note(CHOICES[chosen].summary),
            class_=f"contender {colour}",
        )

    def pair_settings(self, **also: str) -> Markup:
        """A preset sets the fields in `also` too."""
        presets = {
            fragment_of(**PLAIN | texts, **also): _(label) for label, texts in PRESETS.items()
        }
        chosen = fragment_of(**{name: ui.current(self.state, name) for name in BOTH}, **also)
        sides = self.side_settings("expected", "a"), self.side_settings("actual", "b")
        return join(
            ui.row(ui.radios("set", _("Compare"), presets, chosen, "chips")),
            fold(_("More: any version, format and order"), tag("div", sides, class_="sides")),
        )

    @figure("entries")
    def free_settings(self) -> Markup:
        state = self.state
        prompt = ui.entry(state, "prompt", _("Prompt"), kind="wide")
        picks = {ui.current(state, "dice") or "1": _("By the same dice"), "": _("The likeliest")}
        pick = ui.choice(state, "dice", _("Each picks"), picks)
        again = ui.button(_("Roll again"), "dice", (state.dice or 0) + 1, class_="control end")
        return join(self.pair_settings(write="1"), ui.row(prompt, pick, again))

    @figure("entries")
    def forced_settings(self) -> Markup:
        state = self.state
        lengths = {str(count): count for count in (64, 128, 256, CONTEXT)}
        box = ui.text_area(state, "typed", from_base64(state.texts["own"]), rows=2)
        label = _("Your text: the first {most} characters are read").format(most=CONTEXT + 1)
        own = ui.row(ui.labelled(label, box, ui.problem(state, "typed"), kind="wide"))
        is_own = state.text == "own"
        return join(
            self.pair_settings(),
            ui.row(
                ui.choice(state, "text", _("Text"), TEXTS),
                not is_own and ui.choice(state, "length", _("Positions"), lengths),
            ),
            is_own and own,
        )

    @figure("entries")
    def verdict_settings(self) -> Markup:
        return self.pair_settings()
