"""Matrix products in a chosen format, order and accumulator, or as a tensor core computes them."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from floatlab.errors import InputError, look_up
from floatlab.floats.arrays import Array, as_float64, namespace_of
from floatlab.floats.blocks import BlockFormat, any_format_named
from floatlab.floats.dots import OrderedDots
from floatlab.floats.formats import FP32, Format, format_named
from floatlab.floats.modes import Mode
from floatlab.floats.operations import Operations
from floatlab.floats.orders import ORDERS, Order
from floatlab.floats.rounding import round_to
from floatlab.floats.seeded import Draws
from floatlab.floats.tensor_cores import CHIPS, TensorCore, tensor_core
from floatlab.i18n import _, for_later


def matmul(
    a: object,
    b: object,
    format: str | Format | BlockFormat,
    order: str,
    *,
    accumulator: str | Format | None = None,
    output: str | Format | None = None,
    mode: str | Mode = "nearest",
    seed: int = 0,
) -> Array:
    """`a @ b` as float64, with `numpy.matmul`'s shapes, on the device that the inputs are on.

    The inputs are rounded to `format`, every product and addition to `accumulator`, and the result
    to `output`. Both default to `format`, or to FP32 if that is a block format, whose blocks run
    along the inner axis. All these roundings are in `mode`.

    `order` is one of `ordered_sum`'s, or the tensor cores of the "a100" or "h100". Those accumulate
    in FP32, in their own way, and truncate TF32 inputs. `seed` is for `shuffled` and `stochastic`.
    """
    return Product.of(format, order, accumulator, output, mode, seed)(a, b)


@dataclass(frozen=True)
class Product:
    """The settings of `matmul`. Call it to multiply; a stochastic one draws anew at each call."""

    format: Format | BlockFormat
    dots: OrderedDots | TensorCore
    output: Operations

    @classmethod
    def of(
        cls,
        format: str | Format | BlockFormat,
        order: str,
        accumulator: str | Format | None = None,
        output: str | Format | None = None,
        mode: str | Mode = "nearest",
        seed: int | Draws = 0,
    ) -> "Product":
        format = any_format_named(format)
        default = format if isinstance(format, Format) else FP32
        result = Operations(default if output is None else output, mode, seed)
        way: Order | str = look_up(order, _ORDERS_AND_CHIPS, for_later("order"))
        if isinstance(way, Order):
            wide = Operations(default if accumulator is None else accumulator, mode, result.draws)
            return cls(format, OrderedDots(format, way, wide, result), result)
        core = tensor_core(way, format)
        if accumulator is not None and (asked := format_named(accumulator)) is not FP32:
            message = _("the {chip}'s tensor cores are simulated with an FP32 total, not {format}")
            raise InputError(message.format(chip=way.upper(), format=asked.label))
        return cls(format, core, result)

    def __call__(self, a: object, b: object) -> Array:
        xp = namespace_of(a, b)
        left, right = as_float64(a, xp), as_float64(b, xp)
        shape = product_shape(left.shape, right.shape)
        if left.size == 0 or right.size == 0:
            return xp.zeros(shape)[()]
        rows = left[None] if left.ndim == 1 else left
        columns = right[None] if right.ndim == 1 else right.swapaxes(-1, -2)
        with np.errstate(all="ignore"):
            totals = self._totals(self._stored(rows), self._stored(columns))
            result = self.output.round(totals)
        # Machines disagree on the sign and payload of the NaN that they make.
        return xp.where(xp.isnan(result), np.nan, result).reshape(shape)[()]

    def _stored(self, vectors: Array) -> Array:
        """Round vectors that lie along the last axis."""
        mode = self.output.mode
        if isinstance(self.dots, TensorCore) and self.dots.truncates_inputs:
            return round_to(
                Operations(FP32, mode, self.output.draws).round(vectors), self.format, mode="zero"
            )
        seed = int(self.output.draws.take(1)[0] * 2**32) if mode.is_random else 0
        return round_to(vectors, self.format, mode=mode, seed=seed)

    def _totals(self, rows: Array, columns: Array) -> Array:
        """The dot product of each of (..., m, length) with each of (..., n, length)."""
        xp, axes = namespace_of(rows), max(rows.ndim, columns.ndim) + 1
        a = _inner_axis_first(rows[..., :, None, :], axes)  # (length, ..., m, 1)
        b = _inner_axis_first(columns[..., None, :, :], axes)  # (length, ..., 1, n)
        del rows, columns
        totals = xp.empty(np.broadcast_shapes(a.shape[1:], b.shape[1:]))
        for tile in _tiles(totals.shape, self.dots.outputs_at_once(xp, len(a))):
            totals[tile] = self.dots(_part(a, tile), _part(b, tile))
        return totals


_ORDERS_AND_CHIPS: dict[str, Order | str] = {**ORDERS, **{chip: chip for chip in CHIPS}}


def product_shape(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of `a @ b`. Raises InputError if there is none."""
    if not a or not b:
        raise InputError(_("a matrix product needs vectors or matrices, not a single number"))
    if a[-1] != (inner := b[-2:][0]):
        message = _("cannot multiply shape {a} by shape {b}: the inner lengths are {m} and {n}")
        raise InputError(message.format(a=a, b=b, m=a[-1], n=inner))
    try:
        batch = np.broadcast_shapes(a[:-2], b[:-2])
    except ValueError:
        message = _("cannot multiply shape {a} by shape {b}: the batch axes do not broadcast")
        raise InputError(message.format(a=a, b=b)) from None
    return (*batch, *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def _inner_axis_first(vectors: Array, axes: int) -> Array:
    padded = vectors[(None,) * (axes - vectors.ndim)]
    return namespace_of(vectors).ascontiguousarray(padded.transpose(-1, *range(axes - 1)))


def _tiles(shape: tuple[int, ...], most: int) -> Iterator[tuple[slice, ...]]:
    """Cut a shape into tiles of at most that many elements, each a few times wider than high."""
    widest = max(math.isqrt(8 * most), most // math.prod(shape[:-1]))
    cuts: list[list[slice]] = []
    for length in reversed(shape):
        side = min(length, most, widest)
        cuts.insert(0, [slice(start, start + side) for start in range(0, length, side)])
        most = widest = most // side
    return itertools.product(*cuts)


def _part(operand: Array, tile: tuple[slice, ...]) -> Array:
    """The vectors that a tile of the result needs. An axis of length 1 is broadcast."""
    cuts = (cut if n > 1 else slice(None) for cut, n in zip(tile, operand.shape[1:], strict=True))
    return operand[(slice(None), *cuts)]
