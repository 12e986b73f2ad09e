"""Choosing a tolerance from evidence: above what correct programs differ by, and below bugs."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from floatlab.compare.measure.charts import rounded_up
from floatlab.compare.measure.metrics import safe_ratio, scalar
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.tolerance import Tolerance
from floatlab.compare.work import Work, subtask
from floatlab.floats.arrays import Array
from floatlab.floats.closeness import RULES, Rule
from floatlab.floats.formats import FP64
from floatlab.floats.text import brief, compact
from floatlab.i18n import _
from floatlab.readers.tensors import quoted_name

_ASSERTED = ("numpy", "torch", "pytest")  # the rules that take whole arrays
_NAN_OPTIONS = {"numpy": "equal_nan=True", "torch": "equal_nan=True", "pytest": "nan_ok=True"}
_AS_FLOAT64 = {  # of a NumPy or PyTorch array of any dtype, which only `tolist` does for both
    "numpy": r"\1.tolist()",
    "torch": r"torch.tensor(\1.tolist(), dtype=torch.float64)",
    "pytest": r"numpy.array(\1.tolist())",
}
_ROOM, _MAX_ROOM = 2, 10  # rtol over the noise: with no bad output, and at most
MOST_NOISE = 0.5 / _ROOM  # with more, the tolerance would let values be off by half


def rtol_above(noise: float) -> float:
    """A one-digit tolerance that leaves room above the largest error of a correct program."""
    return rounded_up(_ROOM * noise, 1)


def atol_for(rtol: float, size: float) -> float:
    """rtol × `size`, which has no more digits than rtol, since `size` is a power of ten."""
    return float(brief(rtol * size, 15))


@dataclass(frozen=True)
class ErrorSamples:
    """For each correct and each buggy program, its largest error on each input."""

    correct: dict[str, Array]
    buggy: dict[str, Array]

    @property
    def noise(self) -> Array:
        return np.concatenate(list(self.correct.values()))

    @property
    def bugs(self) -> Array:
        return np.concatenate([np.empty(0), *self.buggy.values()])

    @property
    def separable(self) -> bool:
        return bool(self.noise.max() < self.bugs.min(initial=np.inf))

    def mistakes(self, threshold: float) -> tuple[int, int]:
        """The numbers of false alarms and of missed bugs at that threshold."""
        return int((self.noise > threshold).sum()), int((self.bugs <= threshold).sum())

    @property
    def best_threshold(self) -> float:
        """A short number in the middle of the gap; with no gap, one with the fewest mistakes."""
        errors = np.unique(np.concatenate([self.noise, self.bugs]))
        errors = errors[np.isfinite(errors)].tolist()
        low, high = min(pairwise(errors), key=lambda gap: sum(self.mistakes(gap[0])))
        middle = math.sqrt(low * high) or high / 10
        roundings = (float(brief(middle, digits)) for digits in range(1, 18))
        return next((threshold for threshold in roundings if low < threshold < high), low)


@dataclass(frozen=True)
class Calibration:
    """A recommended tolerance.

    An output's error is the least t at which it passes with rtol = t and atol = t × `size`.
    """

    clouds: ErrorSamples
    size: float
    actual: float  # its error, which plays no part in the choice
    needs_widening: bool  # the outputs' dtypes differ, or some library cannot compute in them
    equal_nan: bool
    notes: list[str]

    @property
    def noise(self) -> float:
        return float(self.clouds.noise.max())

    @property
    def bug(self) -> float | None:
        return float(self.clouds.bugs.min()) if self.clouds.buggy else None

    @property
    def refusal(self) -> str | None:
        """The reason why no tolerance can be recommended, or None."""
        if not self.clouds.correct:
            return _("No tolerance is recommended: there is no other correct output to go by.")
        if not self.noise < MOST_NOISE:
            message = _(
                "No tolerance is recommended: {name} is said to be correct, but a tolerance "
                "that passed it would pass almost anything."
            )
            return message.format(name=quoted_name(max(self.clouds.correct, key=self.error_of)))
        if not self.clouds.separable:
            message = _(
                "No tolerance separates them: correct outputs differ by up to {noise}, and a bad "
                "one by only {bug}. Test in a wider format, or on smaller pieces."
            )
            return message.format(noise=brief(self.noise, 2), bug=brief(self.bug or 0, 2))
        return None

    def error_of(self, name: str) -> float:
        return float(self.clouds.correct[name].max())

    @property
    def rtol(self) -> float:
        if self.bug is None or self.bug == math.inf:
            return rtol_above(self.noise)
        return min(self.clouds.best_threshold, float(brief(_MAX_ROOM * self.noise, 1)))

    @property
    def atol(self) -> float:
        return atol_for(self.rtol, self.size)

    @property
    def margins(self) -> tuple[float, float | None]:
        """How many times the tolerance is above the noise, and below the smallest bug."""
        above = safe_ratio(self.rtol, self.noise) or 1.0
        return above, None if self.bug is None else safe_ratio(self.bug, self.rtol)

    @property
    def assertions(self) -> dict[str, str]:
        if self.refusal:
            return {}
        numbers = {"rtol": compact(self.rtol), "atol": compact(self.atol)}
        lines = {name: RULES[name].assertion.format(**numbers) for name in _ASSERTED}
        for name, line in lines.items():
            if self.needs_widening:
                line = re.sub(r"\b(actual|expected)\b", _AS_FLOAT64[name], line)
            lines[name] = f"{line[:-1]}, {_NAN_OPTIONS[name]})" if self.equal_nan else line
        return lines

    @property
    def sentences(self) -> list[str]:
        if self.refusal:
            return [self.refusal, *self.notes]
        above, below = self.margins
        choice = _("Use rtol {rtol} and atol {atol}.")
        sentences = [choice.format(rtol=compact(self.rtol), atol=compact(self.atol))]
        if self.noise:
            message = _("That is {margin} times the largest error of a correct output.")
            sentences.append(message.format(margin=brief(above, 2)))
        else:
            sentences.append(
                _("The correct outputs equal expected, so no noise has been seen yet.")
            )
        if below is None:
            sentences.append(_("No bad output was given, so nothing shows that it catches a bug."))
        elif below < math.inf:
            message = _(
                "The smallest error of a bad output is {margin} times as large as it allows."
            )
            sentences.append(message.format(margin=brief(below, 2)))
        else:
            sentences.append(_("It catches every bad output."))
        sentences.append(
            _("Actual passes it.") if self.actual <= self.rtol else _("Actual fails it.")
        )
        return [*sentences, *self.notes]

    def to_json(self) -> dict[str, object]:
        if self.refusal:
            return {"rtol": None, "atol": None, "sentences": self.sentences}
        above, below = self.margins
        return {
            "rtol": self.rtol,
            "atol": self.atol,
            "margin_above_noise": above,
            "margin_below_bugs": below,
            "actual_passes": self.actual <= self.rtol,
            "assertions": self.assertions,
            "sentences": self.sentences,
        }


def _least_tolerance(pair: Pair, rule: Rule, size: float, equal_nan: bool) -> Work[float]:
    """The least t at which the pair passes with rtol = t and atol = t × size."""
    least, anything = 0.0, Tolerance(rule, 0.0, math.inf, equal_nan)
    for block in pair.blocks():
        if block.special is not None and scalar(anything.failing(block).any()):
            return math.inf
        with np.errstate(all="ignore"):
            allowed = rule.allowed(pair.xp, block.sizes, block.sizes, 1.0, size)
            least = max(least, scalar((block.gaps / allowed).max()))
        yield block.start / pair.size
    return least


def calibrate(
    pair: Pair, good: Sequence[tuple[str, Pair]], bad: Sequence[tuple[str, Pair]], equal_nan: bool
) -> Work[Calibration]:
    """Calibrate a tolerance on good and bad outputs, all paired with the same expected side.

    Correct outputs are measured by the strictest rule and bad ones by the most lenient, so the
    margins hold for all three assertions.
    """
    sizes = abs(pair.sample.expected[pair.sample.valid])
    size = 10.0 ** round(math.log10(float((sizes / sizes.size).sum()) or 1.0))
    strict, lenient = RULES["pytest"], RULES["numpy"]
    runs = [
        (pair, strict),
        *((p, strict) for _name, p in good),
        *((p, lenient) for _name, p in bad),
    ]
    errors = []
    for done, (each, rule) in enumerate(runs):
        work = _least_tolerance(each, rule, size, equal_nan)
        errors.append((yield from subtask(work, done / len(runs), 1 / len(runs))))
    actual, *others = errors
    clouds, notes = ErrorSamples({}, {}), []
    for at, ((name, other), error) in enumerate(zip([*good, *bad], others, strict=True)):
        cloud = clouds.correct if at < len(good) else clouds.buggy
        if at < len(good) and error == actual > 0 and _is_copy(other, pair):
            message = _("{name} is actual over again, which cannot vouch for itself.")
            notes.append(message.format(name=quoted_name(name)))
        else:  # two files can have one name
            cloud[name] = np.append(cloud.get(name, []), error)
    dtypes = {pair.expected.dtype, *(each.actual.dtype for each, _rule in runs)}
    needs_widening = len(dtypes) > 1 or (pair.stored_format or FP64).bits < 32
    return Calibration(clouds, size, actual, needs_widening, equal_nan, notes)


def _is_copy(first: Pair, second: Pair) -> bool:
    blocks = Pair(first.actual, second.actual, xp=first.xp).blocks()
    return not any(block.largest_gap for block in blocks)
