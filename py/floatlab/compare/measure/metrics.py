"""Error metrics between two arrays, accumulated a block at a time."""

import math
from dataclasses import dataclass

import numpy as np

from floatlab.floats.arrays import Array, as_float64, namespace_of, to_host


def scalar(value: Array | np.generic | int) -> float:
    """The result of a reduction on either device, as a Python float."""
    return float(value if isinstance(value, np.generic | int) else to_host(value))


def safe_ratio(top: float, bottom: float) -> float:
    """top / bottom, where 0 / 0 is 0 and any other division by 0 is infinite."""
    return top / bottom if bottom else math.inf if top else 0.0


def as_real(actual: Array, expected: Array) -> tuple[Array, Array]:
    """Both as float64. A complex pair becomes a real one with the same magnitude and error."""
    if "c" not in (actual.dtype.kind, expected.dtype.kind):
        return as_float64(actual), as_float64(expected)
    xp = namespace_of(actual, expected)
    a, b = (side.astype(np.complex128) for side in (actual, expected))
    with np.errstate(all="ignore"):
        sizes, errors = abs(b), a - b
        moved = sizes + xp.copysign(abs(errors), (errors * b.conj()).real)
        return xp.where(a == b, sizes, xp.where(xp.isfinite(b), moved, -abs(a))), sizes


def _l2_norm(values: Array, largest: float) -> float:
    """The L2 norm of a flat array, scaled by `largest` if its squares would over- or underflow."""
    if 1e-140 < largest < 1e140:
        return math.sqrt(scalar(values.dot(values)))
    if largest in (0, math.inf):
        return largest
    return largest * _l2_norm(values / largest, 1.0)


@dataclass
class Errors:
    """The errors of the pairs in which both values are finite. The others are left out."""

    count: int = 0
    max_abs: float = 0.0
    max_rel: float = 0.0  # of |actual - expected| / |expected|, where expected is not 0
    largest: float = 0.0  # of |expected|
    total_abs: float = 0.0
    error_length: float = 0.0
    expected_length: float = 0.0

    @classmethod
    def between(cls, actual: Array, expected: Array) -> "Errors":
        errors = cls()
        errors.add(actual, expected)
        return errors

    def add(self, actual: Array, expected: Array) -> None:
        """Add two blocks of one shape, of any dtype, on either device."""
        xp = namespace_of(actual, expected)
        a, b = (as_float64(values, xp).ravel() for values in (actual, expected))
        finite = xp.isfinite(a) & xp.isfinite(b)
        if not scalar(finite.all()):
            a, b = a[finite], b[finite]
        with np.errstate(over="ignore"):
            self.add_gaps(abs(a - b), abs(b))

    def add_gaps(self, gaps: Array, sizes: Array) -> None:
        """Add |actual - expected| and |expected| of finite pairs, as flat float64 arrays."""
        if not len(gaps):
            return
        self.add_lengths(gaps, sizes, scalar(gaps.max()), scalar(sizes.max()))
        with np.errstate(all="ignore"):
            relative = gaps / sizes
            max_rel = scalar(relative.max())
            if not max_rel < math.inf:
                max_rel = scalar(namespace_of(gaps).where(sizes > 0, relative, 0.0).max())
            self.total_abs += scalar(gaps.sum())
        self.max_rel = max(self.max_rel, max_rel)

    def add_lengths(self, gaps: Array, sizes: Array, max_abs: float, largest: float) -> None:
        """The fast part of `add_gaps`, which leaves out `max_rel` and `mean_abs`."""
        self.count += len(gaps)
        self.max_abs, self.largest = max(self.max_abs, max_abs), max(self.largest, largest)
        self.error_length = math.hypot(self.error_length, _l2_norm(gaps, max_abs))
        self.expected_length = math.hypot(self.expected_length, _l2_norm(sizes, largest))

    @property
    def mean_abs(self) -> float:
        return safe_ratio(self.total_abs, self.count)

    @property
    def rms(self) -> float:
        """The root of the mean squared error."""
        return safe_ratio(self.error_length, math.sqrt(self.count))

    @property
    def mean_squared(self) -> float:
        return self.rms * self.rms

    @property
    def normalised_l2(self) -> float:
        """‖actual - expected‖ / ‖expected‖, in the L2 norm."""
        return safe_ratio(self.error_length, self.expected_length)

    def to_json(self) -> dict[str, float]:
        names = ("max_abs", "mean_abs", "max_rel", "mean_squared", "normalised_l2")
        return {name: getattr(self, name) for name in names}
