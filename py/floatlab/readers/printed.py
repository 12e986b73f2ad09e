"""Nested lists, as Python and its array libraries print them."""

import re
from dataclasses import replace

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import AS_BITS, Array
from floatlab.floats.formats import FORMAT_OF_DTYPE
from floatlab.floats.notation import bracketed_with_points
from floatlab.floats.rounding import round_to
from floatlab.i18n import _
from floatlab.readers.cells import BATCH, ELLIPSES, Cells, elided_values_error
from floatlab.readers.hints import MAX_AXES, Hints
from floatlab.readers.tensors import (
    COMPLEX,
    INTEGERS,
    EmptyError,
    Printing,
    Tensor,
    known_dtype,
)

_ARRAY = r"(?:(?:torch\.|tf\.|numpy\.|jnp\.|mx\.|Device)?(?:[aA]rray|[tT]ensor)|matrix|memmap)\("
_CALL = rf"{_ARRAY}|np\.\w+\("
_VALUE = (
    rf"\(?[-+]?(?:[\d.][-+\d.ej]*|nan\S*|inf\S*|true|false|null)(?:[\s,;\])]|$)|[\]\"']|{_CALL}"
)
# Where an array starts. "In [3]:", "Size([2])", "f [1/s]" and an accountant's "(2.5)" start none.
START = re.compile(
    rf"(?im)(?<![^\s=:])(?:\[(?!\d+\]:)[\[\s]{{0,200}}(?:{_VALUE})|[\[(]*(?:<tf\.|{_CALL}))"
    r"|^\(+(?=[-+\d.e]+,)"
)
_DTYPE = re.compile(r"dtype=(?:dtype\()?(?:\w+\.)*['\"]?([<>|]?\w+)|np\.([a-z]+\d+|bool)\(")
_SHAPE = re.compile(r"shape=\(((?:\d{1,15},? ?)*)\)")
_OPTION = re.compile(
    r",\s*(?:shape|size|dtype|device|grad_fn|requires_grad|weak_type)=(?:\w*\([^()]*\)|[^,()]*)"
)
_TENSORFLOW = re.compile(r"<tf\.[^<>]{0,300}?dtype=(\w+), numpy=\s*([^<>]*)>")
_PADDED_IMAGINARY = re.compile(r"(?<=[\d.nf]) +(?=[-+](?:[\d.]+(?:e[-+]\d+)?|nan|inf)j)")
_COMPLEX_IN_BRACKETS = re.compile(r"(?<!\w)\(([^(),\s\[]*j)\)")
_PIECE = re.compile(r"[\[\]]|[^\[\]]{1,200000}(?![^\s,\[\]])|[^\[\]]+")
_EMPTY_CELL = re.compile(r",\s*,")
_BLANKED = str.maketrans(dict.fromkeys(",;\"'", " "))


def read_printed(text: str, hints: Hints, dtype: str | None = None) -> Tensor:
    """Parse a printed array. `dtype` is that of the values, if it is known from elsewhere."""
    if _EMPTY_CELL.search(text) or '""' in text or "''" in text:
        raise InputError(_("a cell is empty; write nan if that is meant"))
    text = _TENSORFLOW.sub(_as_array, text.rstrip())
    if "j" in text:
        text = _COMPLEX_IN_BRACKETS.sub(r"\1", _PADDED_IMAGINARY.sub("", text))
    claimed = _SHAPE.findall(text)
    if call := "(" in text and re.search(_CALL, text):
        dtype = dtype or _dtype_in(text)
        text = re.sub(_CALL, "", _OPTION.sub("", text)).replace("(", "").replace(")", "")
    else:  # a library that prints a call also prints points
        text = bracketed_with_points(text, hints.decimal).replace("(", "[").replace(")", "]")
    cells = Cells()
    shape, gaps = _read_lists(text.replace("null", "nan"), cells)
    values = cells.values().reshape(shape)
    if call and dtype is None:  # each printer leaves out its default type
        is_torch = call[0].lower().endswith("tensor(")
        if cells.is_integer or "True" in text or "False" in text:
            dtype = (
                "bool" if not cells.is_integer else "uint64" if values.dtype == "u8" else "int64"
            )
        elif np.iscomplexobj(values):
            dtype = "complex64" if is_torch else "complex128"
        else:
            dtype = "float32" if is_torch else "float64"
    tensor = text_as(dtype, values, cells.printing, np.bool_(cells.is_integer))
    whole = tuple(map(int, re.findall(r"\d+", claimed[0]))) if len(claimed) == 1 else None
    return with_gaps(tensor, gaps, whole if whole and len(whole) == len(shape) else None)


def text_as(
    dtype: str | None,
    values: Array,
    printing: Printing | None,
    integers: Array | np.bool_ = np.False_,
) -> Tensor:
    """Make a tensor of parsed values, rounded to `dtype` if there is one."""
    if dtype is None:
        return Tensor(values, values.dtype.name, printing, untyped_text=True, integers=integers)
    if (dtype := known_dtype(dtype)) in COMPLEX:
        values = values.astype(dtype)
    elif np.iscomplexobj(values):
        raise InputError(_("expected real numbers, got {dtype}").format(dtype=values.dtype))
    elif dtype in FORMAT_OF_DTYPE:
        values = np.asarray(round_to(values, FORMAT_OF_DTYPE[dtype]))
    elif dtype in INTEGERS and values.dtype.kind == "f":
        if not (abs(values) <= 2**53).all() or (values % 1).any():
            raise InputError(_("not every value is a whole {dtype}").format(dtype=quoted(dtype)))
        values = values.astype(np.int64)
    return Tensor(values, dtype, printing)


def with_gaps(
    tensor: Tensor, gaps: tuple[int | None, ...], whole: tuple[int, ...] | None
) -> Tensor:
    """Mark where a printout elides values, and check it against `whole`, its stated shape."""
    for shown, gap, length in zip(tensor.shape, gaps, whole or (), strict=False):
        if shown != length if gap is None else shown >= length:
            message = _("its {count:,} values do not fill the shape {shape}")
            raise InputError(message.format(count=tensor.layout.size, shape=whole))
    if all(gap is None for gap in gaps):
        return tensor
    return replace(tensor, is_partial=True, gaps=gaps, full_shape=whole, shapeless=False)


def _as_array(match: re.Match[str]) -> str:
    """Unwrap a TensorFlow printout, which holds NumPy's or a bare scalar."""
    return match[2] if match[2].startswith("array(") else f"array({match[2]}, dtype={match[1]})"


def _dtype_in(text: str) -> str | None:
    """The printed dtype. Raises if several arrays differ in it, since they become rows of one."""
    names = ["".join(groups) for groups in _DTYPE.findall(text)]
    arrays = len(re.findall(_ARRAY, text))
    if len(set(names)) > 1 or 0 < len(names) < arrays:
        raise InputError(_("it holds arrays of different types: give one at a time"))
    return _printed_dtype(names[0]) if names else None


def _printed_dtype(name: str) -> str:
    is_code = re.fullmatch(r"[<>|][iuf][248]", name)
    return known_dtype(np.dtype(name).name if is_code and name not in AS_BITS else name)


def _read_lists(text: str, cells: Cells) -> tuple[tuple[int, ...], tuple[int | None, ...]]:
    """Add the numbers to `cells`. Returns the shape, and the position of ... on each axis.

    Several lists in a row are rows.
    """
    lengths: dict[int, int] = {}  # by depth
    gaps: dict[int, int | None] = {}
    open_counts, waiting, numbers_depth = [0], [], None
    open_gaps: list[int | None] = [None]
    for piece in map(re.Match.group, _PIECE.finditer(text)):
        depth = len(open_counts) - 1
        if piece == "[":
            open_counts[-1] += 1
            open_counts.append(0)
            open_gaps.append(None)
            if depth >= MAX_AXES:
                raise InputError(_("the lists nest more than {most} deep").format(most=MAX_AXES))
        elif piece == "]":
            if not depth:
                raise InputError(_("a closing bracket has no opening one"))
            if lengths.setdefault(depth, count := open_counts.pop()) != count:
                message = _("the rows have unequal lengths, {first:,} and {other:,}")
                raise InputError(message.format(first=lengths[depth], other=count))
            if gaps.setdefault(depth, gap := open_gaps.pop()) != gap:
                raise elided_values_error()
        elif words := piece.translate(_BLANKED).split():
            while dots := next(iter(ELLIPSES.intersection(words)), None):
                if open_gaps[-1] is not None:
                    raise elided_values_error()
                open_gaps[-1] = open_counts[-1] + words.index(dots)
                words.remove(dots)
            if words and (numbers_depth not in (None, depth) or depth + 1 in lengths):
                raise InputError(_("{word} stands outside the rows").format(word=quoted(words[0])))
            numbers_depth = depth if words else numbers_depth
            open_counts[-1] += len(words)
            waiting += words
            if len(waiting) > BATCH:
                cells.add(waiting)
                waiting = []
    if len(open_counts) > 1:
        raise InputError(_("the text is truncated: a bracket is never closed"))
    if numbers_depth is None:
        raise EmptyError(_("the array is empty"))
    if numbers_depth != max(lengths, default=0):
        raise InputError(_("numbers and lists stand side by side"))
    cells.add(waiting)
    if open_counts[0] > 1 or open_gaps[0] is not None:
        lengths[0], gaps[0] = open_counts[0], open_gaps[0]
    depths = sorted(lengths)
    return tuple(map(lengths.__getitem__, depths)), tuple(map(gaps.__getitem__, depths))
