"""Findings: evidence for or against rounding, as data. Each module detects one kind."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any


class Weight(Enum):
    """How a finding bears on the verdict."""

    PROOF = auto()  # of a bug: rounding cannot cause it
    SIGN = auto()  # of a bug, unless an EXCUSE or a BASELINE is found too
    EXCUSE = auto()  # it does not look like rounding, but a correct program can cause it
    DOUBT = auto()  # it does not look like rounding
    EXCESS = auto()  # it is larger than plain rounding
    BASELINE = auto()  # this computation rounds that much, so an EXCESS does not count
    PLAIN = auto()  # it is no larger than plain rounding
    CONTEXT = auto()  # worth saying with any answer
    ADVICE = auto()  # what would settle the question


@dataclass(frozen=True)
class Finding:
    """One piece of evidence, with the values that its sentence mentions."""

    name: str  # `words/sentences.py` has a sentence for each
    weight: Weight
    facts: dict[str, Any] = field(default_factory=dict)
    cause: str = ""  # if it explains or locates the error, the kind of cause that the JSON lists


def finding(name: str, weight: Weight, /, **facts: Any) -> Finding:
    return Finding(name, weight, facts)


def cause(kind: str, weight: Weight, name: str = "", /, **facts: Any) -> Finding:
    """A finding that explains or locates the error. `name` picks one of its kind's sentences."""
    return Finding(name or kind, weight, facts, kind)
