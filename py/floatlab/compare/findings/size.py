"""Findings on the size of the errors, and on outliers among them."""

from collections.abc import Iterator

import numpy as np

from floatlab.compare.findings import Finding, Weight, finding
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.precision import HIDDEN_NOISE, Precision
from floatlab.compare.measure.sample import lower_median
from floatlab.compare.measure.scan import Locations, Scan
from floatlab.floats.arrays import Array
from floatlab.floats.formats import BF16, E4M3, FP16, FP32
from floatlab.floats.rounding import round_to

_GROSS = 0.5  # a relative error that not even 3-bit quantisation makes
# With so few values, cancellation alone could make most errors large, or all of them gross.
_FEW_VALUES, _VERY_FEW_VALUES = 8, 4
_LEGIBLE = 2e-3  # a printout with a larger relative error could hide a bug


def size_findings(pair: Pair, scan: Scan, causes: list[Finding]) -> Iterator[Finding]:
    precision, error = pair.precision, scan.errors.normalised_l2
    is_plain = not scan.outliers.count and (
        _level(pair, scan) <= precision.noise or any(c.weight is Weight.PLAIN for c in causes)
    )
    if is_plain and pair.is_printed and not (scan.peak and _is_legible(pair)):
        yield printing_finding(pair, scan)
        return
    facts = {"error": error, "noise": precision.noise, "format": precision.format}
    size = finding(f"size, by {precision.known_from}", Weight.CONTEXT, **facts)
    if any(each.weight in (Weight.PROOF, Weight.SIGN) for each in causes):  # which says more
        yield size
        return
    if _is_residue(pair, scan):
        yield finding("residue", Weight.EXCESS)
        return
    if outliers := _outliers(pair, scan):
        yield from outliers
    elif scan.outliers.count and pair.usual_error <= precision.noise:
        yield _outlier_finding(pair, scan.outliers, scan.outlier_threshold, Weight.EXCESS)
    yield size
    if is_plain:
        if pair.is_printed and error > precision.noise:
            yield finding("the rest is printing", Weight.PLAIN)
        yield finding("plain", Weight.PLAIN)
    else:
        yield _gross(pair, scan) or _excess(pair, scan)


def printing_finding(pair: Pair, scan: Scan) -> Finding:
    """The finding for values that agree as far as their printed digits can show."""
    blur, first, second = pair.printing_error_share, pair.actual.printing, pair.expected.printing
    if blur < pair.precision.noise:
        return finding("agree as printed", Weight.PLAIN)
    printed_alike = first and second and first.decimals == second.decimals
    # A much smaller error would seldom carry a value over to the next last digit.
    if printed_alike and scan.errors.normalised_l2 > blur / 8:
        return finding("last digit", Weight.DOUBT)
    weight = Weight.PLAIN if _is_legible(pair) else Weight.DOUBT
    return finding("agree to few digits", weight, blur=min(blur, 1.0))


def _is_residue(pair: Pair, scan: Scan) -> bool:
    """Whether the values look like what cancellation leaves: small, and with few digits."""
    errors, sample, precision = scan.errors, pair.sample, pair.precision
    if errors.normalised_l2 < HIDDEN_NOISE or precision.format.bits <= 8:
        return False
    largest = max(errors.largest, errors.max_abs)
    coarsest = precision if precision.format.bits <= 32 else Precision(FP32, "dtype")
    small = largest <= min(1e4 * coarsest.format.epsilon, 0.5)

    def has_few_digits(values: Array) -> bool:
        fractions = np.frexp(values[sample.valid & (values != 0)])[0]
        return bool(lower_median(round_to(fractions, E4M3) == fractions))

    return (
        (largest < 0.5 and any(map(has_few_digits, (sample.actual, sample.expected))))
        or (small and errors.largest < errors.max_abs / 100)
        or (largest <= 8 * coarsest.noise and pair.usual_error > _GROSS)
    )


def _is_legible(pair: Pair) -> bool:
    return pair.printing_error_share <= max(_LEGIBLE, pair.precision.noise)


def _level(pair: Pair, scan: Scan) -> float:
    """The overall error, by whichever measure makes it largest."""
    overall = 0.0 if pair.is_printed else scan.errors.normalised_l2
    return max(pair.usual_error, scan.spread, overall)


def _outlier_finding(pair: Pair, spots: Locations, beyond: float, weight: Weight) -> Finding:
    where = {"count": spots.count, "place": pair.layout.index(spots.first)}
    if pair.background_error < pair.usual_error:
        return finding("two kinds", weight, **where, beyond=beyond, rest=pair.background_error)
    return finding("stand out", weight, **where, beyond=beyond, rest=pair.usual_error)


def _outliers(pair: Pair, scan: Scan) -> list[Finding]:
    """Findings on extreme errors, unless they are just the tail of many smaller outliers."""
    if pair.size < 3 or 3 * scan.extremes.count <= scan.outliers.count:
        return []
    standing_out = _outlier_finding(pair, scan.extremes, scan.extreme_threshold, Weight.SIGN)
    return [standing_out, finding("only by a jump", Weight.SIGN)]


def _gross(pair: Pair, scan: Scan) -> Finding | None:
    overall = scan.errors.normalised_l2
    error = max(pair.usual_error, min(overall, scan.spread))
    if pair.size >= _VERY_FEW_VALUES and min(error, overall) > _GROSS:
        return finding("gross", Weight.SIGN)
    if (
        pair.size >= _FEW_VALUES
        and pair.is_format_declared
        and pair.precision.ceiling < min(error, overall)
    ):
        return finding("above the ceiling", Weight.SIGN)
    return None


def _excess(pair: Pair, scan: Scan) -> Finding:
    """The innocent explanations for errors of this size."""
    precision, error = pair.precision, _level(pair, scan)
    if pair.block_format:
        return finding("block format", Weight.EXCESS, format=pair.block_format)
    if pair.size < _FEW_VALUES and error > precision.noise:
        return finding("few values", Weight.EXCESS)
    if not pair.is_format_declared and max(error, scan.peak / 5) > precision.ceiling:
        enough = (f for f in (FP32, FP16, BF16) if error <= 1.5 * Precision(f, "user").noise)
        narrower = next((format for format in enough if format is not precision.format), None)
        return finding("narrower step", Weight.EXCESS, format=precision.format, narrower=narrower)
    may_be_narrower = not pair.is_format_declared and precision.format.bits >= 32
    return finding(
        "long sums or a narrower step" if may_be_narrower else "long sums", Weight.EXCESS
    )
