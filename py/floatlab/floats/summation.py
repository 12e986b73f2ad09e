"""Sums in a chosen format and order."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats import seeded
from floatlab.floats.adders import cpu_adder
from floatlab.floats.arrays import Array, as_float64, as_numbers, namespace_of
from floatlab.floats.exact import exact_sums, exact_sums_in_mode
from floatlab.floats.formats import FP32, FP64, Format, format_named
from floatlab.floats.gpu_adder import GpuAdder
from floatlab.floats.modes import NEAREST, Mode, mode_named
from floatlab.floats.operations import Operations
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
    mode: Mode = NEAREST  # of every rounding: the inputs', each addition's and the result's

    @classmethod
    def of(
        cls,
        format: str | Format,
        order: str,
        accumulator: str | Format | None = None,
        lanes: int = 32,
        seed: int = 0,
        mode: str | Mode = "nearest",
    ) -> "Summation":
        if not isinstance(lanes, Integral) or lanes < 1:
            message = _("lanes must be a whole number from 1 up, not {lanes}")
            raise InputError(message.format(lanes=quoted(lanes)))
        wide = format_named(format if accumulator is None else accumulator)
        seed, mode = seeded.checked_seed(seed), mode_named(mode)
        return cls(format_named(format), order_named(order), wide, int(lanes), seed, mode)

    @cached_property
    def is_ordinary(self) -> bool:
        """Whether the quick adders apply. If not, `Operations` does the adding."""
        adds_in = self.accumulator if self.order.combine else self.format
        return self.mode is NEAREST and adds_in.is_ordinary

    def __call__(self, values: object, draws: seeded.Draws | None = None) -> Array:
        """A stochastic mode continues `draws`, or else starts from the seed at every call."""
        array = as_numbers(values)
        xp = namespace_of(array)
        if array.ndim == 0:
            raise InputError(_("a sum needs a list of numbers, not a single one"))
        *batch, count = array.shape
        if array.size == 0:
            return xp.zeros(tuple(batch))[()]
        rows = array.reshape(math.prod(batch), count)
        with np.errstate(all="ignore"):
            if self.is_ordinary:
                sums = self.rows_on_cpu(rows) if xp is np else self.rows_on_gpu(rows)
            else:
                storing = Operations(self.format, self.mode, draws or self.seed)
                sums = self.columns(storing.round(rows).T, storing.draws)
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

    def columns(self, terms: Array, draws: seeded.Draws | None = None) -> Array:
        """The sum of each column of terms that are already in the format."""
        if not self.is_ordinary:
            return self._columns_in_mode(terms, draws or seeded.Draws(self.seed))
        if self.order.combine is None:
            return exact_sums(terms, self.format)
        terms = terms[self.order.arrange(terms, self.seed)]
        adder: Adder
        if namespace_of(terms) is np:
            adder, terms = cpu_adder(terms, self.format, self.accumulator)
        else:
            adder = GpuAdder(self.format, self.accumulator)
        return self.finish(self.order.combine(adder, terms, self.lanes))

    def _columns_in_mode(self, terms: Array, draws: seeded.Draws) -> Array:
        storing = Operations(self.format, self.mode, draws)
        if self.order.combine is None:
            return exact_sums_in_mode([terms], storing)
        adder = Adder(Operations(self.accumulator, self.mode, draws).add)
        terms = terms[self.order.arrange(terms, self.seed)]
        return storing.round(self.order.combine(adder, terms, self.lanes))

    def finish(self, sums: Array) -> Array:
        if self.accumulator is self.format:
            return sums.astype(np.float64, copy=False)
        return round_to(sums, self.format)
