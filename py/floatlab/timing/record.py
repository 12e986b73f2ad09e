"""The raw record of a paired run, as JSON. docs/measuring.md describes the format."""

import json
import math
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise

from floatlab.errors import InputError
from floatlab.i18n import _, listing
from floatlab.records import from_json, load_versioned
from floatlab.timing import DECODE_STEPS, WARM_UPS
from floatlab.timing.conclusion import SIDES, Conclusion, PairedRun
from floatlab.timing.sins import IN_THE_RUN, SINS, in_order

_VERSION = 1
MAX_PAIRS = 500  # which fit the size of a record
_LONGEST_LAP = 1e6


@dataclass(frozen=True)
class TimingRecord:
    date: str
    device: str
    versions: dict[str, str]
    model_sha256: str
    clock_tick: float
    repeats: int  # each time is the mean of this many runs, made back to back
    sins: list[str]
    pairs: list[PairedRun]
    reading_sins: list[str] = field(default_factory=list)  # in force when it was saved

    @property
    def slack(self) -> float:
        """The largest clock error in a total: one tick at each end, shared by the repeats."""
        return 2 * self.clock_tick / self.repeats

    def conclusion(self, sins: frozenset[str] = frozenset()) -> Conclusion:
        """Analyse the pairs under the record's own sins, and those of `sins` that need no run."""
        return Conclusion.of(self.pairs, sins - IN_THE_RUN | set(self.sins), self.slack)

    def read_with(self, sins: frozenset[str]) -> "TimingRecord":
        """A copy that remembers which of the sins change how it is analysed."""
        return replace(self, reading_sins=in_order(sins - IN_THE_RUN))

    def to_json(self) -> str:
        data = {"floatlab_timing_record": _VERSION, "summary": self.conclusion().summary}
        data |= asdict(self)
        if not self.reading_sins:
            del data["reading_sins"]
        return json.dumps(data) + "\n"


def read_timing_record(text: str) -> tuple[TimingRecord, bool]:
    """Parse and validate a record. Also returns whether its stored summary fits its pairs."""
    data = load_versioned(text, "timing", _VERSION)
    record: TimingRecord = from_json(TimingRecord, {"reading_sins": []} | data, "record")
    counted = [pair for pair in record.pairs if not pair.warm_up]
    _require(2 <= len(counted) <= MAX_PAIRS, "pairs", _("2 to {n} that count").format(n=MAX_PAIRS))
    # Or a slow pair could be hidden by calling it a warm-up, and a cold run pass for the protocol.
    warm_ups = [place for place, pair in enumerate(record.pairs) if pair.warm_up]
    wanted = _("{n} warm-ups, and only at the start").format(n=WARM_UPS)
    _require(warm_ups == list(range(WARM_UPS)), "pairs", wanted)
    _require(0 <= record.clock_tick <= 1, "clock_tick", _("0 to 1 seconds"))
    _require(1 <= record.repeats <= 10**6, "repeats", _("1 to a million"))
    _require(set(record.sins) <= IN_THE_RUN, "sins", listing(sorted(IN_THE_RUN)))
    of_reading = SINS.keys() - IN_THE_RUN
    _require(set(record.reading_sins) <= of_reading, "reading_sins", listing(sorted(of_reading)))
    for place, pair in enumerate(record.pairs):
        _require(pair.first in SIDES, f"pairs[{place}].first", " / ".join(SIDES))
        _require(pair.logit_gap >= 0, f"pairs[{place}].logit_gap", _("0 or more"))
        for side in SIDES:
            times = pair.laps(side)
            sound = all(0 <= lap <= _LONGEST_LAP for lap in times) and math.fsum(times) > 1e-9
            wanted = _("{n} times in seconds, none negative").format(n=DECODE_STEPS + 1)
            _require(len(times) == DECODE_STEPS + 1 and sound, f"pairs[{place}].{side}", wanted)
    alternates = all(a.first != b.first for a, b in pairwise(record.pairs))
    _require(alternates or "fixed-order" in record.sins, "pairs", _("an alternating order"))
    return record, data.get("summary") == record.conclusion().summary


def _require(sound: bool, field: str, wanted: str) -> None:
    if not sound:
        message = _("record.{field} is not valid: expected {wanted}")
        raise InputError(message.format(field=field, wanted=wanted))
