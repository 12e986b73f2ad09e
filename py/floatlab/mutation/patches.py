"""A mutant: some source text, and a patch to it."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from floatlab.translated import Translated

Edit = tuple[int, int, str]  # the characters from one offset up to another, and their replacement
_LINE_NUMBER = re.compile(r"(?<=[-+])\d+")  # in a hunk's heading


@dataclass(frozen=True, eq=False)
class Mutant:
    name: str
    _summary: str
    original: str
    edits: tuple[Edit, ...] = ()
    kind: str = ""  # of a generated mutant: the operator that made it

    summary = Translated()

    @classmethod
    def edit(cls, name: str, summary: str, original: str, *changes: tuple[str, str]) -> "Mutant":
        """Make a mutant from (old, new) replacements. Each old text must occur exactly once."""
        edits = []
        for old, new in changes:
            if original.count(old) != 1:
                raise LookupError(f"the patch of {name} no longer fits: {old!r}")
            edits.append((original.index(old), original.index(old) + len(old), new))
        return cls(name, summary, original, tuple(sorted(edits)))

    @property
    def source(self) -> str:
        return apply_edits(self.original, self.edits)

    @cached_property
    def line(self) -> int:
        return self.original.count("\n", 0, self.edits[0][0]) + 1

    @property
    def diff(self) -> list[str]:
        """The unified diff. Only the lines around the edits are compared, for speed."""
        if not self.edits:
            return []
        text, start, end = self.original, self.edits[0][0], self.edits[-1][1]
        start = text.rfind("\n", 0, max(text.rfind("\n", 0, start), 0)) + 1
        for _line in range(2):
            end = found + 1 if (found := text.find("\n", end)) >= 0 else len(text) + 1
        before = text[start : end - 1]
        after = apply_edits(before, [(a - start, b - start, new) for a, b, new in self.edits])
        return unified_diff(before, after, text.count("\n", 0, start))


def apply_edits(source: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order and do not overlap."""
    pieces, position = [], 0
    for start, end, new in edits:
        pieces += [source[position:start], new]
        position = end
    return "".join([*pieces, source[position:]])


def unified_diff(before: str, after: str, lines_above: int = 0) -> list[str]:
    """A unified diff with one line of context, and without its two header lines."""
    lines = list(difflib.unified_diff(before.split("\n"), after.split("\n"), n=1, lineterm=""))
    return [
        _LINE_NUMBER.sub(lambda found: str(int(found[0]) + lines_above), line)
        if line.startswith("@@")
        else line
        for line in lines[2:]
    ]
