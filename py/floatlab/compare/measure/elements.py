"""Single elements of a pair: their exact values, how far apart they are, and whether they pass."""

from dataclasses import dataclass

import numpy as np

from floatlab.compare.measure.metrics import as_real
from floatlab.compare.measure.pair import Block, Pair
from floatlab.compare.measure.tolerance import Tolerance
from floatlab.floats.arrays import Array, namespace_of, to_host
from floatlab.floats.formats import Format
from floatlab.floats.rounding import round_to
from floatlab.floats.spacing import to_bits, ulp_distance
from floatlab.readers.tensors import Tensor


@dataclass(frozen=True, eq=False)
class Elements:
    """Flat arrays on the host, with an entry for each element."""

    places: Array  # flat positions in the tensor
    actual: Array  # in their own dtypes
    expected: Array
    gaps: Array  # NaN for an unmatched NaN or infinity
    sizes: Array  # what rtol multiplies
    allowed: Array  # the largest gap that passes
    failing: Array
    format: Format | None  # in which ULPs are counted; None for integers

    @classmethod
    def at(cls, pair: Pair, tolerance: Tolerance, places: Array) -> "Elements":
        actual, expected = (side.native_at(places) for side in (pair.actual, pair.expected))
        block = pair.block(0, pair.xp.asarray(actual), pair.xp.asarray(expected))
        if block.integers is not None:
            block.integers = pair.integers_at(places)
        failing = tolerance.failing(block)
        measured = map(to_host, (_shown_gaps(block, failing), tolerance.sizes(block), failing))
        gaps, sizes, failing = measured
        with np.errstate(all="ignore"):
            allowed = tolerance.rule.allowance(sizes, sizes, tolerance.rtol, tolerance.atol)
        if tolerance.exact_integers and block.integers is not None:
            allowed = np.where(to_host(block.integers), tolerance.atol, allowed)
        format = None if pair.is_integer else pair.precision.format
        return cls(places, actual, expected, gaps, sizes, allowed, failing, format)

    @property
    def finite(self) -> Array:
        """Where both sides, and their gap, are finite."""
        return np.isfinite(self.actual) & np.isfinite(self.expected) & np.isfinite(self.gaps)

    @property
    def ulps(self) -> Array:
        """Exact integers, and `NO_DISTANCE` where a side is NaN. Integer tensors step by 1."""
        if self.format is None:
            return np.abs(self.actual.astype(object) - self.expected.astype(object))
        return ulp_distance(*as_real(self.actual, self.expected), self.format)


def _shown_gaps(block: Block, failing: Array) -> Array:
    """The block's gaps, with NaN for each unmatched NaN or infinity."""
    if block.special is None:
        return block.gaps
    return namespace_of(block.gaps).where(block.special & failing, np.nan, block.gaps)


def stored_bits(tensor: Tensor, place: int) -> list[str]:
    """An element's bit pattern as binary digits. A complex number has one for each part."""
    index = tuple(slice(at, at + 1) for at in tensor.layout.index(place))
    value, format = to_host(tensor.stored[index or ...]).reshape(1), tensor.format

    def bits(part: Array) -> str:
        width = min(8 * part.itemsize, format.bits if format else 64)
        if format and part.dtype.kind == "f" and width != 8 * part.itemsize:  # text, as float64
            return f"{to_bits(float(round_to(part[0], format)), format):0{format.bits}b}"
        pattern = int.from_bytes(part.tobytes(), "big" if part.dtype.byteorder == ">" else "little")
        return f"{pattern:0{width}b}"

    return [bits(value.real), bits(value.imag)] if value.dtype.kind == "c" else [bits(value)]
