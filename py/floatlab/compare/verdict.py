"""The answer to the question: rounding, bug or cannot tell, and the evidence for it."""

from dataclasses import dataclass
from typing import Any, Literal

from floatlab.i18n import _

Answer = Literal["rounding", "bug", "cannot tell"]
ROUNDING: Answer = "rounding"
BUG: Answer = "bug"
CANNOT_TELL: Answer = "cannot tell"

LABELS = {ROUNDING: _("Rounding"), BUG: _("Bug"), CANNOT_TELL: _("Cannot tell")}


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    evidence: tuple[str, ...]  # whole sentences, the strongest first

    @property
    def label(self) -> str:
        return LABELS[self.answer]

    def to_json(self) -> dict[str, Any]:
        return {"answer": self.answer, "evidence": list(self.evidence)}


def verdict(answer: Answer, *sentences: str) -> Verdict:
    return Verdict(answer, tuple(filter(None, sentences)))
