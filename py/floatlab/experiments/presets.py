"""The lists of numbers that the order chapter adds up."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from floatlab.floats import seeded
from floatlab.floats.arrays import Array
from floatlab.floats.exact import true_sum
from floatlab.floats.formats import FP16, FP32, FP64, Format
from floatlab.floats.rounding import round_to
from floatlab.floats.text import brief, compact, show, written_sum
from floatlab.i18n import for_later
from floatlab.readers.lists import read_numbers
from floatlab.translated import Translated


@dataclass(frozen=True, eq=False)
class Terms:
    values: Array  # float64
    total: Fraction | float  # as written, before any rounding
    text: str | None = None  # None for long generated data
    notes: tuple[str, ...] = ()  # what in the text is not among the values

    @classmethod
    def typed(cls, text: str) -> "Terms":
        table = read_numbers(text)
        values = table.numbers
        finite = np.isfinite(values).all()
        total = written_sum(text, values) if finite else true_sum(values)
        return cls(values, total, text, tuple(table.notes))

    @classmethod
    def generated(cls, values: Array) -> "Terms":
        text = ", ".join(map(show, values.tolist())) if len(values) <= 256 else None
        return cls(values, true_sum(values), text)


def _listed(*values: float) -> Terms:
    return Terms.typed(", ".join(map(compact, values)))


def _stalling_point(format: Format) -> float:
    """The least value at which adding 1 changes nothing."""
    return 2 / format.epsilon


def _lost_one(format: Format) -> Terms:
    if big := {FP32: 1e8, FP64: 1e17}.get(format):
        return _listed(big, 1, -big, 1)
    # At the stalling point only a 1 that grows the total is lost, so both ones come early.
    return _listed(_stalling_point(format), 1, 1, -_stalling_point(format))


def _tenths(format: Format) -> Terms:
    return Terms.typed(", ".join(["0.1"] * 1000))


def _near_zero(format: Format) -> Terms:
    small = float(brief(format.epsilon / 6, digits=1))
    return _listed(1, small, -1, small)


def _ones(format: Format) -> Terms:
    limit = _stalling_point(format)
    count = 100 if limit < 100 else 3000 if limit == _stalling_point(FP16) else 1000
    head_start = 1 if limit < count else limit - 256  # millions of ones would be too many to draw
    return Terms.typed(show(head_start) + ", 1" * (count - 1))


def _overflow(format: Format) -> Terms:
    digit, _point, rest = f"{format.largest:e}".partition(".")
    big = float(digit + rest[rest.index("e") :])
    return _listed(big, big, -big)


def _dot_product(format: Format) -> Terms:
    return Terms.generated(products(format, (256,), seed=2))


def random_factors(format: Format, shape: tuple[int, ...], seed: int) -> tuple[Array, Array]:
    a, b = (seeded.bell(math.prod(shape), seed, stream).reshape(shape) for stream in (1, 2))
    return round_to(a, format), round_to(b, format)


def products(format: Format, shape: tuple[int, ...], seed: int) -> Array:
    """The terms of dot products of random vectors."""
    a, b = random_factors(format, shape, seed)
    return a * b


@lru_cache(maxsize=2)
def random_terms(size: int, spread: int, seed: int) -> Terms:
    """Random values of both signs, with magnitudes spread over about `spread` powers of ten."""
    octaves = spread * 10 // 3
    powers = seeded.integers(size, octaves + 1, seed, stream=2) - octaves // 2
    return Terms.generated(np.ldexp(seeded.bell(size, seed, stream=1), powers.astype(np.int32)))


@dataclass(frozen=True)
class Preset:
    _label: str
    build: Callable[[Format], Terms]
    rival: str = "pairwise"  # the order that disagrees with forward

    label = Translated()


PRESETS = {
    "lost-one": Preset(for_later("A lost 1"), _lost_one),
    "tenths": Preset(for_later("1000 × 0.1"), _tenths),
    "near-zero": Preset(for_later("Near zero"), _near_zero, "reverse"),
    "ones": Preset(for_later("Ones"), _ones),
    "overflow": Preset(for_later("Overflow"), _overflow, "reverse"),
    "dot": Preset(for_later("Dot product"), _dot_product, "strided"),
}


@lru_cache(maxsize=64)
def preset_terms(name: str, format: Format) -> Terms:
    return PRESETS[name].build(format)
