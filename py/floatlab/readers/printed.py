"""Nested lists: as Python, NumPy and PyTorch print them, and as JSON holds them."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.rounding import round_to
from floatlab.i18n import _
from floatlab.jsontext import load_json, without_repeats
from floatlab.readers.cells import BATCH, MOST_STUDIED, Cells, elision
from floatlab.readers.hints import MOST_AXES, MOST_TENSORS
from floatlab.readers.tensors import (
    AS_BITS,
    FORMAT_OF_DTYPE,
    EmptyError,
    Source,
    Tensor,
    known_dtype,
)

CALL = r"(?:(?:torch\.|tf\.|numpy\.)?(?:[aA]rray|[tT]ensor)|matrix|np\.\w+)\("
VALUE = rf"[-+]?(?:[\d.][-+\d.e]*|nan|inf\w*|true|false|null)(?:[\s,\]]|$)|[\]\"']|{CALL}"
# Where an array starts. "In [3]:", "Size([2])", "f [1/s]" and an accountant's "(2.5)" start none.
START = re.compile(
    rf"(?im)(?<![^\s=:])(?:\[(?!\d+\]:)[\[\s]{{0,200}}(?:{VALUE})|\(*{CALL})|^\(+(?=[-+\d.e]+,)"
)
DTYPE = re.compile(r"dtype=(?:\w+\.)?['\"]?([<>|]?\w+)|np\.([a-z]+\d+|bool)\(")
OPTION = re.compile(r",\s*(?:shape|size|dtype|device|grad_fn|requires_grad)=(?:\([^()]*\)|[^,()]*)")
PIECE = re.compile(r"[\[\]]|[^\[\]]{1,1000000}(?![^\s,\[\]])|[^\[\]]+")
PROMPT = re.compile(r"\n(?:>>>|In \[\d+\]:)\Z")  # that was copied with the array
DECIMAL_COMMAS = re.compile(r"\d,\d+ +[-+]?\d+,\d")
EMPTY_CELL = re.compile(r",\s*,")
BLANKED = str.maketrans(dict.fromkeys(",\"'", " "))


def read_printed(text: str) -> Tensor:
    if "..." in text or "…" in text:
        raise elision()
    if EMPTY_CELL.search(text):
        raise InputError(_("a cell is empty; write nan if that is meant"))
    if DECIMAL_COMMAS.search(text[:MOST_STUDIED]):
        raise InputError(_("between brackets, write decimals with a point, not a comma"))
    text = PROMPT.sub("", text.rstrip())
    cells, dtype, call = Cells(), None, re.search(CALL, text)
    if call:
        dtype = dtype_in(text)
        text = re.sub(CALL, "", OPTION.sub("", text)).replace("(", "").replace(")", "")
    shape = read_lists(text.replace("(", "[").replace(")", "]"), cells)
    if dtype is None and (cells.beyond_float64 or (call and cells.integers is not None)):
        dtype = cells.whole_dtype
    elif dtype is None and call:  # each printer leaves out its default type
        is_torch = call[0].lower().endswith("tensor(")
        dtype = (
            "bool" if "True" in text or "False" in text else "float32" if is_torch else "float64"
        )
    values = cells.values(dtype or "float64").reshape(shape)
    if dtype in FORMAT_OF_DTYPE:  # the digits stand for the nearest value of that type
        values = np.asarray(round_to(values, FORMAT_OF_DTYPE[dtype]))
    return Tensor(values, dtype or "float64", cells.printing, untyped_text=dtype is None)


def dtype_in(text: str) -> str | None:
    """Several arrays become the rows of one, so none may be rounded to another's type."""
    names = ["".join(groups) for groups in DTYPE.findall(text)]
    arrays = len(re.findall(r"[aA]rray\(|[tT]ensor\(", text))
    if len(set(names)) > 1 or 0 < len(names) < arrays:
        raise InputError(_("it holds arrays of different types: give one at a time"))
    return printed_dtype(names[0]) if names else None


def printed_dtype(name: str) -> str:
    is_code = re.fullmatch(r"[<>|][iuf][248]", name)
    return known_dtype(np.dtype(name).name if is_code and name not in AS_BITS else name)


def read_lists(text: str, cells: Cells) -> tuple[int, ...]:
    """Gives `cells` the numbers, and returns the shape. Several lists in a row are rows."""
    lengths: dict[int, int] = {}  # by depth
    open_counts, waiting, numbers_depth = [0], [], None
    for piece in map(re.Match.group, PIECE.finditer(text)):
        depth = len(open_counts) - 1
        if piece == "[":
            open_counts[-1] += 1
            open_counts.append(0)
            if depth >= MOST_AXES:
                raise InputError(_("the lists nest more than {most} deep").format(most=MOST_AXES))
        elif piece == "]":
            if not depth:
                raise InputError(_("a closing bracket has no opening one"))
            if lengths.setdefault(depth, count := open_counts.pop()) != count:
                message = _("the rows have unequal lengths, {first:,} and {other:,}")
                raise InputError(message.format(first=lengths[depth], other=count))
        elif words := piece.translate(BLANKED).split():
            if numbers_depth not in (None, depth) or depth + 1 in lengths:
                raise InputError(_("{word} stands outside the rows").format(word=quoted(words[0])))
            numbers_depth = depth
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
    outermost = open_counts if open_counts[0] > 1 else []
    return (*outermost, *(lengths[depth] for depth in sorted(lengths)))


def read_json(text: str) -> Source:
    """An object of named lists and numbers. The names of nested objects are joined by dots."""
    try:  # numbers stay as their text, so that they are read as every other text's are
        tree = load_json(text, parse_float=Word, parse_int=Word)
        leaves = without_repeats(leaves_of(tree, ""))
    except json.JSONDecodeError as error:
        message = _("it is not whole JSON: {reason} at line {line}")
        raise InputError(message.format(reason=error.msg, line=error.lineno)) from None
    if len(leaves) > MOST_TENSORS:
        raise InputError(_("it holds more than {most:,} tensors").format(most=MOST_TENSORS))
    words = [name for name, leaf in leaves.items() if leaf is None or type(leaf) is str]
    notes = [_("left out the text field {name}").format(name=quoted(name)) for name in words[:5]]

    def loader(leaf: object) -> Any:
        return lambda: read_printed(json.dumps(leaf))

    kept = leaves.keys() - words
    return Source("", {name: loader(leaf) for name, leaf in leaves.items() if name in kept}, notes)


class Word(str):
    """A JSON number, as it was written."""


def leaves_of(node: object, name: str) -> Iterator[tuple[str, object]]:
    if isinstance(node, list) and node and isinstance(node[0], dict):
        node = dict(enumerate(node))
    if isinstance(node, dict):
        for key, child in node.items():
            yield from leaves_of(child, f"{name}.{key}" if name else str(key))
    else:
        yield name, node
