"""Exact sums. Terms are split into base-2**26 digits, which add as integers in any order."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial

import numpy as np

from floatlab.floats.addition import add_any
from floatlab.floats.arrays import Array, as_float64, namespace_of, to_host
from floatlab.floats.elementwise import apply
from floatlab.floats.formats import FP64, Format
from floatlab.floats.operations import Operations

_DIGIT_BITS = 26
_LOWEST_PLACE, _HIGHEST_PLACE = -1074, 1006  # the powers of two of float64's first and last digit


def true_sum(values: Array) -> Fraction | float:
    """The sum of a vector as an exact fraction; a float only if it is infinite or NaN."""
    terms = as_float64(values)
    special, finite = _split_off_special(terms[:, None])
    if not_a_fraction := float(to_host(special)[0]):
        return not_a_fraction
    digits = _digit_sums(finite) if len(terms) else []
    return sum((int(to_host(digit)[0]) * Fraction(unit) for unit, digit in digits), Fraction(0))


def exact_sums(terms: Array, format: Format) -> Array:
    """The true sum of each column, rounded once to nearest in an ordinary format."""
    return _rounded_sums([terms], partial(apply, add_any, format))


def exact_sums_in_mode(chunks: Iterable[Array], operations: Operations) -> Array:
    """`exact_sums` for any format and mode, of terms that come some rows at a time."""
    cancels = operations.mode.cancels_to_negative_zero and operations.format.has_negative_zero
    return _rounded_sums(chunks, operations.add, cancels)


def _rounded_sums(
    chunks: Iterable[Array],
    add: Callable[[Array, Array], Array],
    cancels_to_negative_zero: bool = False,
) -> Array:
    """Condense each column's true sum into two numbers, and give `add` of them."""
    by_unit: dict[float, Array] = {}
    for index, terms in enumerate(chunks):
        xp = namespace_of(terms)
        if index == 0:
            special, negatives, count = xp.zeros(terms.shape[1]), xp.zeros(terms.shape[1]), 0
        not_finite, finite = _split_off_special(terms)
        special, count = special + not_finite, count + len(terms)
        negatives += xp.signbit(terms).sum(axis=0)
        for unit, digit in _digit_sums(finite):
            by_unit[unit] = by_unit.get(unit, 0) + digit
    units = [max(by_unit)]
    while units[-1] > min(by_unit):
        units.append(units[-1] * 2.0**-_DIGIT_BITS)
    digits = [by_unit.get(unit, xp.zeros(len(special), np.int64)) for unit in units]
    sign = xp.where(_carried(digits.copy())[0] < 0, -1, 1)

    # Add from the top until a digit no longer fits. Below that, all that counts is whether
    # anything is left, for that breaks a tie.
    head = tail = xp.zeros(terms.shape[1])
    more = xp.zeros(terms.shape[1], dtype=bool)
    for unit, digit in zip(units, _carried([digit * sign for digit in digits]), strict=True):
        part, fits = digit * unit, tail == 0
        more |= ~fits & (digit != 0)
        total = head + part
        head, tail = xp.where(fits, total, head), xp.where(fits, part - (total - head), tail)
    tail += more * abs(tail) * 2.0**-_DIGIT_BITS
    # A sum beyond float64 is still finite, so some modes stop at the format's largest value.
    head, tail = (xp.where(xp.isinf(head), FP64.largest, part) for part in (head, tail))

    sums = xp.where(special == 0, add(head * sign, tail * sign), special)
    is_negative = negatives > 0 if cancels_to_negative_zero else negatives == count
    return xp.where(is_negative & (sums == 0), -0.0, sums)


def _split_off_special(terms: Array) -> tuple[Array, Array]:
    """Each column's sum of infinities and NaNs, and the terms without them."""
    xp = namespace_of(terms)
    finite = xp.isfinite(terms)
    with np.errstate(invalid="ignore"):
        return xp.where(finite, 0.0, terms).sum(axis=0), xp.where(finite, terms, 0.0)


def _digit_sums(terms: Array) -> list[tuple[float, Array]]:
    """Each column's sum as (unit, digits), most significant first. It overwrites `terms`."""
    xp = namespace_of(terms)
    top = math.frexp(float(to_host(abs(terms).max())))[1] + len(terms).bit_length()
    place = min(top - (top - _LOWEST_PLACE) % _DIGIT_BITS, _HIGHEST_PLACE)
    digits: list[tuple[float, Array]] = []
    while not digits or to_host(terms.any()):
        unit = 2.0**place
        digit = xp.trunc(terms / unit)
        digits.append((unit, digit.astype(np.int64).sum(axis=0)))
        digit *= unit
        terms -= digit
        place -= _DIGIT_BITS
    return digits


def _carried(digits: list[Array]) -> list[Array]:
    """Propagate carries, so that every digit but the top one is in [0, 2**26)."""
    for place in range(len(digits) - 1, 0, -1):
        digits[place - 1] = digits[place - 1] + (digits[place] >> _DIGIT_BITS)
        digits[place] = digits[place] & ((1 << _DIGIT_BITS) - 1)
    return digits
