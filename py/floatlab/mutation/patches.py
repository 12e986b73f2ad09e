"""A mutant: some source text, and a patch to it."""

import difflib
from dataclasses import dataclass

Edit = tuple[int, int, str]  # the characters from one offset up to another, and their replacement


@dataclass(frozen=True, eq=False)
class Mutant:
    name: str
    summary: str
    original: str
    edits: tuple[Edit, ...] = ()
    kind: str = ""  # of a generated mutant: the operator that made it

    @classmethod
    def edit(cls, name: str, summary: str, original: str, *changes: tuple[str, str]) -> "Mutant":
        """Each change is (old, new), and its old text must occur exactly once."""
        edits = []
        for old, new in changes:
            if original.count(old) != 1:
                raise LookupError(f"the patch of {name} no longer fits: {old!r}")
            edits.append((original.index(old), original.index(old) + len(old), new))
        return cls(name, summary, original, tuple(sorted(edits)))

    @property
    def source(self) -> str:
        source = self.original
        for start, end, new in reversed(self.edits):
            source = source[:start] + new + source[end:]
        return source

    @property
    def line(self) -> int:
        return self.original.count("\n", 0, self.edits[0][0]) + 1

    @property
    def diff(self) -> list[str]:
        return unified_diff(self.original, self.source)


def unified_diff(before: str, after: str) -> list[str]:
    """Without its two header lines."""
    return list(difflib.unified_diff(before.split("\n"), after.split("\n"), n=1, lineterm=""))[2:]
