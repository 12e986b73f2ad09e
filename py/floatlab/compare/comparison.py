"""The comparison of one pair of tensors."""

from dataclasses import dataclass, replace
from functools import cached_property

from floatlab.compare.calibration import Calibration
from floatlab.compare.findings import Finding
from floatlab.compare.findings.reference import LESS_ACCURATE
from floatlab.compare.findings.values import value_findings
from floatlab.compare.measure.accuracy import Accuracy, accuracy_of, aligned_reference
from floatlab.compare.measure.charts import Charts
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.scan import ElementError, Scan
from floatlab.compare.measure.tolerance import Settings
from floatlab.compare.verdict import ROUNDING, Verdict, judge
from floatlab.compare.words.evidence import sentence
from floatlab.compare.work import Work, subtask
from floatlab.displayable import Displayable
from floatlab.errors import InputError
from floatlab.floats.formats import Format
from floatlab.i18n import _
from floatlab.readers.tensors import Tensor


@dataclass(frozen=True, eq=False)
class Comparison(Displayable):
    """Measurements and findings. It keeps no tensor, so many layers need the memory of one."""

    name: str
    dtypes: tuple[str, str]
    formats: tuple[Format | None, Format | None]
    precision: Format  # that it was judged in
    is_partial: bool  # a printout left values out
    scan: Scan
    findings: tuple[Finding, ...]
    accuracy: Accuracy | None
    charts: Charts | None
    unused_format: Format | None  # the values fit it, and it would change the tolerances
    calibration: Calibration | None = None

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.findings)

    @property
    def error(self) -> float:
        return self.scan.errors.normalised_l2

    def with_findings(self, *more: Finding) -> "Comparison":
        return replace(self, findings=(*self.findings, *more))

    @property
    def passed(self) -> bool:
        return not self.scan.mismatches.count

    @property
    def is_less_accurate(self) -> bool:
        """Whether a reference shows that one side is several times less accurate."""
        return any(each.name in LESS_ACCURATE for each in self.findings)

    @property
    def is_identical(self) -> bool:
        return not self.scan.errors.max_abs and self.verdict.answer == ROUNDING

    def element_json(self, element: ElementError) -> dict[str, object]:
        return {
            "index": self.scan.layout.index(element.place),
            "actual": _json_number(element.actual),
            "expected": _json_number(element.expected),
            "gap": element.gap,
        }

    def to_json(self) -> dict[str, object]:
        scan, tolerance, mismatches = self.scan, self.scan.tolerance, self.scan.mismatches
        first, last = (
            scan.layout.index(place) if mismatches.count else None
            for place in (mismatches.first, mismatches.last)
        )
        return {
            "name": self.name,
            "shape": scan.layout.shape,
            "dtypes": dict(zip(("actual", "expected"), self.dtypes, strict=True)),
            "rule": tolerance.rule.name,
            "rtol": tolerance.rtol,
            "atol": tolerance.atol,
            "passed": self.passed,
            "count": scan.layout.size,
            "mismatched": mismatches.count,
            "first_mismatch": first,
            "last_mismatch": last,
            "nan_mismatched": scan.nan_mismatches,
            "inf_mismatched": scan.inf_mismatches,
            "nan_on_both_sides": scan.both_nan,
            **scan.errors.to_json(),
            "worst": list(map(self.element_json, scan.worst)),
            "verdict": self.verdict.to_json(),
            "causes": [
                {"kind": f.cause, "sentence": sentence(f)} for f in self.findings if f.cause
            ],
            **({"calibration": self.calibration.to_json()} if self.calibration else {}),
            **({"reference": self.accuracy.to_json()} if self.accuracy else {}),
            **(self.charts.to_json() if self.charts else {}),
        }


def _json_number(value: complex) -> object:
    return [value.real, value.imag] if isinstance(value, complex) else value


def compare_pair(
    name: str,
    pair: Pair,
    settings: Settings,
    reference: Tensor | None = None,
    thorough: bool = True,
) -> Work[Comparison]:
    """Compare one pair. With `thorough` false it skips the charts, and is four times faster."""
    tolerance, share = settings.tolerance_for(pair), 0.75 if reference else 1.0
    reference = reference and aligned_reference(pair, reference)
    accuracy = (
        (yield from subtask(accuracy_of(pair, reference), 0, 1 - share)) if reference else None
    )
    scan, charts = Scan(pair, tolerance, thorough), Charts(pair, tolerance) if thorough else None
    for block in pair.blocks():
        failing, scaled = scan.add(pair, block)
        if charts:
            charts.add(block, failing, scaled)
        yield 1 - share + share * block.start / pair.size
    if accuracy and 2 * accuracy.expected.count < scan.errors.count:
        raise InputError(_("the reference is NaN or infinite where most of the outputs are not"))
    findings = tuple(value_findings(pair, scan, reference, accuracy))
    if charts:
        charts.keep_dots(pair, [each.place for each in scan.worst])
    pair.release()
    fitting = pair.precision.format if pair.precision.known_from == "values" else None
    is_unused = (
        fitting and replace(settings, format=fitting).tolerance_for(pair).rtol > tolerance.rtol
    )
    return Comparison(
        name,
        (pair.actual.dtype, pair.expected.dtype),
        (pair.actual.format, pair.expected.format),
        pair.precision.format,
        pair.actual.is_partial or pair.expected.is_partial,
        scan,
        findings,
        accuracy,
        charts,
        fitting if is_unused else None,
    )
