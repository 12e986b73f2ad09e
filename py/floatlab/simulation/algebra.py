"""Products. Every one of them becomes a `Product` in the chosen order and accumulator."""

import math
import operator
import string
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from floatlab.i18n import _
from floatlab.simulation import exactly
from floatlab.simulation.events import sum_events
from floatlab.simulation.operands import computed, floats, lifted
from floatlab.simulation.run import unsupported
from floatlab.simulation.values import Operand, Simulated, call, handles


@handles(np.matmul, np.linalg.matmul)
def _matmul(a: Operand, b: Operand, dtype: object = None) -> Operand:
    precision, (a, b) = lifted([a, b], dtype)
    run = precision.run
    value = precision.product(run.array(a.value), run.array(b.value))
    result = computed(precision, value, lambda x, y: x @ y + exactly.ZERO, a, b)
    if run.recorder and a.shape[-1]:
        typical = np.abs(a.value) @ np.abs(b.value) / a.shape[-1]
        events = sum_events(result.shadow, typical, typical, precision.format)
        run.recorder.line.events.update(events)
    return result


def _contracted(
    a: Simulated, b: Simulated, batch: Sequence[Sequence[int]], inner: Sequence[Sequence[int]]
) -> Operand:
    """Sum over the inner axes of a and b. The batch axes come first, then a's others, then b's."""
    matrices, shapes = [], []
    for x, shared, summed in zip((a, b), batch, inner, strict=True):
        free = [axis for axis in range(x.ndim) if axis not in (*shared, *summed)]
        sizes = [[x.shape[axis] for axis in axes] for axes in (shared, free, summed)]
        x = x.transpose((*shared, *free, *summed))
        matrices.append(x.reshape((*sizes[0], math.prod(sizes[1]), math.prod(sizes[2]))))
        shapes += sizes[1]
    product = _matmul(matrices[0], matrices[1].mT)
    return product.reshape((*product.shape[:-2], *shapes))


@handles(np.tensordot)
def _tensordot(a: Operand, b: Operand, axes: Any = 2) -> Operand:
    a, b = floats(a), floats(b)
    of_a, of_b = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    inner = normalize_axis_tuple(of_a, a.ndim), normalize_axis_tuple(of_b, b.ndim)
    if [a.shape[axis] for axis in inner[0]] != [b.shape[axis] for axis in inner[1]]:
        raise ValueError(_("shapes {a} and {b} do not match").format(a=a.shape, b=b.shape))
    return _contracted(a, b, ((), ()), inner)


@handles(np.dot)
def _dot(a: Operand, b: Operand) -> Operand:
    a, b = floats(a), floats(b)
    if not a.ndim or not b.ndim:
        return a * b
    return _matmul(a, b) if b.ndim <= 2 else _tensordot(a, b, (-1, -2))


@handles(np.inner)
def _inner(a: Operand, b: Operand) -> Operand:
    a, b = floats(a), floats(b)
    return _tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


@handles(np.vdot)
def _vdot(a: Operand, b: Operand) -> Operand:
    return _matmul(floats(a).ravel(), floats(b).ravel())


@handles(np.vecdot, np.linalg.vecdot)
def _vecdot(a: Operand, b: Operand, axis: int = -1) -> Operand:
    a, b = (call(np.moveaxis, x, axis, -1) for x in (a, b))
    return _matmul(a[..., None, :], b[..., None])[..., 0, 0]


@handles(np.outer)
def _outer(a: Operand, b: Operand) -> Operand:
    return floats(a).reshape(-1, 1) * floats(b).ravel()


@handles(np.cross)
def _cross(a: Operand, b: Operand) -> Operand:
    a, b, following, last = floats(a), floats(b), [1, 2, 0], [2, 0, 1]
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise unsupported(f"numpy.cross({a.shape}, {b.shape})")
    return a[..., following] * b[..., last] - a[..., last] * b[..., following]


@handles(np.trace)
def _trace(a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Operand:
    return floats(a).diagonal(offset, axis1, axis2).sum(-1)


@handles(np.convolve)
def _convolve(a: Operand, v: Operand, mode: str = "full") -> Operand:
    a, v = sorted((floats(a), floats(v)), key=len, reverse=True)
    reach = len(v) - 1
    widths = {"full": reach, "same": (len(v) // 2, reach // 2), "valid": 0}[mode]
    windows = call(np.lib.stride_tricks.sliding_window_view, call(np.pad, a, widths), len(v))
    return _matmul(windows, v[::-1])


@handles(np.correlate)
def _correlate(a: Operand, v: Operand, mode: str = "valid") -> Operand:
    if len(a) < len(v):
        return _correlate(v, a, mode)[::-1]
    return _convolve(a, floats(v)[::-1], mode)


@handles(np.kron)
def _kron(a: Operand, b: Operand) -> Operand:
    rank = max(floats(x).ndim for x in (a, b))
    a, b = (call(np.array, x, ndmin=rank) for x in (a, b))
    product = a[(slice(None), None) * rank] * b[(None, slice(None)) * rank]
    return product.reshape(np.multiply(a.shape, b.shape).tolist())


@handles(np.einsum)
def _einsum(subscripts: Any, *operands: Operand, optimize: object = False) -> Operand:
    """Two operands at a time, from the left, whatever `optimize` says."""
    if not isinstance(subscripts, str):
        raise unsupported(_("einsum with lists for subscripts"))
    arrays = [floats(x) for x in operands]
    # On one element each, NumPy checks the subscripts and gives its own messages.
    np.einsum(subscripts, *(np.zeros((1,) * x.ndim) for x in arrays))
    inputs, output = _spelled_out(subscripts, [x.ndim for x in arrays])
    x, labels = _without_repeats(arrays[0], inputs[0])
    for place in range(1, len(arrays)):
        y, others = _without_repeats(arrays[place], inputs[place])
        x, labels = _pair(x, labels, y, others, output + "".join(inputs[place + 1 :]))
    x, labels = _summed(x, labels, output)
    return x.transpose(tuple(map(labels.index, output)))


def _spelled_out(subscripts: str, ranks: list[int]) -> tuple[list[str], str]:
    """The subscripts with letters for every ellipsis, and with the output's."""
    given, arrow, output = subscripts.replace(" ", "").partition("->")
    inputs = given.split(",")
    hidden = [rank - len(each.replace("...", "")) for each, rank in zip(inputs, ranks, strict=True)]
    spare = "".join(sorted(set(string.ascii_letters) - set(subscripts)))[: max(hidden)]
    if not arrow:
        output = "..." + "".join(sorted(c for c in given if c.isalpha() and given.count(c) == 1))
    inputs = [
        each.replace("...", spare[len(spare) - count :])
        for each, count in zip(inputs, hidden, strict=True)
    ]
    return inputs, output.replace("...", spare)


def _without_repeats(x: Operand, labels: str) -> tuple[Operand, str]:
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            first = labels.index(label)
            x = x.diagonal(0, first, labels.index(label, first + 1))
            labels = labels.replace(label, "", 2) + label
    return x, labels


def _summed(x: Operand, labels: str, needed: str) -> tuple[Operand, str]:
    axes = tuple(axis for axis, label in enumerate(labels) if label not in needed)
    return x.sum(axes) if axes else x, "".join(c for c in labels if c in needed)


def _pair(a: Operand, of_a: str, b: Operand, of_b: str, needed: str) -> tuple[Operand, str]:
    (a, of_a), (b, of_b) = _summed(a, of_a, needed + of_b), _summed(b, of_b, needed + of_a)
    batch = [c for c in of_a if c in of_b and c in needed]
    inner = [c for c in of_a if c in of_b and c not in needed]
    labels = "".join([*batch, *(c for c in of_a + of_b if (c in of_a) != (c in of_b))])
    if not inner:  # no sum, so no accumulator
        return operator.mul(_aligned(a, of_a, labels), _aligned(b, of_b, labels)), labels
    axes = ([[of.index(c) for c in group] for of in (of_a, of_b)] for group in (batch, inner))
    return _contracted(a, b, *axes), labels


def _aligned(x: Operand, labels: str, wanted: str) -> Operand:
    x = x.transpose(tuple(labels.index(c) for c in wanted if c in labels))
    return x[tuple(slice(None) if c in labels else None for c in wanted)]
