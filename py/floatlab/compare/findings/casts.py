"""Which rounding rule made one tensor from another: a cast to a format, or to whole numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from floatlab.compare.findings import Finding, Weight, cause, finding
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.precision import FP32_SLACK, Precision
from floatlab.compare.measure.scan import Scan
from floatlab.floats.arrays import Array
from floatlab.floats.formats import BF16, FP16, TF32, Format
from floatlab.floats.rounding import round_to, step_at
from floatlab.readers.tensors import COMPLEX, Tensor

_RoundingRule = Callable[[Array], Array]  # from a count of steps to a whole count

_TIES: dict[str, _RoundingRule] = {  # to nearest, and from halfway:
    "even": np.rint,
    "away": lambda steps: np.copysign(np.floor(abs(steps) + 0.5), steps),
    "zero": lambda steps: np.copysign(np.ceil(abs(steps) - 0.5), steps),
    "up": lambda steps: np.floor(steps + 0.5),
    "down": lambda steps: np.ceil(steps - 0.5),
}
_DIRECTIONS: dict[str, _RoundingRule] = {
    "zero": np.trunc,
    "down": np.floor,
    "up": np.ceil,
    "away": lambda steps: np.copysign(np.ceil(abs(steps)), steps),
}
_MIN_MISROUNDED = 3  # values that are not the nearest; fewer would fit several rules
_MIN_STOCHASTIC_VALUES = 200  # values, to tell stochastic rounding from a bug


@dataclass(frozen=True)
class _Cast:
    """Inputs and their outputs, in a format or, where that is None, as whole numbers."""

    inputs: Array
    outputs: Array
    format: Format | None
    limits: tuple[float, float] = (-np.inf, np.inf)  # where it saturates

    def made_by(self, rule: _RoundingRule, inputs: Array | None = None) -> Array:
        inputs = self.inputs if inputs is None else inputs
        step = step_at(self.format, inputs) if self.format else 1.0
        return (rule(inputs / step) * step).clip(*self.limits)

    def follows(self, rule: _RoundingRule, inputs: Array | None = None) -> bool:
        return bool((self.made_by(rule, inputs) == self.outputs).all())

    def nearly_follows(self, rule: _RoundingRule, slack: Array) -> bool:
        """Whether the rule gives the outputs from inputs that are within `slack` of these."""
        low, high = (self.made_by(rule, self.inputs + move) for move in (-slack, slack))
        return bool(((low <= self.outputs) & (self.outputs <= high)).all())

    @property
    def misrounded(self) -> Array:
        return self.made_by(np.rint) != self.outputs

    @property
    def is_faithful(self) -> bool:
        """Whether every output is one of its input's two neighbours."""
        below, above = self.made_by(np.floor), self.made_by(np.ceil)
        return bool(((self.outputs == below) | (self.outputs == above)).all())

    @property
    def is_coarse(self) -> bool:
        """Whether the outputs are a quantiser's: integers, or a format of at most 8 bits."""
        return not self.format or self.format.bits <= 8


def narrowing_finding(pair: Pair, scan: Scan) -> Finding | None:
    """Detect that one side is the other cast to a narrower format, and by which rule."""
    first, second = pair.precisions
    if not (first and second) or first.format.fraction_bits == second.format.fraction_bits:
        return None
    _places, a, b = _known_values(pair, scan)
    flipped = first.format.fraction_bits > second.format.fraction_bits
    narrow, cast = (
        (second, _Cast(a, b, second.format)) if flipped else (first, _Cast(b, a, first.format))
    )
    facts = {"is_expected": flipped, "formats": _formats_like(narrow, cast.inputs)}
    if cast.follows(np.rint):
        return cause("rounded", Weight.PLAIN, **facts)
    slack = _slack(pair, cast.inputs)
    if cast.misrounded.sum() >= _MIN_MISROUNDED and not cast.nearly_follows(np.rint, slack):
        for name, rule in _DIRECTIONS.items():
            if cast.nearly_follows(rule, slack):
                kind = "truncated" if name == "zero" else "directed"
                return cause(kind, Weight.PLAIN, direction=name, **facts)
    return None


def cast_findings(pair: Pair, scan: Scan, reference: Tensor) -> Iterator[Finding]:
    """Where one side is the reference correctly rounded, the rule that the other follows."""
    if pair.is_complex or reference.dtype in COMPLEX:
        return
    places, a, b = _known_values(pair, scan)
    inputs = reference.at(places)
    places, a, b, inputs = (each[np.isfinite(inputs)] for each in (places, a, b, inputs))
    whole = bool((a == np.rint(a)).all() and (b == np.rint(b)).all())
    formats = [None] * whole + [pair.precision.format] * (not pair.is_integer)
    for format, is_expected in product(formats, (False, True)):
        right, other = (a, b) if is_expected else (b, a)
        if (inputs == right).all():  # nothing was rounded
            continue
        limits = (-format.largest, format.largest) if format else _saturation(inputs, right)
        if any(map(_Cast(inputs, right, format, limits).follows, _TIES.values())):
            cast = _Cast(inputs, other, format, limits)
            if found := _rule_of(cast, places, pair, is_expected=is_expected):
                yield finding("one is a cast", Weight.CONTEXT, is_expected=is_expected, grid=format)
                yield found
            return


def _rule_of(cast: _Cast, places: Array, pair: Pair, **facts: object) -> Finding | None:
    for name, rule in _TIES.items():
        if cast.follows(rule):
            return cause("ties", Weight.BASELINE, direction=name, **facts)
    if cast.nearly_follows(np.rint, slack := _slack(pair, cast.inputs)):
        return finding("near ties", Weight.BASELINE, **facts) if cast.is_coarse else None
    wrong = np.flatnonzero(cast.misrounded)
    for name, rule in _DIRECTIONS.items():
        if len(wrong) >= _MIN_MISROUNDED and cast.follows(rule):
            return cause("directed", Weight.BASELINE, "other direction", direction=name, **facts)
    facts |= {
        "input": float(cast.inputs[wrong[0]]),
        "output": float(cast.outputs[wrong[0]]),
        "nearest": float(cast.made_by(np.rint)[wrong[0]]),
        "place": pair.layout.index(int(places[wrong[0]])),
    }
    grave = Weight.PROOF if cast.is_coarse else Weight.DOUBT
    is_subnormal = cast.format and (abs(cast.inputs[wrong]) < cast.format.smallest_normal).all()
    if is_subnormal and not cast.outputs[wrong].any():
        return cause("flushed", Weight.DOUBT, **facts)
    for name, first, inputs in _first_roundings(cast):
        if len(wrong) >= _MIN_MISROUNDED and cast.follows(np.rint, inputs):
            return cause("rounded twice", grave, name, first_format=first, **facts)
    if _is_stochastic(cast):
        return cause("stochastic", Weight.BASELINE, **facts)
    if cast.is_coarse and _is_unbiased(cast, wrong):
        return finding("other inputs", Weight.EXCUSE, **facts)
    # In 16 bits, a kernel that rounds twice misses many values, and a long sum only close ones.
    is_rare = len(wrong) <= 1 + len(places) / 50 and not cast.nearly_follows(np.rint, 64 * slack)
    return cause("misrounded", grave, **facts) if cast.is_coarse or is_rare else None


def _known_values(pair: Pair, scan: Scan) -> tuple[Array, Array, Array]:
    """The positions and finite values of the sample, and of the differences that the scan kept."""
    sample = pair.sample
    worst = [(each.place, each.actual, each.expected) for each in scan.largest]
    sampled = [x[sample.valid] for x in (sample.places, sample.actual, sample.expected)]
    table = np.concatenate([sampled, scan.differing, np.array(worst, float).reshape(-1, 3).T], 1)
    places, first = np.unique(table[0], return_index=True)
    return places.astype(np.intp), table[1, first], table[2, first]


def _formats_like(precision: Precision, values: Array) -> list[Format]:
    """FP16 and TF32 differ only in range, so values alone may not tell which it was."""
    is_either = (
        precision.format is FP16
        and precision.known_from == "values"
        and (step_at(FP16, values) == step_at(TF32, values))[values != 0].all()
    )
    return [FP16, TF32] if is_either else [precision.format]


def _saturation(inputs: Array, integers: Array) -> tuple[float, float]:
    """The limits at which the integers saturate, or infinity where no input lies beyond them."""
    low, high = integers.min(), integers.max()
    return (
        low if inputs.min() < low - 0.5 else -np.inf,
        high if inputs.max() > high + 0.5 else np.inf,
    )


def _slack(pair: Pair, inputs: Array) -> Array:
    """How far another order of FP32 operations could move each input."""
    is_narrower = pair.precision.format.bits < 32 or pair.is_integer
    return is_narrower * FP32_SLACK * np.maximum(abs(inputs), 4 * pair.typical)


def _first_roundings(cast: _Cast) -> Iterator[tuple[str, Format, Array]]:
    for first in (FP16, BF16):
        if first is not cast.format:
            yield "rounded twice", first, round_to(cast.inputs, first)
            yield "truncated first", first, replace(cast, format=first).made_by(np.trunc)


def _is_stochastic(cast: _Cast) -> bool:
    """Whether the outputs round up with the probabilities of stochastic rounding."""
    below, above = cast.made_by(np.floor), cast.made_by(np.ceil)
    chances = np.where(above > below, (cast.inputs - below) / (above - below), 0.0).clip(0, 1)
    surplus = (cast.outputs > below) - chances
    quarters = (4 * chances).astype(np.intp)
    spreads = np.sqrt(np.bincount(quarters, chances * (1 - chances)))
    is_fair = (abs(np.bincount(quarters, surplus)) <= 4 * spreads).all()
    return bool(len(chances) >= _MIN_STOCHASTIC_VALUES and cast.is_faithful and is_fair)


def _is_unbiased(cast: _Cast, wrong: Array) -> bool:
    """Whether the misrounded values go in and out, up and down, and to odd and even alike.

    Noise in the inputs does that, and a broken cast does not.
    """
    outputs = cast.outputs[wrong]
    is_odd = outputs / (step_at(cast.format, outputs) if cast.format else 1.0) % 2 == 1
    inputs = cast.inputs[wrong]
    ways = (is_odd, abs(outputs) > abs(inputs), outputs > inputs)
    return all(0.1 < marks.mean() < 0.9 for marks in ways)
