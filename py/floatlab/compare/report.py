"""The comparison of two whole files, tensor by tensor, with one verdict and one outcome."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from floatlab.compare.calibration import Calibration, calibrate
from floatlab.compare.comparison import Comparison, compare_pair
from floatlab.compare.findings import Finding, Weight, finding
from floatlab.compare.findings.logits import logits_findings
from floatlab.compare.layers import Jump, largest_jump, with_inherited_errors
from floatlab.compare.logits import LogitsReport, LogitsTally
from floatlab.compare.measure.metrics import safe_ratio
from floatlab.compare.measure.pair import Pair
from floatlab.compare.request import (
    FailOn,
    Request,
    is_one_unnamed_array,
    load_tensor,
    natural_sort_key,
)
from floatlab.compare.verdict import BUG, ROUNDING, Verdict, judge
from floatlab.compare.work import Work, subtask
from floatlab.displayable import Displayable
from floatlab.errors import InputError, quoted
from floatlab.i18n import _, stopped, titled
from floatlab.readers.tensors import EmptyError, Source, Tensor, quoted_name

_JSON_VERSION = 1  # of the saved JSON
_MAX_TOKENS = 2**21


@dataclass
class Report(Displayable):
    """The comparison of every tensor of two sides."""

    files: dict[str, str]  # by role
    notes: list[str]
    fail_on: FailOn
    is_in_running_order: bool
    only_actual: list[str] = field(default_factory=list)
    only_expected: list[str] = field(default_factory=list)
    tensors: list[Comparison] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # why each could not be compared
    uncalibrated: list[str] = field(default_factory=list)  # why a good or bad file was left out
    logits: LogitsReport | None = None

    @property
    def is_matched(self) -> bool:
        """Whether every tensor is on both sides, and could be compared."""
        return not (self.only_actual or self.only_expected or self.skipped)

    @property
    def is_only_unmatched(self) -> bool:
        """Whether some tensors are unmatched, and all the others differ only by rounding."""
        return not self.is_matched and not self.first_beyond_rounding

    @property
    def is_partial(self) -> bool:
        return any(tensor.is_partial for tensor in self.tensors)

    @property
    def failures(self) -> list[str]:
        """The reasons for which the comparison as a whole fails."""
        names = {each.name for tensor in self.tensors for each in tensor.findings}
        by_verdict = self.fail_on != "tolerance"
        reasons = {
            "unmatched": not self.is_matched,
            "partial": self.is_partial,
            "tolerance": self.fail_on in ("any", "tolerance") and self.first_failing,
            "bug": by_verdict and self.verdict.answer == BUG,
            "less accurate": by_verdict and self.first_less_accurate,
            "nan": self.fail_on == "bug" and "both NaN" in names,
            "doubt": self.fail_on == "doubt" and self.verdict.answer not in (BUG, ROUNDING),
        }
        return [reason for reason, holds in reasons.items() if holds]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def first_failing(self) -> Comparison | None:
        return next((tensor for tensor in self.tensors if not tensor.passed), None)

    @property
    def first_beyond_rounding(self) -> Comparison | None:
        return next((each for each in self.tensors if each.verdict.answer != ROUNDING), None)

    @property
    def first_bug(self) -> Comparison | None:
        return next((tensor for tensor in self.tensors if tensor.verdict.answer == BUG), None)

    @property
    def first_less_accurate(self) -> Comparison | None:
        return next((tensor for tensor in self.tensors if tensor.is_less_accurate), None)

    @cached_property
    def jump(self) -> Jump | None:
        """The layer at which the error jumps most, up to the first bug."""
        end = self.tensors.index(self.first_bug) + 1 if self.first_bug else None
        return largest_jump(self.tensors[:end]) if self.is_in_running_order else None

    @cached_property
    def focus(self) -> Comparison:
        """The tensor to show first: the one where the error most likely starts."""
        return (
            (self.jump and self.jump.tensor)
            or self.first_bug
            or self.first_less_accurate
            or self.first_beyond_rounding
            or self.first_failing
            or max(self.tensors, key=lambda tensor: tensor.error)
        )

    @cached_property
    def verdict(self) -> Verdict:
        findings = () if self.is_only_unmatched else self.focus.findings
        return judge([*findings, *self._own_findings()])

    def _own_findings(self) -> Iterator[Finding]:
        if self.first_bug and self.first_bug is not self.focus:
            yield finding("bug further on", Weight.PROOF, name=self.first_bug.name)
        doubtful = sum(tensor.verdict.answer != ROUNDING for tensor in self.tensors)
        if doubtful > 1 and not self.is_in_running_order:
            yield finding("order unknown", Weight.CONTEXT)
        if not self.is_matched:
            yield finding("not matched", Weight.DOUBT)
        if self.is_partial:
            yield finding("partial", Weight.CONTEXT)

    @property
    def calibrated(self) -> Comparison:
        """The tensor whose calibration is shown: the focus, or else the best separated one."""

        def margin(tensor: Comparison) -> float:
            found = tensor.calibration
            return found.margins[1] or 1.0 if found and not found.refusal else 0.0

        return self.focus if margin(self.focus) else max([self.focus, *self.tensors], key=margin)

    @property
    def calibration(self) -> Calibration | None:
        return self.calibrated.calibration

    def to_json(self) -> dict[str, object]:
        scans = [tensor.scan for tensor in self.tensors]
        lengths = [(scan.errors.error_length, scan.errors.expected_length) for scan in scans]
        failing, beyond = self.first_failing, self.first_beyond_rounding
        calibration = self.calibration and {
            **self.calibration.to_json(),
            "tensor": self.calibrated.name,
        }
        return {
            "version": _JSON_VERSION,
            "files": self.files,
            "passed": self.passed,
            "failures": self.failures,
            "count": sum(scan.layout.size for scan in scans),
            "mismatched": sum(scan.mismatches.count for scan in scans),
            "max_abs": max(scan.errors.max_abs for scan in scans),
            "normalised_l2": safe_ratio(
                *(math.hypot(*side) for side in zip(*lengths, strict=True))
            ),
            "verdict": {**self.verdict.to_json(), "tensor": self.focus.name},
            "first_failing": failing and failing.name,
            "first_beyond_rounding": beyond and beyond.name,
            "only_actual": self.only_actual,
            "only_expected": self.only_expected,
            "skipped": self.skipped,
            "notes": [*self.notes, *self.uncalibrated],
            **(self.logits.to_json() if self.logits else {}),
            **({"calibration": calibration} if calibration else {}),
            "tensors": [tensor.to_json() for tensor in self.tensors],
        }


def compare(request: Request, thorough: bool = True) -> Work[Report]:
    """Compare all tensors. One that cannot be compared is skipped; if none can be, it raises."""
    if request.bad and not request.good:
        raise InputError(_("calibrating needs at least one further output that is correct"))
    names, report = request.names, _empty_report(request)
    logits_name = _logits_among(names) if request.logits else None
    stage = 1 / (1 + request.logits + bool(request.good))
    share = stage / len(names)
    for done, name in enumerate(names):
        try:
            pair = request.pair(name)
            reference = _reference_for(request, name, len(names) > 1, report)
            work = compare_pair(name, pair, request.settings, reference, thorough)
            report.tensors.append((yield from subtask(work, done * share, share)))
        except InputError as error:
            if len(names) == 1 or (name == names[-1] and not report.tensors):
                raise type(error)(titled(quoted(name), error) if name else error) from None
            sides = request.actual, request.expected
            if isinstance(error, EmptyError) and all(_is_empty(side, name) for side in sides):
                report.notes.append(
                    _("{name} is empty on both sides.").format(name=quoted_name(name))
                )
            else:
                report.skipped[name] = str(error)
    # Texts that agree have nothing to show.
    report.tensors = [
        x for x in report.tensors if x.name not in request.actual.texts
    ] or report.tensors
    stated = request.settings.format
    if not (stated and stated.bits >= 32):  # which rules a quantised model out
        report.tensors = with_inherited_errors(report.tensors, report.is_in_running_order)
    if logits_name is not None:
        logits = yield from subtask(_logits_of(request, logits_name), stage, stage)
        for at, tensor in enumerate(report.tensors):
            if tensor.name == logits_name:
                report.logits = replace(logits, value_findings=tensor.findings)
                report.tensors[at] = tensor.with_findings(*logits_findings(logits))
    if request.good:
        yield from subtask(_calibrate_each(request, report), 1 - stage, stage)
    return report


def _empty_report(request: Request) -> Report:
    roles = {"actual": request.actual, "expected": request.expected, "reference": request.reference}
    report = Report(
        {role: source.name for role, source in roles.items() if source},
        [
            stopped(titled(quoted_name(each.name), note))
            for each in request.sources
            for note in each.notes
        ],
        request.fail_on,
        request.is_in_running_order,
    )
    sides = request.actual, request.expected
    if request.tensor is None and not any(map(is_one_unnamed_array, sides)):
        report.only_actual, report.only_expected = (
            sorted(side.loaders.keys() - request.names, key=natural_sort_key) for side in sides
        )
    return report


def _calibrate_each(request: Request, report: Report) -> Work[None]:
    """Calibrate each tensor on the files that have it, and report the files that fit none."""
    sources, share = [*request.good, *request.bad], 1 / len(report.tensors)
    used, misfits = set[int](), dict[int, InputError]()
    for at, tensor in enumerate(report.tensors):
        good, bad = list[tuple[str, Pair]](), list[tuple[str, Pair]]()
        for number, source in enumerate(sources):
            try:
                named = source.name, request.pair(tensor.name, source)
            except InputError as error:
                misfits.setdefault(number, error)
            else:
                (good if number < len(request.good) else bad).append(named)
                used.add(number)
        if good:
            work = calibrate(request.pair(tensor.name), good, bad, tensor.scan.tolerance.equal_nan)
            found = yield from subtask(work, at * share, share)
            report.tensors[at] = replace(tensor, calibration=found)
    message = _("{file} is left out of the calibration: {reason}")
    report.uncalibrated = [
        message.format(file=quoted_name(sources[number].name), reason=misfits[number])
        for number in sorted(misfits.keys() - used)
    ]


def _reference_for(request: Request, name: str, may_lack: bool, report: Report) -> Tensor | None:
    if request.reference and may_lack and name not in request.reference.loaders:
        report.notes.append(_("The reference has no {name}.").format(name=quoted_name(name)))
        return None
    return load_tensor(request.reference, name) if request.reference else None


def _is_empty(source: Source, name: str) -> bool:
    try:
        return 0 in source.loaders[name]().shape
    except InputError as error:
        return isinstance(error, EmptyError)


def _logits_among(names: list[str]) -> str:
    likely = names if len(names) == 1 else [name for name in names if "logits" in name.lower()]
    if len(likely) != 1:
        raise InputError(_("which tensor holds the logits? Compare it alone, or name it logits"))
    return likely[0]


def _logits_of(request: Request, name: str) -> Work[LogitsReport]:
    pair, tally = request.pair(name), LogitsTally(request.settings.format)
    vocabulary = pair.shape[-1] if pair.shape else 1
    if vocabulary > _MAX_TOKENS:
        message = _("a row has more than {most:,} logits: is the shape missing?")
        raise InputError(message.format(most=_MAX_TOKENS))
    rows, targets = pair.size // vocabulary, None
    if request.targets:
        tokens = load_tensor(
            request.targets, "" if len(request.targets.loaders) == 1 else "targets"
        )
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
