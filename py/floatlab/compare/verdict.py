"""Weighs findings into a verdict. A wrong answer is worse than "cannot tell", so doubt wins."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from floatlab.compare.findings import Finding, Weight
from floatlab.compare.words.evidence import answer_label, evidence

Answer = Literal["rounding", "bug", "cannot tell"]
ROUNDING: Answer = "rounding"
BUG: Answer = "bug"
CANNOT_TELL: Answer = "cannot tell"

_GROUNDS = {  # the findings that each answer is given with, beside the causes
    BUG: {Weight.PROOF, Weight.SIGN, Weight.CONTEXT},
    ROUNDING: {Weight.BASELINE, Weight.PLAIN, Weight.CONTEXT},
    CANNOT_TELL: set(Weight) - {Weight.PLAIN},
}


@dataclass(frozen=True, repr=False)
class Verdict:
    answer: Answer
    findings: tuple[Finding, ...]  # those that bear on the answer

    @property
    def label(self) -> str:
        return answer_label(self.answer)

    @property
    def evidence(self) -> tuple[str, ...]:
        """The findings as whole sentences."""
        return evidence(self.findings, self.answer == BUG)

    def to_json(self) -> dict[str, object]:
        return {"answer": self.answer, "evidence": list(self.evidence)}

    def __repr__(self) -> str:
        return f"Verdict(answer={self.answer!r}, evidence={self.evidence!r})"


def judge(findings: Iterable[Finding]) -> Verdict:
    """The verdict that the findings support."""
    found = list(findings)
    answer = _answer({each.weight for each in found})
    return Verdict(answer, tuple(f for f in found if f.cause or f.weight in _GROUNDS[answer]))


def _answer(weights: set[Weight]) -> Answer:
    is_excused = Weight.EXCUSE in weights or Weight.BASELINE in weights
    if Weight.PROOF in weights or (Weight.SIGN in weights and not is_excused):
        return BUG
    if weights & {Weight.SIGN, Weight.EXCUSE, Weight.DOUBT}:
        return CANNOT_TELL
    if Weight.BASELINE in weights or (Weight.PLAIN in weights and Weight.EXCESS not in weights):
        return ROUNDING
    return CANNOT_TELL
