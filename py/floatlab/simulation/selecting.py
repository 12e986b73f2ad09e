"""Choosing, padding, sorting and scattering. The simulated values decide, for the shadow too."""

from collections.abc import Callable
from typing import Any

import numpy as np

from floatlab.floats.arrays import to_host
from floatlab.simulation.operands import (
    gathered,
    wrapped,
)
from floatlab.simulation.run import current_run, unsupported
from floatlab.simulation.shadows import Shadow
from floatlab.simulation.shaping import as_simulated, joined
from floatlab.simulation.values import Operand, Simulated, call, handles


@handles(np.lib.stride_tricks.sliding_window_view)
def _windows(x: Operand, window_shape: Any, axis: Any = None) -> Operand:
    return _by_places(
        x, lambda at: np.lib.stride_tricks.sliding_window_view(at, window_shape, axis)
    )


def _by_places(x: Operand, move: Callable[[Any], Any]) -> Operand:
    """Let NumPy move the elements' numbers, and fetch the elements from where those say."""
    x = as_simulated(x)
    return x.ravel()[move(np.arange(x.size).reshape(x.shape))]


@handles(np.pad)
def _pad(a: Operand, pad_width: Any, mode: Any = "constant", constant_values: Any = 0) -> Operand:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise unsupported(f"numpy.pad(mode={mode!r})")
    if mode != "constant":
        return _by_places(a, lambda at: np.pad(at, pad_width, mode))
    a = as_simulated(a)
    fills = as_simulated(call(np.array, constant_values, a.dtype))
    places = np.arange(a.size).reshape(a.shape)
    of_fills = a.size + np.arange(fills.size).reshape(fills.shape)
    return _append(a, fills)[np.pad(places, pad_width, constant_values=of_fills)]


@handles(np.where)
def _where(condition: Operand, *choices: Operand) -> Operand:
    xp, mask = current_run().xp, as_simulated(condition).value
    if not choices:
        return call(np.nonzero, condition)
    mask = xp.asarray(mask) != 0
    if current_run().recorder:
        choices = tuple(map(_chosen_at, choices, (mask, ~mask)))
    return joined(lambda a, b: xp.where(mask, a, b), choices)


def _chosen_at(x: Operand, mask: Any) -> Operand:
    """x, blamed only for the elements that are chosen. The others may well have overflowed."""
    recorder, shadow = current_run().recorder, getattr(x, "shadow", None)
    if not recorder or not shadow or not shadow.blame.error or x.constant is not None:
        return x
    held, exact, mask = np.broadcast_arrays(shadow.decimal_value(), shadow.exact, mask)
    blame = recorder.share(shadow.blame, held[mask], exact[mask])
    return Simulated(x.value, x.precision, Shadow(x.value, shadow.exact, blame=blame))


@handles(np.select)
def _select(condlist: Operand, choicelist: Operand, default: Operand = 0) -> Operand:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = _where(condition, choice, default)
    return default


@handles(np.append)
def _append(arr: Operand, values: Operand, axis: int | None = None) -> Operand:
    return joined(lambda a, b: current_run().xp.append(a, b, axis), [arr, values])


@handles(np.insert)
def _insert(arr: Operand, obj: Operand, values: Operand, axis: int | None = None) -> Operand:
    run = current_run()
    return joined(
        lambda a, b: run.array(np.insert(to_host(a), obj, to_host(b), axis)), [arr, values]
    )


@handles(np.argsort)
def _argsort(a: Operand, axis: int | None = -1, kind: object = None, stable: Any = None) -> Operand:
    """Always stable, so that ties fall alike on every machine."""
    return wrapped(current_run().xp.argsort(as_simulated(a).tested(), axis=axis, kind="stable"))


@handles(np.sort)
def _sort(a: Operand, axis: int | None = -1, kind: object = None, stable: Any = None) -> Operand:
    a = as_simulated(a).ravel() if axis is None else as_simulated(a)
    return call(np.take_along_axis, a, _argsort(a, axis or 0), axis or 0)


@handles(np.broadcast_arrays)
def _broadcast_arrays(*arrays: Operand) -> Operand:
    shape = np.broadcast_shapes(*(as_simulated(x).shape for x in arrays))
    return tuple(call(np.broadcast_to, x, shape) for x in arrays)


@handles(np.meshgrid)
def _meshgrid(*axes: Operand, indexing: Any = "xy") -> Operand:
    flat = [as_simulated(x).ravel() for x in axes]
    places = np.meshgrid(*(np.arange(x.size) for x in flat), indexing=indexing)
    return tuple(x[at] for x, at in zip(flat, places, strict=True))


@handles(np.copyto)
def _copyto(dst: Operand, src: Operand, where: Operand = True) -> None:
    dst[...] = src if where is True else _where(where, src, dst)


@handles(np.fill_diagonal)
def _fill_diagonal(a: Operand, val: Operand) -> None:
    a[(np.arange(min(a.shape)),) * a.ndim] = val


@handles(np.put_along_axis)
def _put_along_axis(arr: Operand, indices: Operand, values: Operand, axis: int) -> None:
    places = call(np.take_along_axis, np.arange(arr.size).reshape(arr.shape), indices, axis)
    arr[np.unravel_index(to_host(places.value), arr.shape)] = values


@handles(np.apply_along_axis)
def _apply_along_axis(func1d: Any, axis: int, arr: Operand, *args: Any, **kwargs: Any) -> Operand:
    rows = call(np.moveaxis, arr, axis, -1)
    results = gathered([func1d(rows[at], *args, **kwargs) for at in np.ndindex(rows.shape[:-1])])
    results, kept = as_simulated(results), rows.ndim - 1
    results = results.reshape(rows.shape[:-1] + results.shape[1:])
    new_axes = np.arange(results.ndim - kept)
    return call(
        np.moveaxis, results, (new_axes + kept).tolist(), (new_axes + axis % rows.ndim).tolist()
    )


handles(np.partition)(lambda a, kth, axis=-1: _sort(a, axis))


@handles(np.unique)
def _unique(ar: Operand, **options: bool) -> Operand:
    flat = as_simulated(ar).ravel()
    is_asked = options.pop("return_index", False)
    _values, first, *rest = np.unique(to_host(flat.value), return_index=True, **options)  # type: ignore[call-overload]
    extras = wrapped([first] * is_asked + rest)
    return (flat[first], *extras) if extras else flat[first]


@handles(np.ndenumerate)
def _ndenumerate(arr: Operand) -> Operand:
    arr = as_simulated(arr)
    return zip(np.ndindex(arr.shape), arr.ravel(), strict=True)
