"""Detects common causes of a difference. One is reported only if it explains most of the error."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from floatlab.compare.findings import Finding, Weight, cause
from floatlab.compare.measure.metrics import safe_ratio
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.sample import MASK_MAGNITUDE, lower_median, root_mean_square
from floatlab.compare.measure.scan import Scan
from floatlab.compare.measure.signs import RowFits
from floatlab.floats.arrays import Array

_FEW_ROWS = 8
_MAX_RANK = 8
_SHIFTS = (1, -1, 2, -2, 3, -3, 4, -4)


def pattern_finding(pair: Pair, scan: Scan) -> Finding | None:
    """The first cause that fits, or None."""
    finders = (_masks, _stalled, _constant, _misplaced, _structured_errors, _power)
    return next(filter(None, (find(pair, scan) for find in finders)), None)


def _masks(pair: Pair, scan: Scan) -> Finding | None:
    mask, worst = pair.sample.mask, scan.largest
    if not (
        mask and worst and worst[0].expected == mask and worst[0].actual.real <= -MASK_MAGNITUDE
    ):
        return None
    return cause("masks", Weight.EXCUSE, actual_mask=worst[0].actual, expected_mask=mask)


def _stalled(pair: Pair, scan: Scan) -> Finding | None:
    sides, format = (pair.sample.actual, pair.sample.expected), pair.precision.format
    least = 1 / format.epsilon if pair.is_format_declared and format.bits >= 32 else 16
    for is_expected, (low, high) in enumerate((sides, sides[::-1])):
        top = float(abs(low).max())
        stuck = (abs(low) == top) & (high / low > 1 + pair.precision.noise)
        if top >= least and math.frexp(top)[0] == 0.5 and stuck.mean() >= 0.5:
            return cause("stalled", Weight.EXCUSE, is_expected=bool(is_expected), top=top)
    return None


def _constant(pair: Pair, scan: Scan) -> Finding | None:
    """Detect actual = expected × factor, or actual = expected + offset."""
    sample, precision = pair.sample, pair.precision
    if not pair.usual_error > max(0.3 * precision.format.epsilon, precision.noise / 8):
        return None
    a, b, scales = (x[sample.valid] for x in (sample.actual, sample.expected, pair.sample_scales))
    errors, values, units = (a - b) / scales, b / scales, scales.min() / scales
    gain, lift = ((errors * x).sum() / (x * x).sum() for x in (values, units))
    misfits = [root_mean_square(errors - gain * values), root_mean_square(errors - lift * units)]
    before, after = root_mean_square(errors), min(m if m == m else math.inf for m in misfits)
    # What the fit leaves must be rounding, or next to nothing, and not so by luck.
    is_exact, count = after <= precision.noise, int(np.count_nonzero(errors))
    if count < 3 or before <= after * max(2 if is_exact else 8, 1e4 ** (1 / (count - 1))):
        return None
    is_offset, least = after != misfits[0], 0.9 * precision.noise * precision.room
    if is_offset and precision.format.bits >= 32 and before <= precision.noise:
        return None  # a rounded mean
    varied = b.max() - b.min() > 0.3 * abs(b).max()  # like sums have like errors
    weight = Weight.SIGN if varied and before > (least if is_exact else 0.05) else Weight.DOUBT
    if pair.height < _FEW_ROWS:
        # The values of a row can share one rounded number: a softmax's sum, the mean of logits.
        shared = is_offset or abs(b.mean()) > b.std() or b.min() >= 0
        if shared and before < max(100 * after, 15 * least):
            weight = Weight.EXCUSE if is_offset else Weight.DOUBT
    if is_offset:
        return cause("offset", weight, offset=float(lift * scales.min()))
    return cause("factor", weight, factor=float(gain)) if a.any() else cause("zeros", weight)


def _rearrangements(pair: Pair, places: Array) -> Iterator[tuple[Finding, Array]]:
    """For each transpose, shift and reversal: the positions in expected that `places` come from."""
    shape, index = pair.shape, np.unravel_index(places, pair.shape)
    axes = [axis for axis, length in enumerate(shape) if length > 1][-5:]
    for first, second in combinations(axes, 2):
        order = list(range(len(shape)))
        order[first], order[second] = second, first
        swapped = [shape[axis] for axis in order]
        found = cause("transpose", Weight.PROOF, first=first, second=second)
        read = np.unravel_index(places, swapped)  # written transposed, and read as if not
        yield found, np.ravel_multi_index([read[axis] for axis in order], shape)
        yield found, np.ravel_multi_index([index[axis] for axis in order], swapped)
    for axis in axes:
        for shift in _SHIFTS:
            moved = [at - shift if each == axis else at for each, at in enumerate(index)]
            found = cause("shift", Weight.PROOF, shift=shift, axis=axis)
            yield found, np.ravel_multi_index(moved, shape, mode="wrap")
        moved = [shape[axis] - 1 - at if each == axis else at for each, at in enumerate(index)]
        yield cause("reversal", Weight.PROOF, axis=axis), np.ravel_multi_index(moved, shape)


def _misplaced(pair: Pair, scan: Scan) -> Finding | None:
    """Detect the right values in the wrong positions. The edge of a shift may hold anything."""
    sample, noise = pair.sample, 2.5 * pair.precision.noise
    wrong = abs(pair.sample_errors) > noise
    # Whole rows or whole columns move, the values in them that happen to be right too.
    regions = (wrong, wrong.any(axis=1, keepdims=True), wrong.any(axis=0))
    chosen = [_thinned_indices(sample.valid & region) for region in regions]
    at = np.concatenate(chosen)
    a, b, scales = (x.ravel()[at] for x in (sample.actual, sample.expected, pair.sample_scales))
    # With few distinct values, as in a mask, many would fit by chance.
    is_varied = len(set(a[: len(chosen[0])].tolist())) >= 4
    if not is_varied and len(chosen[0]) < 32:
        return None
    allowed = np.maximum(np.minimum(abs(a - b) / 10, scales / 20), noise * abs(a))
    for found, sources in _rearrangements(pair, sample.places.ravel()[at]):
        fits = abs(a - pair.expected.at(sources)) <= allowed
        own, rows, columns = map(np.mean, np.split(fits, np.cumsum(list(map(len, chosen[:2])))))
        if min(own, max(rows, columns)) >= (0.7 if is_varied else 0.99):
            return found
    return None


def _thinned_indices(marked: Array) -> Array:
    places = np.flatnonzero(marked)
    return places[:: len(places) // 96 | 1]  # odd, to miss the period of a row


def _structured_errors(pair: Pair, scan: Scan) -> Finding | None:
    """Detect a factor for each row, or errors of low rank. Rounding errors have neither."""
    sample, precision = pair.sample, pair.precision
    if pair.usual_error <= precision.noise or min(sample.places.shape) < 3:
        return None
    a, b = (np.where(sample.valid, side, 0.0) for side in (sample.actual, sample.expected))
    errors, values = (a - b) / pair.sample_scales, pair.sample_values
    least = max(0.005, 2.5 * precision.noise)
    large = pair.usual_error > (min(least, precision.ceiling) if pair.is_format_declared else least)

    fits = RowFits.of(errors, values)
    after = root_mean_square(fits.residues)
    varied = (b.std(axis=1) >= abs(b.mean(axis=1)) / 3).all()  # or an offset would fit as well
    if b.shape[1] >= 8 and root_mean_square(errors) > 8 * after and varied:
        weight = Weight.SIGN if large and after <= precision.noise else Weight.DOUBT
        return cause("row factors", weight, share=lower_median(abs(fits.gains)))

    row_scales = pair.sample_scales.mean(axis=1, keepdims=True)
    errors, most = (a - b) / row_scales, min(_MAX_RANK, min(b.shape) // 3)
    share = min(1 / 8, safe_ratio(precision.noise, root_mean_square(errors)))
    rank = _rank_of(errors, share, most)
    # Where expected has a low rank itself, so have the errors of rounding its factors.
    if rank and not _rank_of(b / row_scales, math.sqrt(share), rank + 1):
        return cause("low rank", Weight.SIGN if large else Weight.DOUBT, count=rank)
    return None


def _power(pair: Pair, scan: Scan) -> Finding | None:
    """Detect log actual = exponent × log expected, plus a constant for each row."""
    sample, precision = pair.sample, pair.precision
    if pair.usual_error <= precision.noise or (sample.expected < 0).any():
        return None
    normal = sample.valid & (
        np.minimum(sample.actual, sample.expected) > precision.format.smallest_normal
    )
    counts = normal.sum(axis=1, keepdims=True).clip(1)
    logs = (np.log(np.where(normal, side, 1.0)) for side in (sample.actual, sample.expected))
    y, x = ((each - each.sum(axis=1, keepdims=True) / counts)[normal] for each in logs)
    exponent = float(x @ y / (x @ x))
    before, after = root_mean_square(y - x), root_mean_square(y - exponent * x)
    is_exact = after <= 3 * precision.noise and before > 8 * max(after, precision.noise)
    if len(set(x.tolist())) < 8 or not is_exact:
        return None
    return cause(
        "power", Weight.SIGN if abs(exponent - 1) > 0.01 else Weight.DOUBT, exponent=exponent
    )


def _rank_of(matrix: Array, share: float, most: int) -> int | None:
    """The rank of the approximation that leaves only `share` of the matrix; None if over `most`."""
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
