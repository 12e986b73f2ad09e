"""Indexing, assignment, joining and sorting: what moves numbers without computing any."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from floatlab.floats.arrays import to_host
from floatlab.simulation.exactly import Exact, decimals
from floatlab.simulation.operands import (
    as_index,
    cast,
    computed,
    floats,
    gathered,
    is_float,
    lifted,
    moved,
    plain,
    wrapped,
)
from floatlab.simulation.run import current_run, unsupported
from floatlab.simulation.shadows import NO_PASS, Shadow
from floatlab.simulation.values import Operand, Simulated, call, handles

_MOVING = """reshape ravel transpose matrix_transpose swapaxes moveaxis squeeze expand_dims flip
fliplr flipud rot90 roll tile repeat take take_along_axis delete diagonal broadcast_to atleast_1d
atleast_2d atleast_3d real compress""".split()  # noqa: SIM905
_FILLING = ["diag", "diagflat", "tril", "triu"]  # these add zeros
_JOINING = ["concatenate", "stack", "hstack", "vstack", "dstack", "column_stack"]
# These look at the simulated values, and give integers or booleans.
_LOOKING = """shape ndim size argmax argmin nanargmax nanargmin argpartition nonzero flatnonzero
argwhere count_nonzero any all isclose allclose array_equal searchsorted digitize isin isposinf
isneginf isreal iscomplex isrealobj iscomplexobj triu_indices_from tril_indices_from
diag_indices_from""".split()  # noqa: SIM905


def as_simulated(x: Operand) -> Simulated:
    """Integers stay integers."""
    x = gathered(x)
    if is_float(x):
        return floats(x)
    return x if isinstance(x, Simulated) else Simulated(current_run().array(x), None)


def _on_its_device(name: str, array: Any) -> Callable[..., Any]:
    return getattr(np if isinstance(array, np.ndarray) else current_run().xp, name)


def _option(x: Operand) -> Any:
    """A shape or an axis may be a list."""
    return tuple(x) if isinstance(x, list) and all(type(n) is int for n in x) else as_index(x)


@handles(operator.getitem)
def _getitem(x: Simulated, index: Operand) -> Operand:
    if type(index) is int and type(x.value) is np.ndarray and x.value.ndim == 1 and x.precision:
        value, shadow = x.value.item(index), x.shadow  # a loop over elements
        if shadow is None:
            return Simulated(value, x.precision)
        if shadow.pass_number != x.precision.run.recorder.pass_number:
            element = Shadow(value, shadow.exact[index], None, NO_PASS, shadow.blame)
            return Simulated(value, x.precision, element)
    index = as_index(index)
    return moved(x, lambda array: array[index])


@handles(operator.setitem)
def _setitem(x: Simulated, index: Operand, new: Operand) -> None:
    is_whole, index = index is Ellipsis, as_index(index)
    if x.precision is None:
        x.value[index] = plain(gathered(new))
        return
    new, recorder = cast(new, x.precision), x.precision.run.recorder
    x.value[index] = new.value
    if recorder:
        recorder.end_pass()
        x.shadow.exact[index] = new.shadow.exact
        old, blame = x.shadow.blame, new.shadow.blame
        if blame.error >= old.error or (is_whole and x.value.base is None):
            old.error, old.losses = blame.error, blame.losses


handles(operator.index)(as_index)


def _add_moving(name: str) -> None:
    @handles(getattr(np, name))
    def handler(a: Operand, *args: Operand, **kwargs: Operand) -> Operand:
        args, options = tuple(map(_option, args)), {k: _option(v) for k, v in kwargs.items()}

        def move(array: Any) -> Any:
            result = _on_its_device(name, array)(array, *args, **options)
            return decimals(result) if name in _FILLING and array.dtype == object else result

        return moved(as_simulated(a), move)


def joined(join: Callable[..., Any], parts: Operand, dtype: object = None) -> Operand:
    """`join` takes the parts' arrays, and picks each number of its result from one of them."""
    run, parts = current_run(), list(map(gathered, parts))
    if dtype is None and not is_float(parts):
        return wrapped(join(*(as_simulated(x).value for x in parts)))
    precision, parts = lifted(parts, dtype)

    def join_exact(*exact: Exact) -> Exact:
        return join(*map(np.asarray, exact))

    return computed(precision, join(*(run.array(x.value) for x in parts)), join_exact, *parts)


def _add_joining(name: str) -> None:
    @handles(getattr(np, name))
    def handler(arrays: Operand, *args: Any, dtype: object = None, **options: Any) -> Operand:
        function = getattr(current_run().xp, name)
        return joined(lambda *parts: function(parts, *args, **options), arrays, dtype)


def _add_looking(name: str) -> None:
    @handles(getattr(np, name))
    def handler(*args: Operand, **options: Operand) -> Operand:
        def on_host(x: Operand) -> Any:
            x = gathered(x)
            return to_host(x.value) if isinstance(x, Simulated) else x

        bare = {key: on_host(x) for key, x in options.items()}
        return wrapped(getattr(np, name)(*map(on_host, args), **bare))


def _add_splitting(name: str) -> None:
    @handles(getattr(np, name))
    def handler(a: Operand, sections: Operand, axis: int = 0) -> Operand:
        a = as_simulated(a)
        axis = {"hsplit": min(1, a.ndim - 1), "vsplit": 0}.get(name, axis) % a.ndim
        split = np.array_split if name == "array_split" else np.split
        runs = split(np.arange(a.shape[axis]), sections)
        cuts = [slice(run[0], run[-1] + 1) if len(run) else slice(0) for run in runs]
        return [a[(slice(None),) * axis + (cut,)] for cut in cuts]


for _add, _names in [
    (_add_moving, _MOVING + _FILLING),
    (_add_joining, _JOINING),
    (_add_looking, _LOOKING),
    (_add_splitting, ["split", "array_split", "hsplit", "vsplit"]),
]:
    for _name in _names:
        _add(_name)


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
def _pad(a: Operand, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Operand:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise unsupported(f"numpy.pad(mode={mode!r})")
    padded = _by_places(a, lambda at: np.pad(at, pad_width, "edge" if mode == "constant" else mode))
    if mode != "constant":
        return padded
    return _where(np.pad(np.ones(as_simulated(a).shape, bool), pad_width), padded, constant_values)


@handles(np.where)
def _where(condition: Operand, *choices: Operand) -> Operand:
    xp, mask = current_run().xp, as_simulated(condition).value
    if not choices:
        return call(np.nonzero, condition)
    mask = xp.asarray(mask) != 0
    return joined(lambda a, b: xp.where(mask, a, b), choices)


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
    return wrapped(current_run().xp.argsort(as_simulated(a).value, axis=axis, kind="stable"))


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
