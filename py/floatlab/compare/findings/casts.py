"""Which rounding rule made one tensor from another: a cast to a format, or to whole numbers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from floatlab.compare.findings import Finding, Weight, cause, finding
from floatlab.compare.measure.cast import DIRECTIONS, TIES, Cast, block_cast
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.precision import FP32_SLACK, Precision
from floatlab.compare.measure.scan import Scan
from floatlab.floats.arrays import Array
from floatlab.floats.formats import BF16, FP16, TF32, Format
from floatlab.floats.rounding import round_to, step_at
from floatlab.readers.tensors import COMPLEX, Tensor

_MIN_MISROUNDED = 3  # values that are not the nearest; fewer would fit several rules
_MIN_STOCHASTIC_VALUES = 200  # values, to tell stochastic rounding from a bug


def narrowing_finding(pair: Pair, scan: Scan) -> Finding | None:
    """Detect that one side is the other cast to a narrower format, and by which rule."""
    first, second = pair.precisions
    if not (first and second) or first.format.fraction_bits == second.format.fraction_bits:
        return None
    _places, a, b = _known_values(pair, scan)
    flipped = first.format.fraction_bits > second.format.fraction_bits
    narrow, cast = (
        (second, Cast(a, b, second.format)) if flipped else (first, Cast(b, a, first.format))
    )
    if not narrow.format.has_nan:
        cast = replace(cast, limits=(-narrow.format.largest, narrow.format.largest))
    facts = {"is_expected": flipped, "formats": _formats_like(narrow, cast.inputs)}
    if cast.follows(np.rint):
        return cause("rounded", Weight.PLAIN, **facts)
    return _other_mode(cast, _slack(pair, cast.inputs), Weight.PLAIN, **facts)


def _other_mode(cast: Cast, slack: Array, weight: Weight, **facts: object) -> Finding | None:
    """The direction in which the cast rounds, or that it rounds stochastically."""
    if cast.misrounded.sum() >= _MIN_MISROUNDED and not cast.nearly_follows(np.rint, slack):
        for name, rule in DIRECTIONS.items():
            if cast.nearly_follows(rule, slack):
                kind = "truncated" if name == "zero" else "directed"
                return cause(kind, weight, direction=name, **facts)
        if _is_stochastic(cast):
            return cause("stochastic", weight, **facts)
    return None


def block_findings(pair: Pair, scan: Scan, reference: Tensor | None) -> list[Finding]:
    """How the sides came by their values, if the user has named a block format."""
    format, sides = pair.block_format, (pair.actual, pair.expected)
    if not format or pair.is_complex or pair.is_integer or pair.expected.is_partial:
        return []
    known = _known_values(pair, scan)[0]
    for is_expected in (False, True):
        side, other = sides[is_expected], sides[not is_expected]
        if reference and reference.dtype not in COMPLEX:
            right, _places = block_cast(reference, other, known, format)
            cast, places = block_cast(reference, side, known, format)
            # Another choice of scales leaves few values on this grid, and is no bug.
            is_on_grid = len(places) and cast.faithful.mean() > 0.9
            if is_on_grid and right.nearly_follows(np.rint, _slack(pair, right.inputs)):
                found = _rule_of(cast, places, pair, is_expected=is_expected)
                context = finding(
                    "one is a cast", Weight.CONTEXT, is_expected=is_expected, grid=format
                )
                return [context, _allowing_for_scales(found, cast)] if found else []
        cast, places = block_cast(other, side, known, format)
        facts = {"is_expected": is_expected, "formats": [format]}
        slack = _slack(pair, cast.inputs)
        if len(places) and cast.nearly_follows(np.rint, slack):
            return [cause("rounded", Weight.BASELINE, **facts)]
        if found := _other_mode(cast, slack, Weight.BASELINE, **facts):
            return [found]
    return []


def _allowing_for_scales(found: Finding, cast: Cast) -> Finding:
    """A scale that is twice as large, as some quantisers choose, moves a value by a step or two."""
    steps_off = abs(cast.outputs - cast.inputs.clip(*cast.limits)) / cast.step(cast.inputs)
    is_excused = found.weight is Weight.PROOF and steps_off.max() <= 2
    return replace(found, weight=Weight.DOUBT) if is_excused else found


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
        if any(map(Cast(inputs, right, format, limits).follows, TIES.values())):
            cast = Cast(inputs, other, format, limits)
            if found := _rule_of(cast, places, pair, is_expected=is_expected):
                yield finding("one is a cast", Weight.CONTEXT, is_expected=is_expected, grid=format)
                yield found
            return


def _rule_of(cast: Cast, places: Array, pair: Pair, **facts: object) -> Finding | None:
    for name, rule in TIES.items():
        if cast.follows(rule):
            return cause("ties", Weight.BASELINE, direction=name, **facts)
    if cast.nearly_follows(np.rint, slack := _slack(pair, cast.inputs)):
        return finding("near ties", Weight.BASELINE, **facts) if cast.is_coarse else None
    wrong = np.flatnonzero(cast.misrounded)
    for name, rule in DIRECTIONS.items():
        if len(wrong) >= _MIN_MISROUNDED and cast.follows(rule):
            return cause("directed", Weight.BASELINE, "other direction", direction=name, **facts)
    facts |= {
        "input": float(cast.inputs[wrong[0]]),
        "output": float(cast.outputs[wrong[0]]),
        "nearest": float(cast.made_by(np.rint)[wrong[0]]),
        "place": pair.layout.index(int(places[wrong[0]])),
    }
    grave = Weight.PROOF if cast.is_coarse else Weight.DOUBT
    sizes = abs(cast.inputs / cast.scales)[wrong]
    is_subnormal = cast.format and (sizes < cast.format.smallest_normal).all()
    if is_subnormal and not cast.outputs[wrong].any():
        return cause("flushed", Weight.DOUBT, **facts)
    for name, first, inputs in _first_roundings(cast):
        if len(wrong) >= _MIN_MISROUNDED and cast.follows(np.rint, inputs):
            return cause("rounded twice", grave, name, first_format=first, **facts)
    if _is_stochastic(cast):
        return cause("stochastic", Weight.BASELINE, **facts)
    if (
        len(wrong) >= _MIN_MISROUNDED
        and len(places) < _MIN_STOCHASTIC_VALUES
        and cast.faithful.all()
    ):
        grave = Weight.DOUBT  # too few values to rule stochastic rounding out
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
    is_narrower = pair.precision.format.bits < 32 or pair.is_integer or bool(pair.block_format)
    return is_narrower * FP32_SLACK * np.maximum(abs(inputs), 4 * pair.typical)


def _first_roundings(cast: Cast) -> Iterator[tuple[str, Format, Array]]:
    for first in (FP16, BF16):
        if first is not cast.format:
            yield "rounded twice", first, round_to(cast.inputs, first)
            yield (
                "truncated first",
                first,
                replace(cast, format=first, scales=1.0).made_by(np.trunc),
            )


def _is_stochastic(cast: Cast) -> bool:
    """Whether the outputs round up with the probabilities of stochastic rounding."""
    below, above = cast.made_by(np.floor), cast.made_by(np.ceil)
    chances = np.where(above > below, (cast.inputs - below) / (above - below), 0.0).clip(0, 1)
    surplus = (cast.outputs > below) - chances
    quarters = (4 * chances).astype(np.intp)
    spreads = np.sqrt(np.bincount(quarters, chances * (1 - chances)))
    is_fair = (abs(np.bincount(quarters, surplus)) <= 4 * spreads).all()
    return bool(len(chances) >= _MIN_STOCHASTIC_VALUES and cast.faithful.all() and is_fair)


def _is_unbiased(cast: Cast, wrong: Array) -> bool:
    """Whether the misrounded values go in and out, up and down, and to odd and even alike.

    Noise in the inputs does that, and a broken cast does not.
    """
    outputs = cast.outputs[wrong]
    is_odd = outputs / cast.step(cast.outputs)[wrong] % 2 == 1
    inputs = cast.inputs[wrong]
    ways = (is_odd, abs(outputs) > abs(inputs), outputs > inputs)
    return all(0.1 < marks.mean() < 0.9 for marks in ways)
