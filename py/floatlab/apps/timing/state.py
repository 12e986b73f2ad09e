"""The sins in force, and the runs so far. Timings belong to one machine, so no link has them."""

from collections.abc import Generator
from dataclasses import dataclass

import param

from floatlab.apps.kit.fields import counter, field, one_of, optional, whole_number
from floatlab.apps.kit.state import State
from floatlab.experiments.paired.protocol import time_pairs
from floatlab.timing import WARM_UPS
from floatlab.timing.conclusion import Conclusion
from floatlab.timing.record import MAX_PAIRS, TimingRecord
from floatlab.timing.sins import IN_THE_RUN, SINS, in_order, sins_named

HONEST: frozenset[str] = frozenset()
RESULTS = ("sins", "runs", "chosen")

read_pair = optional(whole_number(1, WARM_UPS + MAX_PAIRS))


@dataclass(frozen=True, eq=False)
class Run:
    record: TimingRecord
    opened: bool = False  # from a file, and so perhaps from another machine
    summary_is_true: bool = True


class TimingState(State):
    sins = field("", lambda text: sins_named(text.split(",")))
    hazard = field("fixed-order", one_of(list(SINS)))
    slow = counter("20", 4, 1000, range(4, 41))
    # The pair that is open under each of three plots.
    pair = field("", read_pair)
    order_pair = field("", read_pair)
    hazard_pair = field("", read_pair)

    runs = param.Parameter[tuple[Run, ...]]((), doc="Only ever added to.")
    chosen = param.Parameter[Run | None](doc="The run that the reader last made or picked.")
    waiting = param.Parameter[tuple[frozenset[str], ...]]((), doc="The sins of each run to come.")
    under_way: Generator[float, None, TimingRecord] | None = None
    arrived = False
    kept = ("runs", "chosen")

    def latest(self, sins: frozenset[str]) -> Run | None:
        made = (run for run in reversed(self.runs) if not run.opened)
        return next((run for run in made if set(run.record.sins) == sins), None)

    @property
    def shown(self) -> Run | None:
        wanted = self.sins & IN_THE_RUN
        fits = self.chosen and set(self.chosen.record.sins) == wanted
        return self.chosen if fits else self.latest(wanted)

    @property
    def claim(self) -> Conclusion | None:
        return self.shown.record.conclusion(self.sins) if self.shown else None

    def baseline(self, run: Run) -> Conclusion | None:
        """The protocol's own claim, from the same record or else from the same machine."""
        honest = run if not run.record.sins else None if run.opened else self.latest(HONEST)
        return honest.record.conclusion() if honest else None

    def do_run(self, _value: str) -> None:
        """A sin is shown beside the protocol, so that runs first if it has not yet."""
        wanted = self.sins & IN_THE_RUN
        needed = [wanted] if self.latest(HONEST) else [HONEST, wanted]
        self.waiting = tuple(dict.fromkeys([*self.waiting[:1], *needed]))

    def do_sin(self, ticked: str, sin: str) -> None:
        self.enter("sins", ",".join(in_order(self.sins | {sin} if ticked else self.sins - {sin})))
        if not self.shown:
            self.do_run("")

    def do_link(self, fragment: str) -> None:
        """Opening the page measures nothing, but a click on one of its own links does."""
        super().do_link(fragment)
        if self.arrived and self.sins and not self.shown:
            self.do_run("")
        self.arrived = True

    def measure_a_pair(self) -> float:
        """Gives the fraction done. The page holds the run, so that new input does not end it."""
        run, self.under_way = self.under_way or time_pairs(self.xp, self.waiting[0]), None
        try:
            done = next(run)
        except StopIteration as finished:
            self.chosen = Run(finished.value)
            self.runs, self.waiting = (*self.runs, self.chosen), self.waiting[1:]
            return 1
        self.under_way = run
        return done
