"""Reads the paths that the user names, where "-" is standard input."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

from floatlab.errors import InputError
from floatlab.i18n import _

_PIECE = 2**24  # `read` reserves all that it is asked for


def read_all(path: str | Path, most: int) -> bytes:
    """Read at most `most` + 1 bytes, so that the caller can tell that there are too many."""
    if str(path) == "-" and (sys.stdin is None or sys.stdin.closed):
        raise InputError(_("standard input is closed"))
    if str(path) == "-" and not hasattr(sys.stdin, "buffer"):  # as in a notebook
        return sys.stdin.read(most + 1).encode()
    pieces, left = [], most + 1
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else Path(path).open("rb") as file:
        while left and (piece := file.read(min(left, _PIECE))):
            pieces.append(piece)
            left -= len(piece)
    return b"".join(pieces)


def check_standard_input(paths: Iterable[object]) -> None:
    if [str(path) for path in paths].count("-") > 1:
        raise InputError(_("standard input can be read only once: give a file for the other"))
