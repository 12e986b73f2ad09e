"""`simulate`: an ordinary NumPy function, with every operation rounded."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import getcontext, localcontext
from functools import update_wrapper
from typing import Any

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Namespace, as_numbers, namespace_of, to_host
from floatlab.floats.formats import FP32, Format, format_named
from floatlab.floats.modes import mode_named
from floatlab.floats.products import Product
from floatlab.floats.seeded import checked_seed
from floatlab.floats.tensor_cores import CHIPS
from floatlab.i18n import _
from floatlab.simulation import exactly
from floatlab.simulation.frames import UnsupportedError
from floatlab.simulation.lists import NumberList
from floatlab.simulation.nested import MUTABLE, leaves, map_leaves, map_parts
from floatlab.simulation.operands import is_array, is_float, lift, stored
from floatlab.simulation.rebinding import Rebinder
from floatlab.simulation.recorder import Recorder
from floatlab.simulation.run import RUN, Run, Settings
from floatlab.simulation.shadows import Place, Shadow, relative_errors
from floatlab.simulation.trace import Trace
from floatlab.simulation.values import Simulated

_DIGITS = 50  # the shadow's, at least
_DIGITS_FOR_ZERO = 400  # an exact 0 may be something tiny, that the shadow too has absorbed
_MOST_DIGITS = 1600
_FEW_DIGITS = 0.6  # a result that lost no more, about two steps of its format, blames no line


def simulate(
    function: Callable[..., object],
    format: str | Format,
    order: str = "forward",
    *,
    accumulator: str | Format | None = None,
    mode: str = "nearest",
    seed: int = 0,
) -> "SimulatedFunction":
    """`function`, with its inputs and every operation rounded to `format` in that `mode`.

    Sums, means and products of matrices add in `order` and `accumulator`. The results are float64,
    on the device of the inputs. What cannot be simulated raises UnsupportedError, with its line.
    """
    if not callable(function):
        raise InputError(_("expected a function, got {value}").format(value=quoted(function)))
    Product.of(format_named(format), order, accumulator)  # raises for an order that does not apply
    order = order.strip().lower()
    wide = format_named(accumulator) if accumulator else FP32 if order in CHIPS else None
    settings = Settings(format_named(format), order, wide, mode_named(mode), checked_seed(seed))
    return SimulatedFunction(function, settings)


class SimulatedFunction:
    """Call it as the function itself, or call `trace`. Each call starts from the same seed."""

    def __init__(self, function: Callable[..., object], settings: Settings) -> None:
        update_wrapper(self, function, updated=())
        self.function, self.settings = function, settings

    def __call__(self, *args: object, **kwargs: object) -> Any:
        xp = namespace_of(*leaves((args, kwargs)))
        result = self._run(Run(self.settings, xp, None), args, kwargs)
        return map_leaves(lambda x: _unwrapped(x, xp), result)

    def trace(self, *args: object, **kwargs: object) -> Trace:
        """Run on the CPU, beside exact arithmetic on the same rounded inputs.

        What ruins the result may have reached the shadow too. Then the function is run again with
        twice the digits, until two shadows agree.
        """
        trace, digits = self._trace(_DIGITS, args, kwargs)
        if any(is_float(x) and np.size(x) and not np.any(x) for x in leaves(trace.exact)):
            trace, digits = self._trace(_DIGITS_FOR_ZERO, args, kwargs)
        while not trace.error < 0.01:
            earlier, (trace, digits) = trace, self._trace(2 * digits, args, kwargs)
            if _agree(trace.exact, earlier.exact) or not _agree(trace.result, earlier.result):
                break
            if digits >= _MOST_DIGITS:
                unknown = map_leaves(lambda x: x * math.nan if is_float(x) else x, trace.exact)
                return replace(trace, exact=unknown, error=math.nan, errors=unknown)
        return trace

    def _trace(self, digits: int, args: Any, kwargs: Any) -> tuple[Trace, int]:
        format = self.settings.format
        recorder = Recorder(format)
        with localcontext(exactly.context(digits)) as context, np.errstate(all="ignore"):
            result = self._run(Run(self.settings, np, recorder), args, kwargs)
            recorder.end_pass()
            shadows = [x.shadow for x in leaves(result) if getattr(x, "shadow", None)]
            errors = map_leaves(lambda x: _errors(x, format), result)
        worst = [np.max(x, initial=0) for x in leaves(errors) if is_float(x)]
        lines, error, guilty = recorder.line_traces(), float(max(worst, default=0)), None
        if recorder.wrong_digits(error) > _FEW_DIGITS:
            losses = max((each.blame for each in shadows), key=lambda blame: blame.error).losses
            guilty = lines.get(max(losses, key=losses.__getitem__)) if losses else None
        values, exact = map_leaves(lambda x: _unwrapped(x, np), result), map_leaves(_exact, result)
        return Trace(values, exact, error, tuple(lines.values()), guilty, errors), context.prec

    def _run(self, run: Run, args: Any, kwargs: Any) -> Any:
        code = getattr(self.function, "__code__", None)
        place = (code.co_filename, code.co_firstlineno) if code else ("", 0)
        rebinder = Rebinder(run, lambda x: _loaded(x, run, place))

        def argument(x: Any) -> Any:
            if _is_list_of_numbers(x):
                return NumberList.of(_loaded(np.asarray(x, np.float64), run, place))
            if isinstance(x, float):
                return _loaded(np.asarray(x, np.float64), run, place)
            if isinstance(x, np.generic) and is_float(x):
                return _loaded(x, run, place)
            if isinstance(x, (tuple, *MUTABLE)):
                return rebinder.rekeyed(map_parts(argument, x))
            return rebinder(x)

        token = RUN.set(run)
        try:
            with np.errstate(all="ignore"):
                function = rebinder.entry(self.function)
                result = function(
                    *map(argument, args), **{k: argument(v) for k, v in kwargs.items()}
                )
                result = map_leaves(lambda x: _returned(x, run, place), result)
        except Exception:
            if run.refusal is None:
                raise
        finally:
            RUN.reset(token)
        if run.refusal:
            raise run.refusal
        return result


def _is_list_of_numbers(x: Any) -> bool:
    """A rectangular one. A tuple is left as it is, since it may be a shape."""
    if not isinstance(x, list) or not x:
        return False
    if isinstance(x[0], list):
        return all(map(_is_list_of_numbers, x)) and len(set(map(np.shape, x))) == 1
    return all(issubclass(kind, float | np.number) or kind is int for kind in set(map(type, x)))


def _loaded(x: Any, run: Run, place: Place) -> Any:
    """A copy of an input, rounded. The shadow starts from that, unless the format lost it all."""
    if is_array(x) and x.dtype.kind in "SUMm":
        return x
    run.has_foreign_arrays |= not (is_array(x) or np.isscalar(x))
    array = as_numbers(x)
    array = to_host(array) if run.xp is np else array
    if not is_float(array):
        return Simulated(run.array(array.copy()), None) if array.ndim else to_host(array)[()]
    loaded = lift(array, run.working)
    if run.recorder is None:
        return loaded
    given, value = loaded.shadow.value, loaded.value
    sizes = np.abs(np.asarray(given)[np.isfinite(given) & (given != 0)])
    spread = np.abs(np.log10([sizes.min(initial=1), sizes.max(initial=1)])).max()
    getcontext().prec = max(getcontext().prec, _DIGITS - 20 + 2 * int(spread))  # 1 + x*x keeps x
    is_lost = np.isfinite(given) & (np.abs(given) > run.working.format.largest) & (value != given)
    is_lost &= ~np.isfinite(value) | (np.abs(given) > 2 * np.abs(value))
    is_lost |= np.any(given) and not np.any(value)
    if np.any(is_lost):
        with run.recorder.at(place):
            return stored(loaded)
    return Simulated(value, run.working, Shadow(value, exactly.decimals(value)))


def _returned(x: Any, run: Run, place: Place) -> Any:
    """A constant that is returned as it stands is rounded too."""
    if isinstance(x, Iterator):
        reason = _("a generator would compute after the simulation has ended: return a list")
        raise UnsupportedError(reason, *place)
    if isinstance(x, Simulated) or not (isinstance(x, float) or is_array(x)) or not is_float(x):
        return x
    if run.recorder is None:
        return stored(x)
    with run.recorder.at(place):
        return stored(x)


def _unwrapped(x: Any, xp: Namespace) -> Any:
    return xp.asarray(x.value)[()] if isinstance(x, Simulated) else x


def _exact(x: Any) -> Any:
    shadow = x.shadow if isinstance(x, Simulated) else None
    return np.asarray(shadow.exact, np.float64)[()] if shadow else _unwrapped(x, np)


def _errors(x: Any, format: Format) -> Any:
    """None for what is not a float."""
    shadow = x.shadow if isinstance(x, Simulated) else None
    return shadow and relative_errors(shadow.decimal_value(), shadow.exact, format)


def _agree(a: Any, b: Any) -> bool:
    first, second = ([x for x in leaves(each) if is_float(x)] for each in (a, b))
    return len(first) == len(second) and all(
        np.array_equal(x, y, equal_nan=True) for x, y in zip(first, second, strict=True)
    )
