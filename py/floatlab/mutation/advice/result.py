"""What `suggest_test` returns: plain data, and its words."""

import base64
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from floatlab.errors import InputError
from floatlab.floats.text import brief, compact
from floatlab.i18n import _, titled
from floatlab.records import from_json

CAUGHT, HIDDEN, EQUIVALENT = "caught", "hidden", "equivalent"


@dataclass(frozen=True)
class CorrectRun:
    kind: str  # "order" or "rounding"
    name: str
    error: float


@dataclass(frozen=True)
class MutantRun:
    """A hidden mutant is wrong by less than the tolerance. An equivalent one is not wrong here."""

    name: str
    line: int
    summary: str
    diff: list[str]
    fate: str
    error: float
    failure: str  # why no tolerance at all would pass it, if none would

    @property
    def title(self) -> str:
        return titled(_("line {n}").format(n=self.line), self.summary)

    @property
    def changed_lines(self) -> list[str]:
        return [line for line in self.diff if line.startswith(("+", "-"))]


@dataclass(frozen=True)
class Advice:
    """A run's error is the least rtol at which it passes, with atol kept in proportion.

    If the function has lost its answer, `refusal` says how, and there is no tolerance or test.
    """

    function: str
    format: str
    correct: list[CorrectRun]
    mutants: list[MutantRun] = field(default_factory=list)
    rtol: float | None = None
    atol: float | None = None
    test: str = ""
    refusal: str = ""
    notes: list[str] = field(default_factory=list)
    data: str = field(default="", repr=False)  # arrays too long for the test: an .npz, in base64

    @property
    def noise(self) -> float:
        """The largest error of a correct run."""
        return max(run.error for run in self.correct)

    @property
    def caught(self) -> list[MutantRun]:
        return [mutant for mutant in self.mutants if mutant.fate == CAUGHT]

    @property
    def hidden(self) -> list[MutantRun]:
        return [mutant for mutant in self.mutants if mutant.fate == HIDDEN]

    @property
    def equivalent(self) -> list[MutantRun]:
        return [mutant for mutant in self.mutants if mutant.fate == EQUIVALENT]

    @property
    def sentences(self) -> list[str]:
        if self.rtol is None or self.atol is None:
            lost = _("{name} has lost its answer, so no tolerance would make an honest test.")
            return [lost.format(name=self.function), self.refusal]
        choice = _("Use rtol {rtol} and atol {atol}.")
        passes = _(
            "That passes all {n} correct runs of {name} in {format}, "
            "whose largest error is {noise}."
        )
        catches = _("It catches {caught} of {n} mutants.")
        return [
            choice.format(rtol=compact(self.rtol), atol=compact(self.atol)),
            passes.format(
                n=len(self.correct),
                name=self.function,
                format=self.format.upper(),
                noise=brief(self.noise, 2),
            ),
            catches.format(caught=len(self.caught), n=len(self.mutants))
            if self.mutants
            else _("There is no mutant, so nothing shows that it catches a bug."),
        ]

    @property
    def survivors(self) -> list[tuple[str, list[MutantRun]]]:
        """The mutants that the test passes, in groups, each with what it means."""
        hidden = _(
            "Wrong, but by too little to tell from rounding. No safe tolerance catches these: "
            "test in a wider format, or on other inputs."
        )
        equivalent = _(
            "The same answer, even in float64. These are either no bugs, or need other inputs."
        )
        groups = [(hidden, self.hidden), (equivalent, self.equivalent)]
        return [(meaning, mutants) for meaning, mutants in groups if mutants]

    def __str__(self) -> str:
        blocks = ["\n".join([*self.sentences, *self.notes])]
        for meaning, mutants in self.survivors:
            lines = [meaning]
            for mutant in mutants:
                lines += [f"  {mutant.title}", *(f"    {x}" for x in mutant.changed_lines)]
            blocks.append("\n".join(lines))
        return "\n\n".join(filter(None, [*blocks, self.test.rstrip()]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the test to a new file. Long arrays go beside it, with the suffix .npz."""
        if self.refusal:
            raise InputError(self.sentences[0])
        files = {Path(path): self.test.encode()}
        if self.data:
            files[Path(path).with_suffix(".npz")] = base64.b64decode(self.data)
        if taken := [file for file in files if os.path.lexists(file)]:
            raise InputError(_("{path} exists already").format(path=taken[0]))
        for file, content in files.items():
            file.write_bytes(content)

    def to_json(self) -> dict[str, object]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: object) -> "Advice":
        advice: Advice = from_json(cls, data, "advice")
        return advice
