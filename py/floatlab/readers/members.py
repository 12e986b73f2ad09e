"""Reads JSON objects. Each member is an array of numbers, or a text that must match."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Array
from floatlab.floats.notation import is_local_number
from floatlab.i18n import _
from floatlab.jsontext import STRING, without_repeats
from floatlab.readers.binary import check_count
from floatlab.readers.cells import BATCH, Cells, is_value
from floatlab.readers.hints import Hints
from floatlab.readers.jsonlines import load_json_values
from floatlab.readers.printed import read_printed, text_as
from floatlab.readers.tensors import Source, Tensor, check_not_empty, text_tensor

_MAX_NOTES = 5
# A string, which is skipped; or a member that is a long list of numbers.
_LONG_ARRAY = re.compile(rf"{STRING}|(?<=:)\s*+(\[[-+\d.eE,\s\[\]]{{10000,}}\])")


class ShardIndexError(InputError):
    """The JSON is the index of a sharded model, and holds no values itself."""

    weight_map: Mapping[str, str]


class _Number(str):
    """A JSON number as it was written, to be parsed like the numbers of any other text."""

    __slots__ = ()


def read_json(text: str, hints: Hints) -> Source:
    """Read each member as a tensor. The names of nested objects are joined by dots."""
    text, arrays = _without_long_arrays(text)
    try:
        tree = load_json_values(
            text, parse_float=_Number, parse_int=_Number, parse_constant=_Number
        )
    except json.JSONDecodeError as error:
        message = _("it is not whole JSON: {reason} at line {line}")
        raise InputError(message.format(reason=error.msg, line=error.lineno)) from None
    _refuse_shard_index(tree)
    members = {
        name: arrays.get(member, member) if isinstance(member, str) else member
        for name, member in without_repeats(_members_of(tree, "")).items()
    }
    check_count(len(members))
    texts = [name for name, member in members.items() if isinstance(member, str)]
    ignored = set(texts if hints.ignores_labels else ())
    loaders = {
        name: partial(_tensor_from, member)
        for name, member in members.items()
        if name not in ignored
    }
    notes = [_("left out the text field {name}").format(name=quoted(x)) for x in texts if ignored]
    return Source(
        "", loaders, notes[:_MAX_NOTES], keeps_order=True, texts=frozenset(texts) - ignored
    )


def _without_long_arrays(text: str) -> tuple[str, dict[str, Tensor]]:
    """Parse long arrays directly, leaving keys in their place: `json` needs 10 times the memory."""
    arrays: dict[str, Tensor] = {}

    def key_for(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        try:
            tensor = read_printed(match[1], Hints(decimal="point"))
        except InputError:  # ragged, perhaps
            return match[0]
        key = f"\0{len(arrays)}"
        arrays[key] = _typed(tensor)
        return json.dumps(key) + "\n" * match[0].count("\n")

    return _LONG_ARRAY.sub(key_for, text), arrays


def _refuse_shard_index(tree: object) -> None:
    files = tree.get("weight_map") if isinstance(tree, dict) else None
    if isinstance(files, dict) and set(map(type, files.values())) == {str}:
        error = ShardIndexError(
            _(
                "it is the index of a model's shards: "
                "compare the shards, or give its path to floatlab compare"
            )
        )
        error.weight_map = files
        raise error


def _members_of(node: object, name: str) -> Iterator[tuple[str, Array | str]]:
    """Flatten to (name, member). A list that is neither an array nor all text is split too."""
    if not isinstance(node, dict) or (name and not node):
        member = _as_member(node)
        if member is not None:
            yield name, member
            return
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):  # type: ignore[arg-type]
        yield from _members_of(child, f"{name}.{key}" if name else str(key))


def _as_member(node: object) -> Array | str | None:
    if node is None or node == {}:
        return json.dumps(node)
    try:
        grid = np.array(node, object)
    except ValueError:  # too deep
        return None
    kinds = set(map(type, cells := grid.ravel()))
    if kinds & {list, dict}:
        return None
    # JSON has no NaN, so programs write "NaN", and some then write every number as a string.
    if str not in kinds or all(_is_number(cell) for cell in cells if type(cell) is str):
        return grid
    if kinds <= {str, type(None)}:
        return node if isinstance(node, str) else json.dumps(node, ensure_ascii=False)
    return None


def _is_number(text: str) -> bool:
    """Whether a string holds a number. One with more digits than an int64 is an identifier."""
    return is_value(text) and not is_local_number(text) and not (text.isdigit() and len(text) > 18)


def _tensor_from(member: Array | Tensor | str) -> Tensor:
    """Convert a member to a tensor. A null among numbers is NaN."""
    if isinstance(member, str | Tensor):
        return text_tensor(member) if isinstance(member, str) else member
    check_not_empty(member.shape)
    cells, flat = Cells(), member.ravel()
    for start in range(0, len(flat), BATCH):
        cells.add(["nan" if cell is None else str(cell) for cell in flat[start : start + BATCH]])
    values = cells.values().reshape(member.shape)
    if set(map(type, flat)) == {bool}:
        return text_as("bool", values, None)
    return _typed(text_as(None, values, cells.printing, np.bool_(cells.is_integer)))


def _typed(tensor: Tensor) -> Tensor:
    """Give integers the dtype int64, since JSON distinguishes them from floats."""
    is_exact = tensor.integers and tensor.dtype == "float64" and (abs(tensor.stored) < 2**53).all()
    return text_as("int64", tensor.stored, None) if is_exact else tensor
