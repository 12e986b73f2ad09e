"""From the words of a text to numbers, and how many digits the text kept."""

import re
from collections.abc import Sequence

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Array
from floatlab.floats.text import read_token
from floatlab.i18n import _
from floatlab.readers.tensors import INTEGERS, Printing, whole_array

DECIMAL = re.compile(r"\s*[-+]?(\d*)\.?(\d*)(?:[eE]([-+]?\d{1,4}))?\s*")
TRUTHS = {"true": 1.0, "false": 0.0}
MOST_STUDIED = 500  # words of each batch whose digits are counted
BATCH = 100_000  # words


def read_cell(word: str) -> float:
    word = word.strip()
    if word.lower() in TRUTHS:
        return TRUTHS[word.lower()]
    if word in ("...", "…", "⋯", "⋮"):
        raise elision()
    if not word:
        raise InputError(_("a cell is empty; write nan if that is meant"))
    return read_token(word)


def elision() -> InputError:
    return InputError(
        _(
            "the printout leaves values out (...): save the array, or print it after "
            "numpy.set_printoptions(threshold=sys.maxsize) or "
            "torch.set_printoptions(profile='full')"
        )
    )


def is_number(word: str) -> bool:
    try:
        read_cell(word)
    except InputError:
        return False
    return True


def with_unsigned(batches: list[Array], words: Sequence[str]) -> list[Array] | None:
    """None past uint64 too: such digits are a float's, written out in full."""
    try:
        return [*batches, np.fromiter(map(int, words), np.uint64, len(words))]
    except (ValueError, OverflowError):
        return None


class Cells:
    """Takes words in batches, so that a long text never has them all in memory."""

    def __init__(self) -> None:
        self.batches: list[Array] = []
        self.integers: list[Array] | None = []  # kept exactly, as long as all are whole
        self.decimals, self.digits, self.after_point = -400, 0, 0

    def add(self, words: Sequence[str]) -> None:
        try:
            values = np.fromiter(map(float, words), np.float64, len(words))
            for place in np.flatnonzero(np.isinf(values)).tolist():
                read_cell(words[place])  # float() takes 1e999 for infinity
        except ValueError:
            values = np.fromiter(map(read_cell, words), np.float64, len(words))
        self.batches.append(values)
        if self.integers is not None:
            try:
                self.integers.append(np.fromiter(map(int, words), np.int64, len(words)))
            except OverflowError:  # hashes, perhaps
                self.integers = with_unsigned(self.integers, words)
            except ValueError:
                self.integers = None
        every = len(words) // MOST_STUDIED + 1
        for match in filter(None, map(DECIMAL.fullmatch, words[::every])):
            whole, fraction, power = match.groups()
            self.after_point = max(self.after_point, len(fraction))
            if significant := (whole + fraction).lstrip("0"):
                self.digits = max(self.digits, len(significant))
                self.decimals = max(self.decimals, len(fraction) - int(power or 0))

    @property
    def printing(self) -> Printing | None:
        """None for numbers as short as people type them, which are taken as exact."""
        is_long = sum(map(len, self.batches)) >= 32
        enough = max(self.digits, self.after_point) >= 4 or (is_long and self.after_point >= 2)
        is_printed = enough and self.digits and self.integers is None
        return Printing(self.decimals, self.digits) if is_printed else None

    @property
    def beyond_float64(self) -> bool:
        return self.integers is not None and any(
            abs(batch).max(initial=0) >= 2**53 for batch in self.batches
        )

    @property
    def whole_dtype(self) -> str:
        return (
            "uint64" if any(batch.dtype == np.uint64 for batch in self.integers or ()) else "int64"
        )

    def values(self, dtype: str) -> Array:
        if dtype in INTEGERS and self.integers is not None:
            if self.whole_dtype == "int64":
                return np.concatenate(self.integers)
            return whole_array([number for batch in self.integers for number in batch.tolist()])
        values = np.concatenate(self.batches)
        if dtype in INTEGERS and dtype != "bool":
            raise InputError(_("not every value is a whole {dtype}").format(dtype=quoted(dtype)))
        return values
