"""Detects errors that are confined to a row, a column, a range or the tail."""

import numpy as np

from floatlab.compare.findings import Finding, Weight, cause
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.scan import Locations, Scan


def location_finding(pair: Pair, scan: Scan) -> Finding | None:
    if pair.expected.is_partial:  # most of its places are unseen
        return None
    return _unwritten(pair) or _confined(pair, scan)


def _unwritten(pair: Pair) -> Finding | None:
    """Detect trailing zeros in actual, which a tolerance misses if expected is small there."""
    places = np.arange(max(0, pair.size - 4096), pair.size, dtype=np.intp)[::-1]
    a, b = pair.actual.at(places), pair.expected.at(places)
    count = int((a != 0).argmax())
    lost, format = abs(b[:count]) - 2 * pair.printing_error(abs(b[:count])), pair.precision.format
    if count < 3 or (lost > format.smallest_subnormal).sum() < 2:
        return None
    is_sure = (lost > format.smallest_normal).all() and np.mean(a[count:] == 0) <= 0.01
    # Zeros that rounding makes, as under a ReLU, would be on both sides or not only here.
    elsewhere = (a[count:] == 0) & (abs(b[count:]) > lost.max() / 2)
    if not is_sure and elsewhere.any():
        return None
    first = pair.layout.index(pair.size - count)
    return cause(
        "tail", Weight.PROOF if is_sure else Weight.DOUBT, "tail of zeros", count=count, first=first
    )


def _confined(pair: Pair, scan: Scan) -> Finding | None:
    spots: Locations = next((s for s in (scan.unmatched, scan.extremes) if s.count), scan.outliers)
    are_others_large = pair.background_error > max(pair.precision.noise, 1e-3)
    if spots.count < 2 or (are_others_large and spots is not scan.unmatched):
        return None

    def is_tail(first: int, last: int, length: int) -> bool:
        """Whether the errors reach the end, fill much of that range, and are no coincidence."""
        share = (length - first) / length
        is_filled = spots.count >= share * pair.size / 4 and length - last <= 1 + share * length / 4
        return share <= 0.6 and share**spots.count < 1e-3 and is_filled

    top, bottom, left = spots.first // pair.width, spots.last // pair.width, int(spots.left)
    first, last = map(pair.layout.index, (spots.first, spots.last))
    if pair.height > 1 and top == bottom and spots.count > 2:
        return cause("row", Weight.DOUBT, first=first, last=last)
    if is_tail(spots.first, spots.last, pair.size):
        # No proof: in a causal model, whatever happens at one position reaches all later ones.
        return cause("tail", Weight.DOUBT, count=pair.size - spots.first, first=first)
    if top != bottom and left == spots.right and pair.width**spots.count > 1e4:
        return cause("column", Weight.DOUBT, column=left)
    if top != bottom and is_tail(left, spots.right, pair.width):
        is_sharp = pair.usual_error <= pair.precision.noise and scan.peak > pair.precision.ceiling
        return cause("tail", Weight.SIGN if is_sharp else Weight.DOUBT, "tail of rows", column=left)
    if spots.count >= 8 and spots.last - spots.first < pair.size / 4:
        return cause("stretch", Weight.DOUBT, first=first, last=last)
    return None
