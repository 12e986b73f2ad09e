"""Two whole files: their tensors matched by name, and compared in order."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

from floatlab.compare.calibration import Calibration, calibrate
from floatlab.compare.comparison import Comparison, compare_pair
from floatlab.compare.logits import LogitsReport, LogitsTally
from floatlab.compare.logits_verdict import FEW_POSITIONS
from floatlab.compare.metrics import quotient
from floatlab.compare.pair import Pair
from floatlab.compare.scan import Settings
from floatlab.compare.verdict import BUG, CANNOT_TELL, ROUNDING, Verdict
from floatlab.compare.work import Work, part
from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Namespace
from floatlab.i18n import _, stopped, titled
from floatlab.readers.tensors import EmptyError, Source, Tensor, label

VERSION = 1  # of the saved JSON
JUMP = 5  # times
MOST_TOKENS = 2**21
UNNAMED = ("", "arr_0")  # the second is what numpy.savez calls an array that was given no name


@dataclass(frozen=True)
class Request:
    actual: Source
    expected: Source
    settings: Settings = field(default_factory=Settings)
    reference: Source | None = None
    good: Sequence[Source] = ()
    bad: Sequence[Source] = ()
    tensor: str | None = None  # compare this one alone
    logits: bool = False
    targets: Source | None = None  # for logits, each position's true token
    xp: Namespace = None

    @property
    def sources(self) -> list[Source]:
        extras = (self.reference, self.targets, *self.good, *self.bad)
        return [self.actual, self.expected, *filter(None, extras)]

    @property
    def names(self) -> list[str]:
        """Those that both sides have, in natural order."""
        sides = self.actual, self.expected
        if self.tensor is not None:
            if not any(self.tensor in side.loaders for side in sides):
                raise InputError(_("no tensor is named {name}").format(name=label(self.tensor)))
            return [self.tensor]
        if any(map(is_lone, sides)):
            if many := next((side for side in sides if len(side.loaders) > 1), None):
                message = _(
                    "{file} holds {count:,} tensors and the other side one: "
                    "name the one to compare, such as {name}"
                )
                first = min(many.loaders, key=natural)
                raise InputError(
                    message.format(
                        file=label(many.name), count=len(many.loaders), name=label(first)
                    )
                )
            return [
                next((name for side in sides for name in side.loaders if name not in UNNAMED), "")
            ]
        if not (common := self.actual.loaders.keys() & self.expected.loaders.keys()):
            message = _(
                "no tensor's name is on both sides: actual starts with {a}, expected with {b}"
            )
            a, b = (label(min(side.loaders, key=natural)) for side in sides)
            raise InputError(message.format(a=a, b=b))
        return sorted(common, key=natural)

    def pair(self, name: str, actual: Source | None = None) -> Pair:
        sides = (load(side, name) for side in (actual or self.actual, self.expected))
        return Pair(next(sides), next(sides), self.settings.format, self.xp)


def is_lone(source: Source) -> bool:
    return len(source.loaders) == 1 and next(iter(source.loaders)) in UNNAMED


def load(source: Source, name: str) -> Tensor:
    is_only = len(source.loaders) == 1 and (is_lone(source) or not name)
    try:
        if not (is_only or name in source.loaders):
            raise InputError(_("no tensor is named {name}").format(name=label(name)))
        return source.loaders[next(iter(source.loaders)) if is_only else name]()
    except InputError as error:
        raise type(error)(titled(label(source.name), error)) from None


def natural(name: str) -> tuple[list[tuple[int, str]], str]:
    """A key by which layer.2 comes before layer.10."""
    parts = enumerate(re.split(r"([0-9]+)", name))
    return [
        (len(p.lstrip("0")), p.lstrip("0")) if at % 2 else (0, p.lower()) for at, p in parts
    ], name


@dataclass
class Report:
    files: dict[str, str]  # by role
    notes: list[str]
    only_actual: list[str] = field(default_factory=list)
    only_expected: list[str] = field(default_factory=list)
    tensors: list[Comparison] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # why each could not be compared
    calibration: Calibration | None = None  # of the focus
    logits: LogitsReport | None = None

    @property
    def passed(self) -> bool:
        incomplete = self.only_actual or self.only_expected or self.skipped
        return not incomplete and all(tensor.passed for tensor in self.tensors)

    @property
    def first_failing(self) -> Comparison | None:
        return next((tensor for tensor in self.tensors if not tensor.passed), None)

    @property
    def first_beyond_rounding(self) -> Comparison | None:
        return next((each for each in self.tensors if each.verdict.answer != ROUNDING), None)

    @property
    def jump(self) -> tuple[Comparison, float] | None:
        """The doubtful tensor whose error is furthest above all before it, and their largest."""
        errors = [tensor.scan.errors.normalised_l2 for tensor in self.tensors]
        jumps = [
            (error / before, tensor, before)
            for tensor, error, before in zip(
                self.tensors[1:], errors[1:], accumulate(errors, max), strict=False
            )
            if 0 < JUMP * before < error and tensor.verdict.answer != ROUNDING
        ]
        return max(jumps, key=lambda each: each[0])[1:] if jumps else None

    @property
    def focus(self) -> Comparison:
        """The tensor to look at first. Its verdict is the gravest, and is that on the whole."""
        return (
            next((tensor for tensor in self.tensors if tensor.verdict.answer == BUG), None)
            or (self.jump[0] if self.jump else self.first_beyond_rounding)
            or self.first_failing
            or max(self.tensors, key=lambda tensor: tensor.scan.errors.normalised_l2)
        )

    def to_json(self) -> dict[str, Any]:
        scans = [tensor.scan for tensor in self.tensors]
        lengths = [(scan.errors.error_length, scan.errors.expected_length) for scan in scans]
        failing, beyond = self.first_failing, self.first_beyond_rounding
        return {
            "version": VERSION,
            "files": self.files,
            "passed": self.passed,
            "count": sum(scan.layout.size for scan in scans),
            "mismatched": sum(scan.mismatches.count for scan in scans),
            "max_abs": max(scan.errors.max_abs for scan in scans),
            "normalised_l2": quotient(*(math.hypot(*side) for side in zip(*lengths, strict=True))),
            "verdict": {**self.focus.verdict.to_json(), "tensor": self.focus.name},
            "first_failing": failing and failing.name,
            "first_beyond_rounding": beyond and beyond.name,
            "only_actual": self.only_actual,
            "only_expected": self.only_expected,
            "skipped": self.skipped,
            "notes": self.notes,
            **(self.logits.to_json() if self.logits else {}),
            **({"calibration": self.calibration.to_json()} if self.calibration else {}),
            "tensors": [tensor.to_json() for tensor in self.tensors],
        }


def compare(request: Request, thorough: bool = True) -> Work[Report]:
    """One tensor that cannot be compared does not stop the rest; if none can, that is an error."""
    if request.bad and not request.good:
        raise InputError(_("calibrating needs at least one further output that is correct"))
    names = request.names
    roles = {"actual": request.actual, "expected": request.expected, "reference": request.reference}
    sources = request.sources
    report = Report(
        {role: source.name for role, source in roles.items() if source},
        [stopped(titled(label(source.name), note)) for source in sources for note in source.notes],
    )
    if request.tensor is None and not any(map(is_lone, (request.actual, request.expected))):
        report.only_actual, report.only_expected = (
            sorted(side.loaders.keys() - names, key=natural) for side in sources[:2]
        )
    logits_name = logits_among(names) if request.logits else None
    stages = 1 + request.logits + bool(request.good)
    share = 1 / stages / len(names)
    for done, name in enumerate(names):
        try:
            pair = request.pair(name)
            reference = reference_for(request, name, len(names) > 1, report)
            work = compare_pair(name, pair, request.settings, reference, thorough)
            report.tensors.append((yield from part(work, done * share, share)))
        except InputError as error:
            if len(names) == 1 or (name == names[-1] and not report.tensors):
                raise type(error)(titled(quoted(name), error) if name else error) from None
            if isinstance(error, EmptyError) and all(is_empty(side, name) for side in sources[:2]):
                report.notes.append(_("{name} is empty on both sides.").format(name=label(name)))
            else:
                report.skipped[name] = str(error)
    if logits_name is not None:
        report.logits = yield from part(logits_of(request, logits_name), 1 / stages, 1 / stages)
        report.tensors = [
            replace(each, verdict=together(each.verdict, report.logits))
            if each.name == logits_name
            else each
            for each in report.tensors
        ]
    if request.good:
        work_left = calibration_of(request, report.focus.name)
        report.calibration = yield from part(work_left, 1 - 1 / stages, 1 / stages)
    return report


def reference_for(request: Request, name: str, may_lack: bool, report: Report) -> Tensor | None:
    if request.reference and may_lack and name not in request.reference.loaders:
        report.notes.append(_("The reference has no {name}.").format(name=label(name)))
        return None
    return load(request.reference, name) if request.reference else None


def is_empty(source: Source, name: str) -> bool:
    try:
        return 0 in source.loaders[name]().shape
    except InputError as error:
        return isinstance(error, EmptyError)


def logits_among(names: list[str]) -> str:
    likely = names if len(names) == 1 else [name for name in names if "logits" in name.lower()]
    if len(likely) != 1:
        raise InputError(_("which tensor holds the logits? Compare it alone, or name it logits"))
    return likely[0]


def logits_of(request: Request, name: str) -> Work[LogitsReport]:
    pair, tally = request.pair(name), LogitsTally(request.settings.format)
    vocabulary = pair.shape[-1] if pair.shape else 1
    if vocabulary > MOST_TOKENS:
        message = _("a row has more than {most:,} logits: is the shape missing?")
        raise InputError(message.format(most=MOST_TOKENS))
    rows, targets = pair.size // vocabulary, None
    if request.targets:
        tokens = load(request.targets, "" if len(request.targets.loaders) == 1 else "targets")
        if tokens.layout.size != rows:
            message = _("there are {targets:,} targets for {rows:,} positions: give one for each")
            raise InputError(message.format(targets=tokens.layout.size, rows=rows))
        targets = tokens.native(...)
    for start, a, b in pair.native_blocks(least=vocabulary):
        own = slice(start // vocabulary, (start + len(a)) // vocabulary)
        a, b = a.reshape(-1, vocabulary), b.reshape(-1, vocabulary)
        tally.add(a, b, None if targets is None else targets[own])
        yield start / pair.size
    return tally.report()


def together(values: Verdict, report: LogitsReport) -> Verdict:
    """Either view may decide, unless the other says the opposite or has grounds for doubt."""
    logits, has_grounds = report.verdict, report.rows >= FEW_POSITIONS and report.errors.max_abs
    if logits.answer == CANNOT_TELL:
        return logits if values.answer == ROUNDING and has_grounds else values
    if logits.answer == values.answer:
        return values
    if values.answer == CANNOT_TELL:
        return logits
    doubt = _("Seen as numbers and seen as logits, they point different ways.")
    return Verdict(CANNOT_TELL, (doubt, *values.evidence, *logits.evidence))


def calibration_of(request: Request, name: str) -> Work[Calibration]:
    def pairs(sources: Sequence[Source]) -> list[tuple[str, Pair]]:
        try:
            return [(source.name, request.pair(name, source)) for source in sources]
        except InputError as error:
            raise InputError(
                _("an output to calibrate with: {error}").format(error=error)
            ) from None

    good, bad = pairs(request.good), pairs(request.bad)
    return calibrate(request.pair(name), good, bad, request.settings.equal_nan)
