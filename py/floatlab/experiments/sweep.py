"""Tests an FP32-to-BF16 converter on every bit pattern, against `round_to`.

Every multiple of 0x8000 is a landmark: a BF16 value, or the tie between two. Rounding is monotonic,
so all patterns between two landmarks have the same right answer. The converter is run on all of
them, and `round_to` only on the two ends.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace, namespace_of, same_bits, to_host
from floatlab.floats.formats import BF16
from floatlab.floats.rounding import round_to
from floatlab.floats.spacing import ulp_index
from floatlab.i18n import for_later
from floatlab.translated import Messages

PATTERNS = 2**32
_RUN = 0x8000
_EXAMPLES_PER_KIND = 3
SAMPLE_SIZE = 1000

KINDS = Messages(
    {
        "not-nearest": for_later("not the nearest value"),
        "tie": for_later("a tie went to the odd side"),
        "overflow": for_later("should have overflowed"),
        "nan-to-inf": for_later("NaN became infinite"),
        "nan-to-number": for_later("NaN became a number"),
    }
)

Convert = Callable[[Array], Array]


@dataclass(frozen=True)
class Counterexample:
    kind: str
    pattern: int
    value: float
    actual: float
    expected: float


@dataclass
class SweepCounts:
    tested: int = 0
    wrong: Counter[str] = field(default_factory=Counter)
    examples: list[Counterexample] = field(default_factory=list)

    def check(self, convert: Convert, patterns: Array) -> None:
        """Test the converter on these patterns, calling `round_to` on each."""
        xp = namespace_of(patterns)
        expected = round_to(patterns.view(np.float32), BF16)
        actual = round_to((convert(patterns) << 16).view(np.float32), BF16)
        unexplained = ~same_bits(actual, expected)
        self.tested += patterns.size
        for kind, applies in (
            ("nan-to-inf", xp.isnan(expected) & xp.isinf(actual)),
            ("nan-to-number", xp.isnan(expected)),
            ("overflow", xp.isinf(expected)),
            ("tie", (patterns & 0xFFFF) == _RUN),
            ("not-nearest", True),
        ):
            found = unexplained & applies
            unexplained &= ~found
            if wrong := _count(found):
                first = xp.flatnonzero(found)[: max(0, _EXAMPLES_PER_KIND - self.wrong[kind])]
                picked = to_host(patterns[first])
                columns = picked, picked.view(np.float32), actual[first], expected[first]
                rows = zip(*(to_host(column).tolist() for column in columns), strict=True)
                self.examples += [Counterexample(kind, *row) for row in rows]
                self.wrong[kind] += wrong


def sample(convert: Convert, seed: int = 0, xp: Namespace = np) -> SweepCounts:
    """Test the converter on a thousand ordinary random numbers, as a typical test would."""
    tally = SweepCounts()
    tally.check(
        convert, xp.asarray(seeded.bell(SAMPLE_SIZE, seed).astype(np.float32).view(np.uint32))
    )
    return tally


def sweep(convert: Convert, xp: Namespace = np) -> Iterator[SweepCounts]:
    """Yields the running tally as it goes; the last has all 2**32 patterns."""
    tally = SweepCounts()
    landmarks = np.arange(0, PATTERNS, _RUN, dtype=np.int64).astype(np.uint32)
    tally.check(convert, xp.asarray(landmarks))
    yield tally

    low, high = (round_to((landmarks + end).view(np.float32), BF16) for end in (1, _RUN - 1))
    if not same_bits(low, high).all():
        raise AssertionError("the rule changes its answer inside a run")
    answers = np.where(np.isnan(low), 0x7FC0, ulp_index(BF16, abs(low)) + 0x8000 * np.signbit(low))
    inside = xp.arange(1, _RUN, dtype=np.uint32)
    rows = 4 if xp is np else 1024  # a block fits the CPU's cache, or fills the GPU

    # The runs that overflow or are NaN go first: they are few, and converters fail there.
    for rare in (True, False):
        runs = np.isfinite(low) != rare
        starts = xp.asarray(landmarks[runs])[:, None]
        expected = xp.asarray(answers[runs].astype(np.uint32))[:, None]
        for first in range(0, len(starts), rows):
            patterns = starts[first : first + rows] + inside
            wrong = _count(convert(patterns) != expected[first : first + rows])
            if wrong and (rare or tally.wrong["not-nearest"] < _EXAMPLES_PER_KIND):
                tally.check(convert, patterns.ravel())  # to name the kind, and keep examples
            else:
                tally.tested += patterns.size
                if wrong:
                    tally.wrong["not-nearest"] += wrong
            if rare or first % 128 == 0:
                yield tally
    yield tally


def _count(flags: Array) -> int:
    # CuPy's sum of a whole array uses the whole card; NumPy's count_nonzero reads 8 flags at once.
    return int(np.count_nonzero(flags) if namespace_of(flags) is np else to_host(flags.sum()))
