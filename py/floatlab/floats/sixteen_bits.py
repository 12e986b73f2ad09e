"""Shortcuts for a model in BF16 or FP16 on a CPU, with the same bits as the general way.

In the browser, time goes by the number of NumPy calls and of passes over an array, so these make
fewer. Operands must be values of the format.
"""

import math
from collections.abc import Callable

import numpy as np

from floatlab.floats.adders import FEW, NATIVE_ADDER
from floatlab.floats.addition import addition_in_range, stays_in_range
from floatlab.floats.arrays import Array
from floatlab.floats.formats import BF16, FP16, FP64, Format
from floatlab.floats.orders import Adder
from floatlab.floats.rounding import EXPONENT_FIELD, nearest

Combine = Callable[[Adder, Array], Array]  # sums each column, in some order

_BF16_ADDER = Adder(addition_in_range(BF16, np.float32))
_FP16_ADDER = Adder(addition_in_range(FP16))
# Constants are 0-d arrays, since converting a number costs as much as a small operation.
_BF16_MASKS = {
    word: [np.array(n, word) for n in (16, ones, 0x7FFF * ones, 0xFFFF0000 * ones)]
    for word, ones in ((np.uint32, 1), (np.uint64, 2**32 + 1))
}
_BF16_SPLITTER = np.array(BF16.splitter)
_FP16_BINADES = np.array(FP16.smallest_normal), np.array(FP16.top_binade)
_FP16_OFFSET = np.array(1.5 * FP16.epsilon / FP64.epsilon)


def every_value(format: Format) -> Array:
    """A table of the format's 65,536 values, in the order of their bit patterns."""
    patterns = np.arange(2**16, dtype=np.uint32)
    if format is FP16:
        return patterns.astype(np.uint16).view(np.float16).astype(np.float64)
    return (patterns << 16).view(np.float32).astype(np.float64)


def look_up(table: Array, values: Array, format: Format) -> Array:
    """The values' entries in a table that is laid out as `every_value` is."""
    if format is FP16:
        return table.take(values.astype(np.float16).view(np.uint16))
    return table.take(values.astype(np.float32).view(np.int32) >> 16)  # negative: from the end


def round_bf16(x: Array) -> Array:
    """`nearest`, by Veltkamp's split if every value is in the normal range, as is usual."""
    sizes = abs(x).ravel()
    if not (
        len(sizes)
        and sizes.item(sizes.argmin()) >= BF16.smallest_normal
        and sizes.item(sizes.argmax()) <= BF16.largest
    ):
        return nearest(np, BF16, x)
    spread = x * _BF16_SPLITTER
    spread -= spread - x
    return spread


def bf16_products(exact: Array) -> Array:
    """Round products of two BF16 values, giving float32, whose top 16 bits are a BF16.

    FP32 holds all 16 digits of such a product, unless it is so small that it rounds to 0 anyway.
    """
    products = exact.astype(np.float32, order="C")
    word = np.uint32 if products.size % 2 else np.uint64  # two at a time, if they pair up
    shift, last_bit, under_half, kept = _BF16_MASKS[word]
    bits: Array = products.ravel().view(word)
    is_odd = bits >> shift
    is_odd &= last_bit
    bits += is_odd  # so that a tie goes up only from an odd value
    bits += under_half
    bits &= kept
    return products


def bf16_dots(exact: Array, combine: Combine) -> Array | None:
    """Round the products, and sum each column. None if a sum may have overflowed."""
    sums = combine(_BF16_ADDER, bf16_products(exact))
    # In float32, the split gives NaN well before BF16 overflows. `argmax` finds any NaN.
    return None if math.isnan(sums.item(sums.argmax())) else sums


def fp16_dots(exact: Array, combine: Combine) -> Array | None:
    """The same for FP16, in place. None also if the sign of a zero is in doubt."""
    if exact.size <= FEW:
        return combine(NATIVE_ADDER, exact.astype(np.float16))
    offset = (exact.view(np.int64) & EXPONENT_FIELD).view(np.float64)
    if not stays_in_range(FP16, 2 * offset.item(offset.argmax()), len(exact)):
        return None
    # Beside its offset, a product keeps only FP16's digits. But -0 becomes 0.
    offset.clip(*_FP16_BINADES, offset)
    offset *= _FP16_OFFSET
    exact += offset
    exact -= offset
    sums = combine(_FP16_ADDER, exact)
    # That matters only where every term is zero.
    return sums if sums.all() or exact[:, sums == 0].any(axis=0).all() else None


QUICK_DOTS = {BF16: bf16_dots, FP16: fp16_dots}
