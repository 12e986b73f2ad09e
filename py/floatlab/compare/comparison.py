"""All that is known about one pair of tensors."""

from dataclasses import dataclass, replace
from typing import Any

from floatlab.compare.causes import Cause, causes_of
from floatlab.compare.charts import Charts
from floatlab.compare.judge import Accuracy, judge
from floatlab.compare.metrics import Errors
from floatlab.compare.pair import Pair
from floatlab.compare.scan import Offender, Scan, Settings
from floatlab.compare.verdict import ROUNDING, Verdict
from floatlab.compare.work import Work, part
from floatlab.errors import InputError
from floatlab.floats.formats import Format
from floatlab.i18n import _
from floatlab.readers.tensors import FORMAT_OF_DTYPE, Tensor


@dataclass(frozen=True, eq=False)
class Comparison:
    """It keeps no tensor, so a dump of many layers needs the memory of one."""

    name: str
    dtypes: tuple[str, str]
    scan: Scan
    causes: list[Cause]
    verdict: Verdict
    accuracy: Accuracy | None
    charts: Charts | None
    unused_format: Format | None  # the values fit it, and it would change the tolerances

    @property
    def passed(self) -> bool:
        return not self.scan.mismatches.count

    @property
    def is_identical(self) -> bool:
        return not self.scan.errors.max_abs and self.verdict.answer == ROUNDING

    @property
    def formats(self) -> list[Format | None]:
        return [FORMAT_OF_DTYPE.get(dtype) for dtype in self.dtypes]

    def offender_json(self, offender: Offender) -> dict[str, Any]:
        return {
            "index": self.scan.layout.index(offender.place),
            "actual": offender.actual,
            "expected": offender.expected,
            "gap": offender.gap,
        }

    def to_json(self) -> dict[str, Any]:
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
            "worst": list(map(self.offender_json, scan.worst)),
            "verdict": self.verdict.to_json(),
            "causes": [{"kind": cause.kind, "sentence": cause.sentence} for cause in self.causes],
            **({"reference": self.accuracy.to_json()} if self.accuracy else {}),
            **(self.charts.to_json() if self.charts else {}),
        }


def errors_of(pair: Pair) -> Work[Errors]:
    errors = Errors()
    for block in pair.blocks():
        errors.add_gaps(block.gaps, block.sizes)
        yield block.start / pair.size
    return errors


def accuracy_of(pair: Pair, reference: Tensor) -> Work[Accuracy]:
    try:
        pairs = [Pair(side, reference, xp=pair.xp) for side in (pair.actual, pair.expected)]
    except InputError as error:
        raise InputError(_("the reference: {error}").format(error=error)) from None
    actual = yield from part(errors_of(pairs[0]), 0, 0.5)
    expected = yield from part(errors_of(pairs[1]), 0.5, 0.5)
    return Accuracy(actual, expected)


def compare_pair(
    name: str,
    pair: Pair,
    settings: Settings,
    reference: Tensor | None = None,
    thorough: bool = True,
) -> Work[Comparison]:
    """Without `thorough` it finds only what the verdict needs, in a quarter of the time."""
    tolerance, share = settings.tolerance_for(pair), 0.75 if reference else 1.0
    accuracy = (yield from part(accuracy_of(pair, reference), 0, 1 - share)) if reference else None
    scan, charts = Scan(pair, tolerance, thorough), Charts(pair, tolerance) if thorough else None
    for block in pair.blocks():
        failing, scaled = scan.add(pair, block)
        if charts:
            charts.add(block, failing, scaled)
        yield 1 - share + share * block.start / pair.size
    causes = causes_of(pair, scan)
    verdict = judge(pair, scan, causes, accuracy)
    pair.release()
    dtypes = pair.actual.dtype, pair.expected.dtype
    fitting = pair.precision.format if pair.precision.known_from == "values" else None
    is_unused = (
        fitting and replace(settings, format=fitting).tolerance_for(pair).rtol > tolerance.rtol
    )
    unused_format = fitting if is_unused else None
    return Comparison(name, dtypes, scan, causes, verdict, accuracy, charts, unused_format)
