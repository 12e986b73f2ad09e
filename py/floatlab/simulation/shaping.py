"""Indexing, assignment, reshaping and joining: what moves numbers without computing any."""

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
from floatlab.simulation.run import current_run
from floatlab.simulation.shadows import NO_PASS, Shadow
from floatlab.simulation.values import Operand, Simulated, handles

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
        if (recorder := x.precision.run.recorder) is None:
            return Simulated(value, x.precision)
        if shadow.pass_number != recorder.pass_number:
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
    if is_whole and not x.ndim:  # as np.zeros(()) is
        new = new.item()
        x.value, x.shadow, x.constant = new.value, new.shadow, None
        return
    if recorder:
        is_whole = is_whole or (type(index) is slice and index == slice(None))
        recorder.assign(x.shadow, index, new.shadow, is_whole and x.value.base is None)
    x.value[index] = new.value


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
            return to_host(x.tested()) if isinstance(x, Simulated) else x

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
