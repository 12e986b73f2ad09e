"""What a file holds besides its values. Two sides must agree on it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

_DATE_OR_TIME = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}|\d\d?:\d\d(:\d\d(\.\d+)?)?")
_NUMBER = re.compile(
    r"(?i)(?<![\w.])(?<![a-z]-)[-+]?(?:\.?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?|nan\b|inf\b)"
)


@dataclass(frozen=True)
class Labels:
    rows: Sequence[Any] = ()  # a name for each row, or for each value of a vector
    columns: Sequence[Any] = ()
    corner: str = ""  # the heading of the row names
    titles: Sequence[str] = ()  # and comments. Their words may differ, but not their numbers.
    blanks: Counter[tuple[int, int]] = field(
        default_factory=Counter
    )  # empty lines, by axis and place
    text: str | None = None  # of a member that is no number


def numbers_in(title: str) -> list[str]:
    """Not dates, times of day, or the digits in a name such as fp16."""
    return _NUMBER.findall(_DATE_OR_TIME.sub(" ", title))
