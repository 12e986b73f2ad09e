"""Walks arguments and results that are nested in lists, tuples, dicts and dataclasses."""

import copy
from collections import deque
from collections.abc import Callable
from dataclasses import is_dataclass
from types import SimpleNamespace
from typing import Any

from floatlab.simulation.classes import attributes, original

MUTABLE = (list, dict, deque)


def refilled(x: Any, function: Callable[[Any], Any]) -> Any:
    """Replace each part of a list, dict or deque by `function` of it."""
    for key, part in list(x.items() if isinstance(x, dict) else enumerate(x)):
        x[key] = function(part)
    return x


def map_parts(function: Callable[[Any], Any], x: Any) -> Any:
    """A new container of the same kind, with `function` of each part."""
    if isinstance(x, MUTABLE):
        return refilled(copy.copy(x), function)
    return getattr(x, "_make", tuple)(map(function, x))


def map_leaves(function: Callable[[Any], Any], x: Any) -> Any:
    if isinstance(x, (tuple, *MUTABLE)):
        return map_parts(lambda part: map_leaves(function, part), x)
    if not (is_dataclass(x) or isinstance(x, SimpleNamespace)) or isinstance(x, type):
        return function(x)
    kind = original(type(x))
    mapped = kind.__new__(kind)
    for name, member in attributes(x).items():
        object.__setattr__(mapped, name, map_leaves(function, member))
    return mapped


def leaves(x: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, x)
    return found
