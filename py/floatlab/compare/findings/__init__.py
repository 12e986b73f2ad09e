"""What the measurements show, as data. Each module looks for one kind of thing."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any


class Weight(Enum):
    """How a finding bears on the verdict."""

    PROOF = auto()  # of a bug: no rounding does that
    SIGN = auto()  # of a bug, unless there is an excuse
    EXCUSE = auto()  # it does not look like rounding, but an honest program can do that
    DOUBT = auto()  # it does not look like rounding
    EXCESS = auto()  # it is larger than plain rounding
    BASELINE = auto()  # this computation rounds that much, so an excess is no objection
    PLAIN = auto()  # it is no larger than plain rounding
    CONTEXT = auto()  # worth saying with any answer
    ADVICE = auto()  # what would settle the question


@dataclass(frozen=True)
class Finding:
    name: str  # `words/sentences.py` has a sentence for each
    weight: Weight
    facts: dict[str, Any] = field(default_factory=dict)
    cause: str = ""  # if it explains or locates the error, the kind of cause that the JSON lists


def finding(name: str, weight: Weight, /, **facts: Any) -> Finding:
    return Finding(name, weight, facts)


def cause(kind: str, weight: Weight, name: str = "", /, **facts: Any) -> Finding:
    """`name` is needed where one kind of cause has several sentences."""
    return Finding(name or kind, weight, facts, kind)
