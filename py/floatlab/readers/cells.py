"""Parses the cells of a text as numbers, and counts the digits that were printed."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arrays import Array
from floatlab.floats.notation import is_local_number
from floatlab.floats.text import read_token
from floatlab.i18n import _
from floatlab.readers.tensors import Printing, integer_array

BATCH = 50_000  # words
ELLIPSES = frozenset(("..", "...", "…", "⋯", "⋮", "⋱"))
# What programs and spreadsheets write where a number is missing.
_MISSING = re.compile(
    r"(?i)\s*(<?n/?a>?|null|none|nil|nat|-?nan\(.*|-?1\.#.*|#[a-z/0]+[!?]|#n/a|###+)\s*"
)
NUMERIC, EMPTY, ELIDED = range(3)  # the kinds of cell

_KINDS = {"": EMPTY} | dict.fromkeys(ELLIPSES, ELIDED)
_TRUTHS = {"true": 1.0, "false": 0.0}
_INTEGER = re.compile(r"\s*[-+]?\d{1,20}\s*")
_DECIMAL = re.compile(r"\s*[-+]?(\d*)\.?(\d*)(?:[eE]([-+]?\d{1,4}))?\s*")
_COMPLEX = re.compile(r"\(?(?:(.*[^eE(+-])(?=[-+]))?\+?(.+)j\)?")
_QUANTITY = re.compile(r"(?i)\W*\d+(,\d{3})*([.,]\d+)?(e[-+]?\d+)?(\s?[a-zµ/]{1,7})?\W*")
_SEVERAL = re.compile(r"[-+\d.eE]*\d\.?([\s,;]+[-+\d.eE]+)+")
_MAX_STUDIED = 500  # words of each batch whose digits are counted


def _read_cell(word: str) -> float | complex:
    """Parse a number, a boolean or a complex number. An empty or elided cell is NaN."""
    word = word.strip()
    if word in _KINDS:
        return math.nan
    if word.lower() in _TRUTHS:
        return _TRUTHS[word.lower()]
    if parts := _COMPLEX.fullmatch(word) if word.endswith(("j", "j)")) else None:
        with suppress(InputError):
            return complex(read_token(parts[1] or "0"), read_token(parts[2]))
    return read_token(word)


def is_value(cell: str) -> bool:
    """Whether the cell is a number, in any notation."""
    try:
        _read_cell(cell)
    except InputError:
        return is_local_number(cell)
    return cell.strip() not in _KINDS


def is_name(cell: str) -> bool:
    """Whether the cell is a label, and not a number that is missing, mistyped or has a unit."""
    cell = cell.strip()
    patterns = (_MISSING, _QUANTITY, _SEVERAL)
    return not (cell in _KINDS or is_value(cell) or any(each.fullmatch(cell) for each in patterns))


def elided_values_error() -> InputError:
    return InputError(
        _(
            "the printout leaves values out (...): save the array, or print it after "
            "numpy.set_printoptions(threshold=sys.maxsize) or "
            "torch.set_printoptions(profile='full')"
        )
    )


class Cells:
    """Parses cells in batches, so that a long text's words are never all in memory."""

    def __init__(self) -> None:
        self.count = 0
        self.is_integer = True
        self.long_integers: list[int] = []  # too long for float64, and within 64 bits
        self._batches: list[Array] = []
        self._large: dict[int, list[int]] = {}  # by batch: integers that float64 would round
        self._kinds: dict[
            int, Array
        ] = {}  # by first place, of the batches that are not all numbers
        self._decimals, self._digits, self._after_point = -400, 0, 0

    def add(self, words: Sequence[str]) -> None:
        try:
            values = np.fromiter(map(float, words), np.float64, len(words))
            extremes = np.flatnonzero(np.isinf(values) | (values == 0)).tolist()
            for word in set(map(words.__getitem__, extremes)):
                read_token(word.strip())  # float() takes 1e999 for inf, and 1e-999 for 0
        except ValueError:
            values = np.array(list(map(_read_cell, words)))
            kinds = np.array([_KINDS.get(word.strip(), NUMERIC) for word in words], np.uint8)
            self._kinds[self.count] = kinds
            words = [
                "0" if kind else word for word, kind in zip(words, kinds.tolist(), strict=True)
            ]
        self.is_integer = self.is_integer and not re.search(r"[^-+\d\s_]", "".join(words))
        if self.is_integer and (abs(values) >= 2**53).any():
            self._large[len(self._batches)] = [int(Decimal(word)) for word in words]
        long = np.flatnonzero((abs(values) >= 2**53) & (abs(values) <= 2**64)).tolist()
        self.long_integers += [int(words[at]) for at in long if _INTEGER.fullmatch(words[at])]
        self._batches.append(values)
        self.count += len(words)
        self._count_digits(words[:: len(words) // _MAX_STUDIED + 1], np.iscomplexobj(values))

    def _count_digits(self, words: Sequence[str], is_complex: bool) -> None:
        if is_complex:
            words = re.findall(r"[\d.]+(?:[eE][-+]?\d+)?", " ".join(words))
        for match in filter(None, map(_DECIMAL.fullmatch, words)):
            whole, fraction, power = match.groups()
            self._after_point = max(self._after_point, len(fraction))
            if significant := (whole + fraction).lstrip("0"):
                self._digits = max(self._digits, len(significant))
                self._decimals = max(self._decimals, len(fraction) - int(power or 0))

    @property
    def printing(self) -> Printing | None:
        """The printed precision, or None for short numbers, which are taken as exact."""
        is_long = self.count >= 32 and self._after_point >= 2
        enough = is_long or max(self._digits, self._after_point) >= 4
        is_printed = enough and self._digits and not self.is_integer
        return Printing(self._decimals, self._digits) if is_printed else None

    @property
    def kinds(self) -> Array:
        """NUMBER, EMPTY or ELIDED for each cell."""
        kinds = np.zeros(self.count, np.uint8)
        for start, some in self._kinds.items():
            kinds[start : start + len(some)] = some
        return kinds

    def values(self) -> Array:
        """The values as float64 or complex128, or as integers if float64 would round them."""
        if self.is_integer and self._large:
            numbers = [
                self._large.get(place) or np.nan_to_num(batch).astype(np.int64).tolist()
                for place, batch in enumerate(self._batches)
            ]
            with suppress(InputError):  # past 64 bits they are a float's digits, written in full
                return integer_array(list(chain.from_iterable(numbers)))
        return np.concatenate(self._batches or [np.zeros(0)])
