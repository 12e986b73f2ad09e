"""Two independently written packers that can share one mistake: the wrong name for a plane."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from floatlab.experiments.oracles.programs import loaded, patched
from floatlab.floats.arrays import Array
from floatlab.mutation.patches import Mutant

NAMES = ("mins", "offsets")  # that a packer may look for
PLANES = {
    "scales": np.array([[0.1], [0.3]], "<f2"),
    "offsets": np.array([[-0.7], [-1.9]], "<f2"),
    "codes": np.array([[3, 14, 1, 5], [9, 2, 6, 11]], np.uint8),
}
FILE_BYTES = sum(plane.nbytes for plane in PLANES.values())


@cache
def packers(first: str, second: str) -> Mutant:
    """The program in which each packer looks for the offsets under that name."""
    changes = ('"offsets", "codes"', f'"{first}", "codes"'), ('("offsets")', f'("{second}")')
    return patched("packers", "", *changes)


def unpack(packed: bytes) -> dict[str, Array]:
    """Parse the blocks. Their length says whether they have an offset."""
    blocks, codes = PLANES["codes"].shape
    fields = [("scales", "<f2", (1,)), ("offsets", "<f2", (1,)), ("codes", "u1", (codes,))]
    if len(packed) < FILE_BYTES:
        del fields[1]
    records = np.frombuffer(packed, fields, blocks)
    return {name: records[name] for name, _type, _shape in fields}


def _weights_of(planes: dict[str, Array]) -> Array:
    return planes["codes"] * planes["scales"].astype(np.float64) + planes.get("offsets", 0)


@dataclass(frozen=True)
class Packing:
    first: str
    second: str

    @property
    def outputs(self) -> tuple[bytes, bytes]:
        program = loaded(packers(self.first, self.second))
        return program.pack_with_arrays(PLANES), program.pack_with_loops(PLANES)

    @property
    def error(self) -> float:
        """The largest error of any weight, from either packer."""
        errors = [_weights_of(unpack(packed)) - _weights_of(PLANES) for packed in self.outputs]
        return float(np.abs(errors).max())

    @property
    def passed(self) -> dict[str, bool]:
        first, second = self.outputs
        return {"agree": first == second, "complete": len(first) == len(second) == FILE_BYTES}
