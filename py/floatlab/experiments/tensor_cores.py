"""A tensor core against a plain FP32 loop: many dot products, and one step of one of them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from floatlab.experiments.presets import random_factors
from floatlab.floats.arrays import Array, Namespace, to_host
from floatlab.floats.formats import Format, format_named
from floatlab.floats.products import matmul
from floatlab.floats.spacing import step_near
from floatlab.floats.tensor_cores import TensorCore, last_place, stored_power

DOTS, LENGTH = 100, 1024


@lru_cache(maxsize=2)
def random_vectors(format: str | Format, positive: bool = False) -> tuple[Array, Array]:
    """Rows and columns in the format, shaped so that `a @ b` is `DOTS` separate dot products."""
    a, b = random_factors(format_named(format), (DOTS, LENGTH), seed=0)
    if positive:
        a, b = abs(a), abs(b)
    return a[:, None, :], b[:, :, None]


@dataclass(frozen=True)
class Results:
    """One way's dot products, beside the true ones."""

    values: Array
    true: Array

    @property
    def errors(self) -> Array:
        return self.values - self.true

    @property
    def mean_error(self) -> float:
        return float(abs(self.errors).mean())

    @property
    def too_small(self) -> int:
        """How many are nearer to zero than the truth."""
        return int((abs(self.values) < abs(self.true)).sum())


@lru_cache(maxsize=8)
def core_and_loop(core: TensorCore, positive: bool, xp: Namespace = np) -> tuple[Results, Results]:
    a, b = map(xp.asarray, random_vectors(core.format, positive))
    on_core, in_loop, true = (
        to_host(matmul(a, b, core.format, order, accumulator=wide, output=wide)).ravel()
        for order, wide in ((core.chip, "fp32"), ("forward", "fp32"), ("exact", "fp64"))
    )
    return Results(on_core, true), Results(in_loop, true)


@dataclass(frozen=True)
class Term:
    """A number whose bits below `unit` are cut off."""

    value: float
    unit: float

    @property
    def lost(self) -> float:
        return float(np.fmod(self.value, self.unit))

    @property
    def bits(self) -> dict[int, bool]:
        """Its magnitude's bits from the first 1 to the last, by their power of two."""
        digits, scale = abs(self.value).as_integer_ratio()
        top = digits.bit_length() - scale.bit_length()
        return {top - n: bit == "1" for n, bit in enumerate(f"{digits:b}".rstrip("0"))}


@dataclass(frozen=True)
class Step:
    """One group: the total so far and the products, lined up, and the sum of what they keep."""

    total: Term
    products: list[Term]
    sum: Term


def last_step(core: TensorCore, positive: bool, index: int) -> Step:
    """The last group of one of the dot products."""
    a, b = (x[index].ravel() for x in random_vectors(core.format, positive))
    (a_before, a), (b_before, b) = (np.split(x, [-core.group]) for x in (a, b))
    total = core(a_before[:, None], b_before[:, None])
    powers = (stored_power(core.format, x[:, None]) for x in (a, b))
    unit = last_place(np, core, total, *powers).item()
    terms = [Term(value, unit) for value in (total.item(), *(a * b).tolist())]
    kept = sum(term.value - term.lost for term in terms)
    return Step(terms[0], terms[1:], Term(kept, step_near(kept, core.total)))
