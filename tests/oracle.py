"""Expected values from MPFR and exact fractions. Nothing here imports floatlab."""

import math
from fractions import Fraction
from functools import cache, reduce

import gmpy2
import numpy as np

# Significant bits, and the powers of two of the smallest normal and of the largest value.
SHAPES = {
    "fp64": (53, -1022, 1023),
    "fp32": (24, -126, 127),
    "tf32": (11, -126, 127),
    "fp16": (11, -14, 15),
    "bf16": (8, -126, 127),
    "e4m3": (4, -6, 8),
    "e5m2": (3, -14, 15),
}
FORMATS = list(SHAPES)
ORDERS = "forward reverse ascending descending pairwise strided shuffled kahan numpy exact".split()  # noqa: SIM905


@cache
def context(format):
    bits, low, high = SHAPES[format]
    return gmpy2.context(precision=bits, emin=low - bits + 2, emax=high + 1, subnormalize=True)


def finished(result, format):
    return math.nan if format == "e4m3" and not abs(result) <= 448 else float(result)


def add(a, b, format):
    return finished(context(format).add(gmpy2.mpfr(a, 53), gmpy2.mpfr(b, 53)), format)


def rounded(value, format):
    if not isinstance(value, Fraction):
        return add(float(value), -0.0, format)
    top, bottom = (gmpy2.mpfr(part, max(2, part.bit_length())) for part in value.as_integer_ratio())
    return finished(context(format).div(top, bottom), format)


def splitmix(seed, count):
    for _ in range(count):
        z = seed = (seed + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield z ^ z >> 31


def total(values, format, order, accumulator=None, lanes=32, seed=0, output=None):
    terms = [rounded(value, format) for value in values]

    def plus(a, b):
        return add(a, b, accumulator or format)

    def chain(terms):
        return reduce(plus, terms)

    def halve(terms):
        if len(terms) == 1:
            return terms[0]
        left = 1 << (len(terms) - 1).bit_length() - 1
        return plus(halve(terms[:left]), halve(terms[left:]))

    def in_lanes(terms, lanes):
        return halve([chain(terms[lane::lanes]) for lane in range(min(lanes, len(terms)))])

    def blocked(terms):
        n = len(terms)
        if n < 8:
            return chain(terms)
        if n <= 128:
            return chain([in_lanes(terms[: n - n % 8], 8), *terms[n - n % 8 :]])
        cut = n // 2 - n // 2 % 8
        return plus(blocked(terms[:cut]), blocked(terms[cut:]))

    def compensated():
        s, c = terms[0], 0.0
        for term in terms[1:]:
            y = plus(term, -c)
            t = plus(s, y)
            s, c = t, plus(plus(t, -s), -y)
        return s

    def exact():
        if special := [term for term in terms if not math.isfinite(term)]:
            return sum(special)
        return sum(map(Fraction, terms)) if any(terms) else reduce(float.__add__, terms)

    ways = {
        "forward": lambda: chain(terms),
        "reverse": lambda: chain(terms[::-1]),
        "ascending": lambda: chain(sorted(terms, key=abs)),
        "descending": lambda: chain(sorted(terms, key=abs, reverse=True)),
        "pairwise": lambda: halve(terms),
        "strided": lambda: in_lanes(terms, lanes),
        "shuffled": lambda: chain(
            [term for _, term in sorted(zip(splitmix(seed, len(terms)), terms, strict=True))]
        ),
        "kahan": compensated,
        "numpy": lambda: blocked(terms),
        "exact": exact,
    }
    return rounded(ways[order](), output or format) if terms else 0.0


def product(a, b, format, order, accumulator=None, output=None, seed=0):
    """The product of two matrices, an element and an operation at a time."""
    wide = accumulator or format

    def dot(row, column):
        terms = [finished(context(wide).mul(x, y), wide) for x, y in zip(row, column, strict=True)]
        return total(terms, wide, order, seed=seed, output=output or format)

    rows, columns = (
        [[gmpy2.mpfr(rounded(x, format), 53) for x in vector] for vector in matrix]
        for matrix in (a, np.transpose(b))
    )
    return np.array([[dot(row, column) for column in columns] for row in rows])


def assert_same_bits(actual, expected):
    """Tells 0 from -0, and takes every NaN for every other."""
    assert np.shape(actual) == np.shape(expected)
    actual, expected = (list(map(float.hex, np.ravel(x).tolist())) for x in (actual, expected))
    assert actual == expected


def awkward(format, count, seed, kind):
    """Terms that crowd one of the format's hard places."""
    bits, low, high = SHAPES[format]
    random = np.random.default_rng(seed)
    powers = {
        "ordinary": (-3, 3),
        "tiny": (low - bits - 1, low + 2),
        "huge": (high - 4, high),
        "wide": (low - bits, high - 8),
        "ties": (0, bits + 2),
        "special": (-1, 1),
    }[kind]
    digits = random.integers(-3, 4, count) if kind == "ties" else random.uniform(-2, 2, count)
    values = np.ldexp(digits.astype(float), random.integers(*powers, count, endpoint=True))
    if kind == "special":
        values = random.choice(
            [0.0, -0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan][: 2 + seed % 7], count
        )
    return values


KINDS = ["ordinary", "tiny", "huge", "wide", "ties", "special"]
