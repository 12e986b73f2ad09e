"""The user's tolerance settings, and which values fail them."""

from dataclasses import dataclass

import numpy as np

from floatlab.compare.measure.pair import Block, Pair
from floatlab.errors import look_up
from floatlab.floats.arrays import Array, namespace_of
from floatlab.floats.blocks import BlockFormat, any_format_named
from floatlab.floats.closeness import RULES, Rule, checked_tolerance
from floatlab.floats.formats import FORMAT_OF_DTYPE, Format
from floatlab.i18n import for_later

_NARROW = (np.float16, np.float32)


@dataclass(frozen=True)
class Settings:
    """The user's options. A tolerance of None is the rule's default."""

    rule: Rule = RULES["torch"]
    rtol: float | None = None
    atol: float | None = None
    format: Format | None = None  # the narrowest that the computation uses
    equal_nan: bool = False
    block_format: BlockFormat | None = None  # if the user's format is one. It sets no tolerance.

    @classmethod
    def of(
        cls, rule: str, rtol: object, atol: object, format: str | Format | None, equal_nan: bool
    ) -> "Settings":
        named = None if format is None else _format_of(format)
        return cls(
            look_up(rule, RULES, for_later("rule")),
            None if rtol is None else checked_tolerance(rtol, "rtol"),
            None if atol is None else checked_tolerance(atol, "atol"),
            named if isinstance(named, Format) else None,
            equal_nan,
            named if isinstance(named, BlockFormat) else None,
        )

    def tolerance_for(self, pair: Pair) -> "Tolerance":
        format, equal_nan = self.format or pair.stored_format, self.equal_nan or self.rule.equal_nan
        equal_nan |= pair.actual.nans_are_empty and pair.expected.nans_are_empty
        # Integers are equal or not. With a format, the user says that a text's are floats.
        if pair.is_integer or format is None or (pair.integers.all() and not self.format):
            return Tolerance(self.rule, self.rtol or 0.0, self.atol or 0.0, equal_nan)
        rtol, atol = self.rule.tolerances(self.rtol, self.atol, format)
        return Tolerance(self.rule, rtol, atol, equal_nan, self.rtol is None and not self.format)


def _format_of(name: str | Format) -> Format | BlockFormat:
    """A format by its name, by its dtype's name, or by a PyTorch or NumPy dtype."""
    dtype = str(getattr(name, "__name__", name)).removeprefix("torch.")
    return FORMAT_OF_DTYPE.get(dtype) or any_format_named(name)


@dataclass(frozen=True)
class Tolerance:
    """A rule with its rtol and atol resolved for one pair."""

    rule: Rule
    rtol: float
    atol: float
    equal_nan: bool
    exact_integers: bool = False  # rtol does not apply to columns of integers

    def sizes(self, block: Block) -> Array:
        """What rtol multiplies."""
        if not self.rule.symmetric:
            return block.sizes
        xp = namespace_of(block.sizes)
        sizes = xp.maximum(abs(block.actual), block.sizes)
        return sizes if block.special is None else xp.where(block.special, 0.0, sizes)

    def clearly_passes(self, actual: Array, expected: Array) -> bool:
        """A fast, conservative check in FP32. False means only that `failing` must decide."""
        sides = actual, expected
        if namespace_of(actual) is not np or any(x.dtype not in _NARROW for x in sides):
            return False
        a, b = (side.astype(np.float32, copy=False) for side in sides)
        rtol, atol = (x * 0.9999 if 1e-30 < x < 1e30 else 0.0 for x in (self.rtol, self.atol))
        with np.errstate(all="ignore"):
            sizes = abs(b)
            return bool((abs(a - b) < self.rule.allowed(np, sizes, sizes, rtol, atol)).all())

    def failing(self, block: Block) -> Array:
        if block.largest_gap <= self.atol and block.special is None:
            return namespace_of(block.gaps).zeros(len(block.gaps), bool)
        sizes, a, b = self.sizes(block), block.actual, block.expected
        with np.errstate(all="ignore"):
            allowed = self.rule.allowed(namespace_of(sizes), sizes, sizes, self.rtol, self.atol)
            failing = block.gaps > allowed
        if self.exact_integers and block.integers is not None:
            failing |= block.integers & (block.gaps > self.atol)
        if block.special is None:
            return failing
        unequal = (a != b) & ((a == a) | (b == b)) if self.equal_nan else a != b
        return failing | (block.special & unequal)
