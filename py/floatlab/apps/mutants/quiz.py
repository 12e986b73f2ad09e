"""Four versions write a few lines each. Which is the correct one?"""

from collections.abc import Generator

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import field, one_of, optional, seed_field
from floatlab.apps.kit.markup import badge, join, say, sentence, snippet, tag
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Slow, figure
from floatlab.apps.kit.state import State
from floatlab.errors import InputError
from floatlab.floats import seeded
from floatlab.i18n import _
from floatlab.model.generation import sample
from floatlab.model.text import decode, encode
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import FIRST_VERSIONS, Version

LETTERS = "abcd"
LENGTH, LONGEST_OPENING = 90, 60
OPENINGS = {_("Prose"): "It was the ", _("Dialogue"): '"Well, sir," ', _("Code"): "def get_"}


def read_opening(text: str) -> list[int]:
    if not 1 <= len(text) <= LONGEST_OPENING or not (tokens := encode(text)):
        raise InputError(_("an opening has 1 to {n} characters").format(n=LONGEST_OPENING))
    return tokens


class Quiz(State):
    opening = field(OPENINGS[_("Prose")], read_opening)
    draw = seed_field()
    pick = field("", optional(one_of(LETTERS)))

    def entered(self, name: str) -> None:
        super().entered(name)
        if name in ("opening", "draw"):
            self.enter("pick", "")

    @property
    def writers(self) -> list[tuple[Version, int]]:
        """In the order shown, each with the seed of its draws. A new opening deals them anew."""
        versions, deal = list(FIRST_VERSIONS.values()), self.draw + sum(self.opening)
        order = seeded.permutations(len(versions), [deal])[0].tolist()
        return [(versions[n], len(versions) * self.draw + n) for n in order]

    def write(self) -> Generator[tuple[float, Markup], None, list[str]]:
        setup, texts = Setup.of(xp=self.xp), [""] * len(LETTERS)
        pens = [sample(setup.engine(v), self.opening, LENGTH, seed) for v, seed in self.writers]
        for written in range(LENGTH):
            for n, pen in enumerate(pens):
                yield written / LENGTH, self.cards(texts, finished=False)
                texts[n] += decode([next(pen)])
        return texts

    @figure("entries")
    def openings(self) -> Markup:
        kinds = {kind: {"opening": text} for kind, text in OPENINGS.items()}
        again = ui.button(_("Write again"), "draw", self.draw + 1, class_="control end")
        own = ui.entry(self, "opening", _("Opening"), kind="medium")
        return ui.row(ui.presets(self, _("Kind of text"), kinds), own, again)

    @figure("opening", "draw", "pick")
    def samples(self) -> Slow:
        texts = yield from remembered(f"samples {self.opening} {self.draw}", self.write())
        return self.cards(texts, finished=True)

    def cards(self, texts: list[str], finished: bool) -> Markup:
        revealed = finished and self.pick

        def card(letter: str, version: Version, text: str) -> Markup:
            right = not version.is_bug
            return tag(
                "label",
                tag("input", type="radio", name="pick", value=letter, checked=letter == self.pick),
                tag("b", letter.upper()),
                tag("samp", tag("span", decode(self.opening)), text),
                tag(
                    "small", (revealed and [badge(right, version.name), " ", version.summary]) or ""
                ),
                class_=("good" if right else "bad") if revealed else None,
            )

        shown = map(card, LETTERS, [version for version, _seed in self.writers], texts)
        return join(
            tag("div", shown, class_="samples", role="radiogroup", aria_label=_("Texts")),
            self.answer() if revealed else sentence(_("Click the text of the correct version.")),
            self.sample_code() if revealed else None,
        )

    def answer(self) -> Markup:
        right = next(a for a, (v, _s) in zip(LETTERS, self.writers, strict=True) if not v.is_bug)
        if self.pick == right:
            verdict = _("Yes, {right} is the correct one. Could you do it five times running?")
        else:
            verdict = _("{pick} came from a broken version, and {right} from the correct one.")
        return sentence(
            say(verdict, pick=tag("b", self.pick.upper()), right=tag("b", right.upper())),
            _("Output that looks right is no test."),
        )

    def sample_code(self) -> Markup:
        version, seed = self.writers[LETTERS.index(self.pick)]
        return snippet(
            "from floatlab.model.generation import sample",
            "from floatlab.model.text import decode, encode",
            "from floatlab.mutation.runs import Setup",
            "from floatlab.mutation.versions import VERSIONS",
            "",
            f'engine = Setup.of().engine(VERSIONS["{version.name}"])',
            f"print(decode(sample(engine, encode({decode(self.opening)!r}), {LENGTH}, {seed})))",
        )
