"""Flattens the arguments of `assert_close`: nested outputs, records and pandas objects."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from floatlab.errors import InputError
from floatlab.floats.arrays import Array
from floatlab.i18n import _
from floatlab.jsontext import without_repeats
from floatlab.readers.labels import Labels

_MAX_NESTING = 100
_MAX_OUTPUTS = 256  # a longer list of arrays is the rows of one
_LARGE = 10_000  # among floats, a tolerance could hide that a larger integer is off by one


def members_of(
    node: object, others: Sequence[object], name: str = ""
) -> Iterator[tuple[str, object]]:
    """Each array or text, by name. Nested names are joined by dots."""
    is_split = (others or name) and all(map(_has_members, (node, *others)))
    if not (is_split or isinstance(node, Mapping)):
        yield name, node
        return
    if name.count(".") > _MAX_NESTING:
        raise InputError(_("the names nest more than {most} deep").format(most=_MAX_NESTING))
    twins = [_children(other) for other in others if _has_members(other)]
    for key, child in _children(node).items():
        if child is not None:  # an output that was not asked for
            below = [twin[key] for twin in twins if twin.get(key) is not None]
            yield from members_of(child, below, f"{name}.{key}" if name else key)


def _has_members(node: Any) -> bool:
    """Whether its parts may differ in shape or dtype, as a model's outputs do."""
    if is_pandas(node):
        return node.ndim == 2 and len({dtype for dtype in node.dtypes if _is_numeric(dtype)}) > 1
    if not isinstance(node, list | tuple):
        return isinstance(node, Mapping)
    if len(node) > _MAX_OUTPUTS:  # records of plain numbers are compared field by field
        is_flat = isinstance(node[0], list | tuple) and {*map(type, node[0])} == {int, float}
        return (
            is_flat
            and len(node[0]) <= _MAX_OUTPUTS
            and _has_members(node[-1])
            and _are_records(node)
        )
    kinds = set(map(type, node))
    if int in kinds and any(issubclass(kind, float) for kind in kinds):
        return any(type(each) is int and abs(each) > _LARGE for each in node)
    if str in kinds or type(None) in kinds:  # a record, such as ("loss", 2.5)
        return len(kinds) > 1
    return any(
        getattr(each, "ndim", 0) or (not isinstance(each, list) and _has_members(each))
        for each in node
    )


def _are_records(rows: Sequence[object]) -> bool:
    lengths = {len(row) if isinstance(row, list | tuple) else None for row in rows}
    return len(lengths) == 1


def _children(node: Any) -> dict[str, object]:
    if is_pandas(node):  # each column keeps its own dtype, and all the labels of its rows
        texts = [at for at, dtype in enumerate(node.dtypes) if not _is_numeric(dtype)]
        node = node.set_index([node.iloc[:, at] for at in texts], append=True) if texts else node
        pairs = [(key, column) for key, column in node.items() if _is_numeric(column.dtype)]
    elif isinstance(node, Mapping):
        pairs = list(node.items())
    else:
        pairs = list(enumerate(zip(*node, strict=True) if len(node) > _MAX_OUTPUTS else node))
    return without_repeats((str(key), child) for key, child in pairs)


def is_pandas(values: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(values, pandas.DataFrame | pandas.Series)


def _is_numeric(dtype: Any) -> bool:
    return dtype.kind in "biufc"


def frame_parts(frame: Any) -> tuple[Array, Labels]:
    """The values and labels of a DataFrame or Series. Columns of text name the rows too."""
    index = frame.index
    is_range = isinstance(index, sys.modules["pandas"].RangeIndex)
    rows = range(index.start, index.stop, index.step) if is_range else index.tolist()
    if frame.ndim == 1:
        return frame.to_numpy(), Labels(rows, keeps_spaces=True)
    numeric = list(map(_is_numeric, frame.dtypes))
    if any(numeric) and not all(numeric):
        texts = frame.loc[:, [not each for each in numeric]].astype(str)
        rows = [(row, *cells) for row, cells in zip(rows, texts.to_numpy(), strict=True)]
        frame = frame.loc[:, numeric]
    return frame.to_numpy(), Labels(rows, frame.columns.tolist(), keeps_spaces=True)
