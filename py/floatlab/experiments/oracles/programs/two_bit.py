"""Weights in 2 bits: four codes to a byte, the first in the lowest bits."""

import numpy as np

from floatlab.floats.arrays import Array


def decode(packed: bytes, d: float) -> Array:
    shifted = np.frombuffer(packed, np.uint8)[:, None] >> np.array([0, 2, 4, 6])
    code = shifted.ravel() & 3
    return (code - 1) * d
