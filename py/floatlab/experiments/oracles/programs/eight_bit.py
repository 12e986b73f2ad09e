"""Codes from -128 to 127 in 8 bits: each is stored unsigned, with 128 added."""

import numpy as np

from floatlab.floats.arrays import Array


def encode(codes: Array) -> bytes:
    return bytes((codes + 128).astype(np.uint8))


def decode(stored: bytes) -> Array:
    return np.frombuffer(stored, np.uint8).astype(np.int16) - 128
