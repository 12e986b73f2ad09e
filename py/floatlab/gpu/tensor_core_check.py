"""Checks the `a100` or `h100` order against the card's own tensor cores.

cuBLAS may split the inner axis as it likes, so this issues the `mma` instruction itself. FP8 is
left out: an H100 reaches that core only through `wgmma`.
"""

from collections.abc import Iterator

import numpy as np

from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace, same_bits, to_host
from floatlab.floats.formats import BF16, FP16, FP32, TF32, Format
from floatlab.floats.products import matmul
from floatlab.floats.rounding import round_to
from floatlab.gpu.record import TENSOR_CORES, Check

CHIP_OF_CAPABILITY = {(8, 0): "a100", (9, 0): "h100"}
INSTRUCTIONS = {
    FP16: "m16n8k16.row.col.f32.f16.f16.f32",
    BF16: "m16n8k16.row.col.f32.bf16.bf16.f32",
    TF32: "m16n8k8.row.col.f32.tf32.tf32.f32",
}
_ROWS, _COLUMNS, _WORDS = 16, 8, 8  # of one instruction: each vector is eight 32-bit words
_WARP, _TILES = 32, 16

# A warp multiplies 16 rows by 8 columns. Which thread holds which words is fixed by the PTX manual.
SOURCE = """
extern "C" __global__ void floatlab_mma(const unsigned *a, const unsigned *b, float *d, int words) {
  const int vector = threadIdx.x / 4, word = threadIdx.x % 4;
  const unsigned *upper = a + (blockIdx.x * 16 + vector) * words + word, *lower = upper + 8 * words;
  const unsigned *column = b + (blockIdx.x * 8 + vector) * words + word;
  float d0 = 0, d1 = 0, d2 = 0, d3 = 0;
  for (int k = 0; k < words; k += 8)
    asm volatile("mma.sync.aligned.INSTRUCTION {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
        : "+f"(d0), "+f"(d1), "+f"(d2), "+f"(d3)
        : "r"(upper[k]), "r"(lower[k]), "r"(upper[k + 4]), "r"(lower[k + 4]),
          "r"(column[k]), "r"(column[k + 4]));
  d += (blockIdx.x * 16 + vector) * 8 + 2 * word;
  d[0] = d0, d[1] = d1, d[64] = d2, d[65] = d3;
}
"""


def check_tensor_cores(cupy: Namespace) -> Check | None:
    """Compare the card's products with the CPU's. None if floatlab has no model of this card."""
    card = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)
    chip = CHIP_OF_CAPABILITY.get((card["major"], card["minor"]))
    if chip is None:
        return None
    agreement = {
        f"{chip} {format.name}, {name}": same_bits(
            _on_tensor_cores(cupy, format, rows, columns),
            matmul(rows, columns.swapaxes(1, 2), format, chip, output=FP32),
        ).all()
        for format in INSTRUCTIONS
        for name, rows, columns in _cases(format)
    }
    return Check(TENSOR_CORES, len(agreement), [name for name in agreement if not agreement[name]])


def kernel_source(format: Format) -> str:
    return SOURCE.replace("INSTRUCTION", INSTRUCTIONS[format])


def _cases(format: Format) -> Iterator[tuple[str, Array, Array]]:
    """Stacks of rows and of columns, as they are stored: TF32 as FP32."""

    def vectors(count: int, length: int, scale: float, spread: int) -> Array:
        size = _TILES * count * length
        powers = seeded.integers(size, spread + 1, seed=count, stream=1).astype(np.int32)
        values = np.ldexp(seeded.bell(size, seed=count) * scale, -powers)
        return round_to(values, FP32 if format is TF32 else format).reshape(_TILES, count, length)

    for name, length, scales, spread in (
        ("one group", 3, (1, 1), 0),
        ("ordinary", 301, (1, 1), 0),
        ("spread out", 301, (1, 1), 24),
        ("subnormal factors", 64, (format.smallest_normal, 1), 8),
        ("tiny products", 64, (format.smallest_normal**0.5,) * 2, 16),
        ("nearly overflowing", 64, (format.largest / 4, 1), 2),
    ):
        pairs = zip((_ROWS, _COLUMNS), scales, strict=True)
        rows, columns = (vectors(count, length, scale, spread) for count, scale in pairs)
        yield name, rows, columns
    rows, columns = vectors(_ROWS, 64, 1, 0), vectors(_COLUMNS, 64, 1, 0)
    rows[:, 0], rows[:, 1, 0], rows[:, 2, :2], rows[:, 3, 0] = -0.0, np.inf, -np.inf, np.nan
    columns[:, 0] = 0
    yield "zeros, infinities and NaN", rows, columns


def _on_tensor_cores(cupy: Namespace, format: Format, rows: Array, columns: Array) -> Array:
    a, b = (cupy.asarray(_words(format, vectors)) for vectors in (rows, columns))
    result = cupy.zeros((_TILES, _ROWS, _COLUMNS), np.float32)
    kernel = cupy.RawKernel(kernel_source(format), "floatlab_mma")
    kernel((_TILES,), (_WARP,), (a, b, result, np.int32(a.shape[-1])))
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return to_host(result).astype(np.float64)  # on the host, which keeps subnormals


def _words(format: Format, vectors: Array) -> Array:
    """The vectors' bits in 32-bit words, with zeros to fill up the last instruction."""
    stored = vectors.astype(np.float16 if format is FP16 else np.float32)
    if format is BF16:
        stored = (stored.view(np.uint32) >> 16).astype(np.uint16)
    missing = -stored.shape[-1] % (4 * _WORDS // stored.itemsize)
    return np.pad(stored, [(0, 0), (0, 0), (0, missing)]).view(np.uint32)
