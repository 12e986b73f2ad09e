"""Sums in a chosen format and order."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from numbers import Integral

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats import seeded
from floatlab.floats.adders import FEW, cpu_adder
from floatlab.floats.arrays import Array, as_float64, as_numbers, namespace_of
from floatlab.floats.elementwise import apply
from floatlab.floats.exact import exact_sums, exact_sums_in_mode
from floatlab.floats.formats import FP16, FP32, FP64, Format, format_named
from floatlab.floats.gpu_adder import GpuAdder
from floatlab.floats.modes import NEAREST, Mode, mode_named
from floatlab.floats.operations import Operations
from floatlab.floats.orders import Adder, Order, order_named
from floatlab.floats.rounding import nearest, round_to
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
    try:
        summation = _remembered(format, order, accumulator, lanes, seed)
    except TypeError:  # an argument that cannot be hashed: let `of` say what is wrong with it
        summation = Summation.of(format, order, accumulator, lanes, seed)
    return summation(values)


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

    @np.errstate(all="ignore")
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
        if self.is_ordinary:
            sums = self.rows_on_cpu(rows) if xp is np else self.rows_on_gpu(rows)
        else:
            storing = Operations(self.format, self.mode, draws or self.seed)
            sums = self.columns(storing.round(rows).T, storing.draws)
        # Machines disagree on the sign and payload of the NaN that they make.
        if xp is np and not batch:
            return np.float64(np.nan) if math.isnan(sums[0]) else sums[0]  # type: ignore[return-value]
        return xp.where(xp.isnan(sums), np.nan, sums).reshape(tuple(batch))[()]

    def rows_on_cpu(self, rows: Array) -> Array:
        if len(rows) <= _ROWS_AT_ONCE:
            return self.columns(self.stored(rows).T)
        starts = range(0, len(rows), _ROWS_AT_ONCE)
        return np.concatenate([self.rows_on_cpu(rows[at : at + _ROWS_AT_ONCE]) for at in starts])

    def stored(self, rows: Array) -> Array:
        """Round to the format, in its own dtype if the whole sum is quickest there."""
        format = self.format
        if format is FP64:
            return rows.astype(np.float64, copy=False)
        if format is self.accumulator and self.order.combine:
            is_serial = len(rows) == 1 and self.order.name != "pairwise"
            if format is FP32 or (format is FP16 and (is_serial or rows.size <= FEW)):
                return (rows if rows.dtype.char in "efd" else as_float64(rows)).astype(format.dtype)
        return apply(nearest, format, rows)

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
        if isinstance(terms, np.ndarray):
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


_remembered = lru_cache(maxsize=64, typed=True)(Summation.of)  # it costs as much as a short sum
