"""Block formats, as data: along the last axis, each run of narrow elements shares one scale."""

from dataclasses import dataclass, replace

from floatlab.errors import plain_name
from floatlab.floats.arrays import Array, namespace_of
from floatlab.floats.formats import (
    E2M1,
    E2M3,
    E3M2,
    E4M3,
    E5M2,
    FP32,
    NAMED_FORMATS,
    Format,
    format_named,
)


@dataclass(frozen=True, eq=False)
class BlockFormat:
    """A value is an element times its block's scale, which the block's largest magnitude sets."""

    name: str
    element: Format
    size: int  # elements in a block
    scale: Format | None = None  # None is MX's E8M0: a power of two from 2**-127 to 2**127
    tensor_scale: Format | None = None  # of a second scale, which the whole array shares

    @property
    def label(self) -> str:
        return self.name.upper()

    def split(self, values: Array) -> Array:
        """Reshape (..., length) to (..., blocks, size). Zeros fill up a short last block."""
        xp, (*rows, length) = namespace_of(values), values.shape
        if missing := -length % self.size:
            values = xp.concatenate([values, xp.zeros((*rows, missing))], axis=-1)
        return values.reshape(*rows, values.shape[-1] // self.size, self.size)


def _integers(bits: int) -> Format:
    """The integers below 2**(bits - 1) in magnitude: a float with one exponent bit steps evenly."""
    return replace(
        E2M1,
        name=f"int{bits}",
        exponent_bits=1,
        fraction_bits=bits - 2,
        dtype=None,
        has_negative_zero=False,
        extra_bias=3 - bits,
    )


BLOCK_FORMATS = {
    format.name: format
    for format in (
        BlockFormat("mxfp8", E4M3, 32),
        BlockFormat("mxfp8_e5m2", E5M2, 32),
        BlockFormat("mxfp6", E3M2, 32),
        BlockFormat("mxfp6_e2m3", E2M3, 32),
        BlockFormat("mxfp4", E2M1, 32),
        BlockFormat("mxint8", replace(_integers(8), extra_bias=1), 32),  # in 64ths
        BlockFormat("nvfp4", E2M1, 16, E4M3, FP32),
        BlockFormat("int8", _integers(8), 32, FP32),
        BlockFormat("int4", _integers(4), 32, FP32),
    )
}
_NAMED: dict[str, Format | BlockFormat] = {**NAMED_FORMATS, **BLOCK_FORMATS}


def any_format_named(format: str | Format | BlockFormat) -> Format | BlockFormat:
    """`format_named`, for the callers that take block formats too."""
    if isinstance(format, (Format, BlockFormat)):
        return format
    return _NAMED.get(plain_name(format)) or format_named(format, also=BLOCK_FORMATS)
