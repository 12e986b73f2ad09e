"""Findings from a reference in higher precision. The more accurate side is the baseline."""

from collections.abc import Iterator

from floatlab.compare.findings import Finding, Weight, finding
from floatlab.compare.measure.accuracy import Accuracy
from floatlab.compare.measure.metrics import safe_ratio
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.precision import HIDDEN_NOISE
from floatlab.compare.measure.scan import Scan
from floatlab.floats.formats import BF16

LESS_ACCURATE = ("less accurate", "less accurate than its format")  # these fail a run, bug or not
_AS_ACCURATE, _SEVERAL, _FAR_WORSE = 1.5, 3.0, 30.0  # ratios of two errors against the reference
_ONE_ROUNDING = 0.21  # the normalised L2 error of rounding once, in epsilons
_FEW_VALUES = 8  # values


def reference_findings(pair: Pair, scan: Scan, accuracy: Accuracy) -> Iterator[Finding]:
    precision, format = pair.precision, pair.precision.format
    better, worse = sorted((accuracy.actual, accuracy.expected), key=lambda e: e.error_length)
    yield finding(
        "against the reference",
        Weight.CONTEXT,
        actual=accuracy.actual.normalised_l2,
        expected=accuracy.expected.normalised_l2,
        ratio=accuracy.ratio,
    )
    if scan.errors.error_length <= better.error_length / 4:
        if better.normalised_l2 > precision.noise:
            yield finding("far from the reference", Weight.CONTEXT)
        return
    is_expected = worse is accuracy.expected
    if better.normalised_l2 < format.epsilon / 20:
        yield finding("no yardstick", Weight.CONTEXT, format=format)
        # A deep network in 16 bits rounds several times as much as one operation does.
        times = worse.normalised_l2 / precision.noise
        if times > (_SEVERAL if format.bits >= 32 else 10) and not pair.is_integer:
            facts = {"is_expected": is_expected, "times": times, "format": format}
            yield finding("less accurate than its format", Weight.DOUBT, **facts)
        return
    # No result in a format can be asked to beat the reference, rounded to that format.
    yardstick = max(better.normalised_l2, _ONE_ROUNDING * format.epsilon)
    ratio = safe_ratio(worse.normalised_l2, yardstick)
    # An undeclared BF16 step would magnify the yardstick's error by the ratio of the two formats.
    hidden = max(HIDDEN_NOISE, yardstick * BF16.epsilon / format.epsilon)
    least = min(HIDDEN_NOISE, precision.ceiling) if pair.is_format_declared else hidden
    if ratio > _FAR_WORSE and worse.normalised_l2 > least:
        yield finding("far less accurate", Weight.SIGN, is_expected=is_expected)
    # Two orders of a wide sum can be far apart in accuracy, and so can a few values, by luck.
    is_slight = format.bits >= 32 and worse.normalised_l2 <= precision.noise
    if ratio > (_FAR_WORSE if is_slight or pair.size < _FEW_VALUES else _SEVERAL):
        yield finding("less accurate", Weight.DOUBT, is_expected=is_expected, times=ratio)
    elif (
        pair.size >= _FEW_VALUES
        and worse.error_length <= _AS_ACCURATE * better.error_length
        and worse.max_abs <= 2 * _AS_ACCURATE * better.max_abs
    ):
        yield finding("as accurate", Weight.BASELINE)
