"""A file's headings, row names and titles, on which two sides must agree."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

_DATE_OR_TIME = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}|\d\d?:\d\d(:\d\d(\.\d+)?)?")
_NUMBER = re.compile(
    r"(?i)(?<![\w.])(?<![a-z]-)(?<!cuda:)[-+]?(?:\.?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?|nan\b|inf\b)"
)


@dataclass(frozen=True)
class Labels:
    rows: Sequence[object] = ()  # a name for each row, or for each value of a vector
    columns: Sequence[object] = ()
    corner: str = ""  # the heading of the row names
    titles: Sequence[str] = ()  # and comments. Their words may differ, but not their numbers.
    # Empty rows and columns, by axis and place; and those of them that may be missing values.
    blanks: Counter[tuple[int, int]] = field(default_factory=Counter)
    holes: Counter[tuple[int, int]] = field(default_factory=Counter)
    text: str | None = None  # of a member that is no number
    keeps_spaces: bool = False  # those in the names are no padding, as in the token " the"
    has_counting_headings: bool = False  # 0, 1, 2, as pandas gives columns with no names
    headings_may_be_values: bool = False
    long_integers: Sequence[int] = ()  # beside floats, where float64 cannot tell neighbours apart


def spaces_matter(names: Sequence[str]) -> bool:
    """Whether only their spaces tell two of the names apart."""
    padded = {name for name in names if name != unpadded(name)}
    bare = set(map(unpadded, padded))
    return len(bare) < len(padded) or not bare.isdisjoint(names)


def unpadded(name: str) -> str:
    return " ".join(name.split())


def differing_titles(actual: Sequence[str], expected: Sequence[str]) -> tuple[str, str] | None:
    """The first pair of titles whose numbers differ. None if a side has no numbered titles."""
    numbered = {title for title in (*actual, *expected) if _numbers_in(title)}
    # "loss: n/a" holds no number, but it is the same title as "loss: 2.5".
    names = {_name_of(title) for title in numbered} - {""}
    sides = [
        [title for title in side if title in numbered or _name_of(title) in names]
        for side in (actual, expected)
    ]
    pairs = zip_longest(*sides, fillvalue="") if all(sides) else ()
    return next(((a, e) for a, e in pairs if _numbers_in(a) != _numbers_in(e)), None)


def _name_of(title: str) -> str:
    return match[0] if (match := re.match(r"[^=:]+[=:]", title)) else ""


def _numbers_in(title: str) -> list[str]:
    """The numbers in a title, without dates, times, or digits in names such as fp16 or cuda:0."""
    return _NUMBER.findall(_DATE_OR_TIME.sub(" ", title))
