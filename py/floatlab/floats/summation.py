"""Sums in a chosen format and order."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats import seeded
from floatlab.floats.adders import cpu_adder
from floatlab.floats.arrays import Array, as_float64, as_numbers, namespace_of
from floatlab.floats.exact import exact_sums
from floatlab.floats.formats import FP32, FP64, Format, format_named
from floatlab.floats.gpu_adder import GpuAdder
from floatlab.floats.orders import Adder, Order, order_named
from floatlab.floats.rounding import round_to
from floatlab.i18n import _

_ROWS_AT_ONCE = 2048  # on the CPU: enough to hide the cost of a call, few enough to stay cached


def ordered_sum(
    values: object,
    format: str | Format,
    order: str,
    *,
    accumulator: str | Format | None = None,
    lanes: int = 32,
    seed: int = 0,
) -> Array:
    """The sum over the last axis, as float64, on the device that `values` is on.

    The inputs and the result are rounded to `format`, and every addition to `accumulator`, which
    defaults to `format`. `lanes` is for the `strided` order and `seed` for `shuffled`.
    The `numpy` order is only an order: `numpy.sum` of FP16 also has `accumulator="fp32"`.
    A sum starts from its first term, so a sum of -0 is -0. An empty sum is 0.
    """
    return Summation.of(format, order, accumulator, lanes, seed)(values)


@dataclass(frozen=True)
class Summation:
    """A format, an order and an accumulator. Call it to sum over the last axis."""

    format: Format
    order: Order
    accumulator: Format
    lanes: int
    seed: int

    @classmethod
    def of(
        cls,
        format: str | Format,
        order: str,
        accumulator: str | Format | None = None,
        lanes: int = 32,
        seed: int = 0,
    ) -> "Summation":
        if not isinstance(lanes, Integral) or lanes < 1:
            message = _("lanes must be a whole number from 1 up, not {lanes}")
            raise InputError(message.format(lanes=quoted(lanes)))
        wide = format_named(format if accumulator is None else accumulator)
        return cls(
            format_named(format), order_named(order), wide, int(lanes), seeded.checked_seed(seed)
        )

    def __call__(self, values: object) -> Array:
        array = as_numbers(values)
        xp = namespace_of(array)
        if array.ndim == 0:
            raise InputError(_("a sum needs a list of numbers, not a single one"))
        *batch, count = array.shape
        if array.size == 0:
            return xp.zeros(tuple(batch))[()]
        rows = array.reshape(math.prod(batch), count)
        with np.errstate(all="ignore"):
            sums = self.rows_on_cpu(rows) if xp is np else self.rows_on_gpu(rows)
        # Machines disagree on the sign and payload of the NaN that they make.
        return xp.where(xp.isnan(sums), np.nan, sums).reshape(tuple(batch))[()]

    def rows_on_cpu(self, rows: Array) -> Array:
        parts = (
            rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE)
        )
        return np.concatenate([self.columns(self.stored(part).T) for part in parts])

    def stored(self, values: Array) -> Array:
        """Round to the format, keeping float32 if the whole sum can be done in it."""
        if self.format is self.accumulator is FP32 and self.order.combine:
            return (values if values.dtype == np.float32 else as_float64(values)).astype(np.float32)
        return as_float64(values) if self.format is FP64 else round_to(values, self.format)

    def rows_on_gpu(self, rows: Array) -> Array:
        if self.order.name != "pairwise":
            return self.columns(round_to(rows, self.format).T)
        adder = GpuAdder(self.format, self.accumulator)
        return self.finish(adder.round_and_pair_up(as_float64(rows)))

    def columns(self, terms: Array) -> Array:
        """The sum of each column of terms that are already in the format."""
        if self.order.combine is None:
            return exact_sums(terms, self.format)
        terms = terms[self.order.arrange(terms, self.seed)]
        adder: Adder
        if namespace_of(terms) is np:
            adder, terms = cpu_adder(terms, self.format, self.accumulator)
        else:
            adder = GpuAdder(self.format, self.accumulator)
        return self.finish(self.order.combine(adder, terms, self.lanes))

    def finish(self, sums: Array) -> Array:
        if self.accumulator is self.format:
            return sums.astype(np.float64, copy=False)
        return round_to(sums, self.format)
