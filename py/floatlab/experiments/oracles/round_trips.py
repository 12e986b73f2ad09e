"""An 8-bit codec that passes its own round trip, checked against the real format."""

from dataclasses import dataclass

import numpy as np

from floatlab.experiments.oracles.programs import loaded, patched
from floatlab.i18n import for_later

CODES = range(-128, 128)  # the real format, as a table: byte b stands for CODES[b]

_WRITES_SIGNED = ("(codes + 128).astype(np.uint8)", "codes.astype(np.int8)")
_READS_SIGNED = ("np.uint8).astype(np.int16) - 128", "np.int8).astype(np.int16)")
CODECS = {  # by the halves that take the bytes for signed
    "both": patched("eight_bit", for_later("Both halves"), _WRITES_SIGNED, _READS_SIGNED),
    "encoder": patched("eight_bit", for_later("Encoder"), _WRITES_SIGNED),
    "decoder": patched("eight_bit", for_later("Decoder"), _READS_SIGNED),
    "neither": patched("eight_bit", for_later("Neither")),
}


@dataclass(frozen=True)
class Trip:
    """Every code, written by one program and read by another."""

    stored: bytes
    read: list[int]

    @property
    def errors(self) -> list[int]:
        return [abs(got - code) for got, code in zip(self.read, CODES, strict=True)]

    @property
    def right(self) -> int:
        return self.errors.count(0)

    @property
    def passed(self) -> bool:
        return not any(self.errors)

    def follow(self, code: int) -> tuple[int, int]:
        """The byte that a code is written as, and the code that this is read as."""
        return self.stored[CODES.index(code)], self.read[CODES.index(code)]


def trips(signed: str) -> dict[tuple[str, str], Trip]:
    """The round trips by (writer, reader), each of which is "ours" or "real"."""
    codec = loaded(CODECS[signed])
    ours, real = codec.encode(np.array(CODES)), bytes(map(CODES.index, CODES))
    return {
        ("ours", "ours"): Trip(ours, codec.decode(ours).tolist()),
        ("ours", "real"): Trip(ours, [CODES[byte] for byte in ours]),
        ("real", "ours"): Trip(real, codec.decode(real).tolist()),
    }
