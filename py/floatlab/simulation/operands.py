"""Brings numbers and arrays into the simulation, and makes each operation's result."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from floatlab.floats.arrays import as_float64, namespace_of, to_host
from floatlab.floats.formats import FP64
from floatlab.i18n import _
from floatlab.simulation.dtypes import precision_of, real_type
from floatlab.simulation.exactly import Exact, decimals
from floatlab.simulation.run import Precision, current_run, refusal, unsupported
from floatlab.simulation.shadows import CONSTANT, Shadow, Value
from floatlab.simulation.values import Operand, Simulated, call


def is_array(x: object) -> bool:
    return isinstance(x, np.ndarray) or namespace_of(x) is not np


def is_float(x: Operand) -> bool:
    """Whether x is, or holds, anything but integers and booleans."""
    if isinstance(x, Simulated):
        return x.precision is not None
    if isinstance(x, list | tuple):
        return any(map(is_float, x))
    if is_array(x) or isinstance(x, np.generic):
        return x.dtype.kind not in "biu"
    return isinstance(x, float | complex)


def holds_simulated(x: Operand) -> bool:
    if isinstance(x, list | tuple):
        return any(map(holds_simulated, x))
    return isinstance(x, Simulated)


def plain(x: Operand) -> Any:
    """The bare values, for a step that computes no float, such as a comparison."""
    if isinstance(x, Simulated):
        return x.value
    if type(x) in (list, tuple):
        return type(x)(map(plain, x))
    return current_run().array(x) if isinstance(x, np.ndarray) else x


def as_written(x: Operand) -> Any:
    """On the host: a constant's own number, or else the simulated values."""
    if type(x) in (list, tuple):
        return type(x)(map(as_written, x))
    if isinstance(x, Simulated):
        return to_host(x.value)[()] if x.constant is None else x.constant
    return real_type(x)


def wrapped(x: Operand) -> Operand:
    """Wrap what NumPy itself made. Its floats are constants, and are rounded."""
    if type(x) in (list, tuple):
        return type(x)(map(wrapped, x))
    if not (is_array(x) or isinstance(x, np.generic)) or x.dtype.kind in "OSUMm":
        return x
    if is_float(x):
        return stored(x)
    return Simulated(current_run().array(x), None) if x.ndim else to_host(x)[()]


def gathered(x: Operand) -> Operand:
    """A list that holds simulated values, as one array. Anything else as it is."""
    if isinstance(x, list | tuple) and holds_simulated(x):
        return call(np.stack, list(map(gathered, x)))
    return x


def common_precision(operands: Sequence[Operand]) -> Precision:
    """As in NumPy, a constant takes the precision of the array that it meets."""
    found = {
        x.precision: None
        for x in operands
        if isinstance(x, Simulated) and x.precision and x.constant is None
    }
    return reduce(Precision.promoted, found) if found else current_run().working


def unrounded(x: Operand) -> Value:
    """A constant, or integers, as float64 on the run's device."""
    run = current_run()
    if isinstance(x, Simulated):
        x = x.value if x.constant is None else x.constant
    if isinstance(x, int | float):
        return float(x)
    if (x if is_array(x) else np.asarray(x)).dtype.kind == "c":
        raise unsupported(_("a complex number"))
    values = as_float64(x)
    if values.ndim == 0:
        return run.settled(values)
    return run.array(values)


def lift(x: Operand, precision: Precision) -> Simulated:
    """x as an operand in that precision. A simulated value is taken to fit in it."""
    if (
        isinstance(x, Simulated)
        and x.precision
        and (x.constant is None or x.precision is precision)
    ):
        return x
    given = unrounded(x)
    rounded = precision.round(_copy(given) if precision.format is FP64 else given)
    if precision.run.recorder is None:
        return Simulated(rounded, precision)
    return Simulated(rounded, precision, Shadow(given, decimals(given), None, CONSTANT))


def lifted(operands: Sequence[Operand], dtype: object = None) -> tuple[Precision, list[Simulated]]:
    """The operands of one operation, in its precision: their common one, or that of `dtype`."""
    operands = list(map(gathered, operands))
    if dtype is None:
        precision = common_precision(operands)
        return precision, [lift(x, precision) for x in operands]
    if (chosen := precision_of(dtype)) is None:
        raise unsupported(_("an integer dtype for floats"))
    return chosen, [cast(x, chosen) for x in operands]


def floats(x: Operand, dtype: object = None) -> Simulated:
    """x as simulated floats, with a shadow of its own."""
    return stored(lifted([x], dtype)[1][0])


def computed(
    precision: Precision, value: Value, exactly: Callable[..., Exact], *operands: Simulated
) -> Simulated:
    """The result of an operation. `exactly` does the same to the operands' shadows."""
    value, recorder = precision.run.settled(value), precision.run.recorder
    if recorder is None:
        return Simulated(value, precision)
    if not isinstance(value, float):
        value = np.ascontiguousarray(value)
    shadows = [x.shadow for x in operands]
    return Simulated(value, precision, recorder.record(exactly, shadows, value, precision.format))


def _copy(x: Any) -> Any:
    return x.copy() if is_array(x) else x


def stored(x: Operand, precision: Precision | None = None) -> Simulated:
    """A constant as a variable holds it: rounded, and on the current line's account."""
    result = x if isinstance(x, Simulated) else lift(x, precision or current_run().working)
    if result.shadow and result.shadow.pass_number == CONSTANT and result.precision:
        result = computed(result.precision, result.value, _copy, result)
    if precision is None and isinstance(x, float):
        result.constant = float(x)
    return result


def cast(x: Operand, precision: Precision, copy: bool = False) -> Simulated:
    x = gathered(x)
    if not isinstance(x, Simulated) or x.precision is None or x.constant is not None:
        return stored(lift(x, precision), precision)
    if x.precision is precision and not copy:
        return x
    is_exact = precision.format.holds(x.precision.format)
    return computed(precision, _copy(x.value) if is_exact else precision.round(x.value), _copy, x)


def moved(x: Simulated, move: Callable[[Any], Any]) -> Operand:
    """Select or rearrange, with no arithmetic. A view of x stays a view."""
    if x.precision is None:
        return wrapped(move(x.value))
    run = x.precision.run
    value = run.settled(move(run.array(x.value)))
    if run.recorder is None:
        return Simulated(value, x.precision)

    def move_exact(exact: Exact) -> Exact:
        result = move(np.asarray(exact))
        return result[()] if isinstance(result, np.ndarray) and not result.ndim else result

    shadow = x.shadow.moved(value, move_exact, run.recorder.pass_number)
    return Simulated(value, x.precision, shadow)


def as_index(index: Operand) -> Any:
    """Whole floats serve too, as from a list of labels, while the format holds every integer."""
    if type(index) is tuple:
        return tuple(map(as_index, index))
    if isinstance(index, list):
        index = gathered(index) if holds_simulated(index) else np.array(index or np.arange(0))
    if not isinstance(index, Simulated) or index.precision is None:
        return plain(index)
    values = to_host(index.value if index.constant is None else index.constant)
    limit = 2 / index.precision.format.epsilon if index.constant is None else np.inf
    if not np.all((values == np.rint(values)) & (np.abs(values) < limit)):
        raise refusal(_("an index or a count must be an int, or a NumPy array of integers"))
    return plain(values.astype(np.int64)) if values.ndim else int(values)
