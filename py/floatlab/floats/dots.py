"""Many dot products at once, in a summation order, with their products made a chunk at a time.

Operands are (length, ...) arrays whose other axes broadcast together.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from floatlab.floats.adders import cpu_adder
from floatlab.floats.addition import add_members
from floatlab.floats.arrays import Array, Namespace, namespace_of
from floatlab.floats.blocks import BlockFormat
from floatlab.floats.cuda.products import fold_products
from floatlab.floats.elementwise import apply
from floatlab.floats.exact import exact_sums_in_mode
from floatlab.floats.formats import FP32, FP64, Format
from floatlab.floats.gpu_adder import GpuAdder, plain_step
from floatlab.floats.modes import NEAREST
from floatlab.floats.operations import Operations
from floatlab.floats.orders import Adder, FoldStep, Order, kahan_step
from floatlab.floats.rounding import nearest

LANES = 32
CPU_PRODUCTS = 2**14  # in a chunk: enough to hide the cost of a call, few enough to stay cached
GPU_PRODUCTS = 2**22  # a tile of `forward` is then twice the threads that an H100 runs at once
_SORTED_CHUNKS = 16  # so that a tile whose products are all held at once is not too narrow


def multiply(xp: Namespace, format: Format, a: Array, b: Array, out: Array | None = None) -> Array:
    """a × b, for operands whose product float64 holds, or for FP64. A formula for `elementwise`."""
    product = a * b
    return product if format is FP64 else nearest(xp, format, product, product)


@cache
def product_step(step: FoldStep) -> FoldStep:
    """A step of `fold_products`: round one product, and add it as `step` does."""

    def fused(
        xp: Namespace, format: Format, state: Sequence[Array], a: Array, b: Array
    ) -> Sequence[Array]:
        return step(partial(add_members, xp, format), state, multiply(xp, format, a[0], b[0]))

    return fused


class OrderedDots:
    """Rounds each product and addition as `wide` does, and an `exact` sum as `output` does."""

    def __init__(
        self, format: Format | BlockFormat, order: Order, wide: Operations, output: Operations
    ) -> None:
        self.order, self.wide, self.output, self.accumulator = order, wide, output, wide.format
        is_short = isinstance(format, Format) and FP32.holds(format)
        # Whether float64's own arithmetic, then rounded, is right. If not, `wide` does the work.
        self.is_plain = (
            wide.mode is NEAREST
            and self.accumulator.is_ordinary
            and (is_short or self.accumulator is FP64)
        )
        self.is_float32 = self.is_plain and self.accumulator is FP32

    def outputs_at_once(self, xp: Namespace, length: int) -> int:
        if self.order.name not in _IN_CHUNKS:
            return max(1, _SORTED_CHUNKS * self._products_at_once(xp) // length)
        return max(1, self._products_at_once(xp) // min(length, _IN_CHUNKS[self.order.name].depth))

    def _products_at_once(self, xp: Namespace) -> int:
        # Random draws are dealt out chunk by chunk, so then both devices must cut alike.
        return CPU_PRODUCTS if xp is np or self.wide.mode.is_random else GPU_PRODUCTS

    def __call__(self, a: Array, b: Array) -> Array:
        if self.is_float32 and namespace_of(a) is np:
            a, b = a.astype(np.float32), b.astype(np.float32)
        way = _IN_CHUNKS.get(self.order.name)
        return (way.method(self, a, b) if way else self._at_once(a, b)).reshape(_outputs(a, b))

    def _products(self, a: Array, b: Array) -> Array:
        """The rounded products, as (length, outputs)."""
        if not self.is_plain:
            products = self.wide.multiply(a, b)
        elif namespace_of(a) is not np:
            products = apply(multiply, self.accumulator, a, b)
        elif self.is_float32 or self.accumulator is FP64:
            products = a * b
        else:
            products = apply(nearest, self.accumulator, a * b)
        return products.reshape(len(products), -1)

    def _chunk_length(self, a: Array, b: Array) -> int:
        return max(1, self._products_at_once(namespace_of(a)) // math.prod(_outputs(a, b)))

    def _chunks(self, a: Array, b: Array) -> Iterator[Array]:
        size = self._chunk_length(a, b)
        return (self._products(a[k : k + size], b[k : k + size]) for k in range(0, len(a), size))

    def _adder(self, *parts: Array) -> tuple[Adder, Array]:
        """An adder, and the parts' rows joined, in the dtype that it works in."""
        xp = namespace_of(parts[0])
        terms = xp.concatenate(parts) if len(parts) > 1 else parts[0]
        if not self.is_plain:
            return Adder(self.wide.add), terms
        if xp is np:
            return cpu_adder(terms, self.accumulator, self.accumulator)
        return GpuAdder(self.accumulator, self.accumulator), terms

    def _combine(self, *parts: Array) -> Array:
        """Sum the parts' rows in the order, as they are arranged."""
        assert self.order.combine
        return self.order.combine(*self._adder(*parts), LANES)

    def _is_fused(self, a: Array) -> bool:
        return self.is_plain and namespace_of(a) is not np

    def _at_once(self, a: Array, b: Array) -> Array:
        terms = self._products(a, b)
        return self._combine(terms[self.order.arrange(terms, self.wide.draws.seed)])

    def _exact(self, a: Array, b: Array) -> Array:
        chunks = (chunk.astype(np.float64, copy=False) for chunk in self._chunks(a, b))
        return exact_sums_in_mode(chunks, self.output)

    def _serial(self, a: Array, b: Array) -> Array:
        """For the orders that add one at a time, arranged without a look at the values."""
        arrangement = self.order.arrange(a, self.wide.draws.seed)
        return self._chain(a[arrangement], b[arrangement])

    def _chain(self, a: Array, b: Array) -> Array:
        if self._is_fused(a):
            return self._fused(plain_step, [self._products(a[:1], b[:1])[0]], a[1:], b[1:])
        so_far: list[Array] = []
        for chunk in self._chunks(a, b):
            adder, terms = self._adder(*so_far, chunk)
            so_far = [adder.chain(terms)[None]]
        return so_far[0][0]

    def _kahan(self, a: Array, b: Array) -> Array:
        xp, first = namespace_of(a), self._products(a[:1], b[:1])[0]
        state: Sequence[Array] = [first, xp.zeros_like(first)]
        if self._is_fused(a):
            return self._fused(kahan_step, state, a[1:], b[1:])
        for chunk in self._chunks(a[1:], b[1:]):
            adder, terms = self._adder(xp.stack(state), chunk)
            state = adder.fold(kahan_step, [terms[0], terms[1]], terms[2:])
        return state[0]

    def _fused(self, step: FoldStep, state: Sequence[Array], a: Array, b: Array) -> Array:
        shaped = [part.reshape(_outputs(a, b)) for part in state]
        return fold_products(product_step(step), self.accumulator, shaped, [a, b])[0].ravel()

    def _strided(self, a: Array, b: Array) -> Array:
        """Whole rounds are a chain in each lane. The order itself adds the rest to those totals."""
        whole = len(a) // LANES * LANES
        if whole <= LANES:
            return self._at_once(a, b)
        lanes = self._chain(*(x[:whole].reshape(-1, LANES, *x.shape[1:]) for x in (a, b)))
        rest = [self._products(a[whole:], b[whole:])] if whole < len(a) else []
        return self._combine(lanes.reshape(LANES, -1), *rest)

    def _tree(self, a: Array, b: Array, cut: Callable[[int], int]) -> Array:
        """`cut` says how many of the terms are in the left branch."""
        if len(a) <= max(_IN_CHUNKS[self.order.name].depth, self._chunk_length(a, b)):
            return self._at_once(a, b)
        k = cut(len(a))
        left, right = self._tree(a[:k], b[:k], cut), self._tree(a[k:], b[k:], cut)
        return self._combine(left[None], right[None])


def _outputs(a: Array, b: Array) -> tuple[int, ...]:
    return np.broadcast_shapes(a.shape[1:], b.shape[1:])


class _Way(NamedTuple):
    method: Callable[[OrderedDots, Array, Array], Array]
    depth: int  # the fewest products of each output that a chunk should hold


# Any other order needs all of an output's products at once, and so takes fewer outputs at a time.
_IN_CHUNKS = {
    **dict.fromkeys(("forward", "reverse", "shuffled"), _Way(OrderedDots._serial, 8)),
    "kahan": _Way(OrderedDots._kahan, 8),
    "strided": _Way(OrderedDots._strided, 4 * LANES),
    "pairwise": _Way(partial(OrderedDots._tree, cut=lambda n: 1 << (n - 1).bit_length() - 1), 32),
    "numpy": _Way(partial(OrderedDots._tree, cut=lambda n: n // 16 * 8), 128),  # its longest run
    "exact": _Way(OrderedDots._exact, 32),
}
