"""Two packers that turn a tensor's planes into blocks: a scale, an offset, then the codes.

A weight is code × scale + offset. Some tensors have no offsets, so that plane is optional.
"""

import struct

import numpy as np

from floatlab.floats.arrays import Array

Planes = dict[str, Array]  # each has a row for every block


def pack_with_arrays(planes: Planes) -> bytes:
    names = ("scales", "offsets", "codes")
    columns = [planes[name].view(np.uint8) for name in names if name in planes]
    return np.hstack(columns).tobytes()


def pack_with_loops(planes: Planes) -> bytes:
    packed = b""
    offsets = planes.get("offsets")
    for block, codes in enumerate(planes["codes"].tolist()):
        packed += struct.pack("<e", planes["scales"][block, 0])
        if offsets is not None:
            packed += struct.pack("<e", offsets[block, 0])
        packed += bytes(codes)
    return packed
