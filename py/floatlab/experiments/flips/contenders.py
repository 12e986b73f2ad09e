"""A version of the engine, in a format and an order."""

from dataclasses import dataclass, replace

import numpy as np

from floatlab.errors import look_up
from floatlab.floats.arithmetic import Arithmetic
from floatlab.floats.arrays import Namespace
from floatlab.floats.formats import FP32, Format
from floatlab.floats.summation import Summation
from floatlab.i18n import for_later
from floatlab.model.engine import Engine
from floatlab.model.weights import trained_weights
from floatlab.mutation.runs import LANES
from floatlab.mutation.versions import SESSION_BUGS, UNCHANGED, VERSIONS, Version, by_name

# Those that differ only in their order are left out, since a contender has an order of its own.
CHOICES = by_name(UNCHANGED, *(v for v in (VERSIONS | SESSION_BUGS).values() if v.patch.edits))


@dataclass(frozen=True)
class Contender:
    """One side of a comparison: a version, its arithmetic and its device."""

    version: Version
    summation: Summation
    xp: Namespace = np

    @classmethod
    def of(
        cls,
        version: str = "unchanged",
        format: str | Format = "fp32",
        order: str = "forward",
        accumulator: str | Format | None = None,
        xp: Namespace = np,
    ) -> "Contender":
        chosen = look_up(version, CHOICES, for_later("version"))
        return cls(chosen, Summation.of(format, order, accumulator, LANES), xp)

    @property
    def name(self) -> str:
        how = self.summation
        return f"{self.version.name} {how.format.name} {how.order.name} {how.accumulator.name}"

    def engine(self) -> Engine:
        """A new engine."""
        weights = trained_weights(self.summation.format, self.xp)
        engine: Engine = self.version.module.Engine(weights, Arithmetic(self.summation, self.xp))
        return engine

    def in_fp32(self) -> "Contender":
        return replace(self, summation=replace(self.summation, format=FP32, accumulator=FP32))


def narrowest(*contenders: Contender) -> Format:
    """The format with the coarsest steps that any of them stores or adds in."""
    formats = (f for c in contenders for f in (c.summation.format, c.summation.accumulator))
    return max(formats, key=lambda format: (format.epsilon, -format.exponent_bits))
