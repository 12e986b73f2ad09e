"""Four versions write a few lines each. Which is the correct one?"""

from collections.abc import Generator

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import badge, join, say, sentence, snippet, tag
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.mutants.state import LETTERS, MutantsState
from floatlab.floats import seeded
from floatlab.i18n import _
from floatlab.model.generation import sample
from floatlab.model.text import decode
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import FIRST_VERSIONS, Version

_LENGTH = 90  # characters that each version writes


class Quiz(Section):
    state: MutantsState

    @property
    def _writers(self) -> list[tuple[Version, int]]:
        """The versions in the order shown, each with its seed. A new opening reshuffles them."""
        versions, shuffle = list(FIRST_VERSIONS.values()), self.state.draw + sum(self.state.opening)
        order = seeded.permutations(len(versions), [shuffle])[0].tolist()
        return [(versions[n], len(versions) * self.state.draw + n) for n in order]

    def _write(self) -> Generator[tuple[float, Markup], None, list[str]]:
        setup, texts = Setup.of(xp=self.state.xp), [""] * len(LETTERS)
        samplers = [
            sample(setup.engine(v), self.state.opening, _LENGTH, seed) for v, seed in self._writers
        ]
        for written in range(_LENGTH):
            for n, sampler in enumerate(samplers):
                yield written / _LENGTH, self._cards(texts, finished=False)
                texts[n] += decode([next(sampler)])
        return texts

    @figure("entries")
    def openings(self) -> Markup:
        kinds = {
            _("Prose"): {"opening": self.state.fields["opening"].text},
            _("Dialogue"): {"opening": '"Well, sir," '},
            _("Code"): {"opening": "def get_"},
        }
        again = ui.button(_("Write again"), "draw", self.state.draw + 1, class_="control end")
        own = ui.entry(self.state, "opening", _("Opening"), kind="medium")
        return ui.row(ui.presets(self.state, _("Kind of text"), kinds), own, again)

    @figure("opening", "draw", "pick")
    def samples(self) -> Slow:
        texts = yield from remembered(
            f"samples {self.state.opening} {self.state.draw}", self._write()
        )
        return self._cards(texts, finished=True)

    def _cards(self, texts: list[str], finished: bool) -> Markup:
        revealed = finished and self.state.pick

        def card(letter: str, version: Version, text: str) -> Markup:
            right = not version.is_bug
            return tag(
                "label",
                tag(
                    "input",
                    type="radio",
                    name="pick",
                    value=letter,
                    checked=letter == self.state.pick,
                ),
                tag("b", letter.upper()),
                tag("samp", tag("span", decode(self.state.opening)), text),
                tag(
                    "small", (revealed and [badge(right, version.name), " ", version.summary]) or ""
                ),
                class_=("good" if right else "bad") if revealed else None,
            )

        shown = map(card, LETTERS, [version for version, _seed in self._writers], texts)
        return join(
            tag("div", shown, class_="samples", role="radiogroup", aria_label=_("Texts")),
            self._answer() if revealed else sentence(_("Click the text of the correct version.")),
            self._sample_code() if revealed else None,
        )

    def _answer(self) -> Markup:
        right = next(a for a, (v, _s) in zip(LETTERS, self._writers, strict=True) if not v.is_bug)
        if self.state.pick == right:
            verdict = _("Yes, {right} is the correct one. Could you do it five times running?")
        else:
            verdict = _("{pick} came from a broken version, and {right} from the correct one.")
        return sentence(
            say(verdict, pick=tag("b", self.state.pick.upper()), right=tag("b", right.upper())),
            _("Output that looks right is no test."),
        )

    def _sample_code(self) -> Markup:
        version, seed = self._writers[LETTERS.index(self.state.pick)]
        opening = decode(self.state.opening)
        return snippet(
            "from floatlab.model.generation import sample",
            "from floatlab.model.text import decode, encode",
            "from floatlab.mutation.runs import Setup",
            "from floatlab.mutation.versions import VERSIONS",
            "",
            f'engine = Setup.of().engine(VERSIONS["{version.name}"])',
            f"print(decode(sample(engine, encode({opening!r}), {_LENGTH}, {seed})))",
        )
