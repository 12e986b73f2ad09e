"""A cast as pairs of inputs and outputs, and the rounding rules that it may follow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from floatlab.compare.measure.precision import FP32_SLACK
from floatlab.floats.arrays import Array, as_float64
from floatlab.floats.blocks import BlockFormat
from floatlab.floats.elementwise import BLOCK
from floatlab.floats.formats import FP64, Format
from floatlab.floats.modes import MODES
from floatlab.floats.rounding import block_scales, round_to, step_at
from floatlab.readers.tensors import Tensor, blocks

RoundingRule = Callable[[Array], Array]  # from a count of steps to a whole count
_MODES = {name: partial(mode.to_whole, np) for name, mode in MODES.items()}

# The library's modes, and the further rules that hand-written casts follow.
TIES: dict[str, RoundingRule] = {  # to nearest, and from halfway:
    "even": _MODES["nearest"],
    "away": _MODES["away"],
    "zero": lambda steps: np.copysign(np.ceil(abs(steps) - 0.5), steps),
    "up": lambda steps: np.floor(steps + 0.5),
    "down": lambda steps: np.ceil(steps - 0.5),
}
DIRECTIONS: dict[str, RoundingRule] = {
    **{name: _MODES[name] for name in ("zero", "down", "up")},
    "away": lambda steps: np.copysign(np.ceil(abs(steps)), steps),
}


@dataclass(frozen=True)
class Cast:
    """Inputs and their outputs, in a format or, where that is None, as whole numbers."""

    inputs: Array
    outputs: Array
    format: Format | None
    limits: tuple[Array | float, Array | float] = (-np.inf, np.inf)  # where it saturates
    scales: Array | float = 1.0  # of each value's block

    def step(self, values: Array) -> Array:
        """The distance between the possible outputs around each value."""
        steps = step_at(self.format, values / self.scales) if self.format else np.ones_like(values)
        return steps * self.scales

    def made_by(self, rule: RoundingRule, inputs: Array | None = None) -> Array:
        inputs = self.inputs if inputs is None else inputs
        step = self.step(inputs)
        return (rule(inputs / step) * step).clip(*self.limits)

    def follows(self, rule: RoundingRule, inputs: Array | None = None) -> bool:
        return bool((self.made_by(rule, inputs) == self.outputs).all())

    def nearly_follows(self, rule: RoundingRule, slack: Array) -> bool:
        """Whether the rule gives the outputs from inputs that are within `slack` of these."""
        low, high = (self.made_by(rule, self.inputs + move) for move in (-slack, slack))
        return bool(((low <= self.outputs) & (self.outputs <= high)).all())

    @property
    def misrounded(self) -> Array:
        return self.made_by(np.rint) != self.outputs

    @property
    def faithful(self) -> Array:
        """Whether each output is one of its input's two neighbours."""
        below, above = self.made_by(np.floor), self.made_by(np.ceil)
        return (self.outputs == below) | (self.outputs == above)

    @property
    def is_coarse(self) -> bool:
        """Whether the outputs are a quantiser's: integers, or a format of at most 8 bits."""
        return not self.format or self.format.bits <= 8


def block_cast(
    source: Tensor, result: Tensor, places: Array, format: BlockFormat
) -> tuple[Cast, Array]:
    """`result` at these flat positions as a quantisation of `source`, and the positions kept.

    A block that is not all finite has no scale, and is left out.
    """
    length = source.shape[-1] if source.shape else 1
    columns = places % length
    in_block = (columns - columns % format.size)[:, None] + np.arange(format.size)
    neighbours = source.at((places - columns)[:, None] + np.minimum(in_block, length - 1))
    scales = block_scales(neighbours, format, _peak(source) if format.tensor_scale else None)[:, 0]
    places, scales = places[scales > 0], scales[scales > 0]
    top, stored = format.element.largest * scales, result.at(places)
    cast = Cast(source.at(places), stored, format.element, (-top, top), scales)

    # An element times its scale was rounded again to be stored, and perhaps printed. Undo that.
    slack = FP32_SLACK * abs(stored)
    slack += result.printing.printing_error(abs(stored)) if result.printing else 0.0
    outputs = stored
    for product in map(cast.made_by, (np.floor, np.ceil, np.rint)):
        fits = abs(round_to(product, result.format or FP64) - stored) <= slack
        outputs = np.where(fits, product, outputs)
    return replace(cast, outputs=outputs), places


def _peak(tensor: Tensor) -> float:
    """The largest finite magnitude."""
    parts = (abs(as_float64(tensor.native(index))) for _start, index in blocks(tensor.shape, BLOCK))
    return max(float(part.max(initial=0.0, where=np.isfinite(part))) for part in parts)
