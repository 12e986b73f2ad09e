"""What the reader has chosen: the odds, the server, and the runs to compare."""

from collections.abc import Callable

from floatlab.apps.kit.fields import counter, field, one_of, optional, seed_field, whole_number
from floatlab.apps.kit.state import State
from floatlab.errors import InputError, quoted
from floatlab.experiments.sampling import Server
from floatlab.floats.text import brief, parse_number, parse_numbers
from floatlab.i18n import _, for_later
from floatlab.readers.timings import MAX_BENCHMARKS, read_timings
from floatlab.timing.matching import Match, default_partner
from floatlab.translated import Messages

MOST_DRAWS, REQUESTS, RERUNS, MOST_CALLS = 100_000, 10_000, 30, 300
SOURCES = Messages({"simulated": for_later("Simulated"), "own": for_later("Your own")})
READINGS = Messages(
    {
        "auto": for_later("As the text says"),
        "times": for_later("Times"),
        "rates": for_later("Rates"),
    }
)
SIDES = Messages({"before": for_later("Before"), "after": for_later("After")})


def between(low: float, high: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        if not low <= (number := parse_number(text)) <= high:
            message = _("{text} is not a number from {low} to {high}")
            raise InputError(message.format(text=quoted(text), low=brief(low), high=brief(high)))
        return number

    return read


def read_odds(text: str) -> list[int]:
    odds = parse_numbers(text.replace(",", " ")).tolist()
    whole = all(0 <= x <= 100 and x.is_integer() for x in odds)
    if not (len(odds) == 4 and whole and sum(odds) == 100):
        raise InputError(_("the odds are four whole percentages that add up to 100"))
    return list(map(int, odds))


def read_run(text: str) -> tuple[str, int]:
    """A side and a run's number on it, as in "before:3"."""
    side, _colon, number = text.partition(":")
    return one_of(SIDES)(side), whole_number(1, 10**9)(number)


class SamplingState(State):
    seed = seed_field()
    odds = field("62,14,8,16", read_odds)
    draws = counter("1", 0, MOST_DRAWS)

    stop = field("2", between(0.1, 50), "0.5 0.7 1 1.2 1.5 2 2.5 3 4 5 7 10 20".split())  # noqa: SIM905
    requests = counter("100", 1, REQUESTS, [10, 20, 50, 100, 200, 500, 1000, 2000, 5000, REQUESTS])
    calls = counter("10", 1, MOST_CALLS, [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 200, 300])
    rerun = field("", optional(whole_number(1, RERUNS)))  # the one that is open

    source = field("", optional(one_of(list(SOURCES))))  # blank: their own, if there are any
    gain = field("0.7", between(0, 10), [brief(n / 10) for n in range(31)])
    spread = field("0.8", between(0.01, 5), [brief(n / 10) for n in range(1, 31)])
    runs = counter("5", 1, 200, [*range(2, 11), 12, 15, 20, 30, 40, 50, 70, 100, 200])
    before = field("", read_timings)
    after = field("", read_timings)
    numbers = field("auto", one_of(list(READINGS)))
    old = counter("0", 0, MAX_BENCHMARKS)  # which of a file's benchmarks; 0 is the likeliest
    new = counter("0", 0, MAX_BENCHMARKS)
    run = field("", optional(read_run))  # the one that is open

    @property
    def server(self) -> Server:
        return Server(self.stop / 100)

    @property
    def server_code(self) -> str:
        return f"Server(stop={self.stop} / 100)"

    @property
    def own(self) -> bool:
        return bool(self.source == "own" if self.source else self.before or self.after)

    def entered(self, name: str) -> None:
        if name in SIDES:  # other text has other benchmarks and runs
            self.enter("old", "0")
            self.enter("new", "0")
            self.enter("run", "")
            if not (self.source or self.own):  # the boxes stay when they are emptied
                self.enter("source", "own")

    def match(self) -> Match:
        """The benchmarks that the reader chose, or else the first and its likeliest partner."""
        pool = self.after or self.before
        first = self.before[self.old - 1] if 0 < self.old <= len(self.before) else self.before[0]
        if 0 < self.new <= len(pool):
            return first, pool[self.new - 1]
        return first, default_partner(first, pool)

    def do_redraw(self, _value: str = "") -> None:
        self.enter("seed", str(self.seed + 1))
