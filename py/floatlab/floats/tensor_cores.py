"""The dot products of NVIDIA's tensor cores, each core as data.

A core takes a group of exact products and the running total, and lines them up under the largest
exponent among them. It cuts each toward zero, adds what is left exactly, and cuts the sum to FP32.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arrays import Array, Namespace, namespace_of
from floatlab.floats.blocks import BlockFormat
from floatlab.floats.cuda.products import fold_products
from floatlab.floats.formats import BF16, E4M3, E5M2, FP16, FP32, TF32, Format, ieee_format
from floatlab.floats.modes import MODES
from floatlab.floats.rounding import EXPONENT_FIELD, rounding_formula
from floatlab.i18n import _, listing

_CPU_PRODUCTS = 32_768  # in one group of one tile, so that they stay cached
_GPU_OUTPUTS = 2**20  # in a tile: a few times the threads that an H100 runs at once
# Unlike IEEE 754's rounding toward zero, a core's overflows to infinity.
_cut = rounding_formula(replace(MODES["zero"], never_overflows=()))


@dataclass(frozen=True, eq=False)
class TensorCore:
    """How one chip multiplies one format. Call it on (length, ...) operands that broadcast."""

    chip: str
    format: Format
    group: int  # products that are added in one step
    kept_bits: int  # below the largest exponent, once the terms are lined up
    lowest_exponent: int  # that the terms are ever lined up under
    total: Format = FP32

    @property
    def label(self) -> str:
        return f"{self.chip.upper()} {self.format.label}"

    @property
    def truncates_inputs(self) -> bool:
        """TF32 is stored as FP32, whose last bits the core does not read."""
        return self.format is TF32

    def outputs_at_once(self, xp: Namespace, length: int) -> int:
        return _CPU_PRODUCTS // min(self.group, length) if xp is np else _GPU_OUTPUTS

    def __call__(self, a: Array, b: Array) -> Array:
        xp = namespace_of(a)
        operands = [a, b, stored_power(self.format, a), stored_power(self.format, b)]
        state: Sequence[Array] = [xp.zeros(np.broadcast_shapes(a.shape[1:], b.shape[1:]))]
        if xp is not np:
            return fold_products(add_group, self, state, operands, self.group)[0]
        if operands[2].max() * operands[3].max() <= FP32.largest:  # then float32 is enough for them
            operands[2:] = (powers.astype(np.float32) for powers in operands[2:])
        for k in range(0, len(a), self.group):
            state = add_group(np, self, state, *(x[k : k + self.group] for x in operands))
        return state[0]


CORES = (
    *(TensorCore("a100", format, 8, 24, -132) for format in (FP16, BF16)),
    TensorCore("a100", TF32, 4, 24, -132),
    *(TensorCore("h100", format, 16, 25, -133) for format in (FP16, BF16)),
    TensorCore("h100", TF32, 8, 25, -133),
    *(TensorCore("h100", format, 32, 13, -133, ieee_format(8, 13)) for format in (E4M3, E5M2)),
)
CHIPS = {
    chip: {core.format.name: core for core in CORES if core.chip == chip}
    for chip in dict.fromkeys(core.chip for core in CORES)
}


def tensor_core(chip: str, format: Format | BlockFormat) -> TensorCore:
    """The core of one of `CHIPS` for that format. Raises InputError if there is none."""
    if format.name not in CHIPS[chip]:
        message = _("the {chip} order has no tensor core for {format}: choose from {names}")
        raise InputError(message.format(chip=chip, format=format.name, names=listing(CHIPS[chip])))
    return CHIPS[chip][format.name]


def add_group(
    xp: Namespace, core: TensorCore, state: Sequence[Array], a: Array, b: Array, *powers: Array
) -> Sequence[Array]:
    """Add a group's products, along the first axis, to the total. It is also a kernel's step.

    Infinities and NaN pass through as in any sum. A total of zero is always +0.
    """
    (total,) = state
    unit = last_place(xp, core, total, *powers)
    per_unit = xp.true_divide(1.0, unit, None)
    units = a * b
    units *= per_unit
    exact = (xp.trunc(units, units).sum(axis=0) + xp.trunc(total * per_unit)) * unit
    return [_cut(xp, core.total, exact) + 0.0]


def last_place(
    xp: Namespace, core: TensorCore, total: Array, a_powers: Array, b_powers: Array
) -> Array:
    """The value of the last bit that survives when a group is lined up.

    A product's exponent is the sum of its factors', even where their significands carry.
    """
    top = xp.maximum(xp.max(a_powers * b_powers, axis=0), stored_power(FP32, total))
    return xp.maximum(top, 2.0**core.lowest_exponent) * 2.0**-core.kept_bits


def stored_power(format: Format, x: Array) -> Array:
    """Two to the exponent that the format stores for x; or 0 for a zero, which has no say."""
    power = (x.view(np.int64) & int(EXPONENT_FIELD)).view(np.float64)
    power = power.clip(format.smallest_normal, format.top_binade, power)
    power *= x != 0
    return power
