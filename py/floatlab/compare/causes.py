"""The usual causes of a difference, each recognised by the mark that it leaves."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from floatlab.compare.pair import Pair
from floatlab.compare.sample import MASK, median, root_mean_square
from floatlab.compare.scan import Scan, Spots
from floatlab.floats.arrays import Array
from floatlab.floats.formats import FP16, TF32
from floatlab.floats.rounding import round_to, step_at
from floatlab.floats.text import brief
from floatlab.i18n import _, ngettext

FEW_ROWS = 8
MOST_RANK = 8
SHIFTS = (1, -1, 2, -2, 3, -3, 4, -4)


@dataclass(frozen=True)
class Cause:
    kind: str
    sentence: str
    proves_bug: bool = False  # if not, rounding can leave the same mark


def causes_of(pair: Pair, scan: Scan) -> list[Cause]:
    """The best account of the values, if there is one, and then where the errors lie."""
    with np.errstate(all="ignore"):
        accounts = (account(pair, scan) for account in ACCOUNTS)
        found = next(filter(None, accounts), None) if scan.errors.max_abs else None
        place = unwritten(pair, scan) or confined(pair, scan)
        return [each for each in (found, place, on_grid(pair, scan)) if each]


def narrowed(pair: Pair, scan: Scan) -> Cause | None:
    """One side is the other, rounded or cut: in the sample, and where they differ most."""
    (first, second), sample = pair.precisions, pair.sample
    if not (first and second) or first.format.fraction_bits == second.format.fraction_bits:
        return None
    a = np.append(sample.actual, [each.actual for each in scan.largest])
    b = np.append(sample.expected, [each.expected for each in scan.largest])
    flipped = first.format.fraction_bits > second.format.fraction_bits
    narrow, wide, format = (b, a, second.format) if flipped else (a, b, first.format)
    names = {
        "narrow": _("Expected") if flipped else _("Actual"),
        "wide": _("actual") if flipped else _("expected"),
    }

    def is_result(made: Array) -> bool:
        return bool(((made == narrow) | (np.isnan(made) & np.isnan(narrow))).all())

    step, label = step_at(format, wide), format.label
    is_inferred = (second if flipped else first).known_from == "values"
    if format == FP16 and is_inferred and (step == step_at(TF32, wide))[wide != 0].all():
        label = _("FP16 or TF32")  # they differ only in range
    if is_result(round_to(wide, format)):
        message = _("{narrow} is {wide} rounded to {format}.")
        return Cause("rounded", message.format(format=label, **names))
    if is_result(np.trunc(wide / step) * step):
        message = _(
            "{narrow} is {wide} truncated to {format}. Rounding to nearest would halve the "
            "error, and not pull it towards 0."
        )
        return Cause("truncated", message.format(format=label, **names))
    return None


def stalled(pair: Pair, scan: Scan) -> Cause | None:
    sample = pair.sample
    for name, low, high in (
        (_("actual"), sample.actual, sample.expected),
        (_("expected"), sample.expected, sample.actual),
    ):
        top = float(abs(low).max())
        stuck = (abs(low) == top) & (high / low > 1 + pair.precision.noise)
        if top >= 16 and math.frexp(top)[0] == 0.5 and stuck.mean() >= 0.5:
            message = _(
                "The values of {side} stop at {top}, a power of two: a sum stalls there when "
                "its terms are too small for its accumulator."
            )
            return Cause("stalled", message.format(side=name, top=brief(top, 9)))
    return None


def explains(before: float, after: float, count: int) -> bool:
    """Whether a fit removes more of the error than chance could among so many values."""
    return count > 2 and before > after * max(2.0, 1e4 ** (1 / (count - 1)))


def factor_text(gain: float) -> str:
    """1 + gain, with enough digits to show the gain."""
    return brief(1 + gain, 3 + max(0, -math.floor(math.log10(abs(gain)))))


def fitted(pair: Pair, scan: Scan) -> Cause | None:
    """actual = expected × factor, or expected + offset."""
    sample, precision = pair.sample, pair.precision
    a, b, scales = (x[sample.telling] for x in (sample.actual, sample.expected, pair.sample_scales))
    errors, values, units = (a - b) / scales, b / scales, scales.min(initial=np.inf) / scales
    before = root_mean_square(errors)
    if not pair.usual_error > max(0.3 * precision.format.epsilon, precision.noise / 8):
        return None
    gain, lift = ((errors * x).sum() / (x * x).sum() for x in (values, units))
    misfits = [root_mean_square(errors - gain * values), root_mean_square(errors - lift * units)]
    after = min(misfit if misfit == misfit else math.inf for misfit in misfits)
    if not explains(before, after, int(np.count_nonzero(errors))):
        return None
    is_offset, least = after != misfits[0], 0.9 * precision.noise * precision.room
    varied = b.max() - b.min() > 0.3 * abs(b).max()  # like sums have like errors
    proves = bool(varied and before > (least if after <= precision.noise else max(0.05, 8 * after)))
    if pair.height < FEW_ROWS:
        # The values of a row can share one rounded number: a softmax's sum, the mean of logits.
        shared = is_offset or abs(b.mean()) > b.std() or b.min() >= 0
        proves = proves and not (shared and before < max(100 * after, 15 * least))
    if is_offset:
        message = _("Actual is expected plus a constant offset, {offset}.")
        return Cause("offset", message.format(offset=brief(lift * scales.min(), 3)), proves)
    if not a.any():
        return Cause("zeros", _("Actual is 0 wherever it was sampled."))
    message = _("Actual is expected times a constant factor, {factor}.")
    return Cause("factor", message.format(factor=factor_text(gain)), proves)


def rearrangements(pair: Pair, places: Array) -> Iterator[tuple[str, str, Array]]:
    """For each way of misplacing values, where in expected the values at `places` come from."""
    shape, index = pair.shape, np.unravel_index(places, pair.shape)
    axes = [axis for axis, length in enumerate(shape) if length > 1][-5:]
    for first, second in combinations(axes, 2):
        order = list(range(len(shape)))
        order[first], order[second] = second, first
        swapped = [shape[axis] for axis in order]
        message = _("Actual is expected transposed: axes {first} and {second} are swapped.")
        sentence = message.format(first=first, second=second)
        read = np.unravel_index(places, swapped)  # written transposed, and read as if not
        yield "transpose", sentence, np.ravel_multi_index([read[axis] for axis in order], shape)
        yield "transpose", sentence, np.ravel_multi_index([index[axis] for axis in order], swapped)
    for axis in axes:
        for shift in SHIFTS:
            moved = [at - shift if each == axis else at for each, at in enumerate(index)]
            message = _("Actual is expected shifted by {shift:+} along axis {axis}.")
            sentence = message.format(shift=shift, axis=axis)
            yield "shift", sentence, np.ravel_multi_index(moved, shape, mode="wrap")
        moved = [shape[axis] - 1 - at if each == axis else at for each, at in enumerate(index)]
        sentence = _("Actual is expected reversed along axis {axis}.").format(axis=axis)
        yield "reversal", sentence, np.ravel_multi_index(moved, shape)


def moved(pair: Pair, scan: Scan) -> Cause | None:
    """The right values in the wrong places. A shift may have let in anything at its edge."""
    sample = pair.sample
    errors = abs(sample.actual - sample.expected) / pair.sample_scales
    wrong = np.flatnonzero(sample.telling & (errors > 2.5 * pair.precision.noise))
    wrong = wrong[:: len(wrong) // 128 + 1]
    places, a, scales, errors = (
        x.ravel()[wrong] for x in (sample.places, sample.actual, pair.sample_scales, errors)
    )
    if len(set(a.tolist())) < 4:
        return None
    for kind, sentence, sources in rearrangements(pair, places):
        misfits = abs(a - pair.expected.at(sources)) / scales
        if np.mean(misfits <= np.minimum(errors / 10, 0.05)) >= 0.7:
            return Cause(kind, sentence, proves_bug=len(places) >= 4)
    return None


def regular(pair: Pair, scan: Scan) -> Cause | None:
    """Rounding errors are unrelated to each other. These are a few rows' worth, over and over."""
    sample, precision = pair.sample, pair.precision
    if pair.usual_error <= precision.noise or min(sample.places.shape) < 3:
        return None
    a, b = (np.where(sample.telling, side, 0.0) for side in (sample.actual, sample.expected))
    scales = pair.sample_scales
    errors, values = (a - b) / scales, b / scales
    before = root_mean_square(errors)
    least = max(0.005, 2.5 * precision.noise)
    large = pair.usual_error > (min(least, precision.ceiling) if pair.is_told else least)

    gains = (errors * values).sum(axis=1) / (values * values).sum(axis=1).clip(1e-300)
    after = root_mean_square(errors - gains[:, None] * values)
    varied = (b.std(axis=1) >= abs(b.mean(axis=1)) / 3).all()  # or an offset would fit as well
    if b.shape[1] >= 8 and before > 8 * after and varied:
        message = _(
            "Each row is off by a factor of its own, typically by {share}%: look at what the "
            "rows are divided by, such as a softmax's sum or a norm's epsilon."
        )
        sentence = message.format(share=brief(100 * median(abs(gains)), 2))
        return Cause("row factors", sentence, large and after <= precision.noise)

    row_scales = scales.mean(axis=1, keepdims=True)
    errors, most = (a - b) / row_scales, min(MOST_RANK, min(b.shape) // 3)
    share = min(1 / 8, precision.noise / root_mean_square(errors))
    rank = rank_of(errors, share, most)
    # Where expected has a low rank itself, so have the errors of rounding its factors.
    if rank and not rank_of(b / row_scales, math.sqrt(share), rank + 1):
        message = ngettext(
            "The error matrix has rank {rank}: a bias, or one term of a matrix product, "
            "is missing or wrong.",
            "The error matrix has rank {rank}: that many terms of a matrix product are missing "
            "or wrong.",
            rank,
        )
        return Cause("low rank", message.format(rank=rank), large)
    return None


def rank_of(matrix: Array, share: float, most: int) -> int | None:
    """How many outer products leave only that share of the matrix; None if over `most`."""
    goal = share * root_mean_square(matrix)
    for rank in range(1, most + 1):
        row = matrix[abs(matrix).sum(axis=1).argmax()]
        for _turn in range(2):  # power iteration
            row = (matrix @ (row / np.sqrt(row @ row))) @ matrix
        row = row / np.sqrt(row @ row)
        matrix = matrix - np.outer(matrix @ row, row)
        if root_mean_square(matrix) <= goal:
            return rank
    return None


def biased(pair: Pair, scan: Scan) -> Cause | None:
    """A factor that is lost in the noise of one value, and shows in the mean of many."""
    sample, scales = pair.sample, pair.sample_scales
    a, b = (
        np.where(sample.telling, side, 0.0) / scales for side in (sample.actual, sample.expected)
    )
    gains = ((a - b) * b).sum(axis=1) / (b * b).sum(axis=1)
    gains = gains[np.isfinite(gains)]
    if len(gains) < FEW_ROWS or pair.is_printed or scan.wild.count:
        return None
    mean = float(gains.mean())
    if not abs(mean) > max(pair.precision.noise / 8, 6 * gains.std() / math.sqrt(len(gains))):
        return None
    if not abs(mean) / 4 < pair.usual_error < min(10 * abs(mean), 0.05):  # some other error
        return None
    message = _(
        "Row after row, actual is expected times about {factor}. Rounding leans neither way, "
        "unless it is of a constant or of a long sum."
    )
    return Cause("bias", message.format(factor=factor_text(mean)))


def masked(pair: Pair, scan: Scan) -> Cause | None:
    mask, worst = pair.sample.mask, scan.largest
    if not (mask and worst and worst[0].expected == mask and worst[0].actual <= -MASK):
        return None
    message = _("The two sides write a mask differently, as {actual} and as {expected}.")
    return Cause("masks", message.format(actual=brief(worst[0].actual), expected=brief(mask)))


ACCOUNTS = (narrowed, masked, stalled, fitted, moved, regular, biased)


def unwritten(pair: Pair, scan: Scan) -> Cause | None:
    """Zeros at the very end, which no tolerance notices if the right values are small."""
    places = np.arange(max(0, pair.size - 4096), pair.size, dtype=np.intp)[::-1]
    a, b = pair.actual.at(places), pair.expected.at(places)
    count = int((a != 0).argmax())
    least = pair.precision.format.smallest_normal + 2 * pair.blur(abs(b[:count]))
    if count < 3 or not (abs(b[:count]) > least).all() or np.mean(a[count:] == 0) > 0.01:
        return None
    message = _(
        "The tail of actual is 0, the last {count:,} values from {first}: "
        "look for a loop that stops short of a partial block."
    )
    first = pair.layout.index(pair.size - count)
    return Cause("tail", message.format(count=count, first=first), proves_bug=True)


def confined(pair: Pair, scan: Scan) -> Cause | None:
    """Where the values that stand out lie, if chance would not have put them there."""
    spots: Spots = next((s for s in (scan.unmatched, scan.wild) if s.count), scan.strays)
    if spots.count < 2:
        return None

    def is_tail(first: int, last: int, length: int) -> bool:
        """It reaches the end, it is no accident, and a good part of it is wrong."""
        share = (length - first) / length
        is_filled = spots.count >= share * pair.size / 4 and length - last <= 1 + share * length / 4
        return share <= 0.6 and share**spots.count < 1e-3 and is_filled

    top, bottom, left = spots.first // pair.width, spots.last // pair.width, int(spots.left)
    first, last = map(pair.layout.index, (spots.first, spots.last))
    if pair.height > 1 and top == bottom and spots.count > 2:
        message = _("The large errors are confined to one row, from {first} to {last}.")
        return Cause("row", message.format(first=first, last=last))
    if is_tail(spots.first, spots.last, pair.size):
        message = _(
            "The large errors are confined to the tail, the last {count:,} values from {first}: "
            "look for a loop that stops short of a partial block."
        )
        # No proof: in a causal model, whatever happens at one position reaches all later ones.
        return Cause("tail", message.format(count=pair.size - spots.first, first=first))
    if top != bottom and left == spots.right and pair.width**spots.count > 1e4:
        message = _("The large errors are confined to one column, {column}.")
        return Cause("column", message.format(column=left))
    if top != bottom and is_tail(left, spots.right, pair.width):
        message = _(
            "The large errors are confined to the tail of the rows, from column {column}: "
            "look for a loop that stops short of a partial block."
        )
        sharp = pair.usual_error <= pair.precision.noise and scan.peak > pair.precision.ceiling
        return Cause("tail", message.format(column=left), sharp)
    if spots.count >= 8 and spots.last - spots.first < pair.size / 4:
        message = _("The large errors are confined to the stretch from {first} to {last}.")
        return Cause("stretch", message.format(first=first, last=last))
    return None


def on_grid(pair: Pair, scan: Scan) -> Cause | None:
    """Quantised values, of which a few fell on the other side of a boundary."""
    if pair.is_whole or not scan.wild.count or scan.unmatched.count or not scan.largest:
        return None
    worst = scan.largest[0]
    start = worst.place - worst.place % pair.width % 32
    neighbours = pair.expected.at(np.arange(start, min(start + 32, pair.size), dtype=np.intp))
    steps = (neighbours - worst.expected) / worst.gap
    distinct = len(set(np.rint(steps).tolist()))
    if 4 <= distinct < len(steps) - 1 and (abs(steps - np.rint(steps)) < 0.02).all():
        message = _(
            "The values lie on a grid, and the worst is off by one step of it, {step}: "
            "a quantiser does that to an input that differs only by rounding."
        )
        return Cause("grid", message.format(step=brief(worst.gap)))
    return None
