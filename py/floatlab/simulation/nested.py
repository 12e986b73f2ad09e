"""Walks arguments and results that are nested in lists, tuples, dicts and dataclasses."""

import copy
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from types import SimpleNamespace
from typing import Any


def map_parts(function: Callable[[Any], Any], x: Any) -> Any:
    """A new list, tuple, named tuple or dict, with `function` of each part."""
    if isinstance(x, dict):
        return {key: function(part) for key, part in x.items()}
    if hasattr(x, "_make"):
        return x._make(map(function, x))
    return (list if isinstance(x, list) else tuple)(map(function, x))


def map_leaves(function: Callable[[Any], Any], x: Any) -> Any:
    if isinstance(x, list | tuple | dict):
        return map_parts(lambda part: map_leaves(function, part), x)
    if isinstance(x, SimpleNamespace):
        return SimpleNamespace(**map_leaves(function, vars(x)))
    if not is_dataclass(x) or isinstance(x, type):
        return function(x)
    mapped = copy.copy(x)
    for field in fields(x):
        object.__setattr__(mapped, field.name, map_leaves(function, getattr(x, field.name)))
    return mapped


def leaves(x: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, x)
    return found
