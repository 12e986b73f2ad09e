"""Weighs what a scan found. A wrong answer is far worse than "cannot tell", so doubt wins."""

from dataclasses import dataclass

import numpy as np

from floatlab.compare.causes import FEW_ROWS, Cause
from floatlab.compare.metrics import Errors, quotient
from floatlab.compare.pair import Pair
from floatlab.compare.sample import Precision, median, root_mean_square
from floatlab.compare.scan import HIDDEN_NOISE, Scan
from floatlab.compare.verdict import BUG, CANNOT_TELL, ROUNDING, Verdict, verdict
from floatlab.floats.arrays import Array
from floatlab.floats.formats import BF16, E4M3, FP16, FP32
from floatlab.floats.rounding import round_to
from floatlab.floats.text import brief
from floatlab.i18n import _, ngettext

GROSS = 0.5  # a relative error that not even 3-bit quantisation makes
FEW = 8  # values
LEGIBLE = 2e-3  # a printout that blurs its values by more could hide too much
AS_ACCURATE, FAR_WORSE = 1.5, 30.0  # ratios of two errors against a reference


@dataclass(frozen=True)
class Accuracy:
    """Each side's error against the same computation in higher precision."""

    actual: Errors
    expected: Errors

    @property
    def ratio(self) -> float:
        lengths = self.actual.error_length, self.expected.error_length
        return quotient(*lengths) if any(lengths) else 1.0

    def to_json(self) -> dict[str, object]:
        sides = {"actual": self.actual.to_json(), "expected": self.expected.to_json()}
        return {**sides, "ratio": self.ratio}


def judge(pair: Pair, scan: Scan, causes: list[Cause], accuracy: Accuracy | None) -> Verdict:
    found = on_values(pair, scan, causes)
    if accuracy and scan.errors.max_abs and not (scan.unmatched.count or pair.is_whole):
        found = on_accuracy(pair, scan, causes, accuracy, found)
    if scan.both_nan and not scan.tolerance.equal_nan and found.answer == ROUNDING:
        message = ngettext(
            "Both sides are NaN at {count:,} place, where nothing can be compared.",
            "Both sides are NaN at {count:,} places, where nothing can be compared.",
            scan.both_nan,
        )
        return verdict(CANNOT_TELL, message.format(count=scan.both_nan), *found.evidence)
    return found


def on_values(pair: Pair, scan: Scan, causes: list[Cause]) -> Verdict:
    named, kinds = [cause.sentence for cause in causes], {cause.kind for cause in causes}
    if scan.unmatched.count:
        return on_unmatched(pair, scan, named)
    if not scan.errors.max_abs:
        return (
            on_printing(pair, scan)
            if pair.is_printed
            else verdict(ROUNDING, _("No value differs."))
        )
    proven = any(cause.proves_bug for cause in causes)
    if pair.is_whole:
        return on_integers(pair, scan, named, proven)
    if proven:
        return verdict(
            BUG, *named, _("Rounding does not make errors like that."), size_of(pair, scan)
        )
    if pair.is_printed and scan.peak <= pair.precision.format.epsilon and not is_legible(pair):
        return on_printing(pair, scan)
    if is_residue(pair, scan):
        message = _(
            "The values are small, and could be what is left when sums cancel. Rounding can make "
            "such values wholly different, so compare the terms, or give a reference."
        )
        return verdict(CANNOT_TELL, *named, message)
    if is_calm(pair, scan, kinds):
        if pair.is_printed and not (scan.peak and is_legible(pair)):
            return on_printing(pair, scan)
        calm = _("No value stands out, so any bug here is no larger than the rounding.")
        is_blurred = pair.is_printed and scan.errors.normalised_l2 > pair.precision.noise
        printing = _("The rest is what printing so few digits does.") * is_blurred
        return verdict(ROUNDING, *named, size_of(pair, scan), printing, calm)
    excuses = {"stalled", "grid", "masks", *["offset"] * (pair.height < FEW_ROWS)}
    if not kinds & excuses and (bug := as_outliers(pair, scan) or as_gross(pair, scan)):
        return verdict(BUG, *named, *bug)
    return verdict(CANNOT_TELL, *named, *doubts(pair, scan))


def on_unmatched(pair: Pair, scan: Scan, named: list[str]) -> Verdict:
    count, place = scan.unmatched.count, pair.layout.index(scan.unmatched.first)
    if scan.overflows == count:
        message = ngettext(
            "{count:,} value, at {place}, is huge on one side and not finite on the other: "
            "an overflow, or two ways of writing a mask.",
            "{count:,} values, the first at {place}, are huge on one side and not finite on the "
            "other: an overflow, or two ways of writing a mask.",
            count,
        )
        return verdict(CANNOT_TELL, message.format(count=count, place=place), *named)
    message = ngettext(
        "{count:,} NaN or infinity, at {place}, is not matched on the other side.",
        "{count:,} NaNs or infinities, the first at {place}, are not matched on the other side.",
        count,
    )
    advice = _("Look for an overflow, a division by 0 or memory that was never written.")
    return verdict(BUG, message.format(count=count, place=place), *named, advice)


def on_integers(pair: Pair, scan: Scan, named: list[str], proven: bool) -> Verdict:
    differing = pair.sample.actual != pair.sample.expected
    # Two texts that a model generates agree at first, and then part for good.
    unrelated = bool(pair.size >= FEW and differing.mean() > 0.9 and differing.flat[0])
    if proven or (unrelated and scan.errors.rms > 2):
        return verdict(
            BUG, *named, _("These are whole numbers, and nearly all of them differ.") * unrelated
        )
    message = _(
        "Whole numbers do not round: if integer arithmetic made these, any difference is a bug. "
        "If an argmax, a threshold or a quantiser did, compare the floats that went into it."
    )
    return verdict(CANNOT_TELL, message, *named)


def blur_of(pair: Pair) -> float:
    """How much of the values printing has hidden."""
    sizes = abs(pair.sample.expected[pair.sample.telling])
    top = float(sizes.max(initial=0.0)) or 1.0
    return quotient(root_mean_square(pair.blur(sizes) / top), root_mean_square(sizes / top))


def is_legible(pair: Pair) -> bool:
    return blur_of(pair) <= max(LEGIBLE, pair.precision.noise)


def on_printing(pair: Pair, scan: Scan) -> Verdict:
    if blur_of(pair) < pair.precision.noise:
        return verdict(ROUNDING, _("The values agree as far as their printed digits can show."))
    first, second = pair.actual.printing, pair.expected.printing
    printed_alike = first and second and first.decimals == second.decimals
    # A much smaller error would seldom carry a value over to the next last digit.
    if printed_alike and scan.errors.normalised_l2 > blur_of(pair) / 8:
        message = _("They differ in the last printed digit: save the arrays, or print more.")
        return verdict(CANNOT_TELL, message)
    message = _(
        "The values agree as far as their printed digits can show, which is to about {blur} of "
        "their size. To see further, save the arrays or print more digits."
    )
    answer = ROUNDING if is_legible(pair) else CANNOT_TELL
    return verdict(answer, message.format(blur=brief(min(blur_of(pair), 1), 1)))


def level(pair: Pair, scan: Scan) -> float:
    """The error as a whole, by whichever measure makes it largest."""
    overall = 0.0 if pair.is_printed else scan.errors.normalised_l2
    return max(pair.usual_error, scan.spread, overall)


def is_calm(pair: Pair, scan: Scan, kinds: set[str]) -> bool:
    if scan.strays.count:
        return False
    if kinds & {"rounded", "truncated"}:
        return True
    return level(pair, scan) <= pair.precision.noise and not (
        kinds & {"factor", "offset", "bias"} and pair.height >= FEW_ROWS
    )


def is_residue(pair: Pair, scan: Scan) -> bool:
    """Where sums cancel, all that remains is their rounding errors: small, and of few digits."""
    errors, sample, precision = scan.errors, pair.sample, pair.precision
    if errors.normalised_l2 < HIDDEN_NOISE or precision.format.bits == 8:
        return False
    largest = max(errors.largest, errors.max_abs)
    coarsest = precision if precision.format.bits <= 32 else Precision(FP32, "dtype")
    small = largest <= 1e4 * coarsest.format.epsilon

    def has_few_digits(values: Array) -> bool:
        fractions = np.frexp(values[sample.telling & (values != 0)])[0]
        return bool(median(round_to(fractions, E4M3) == fractions))

    return (
        ((small or largest < 0.5) and any(map(has_few_digits, (sample.actual, sample.expected))))
        or (small and errors.largest < errors.max_abs / 100)
        or (largest <= 8 * coarsest.noise and pair.usual_error > GROSS)
    )


def size_of(pair: Pair, scan: Scan) -> str:
    precision = pair.precision
    message = {
        "user": _(
            "The normalised L2 error is {error}; up to {noise} is plain rounding in {format}."
        ),
        "dtype": _(
            "The normalised L2 error is {error}; up to {noise} is plain rounding in {format}."
        ),
        "values": _(
            "The normalised L2 error is {error}. One side's values all fit {format}, whatever "
            "they are stored as, and there up to {noise} is plain rounding."
        ),
        "digits": _(
            "The normalised L2 error is {error}. One side has no more digits than {format}, "
            "where up to {noise} is plain rounding."
        ),
    }[precision.known_from]
    error, noise = brief(scan.errors.normalised_l2, 2), brief(precision.noise, 2)
    return message.format(error=error, noise=noise, format=precision.format.label)


def stand_out(pair: Pair, count: int, first: int, beyond: float) -> str:
    message = ngettext(
        "{count:,} value, at {place}, is off by more than {beyond} of the size of those around it, "
        "where most {rest}.",
        "{count:,} values, the first at {place}, are off by more than {beyond} of the size of "
        "those around them, where most {rest}.",
        count,
    )
    rest = _("agree to {error}").format(error=brief(pair.usual_error, 1))
    return message.format(
        count=count,
        place=pair.layout.index(first),
        beyond=brief(beyond, 1),
        rest=rest if pair.usual_error else _("agree exactly"),
    )


def as_outliers(pair: Pair, scan: Scan) -> list[str]:
    """Some values are wild, and not as the thin end of a long tail of lesser errors."""
    wild = scan.wild
    if pair.size < 3 or not wild.count or 3 * wild.count <= scan.strays.count:
        return []
    return [
        stand_out(pair, wild.count, wild.first, scan.wild_from),
        _("Rounding does that only through a jump, such as an argmax or a choice of expert."),
    ]


def as_gross(pair: Pair, scan: Scan) -> list[str]:
    error = max(pair.usual_error, min(scan.errors.normalised_l2, scan.spread))
    if pair.size < FEW or error <= min(GROSS, pair.precision.ceiling if pair.is_told else GROSS):
        return []
    if error > GROSS:
        return [_("The errors are as large as the values, all over."), size_of(pair, scan)]
    message = _("Only a very long sum or an ill-conditioned problem loses that much by rounding.")
    return [size_of(pair, scan), message] if pair.precision.known_from == "user" else []


def doubts(pair: Pair, scan: Scan) -> list[str]:
    """Why neither answer is safe, and what would settle it."""
    precision, strays, error = pair.precision, scan.strays, level(pair, scan)
    facts = [size_of(pair, scan)]
    if strays.count and pair.usual_error <= precision.noise:
        facts.insert(0, stand_out(pair, strays.count, strays.first, scan.stray_from))
    if pair.size < FEW and error > precision.noise:
        why = _("With so few values, one sum that cancels could do that, and so could a bug.")
    elif precision.known_from != "user" and max(error, scan.peak / 5) > precision.ceiling:
        narrower = (
            f.label for f in (FP32, FP16, BF16) if error <= 1.5 * Precision(f, "user").noise
        )
        message = _(
            "A step in {narrower}, a very long sum or an ill-conditioned problem would explain it. "
            "If there is none, that is a bug: give {format} as the format to say so."
        )
        label = next((name for name in narrower if name != precision.format.label), None)
        why = message.format(format=precision.format.label, narrower=label or _("8 bits or fewer"))
    elif precision.known_from != "user" and precision.format.bits >= 32:
        why = _(
            "Long sums, cancellation, many layers or a step in a narrower format can do that, "
            "and so can a small bug."
        )
    else:
        why = _("Long sums, cancellation or many layers can do that, and so can a small bug.")
    return [*facts, why, _("A reference in higher precision would help to settle it.")]


def on_accuracy(
    pair: Pair, scan: Scan, causes: list[Cause], accuracy: Accuracy, found: Verdict
) -> Verdict:
    """Expected shows how much error this very computation makes by rounding."""
    sides, precision = (accuracy.actual, accuracy.expected), pair.precision
    better, worse = sorted(sides, key=lambda errors: errors.error_length)
    ratio = quotient(worse.error_length, better.error_length)
    measured = _(
        "Against the reference, the normalised L2 error is {actual} for actual and {expected} for "
        "expected: a ratio of {ratio}."
    ).format(
        actual=brief(accuracy.actual.normalised_l2, 2),
        expected=brief(accuracy.expected.normalised_l2, 2),
        ratio=brief(accuracy.ratio, 2),
    )
    known = [line for line in found.evidence if line != doubts(pair, scan)[-1]]
    if better.normalised_l2 < precision.format.epsilon / 20:
        why = _("One side is more precise than {format}, so it is no yardstick for the other.")
        return verdict(found.answer, *known, measured, why.format(format=precision.format.label))
    is_off = better.normalised_l2 > GROSS and found.answer == BUG
    if is_off or scan.errors.error_length < better.error_length / 4:
        why = _("Both sides are far from the reference, compared with how they differ.")
        return verdict(
            found.answer, *known, measured, why * (better.normalised_l2 > precision.noise)
        )
    # An undeclared BF16 step would magnify the yardstick's error by the ratio of the two formats.
    hidden = 0 if pair.is_told else better.normalised_l2 * BF16.epsilon / precision.format.epsilon
    least = max(hidden, min(HIDDEN_NOISE, precision.ceiling) if pair.is_told else HIDDEN_NOISE)
    if ratio > FAR_WORSE and worse.normalised_l2 > least:
        message = _("{side} is far less accurate: a bug, or a method that throws digits away.")
        side = _("Actual") if worse is accuracy.actual else _("Expected")
        return verdict(BUG, measured, message.format(side=side), *known * (found.answer == BUG))
    if (
        pair.size >= FEW
        and ratio <= AS_ACCURATE
        and worse.max_abs <= 2 * AS_ACCURATE * better.max_abs
    ):
        equal = _("The two sides are about equally accurate, at their worst values too.")
        if found.answer == ROUNDING:
            return verdict(ROUNDING, measured, equal, *known)
        if found.answer == CANNOT_TELL and not (causes or scan.wild.count):
            return verdict(ROUNDING, measured, equal)
        return verdict(CANNOT_TELL, measured, equal, *(cause.sentence for cause in causes))
    if found.answer == ROUNDING and pair.size >= FEW and precision.format.bits < 32 and ratio > 3:
        why = _("A less accurate method could do that, and so could a small bug.")
        return verdict(CANNOT_TELL, measured, why)
    return verdict(found.answer, *known, measured)
