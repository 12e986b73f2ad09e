"""Collects the findings on one pair of tensors, in the order in which they are reported."""

from collections.abc import Iterator

import numpy as np

from floatlab.compare.findings import Finding, Weight, finding
from floatlab.compare.findings.casts import block_findings, cast_findings, narrowing_finding
from floatlab.compare.findings.grids import grid_finding
from floatlab.compare.findings.patterns import pattern_finding
from floatlab.compare.findings.places import location_finding
from floatlab.compare.findings.reference import reference_findings
from floatlab.compare.findings.signs import bias_finding, truncation_finding
from floatlab.compare.findings.size import printing_finding, size_findings
from floatlab.compare.measure.accuracy import Accuracy
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.scan import Scan
from floatlab.floats.formats import BF16
from floatlab.readers.tensors import Tensor

_FEW_VALUES = 8  # values


@np.errstate(all="ignore")
def value_findings(
    pair: Pair, scan: Scan, reference: Tensor | None, accuracy: Accuracy | None
) -> list[Finding]:
    found = list(_special_values(pair, scan))
    by_reference = list(reference_findings(pair, scan, accuracy)) if accuracy else []
    if not scan.errors.max_abs:
        alike = (
            printing_finding(pair, scan) if pair.is_printed else finding("identical", Weight.PLAIN)
        )
        where = filter(None, [location_finding(pair, scan)])
        return [*found, *where, *[alike] * (not scan.unmatched.count), *by_reference]
    cast = block_findings(pair, scan, reference)
    cast = cast or (list(cast_findings(pair, scan, reference)) if reference else [])
    if any(each.weight in (Weight.PROOF, Weight.BASELINE) for each in cast):
        return [*found, *cast]  # each value has been checked against its own input
    causes = _causes(pair, scan)
    if pair.is_integer:
        return [*found, *cast, *causes, *_integer_findings(pair, scan), *by_reference]
    found += [*cast, *causes, *size_findings(pair, scan, causes)]
    if not pair.declared and pair.has_unequal_integers:
        found.append(finding("integers", Weight.DOUBT))
    if _may_be_quantised(found):
        found += filter(None, [grid_finding(pair, scan)])
    return [*found, *(by_reference or [finding("get a reference", Weight.ADVICE)])]


def _causes(pair: Pair, scan: Scan) -> list[Finding]:
    """The best explanation of the errors, if there is one, and then their location."""
    accounts = (
        ()
        if pair.is_complex
        else (narrowing_finding, truncation_finding, pattern_finding, bias_finding)
    )
    account = next(filter(None, (each(pair, scan) for each in accounts)), None)
    return list(filter(None, (account, location_finding(pair, scan))))


def _may_be_quantised(found: list[Finding]) -> bool:
    """Whether a quantiser could cause all the signs of a bug. It may only round a scale."""
    signs = [each for each in found if each.weight is Weight.SIGN]
    patterns = (each for each in signs if each.cause and each.cause != "row factors")
    return bool(signs) and all(abs(each.facts.get("factor", 1)) < BF16.epsilon for each in patterns)


def _special_values(pair: Pair, scan: Scan) -> Iterator[Finding]:
    if count := scan.unmatched.count:
        facts = {"count": count, "place": pair.layout.index(scan.unmatched.first)}
        if scan.overflows == count:
            yield finding("overflow", Weight.DOUBT, **facts)
        else:
            yield finding("unmatched", Weight.PROOF, **facts)
            yield finding("look for a NaN's source", Weight.CONTEXT)
    if scan.both_nan and not scan.tolerance.equal_nan:
        yield finding("both NaN", Weight.DOUBT, count=scan.both_nan)


def _integer_findings(pair: Pair, scan: Scan) -> Iterator[Finding]:
    differing = pair.sample.actual != pair.sample.expected
    # Two texts that a model generates agree at first, and then part for good.
    is_far = scan.errors.rms > 2 or scan.errors.largest <= 1
    if pair.size >= _FEW_VALUES and differing.mean() > 0.9 and differing.flat[0] and is_far:
        yield finding("unrelated integers", Weight.SIGN)
    yield finding("integers", Weight.DOUBT)
