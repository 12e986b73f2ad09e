"""Runs the shadow beside each operation, and gathers what it shows by line.

A pass is one execution of one line. When it ends, the values that it made and did not use up are
the line's results. Each inherits the losses of the operand whose error is nearest its own, and
the line is charged with the difference.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import CodeType

import numpy as np

from floatlab.floats.formats import Format
from floatlab.simulation.events import range_events
from floatlab.simulation.exactly import Exact
from floatlab.simulation.frames import user_frame
from floatlab.simulation.shadows import CONSTANT, Blame, Place, Shadow, Value, worst_error
from floatlab.simulation.trace import EVENTS, LineTrace


@dataclass(slots=True)
class _Line:
    place: Place
    value: Value = math.nan
    exact: Exact = math.nan
    own_error: float = 0.0
    carried_error: float = 0.0
    digits_lost: float = 0.0
    events: set[str] = field(default_factory=set)
    passes: int = 0


class Recorder:
    def __init__(self, format: Format) -> None:
        self.format, self.one_rounding = format, format.epsilon / 2
        self.lines: dict[Place, _Line] = {}
        self.line = _Line(("", 0))
        self.pass_number = 0
        self.depth = 0  # above 0 inside a NumPy call, all of whose steps belong to one pass
        self._code: CodeType | None = None
        self._instruction = 0
        self._results: dict[Blame, Shadow] = {}
        self._tested: list[Shadow] = []
        self._sources: list[Blame] = []

    def locate(self) -> None:
        """Begin a new pass if the user's code is on another line, or has looped back."""
        frame = user_frame()
        code, instruction, number = frame.f_code, frame.f_lasti, frame.f_lineno
        if (
            number != self.line.place[1]
            or instruction <= self._instruction
            or code is not self._code
        ):
            self.begin_pass((code.co_filename, number))
        self._code, self._instruction = code, instruction

    def begin_pass(self, place: Place) -> None:
        self.end_pass()
        self.line = self.lines.get(place) or self.lines.setdefault(place, _Line(place))

    @contextmanager
    def at(self, place: Place) -> Iterator[None]:
        """Charge a line that is not running, such as the `def` whose arguments are rounded."""
        self.begin_pass(place)
        self.depth += 1
        yield
        self.depth -= 1
        self.end_pass()
        self._code = None

    def record(
        self,
        function: Callable[..., Exact],
        operands: Sequence[Shadow],
        value: Value,
        format: Format,
    ) -> Shadow:
        """The shadow of `value`, which is `function` of the operands as rounded to `format`."""
        if not self.depth:
            self.locate()
        exacts, locals_ = [], []
        for operand in operands:
            exacts.append(operand.exact)
            if operand.pass_number == self.pass_number:
                self._results.pop(operand.blame, None)
                locals_.append(operand.local)
            elif operand.pass_number == CONSTANT:
                locals_.append(operand.exact)
                if type(size := operand.value) is float and size and math.isfinite(size):
                    self._check_constant(abs(size), format)
            else:
                locals_.append(held := operand.decimal_value())
                blame = operand.blame
                is_whole = blame.measured is operand.value
                self._sources.append(blame if is_whole else self.share(blame, held, operand.exact))
        exact, local = function(*exacts), function(*locals_)
        if isinstance(value, float):
            if isinstance(exact, np.ndarray):
                exact, local = exact[()], local[()]
            shadow = Shadow(value, exact, local, self.pass_number)
            is_ordinary = format.smallest_normal <= abs(value) < format.largest or not (
                value or local
            )
        else:
            # Laid out as the value is, so that a reshape makes a view of both or of neither.
            shadow = Shadow(value, np.ascontiguousarray(exact), local, self.pass_number)
            is_ordinary = False
        if not is_ordinary:
            self.line.events.update(range_events(shadow, operands, format))
        self._results[shadow.blame] = shadow
        return shadow

    def share(self, blame: Blame, held: Exact, exact: Exact) -> Blame:
        """The blame of some elements, which need not be the worst of their array."""
        whole = self.wrong_digits(blame.error)
        if not whole or (error := worst_error(held, exact, self.format)) >= blame.error:
            return blame
        part, fraction = Blame(), self.wrong_digits(error) / whole
        part.error = error
        part.losses = {place: digits * fraction for place, digits in blame.losses.items()}
        return part

    def assign(self, target: Shadow, index: object, new: Shadow, replaces_all: bool) -> None:
        """Follow `target[index] = new`, before the value is written."""
        if target.pass_number == self.pass_number:  # the line is still building the array
            is_fresh = new.pass_number == self.pass_number
            self._results.pop(new.blame, None)
            self._results[target.blame] = target
            self._sources.append(new.blame)
            target.local[index] = new.local if is_fresh else new.decimal_value()
        else:
            self.end_pass()
            if replaces_all or new.blame.error >= target.blame.error:
                target.blame.error, target.blame.losses = new.blame.error, new.blame.losses
        target.exact[index], target.blame.measured = new.exact, None

    def tested(self, shadow: Shadow) -> None:
        """A value that was only compared is the line's result if the line has no other."""
        if self._results.pop(shadow.blame, None):
            self._tested = [shadow]

    def _check_constant(self, size: float, format: Format) -> None:
        """An epsilon of 1e-8 is 0 in FP16, although the sum that it is in does not underflow."""
        if size < format.smallest_subnormal / 2:
            self.line.events.add("underflow")
        elif size > format.largest * (1 + format.epsilon / 2):
            self.line.events.add("overflow")

    def end_pass(self) -> None:
        line, worst = self.line, -1.0
        for shadow in self._results.values() or self._tested:
            held, blame = shadow.decimal_value(), shadow.blame
            line.own_error = max(line.own_error, worst_error(held, shadow.local, self.format))
            blame.error = worst_error(held, shadow.exact, self.format)
            shadow.local, blame.measured = None, shadow.value
            self._charge(blame)
            if blame.error >= worst:
                worst = line.carried_error = blame.error
                line.digits_lost = blame.losses[line.place]
                line.value, line.exact = shadow.value, shadow.exact
                if isinstance(shadow.value, np.ndarray):  # a later line may write to it
                    line.value, line.exact = shadow.value.copy(), shadow.exact.copy()
        line.passes += worst >= 0
        self._results.clear()
        self._tested = []
        self._sources.clear()
        self.pass_number += 1

    def _charge(self, blame: Blame) -> None:
        wrong, gain = self.wrong_digits(blame.error), math.inf
        inherited: dict[Place, float] = {}
        for source in self._sources:
            if abs(change := wrong - self.wrong_digits(source.error)) < abs(gain):
                gain, inherited = change, source.losses
        blame.losses = losses = inherited.copy()
        place = self.line.place
        losses[place] = losses.get(place, 0.0) + (gain if self._sources else wrong)

    def wrong_digits(self, error: float) -> float:
        """From none, for one rounding's error, to all that the format has."""
        if error <= self.one_rounding:
            return 0.0
        return math.log10((error if error < 1 else 1.0) / self.one_rounding)

    def line_traces(self) -> dict[Place, LineTrace]:
        return {
            place: LineTrace(
                *place,
                value=np.asarray(line.value, np.float64)[()],
                exact=np.asarray(line.exact, np.float64)[()],
                own_error=line.own_error,
                carried_error=line.carried_error,
                digits_lost=min(max(line.digits_lost, 0.0), self.wrong_digits(1)),
                events=tuple(event for event in EVENTS if event in line.events),
                passes=line.passes,
            )
            for place, line in sorted(self.lines.items())
            if line.passes
        }
