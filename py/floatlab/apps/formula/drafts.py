"""The reader's own texts. A draft is stored as the link that opens it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from floatlab.apps.kit.links import fields_of, fragment_of
from floatlab.experiments.formulas.presets import PRESETS, STARTER

OWN = "own"
FIRST_PRESET = next(iter(PRESETS))
STARTS = {**PRESETS, OWN: STARTER}
SIDES = ("a", "b")
TEXTS = (*SIDES, "inputs")
OUR_SOURCES = {source for preset in STARTS.values() for source in (preset.a, preset.b)}

_IMPLIED = (*TEXTS, "sweep", "low", "high", "format", "b_mode")
_HELD = "?"  # starts a stored draft whose code came with a link, and has not been run


def implied_by(preset: str) -> dict[str, str]:
    """The fields that a preset sets."""
    start = STARTS.get(preset.strip().lower(), STARTS[FIRST_PRESET])
    return {name: getattr(start, name) for name in _IMPLIED}


@dataclass(frozen=True)
class Draft:
    fields: Mapping[str, str]
    is_held: bool = False

    @property
    def _start(self) -> dict[str, str]:
        return implied_by(self.fields.get("preset", ""))

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(self.fields.get(name, self._start[name]) for name in TEXTS)

    @property
    def is_edited(self) -> bool:
        return self.texts != tuple(self._start[name] for name in TEXTS)

    @property
    def foreign_sources(self) -> set[str]:
        return set(self.texts[: len(SIDES)]) - OUR_SOURCES

    @property
    def first_new_line(self) -> str:
        """The first line that its preset lacks, or "" if there is none."""
        given = {"", *(line.strip() for name in TEXTS for line in self._start[name].split("\n"))}
        lines = (line.strip() for text in self.texts for line in text.split("\n"))
        return next((line for line in lines if line not in given), "")


def distinct(drafts: Iterable[Draft]) -> tuple[Draft, ...]:
    """The edited drafts. Of those with the same texts, the first stays."""
    by_texts: dict[tuple[str, ...], Draft] = {}
    for draft in drafts:
        if draft.is_edited:
            by_texts.setdefault(draft.texts, draft)
    return tuple(by_texts.values())


def packed(drafts: Iterable[Draft]) -> str:
    return " ".join(_HELD * draft.is_held + fragment_of(**draft.fields) for draft in drafts)


def unpacked(text: str) -> list[Draft]:
    return [Draft(fields_of(x.removeprefix(_HELD)), x.startswith(_HELD)) for x in text.split()]
