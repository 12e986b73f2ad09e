"""Copies the user's classes and objects, with `rebind` applied to each of their members."""

import abc
from collections.abc import Callable
from functools import cached_property
from types import MemberDescriptorType, new_class
from typing import Any, Generic

_ORIGINAL = "__floatlab_original__"
# These belong to the making of one class. A twin keeps even its slots in a `__dict__`.
_NOT_COPIED = {"__dict__", "__weakref__", "__slots__", "__init_subclass__", "_abc_impl"}


def is_plain(kind: Any) -> bool:
    """Exceptions, enums and subclasses of compiled types are not."""
    return type(kind) in (type, abc.ABCMeta) and kind.__new__ is object.__new__


def empty_twin(kind: type, rebind: Callable[[Any], Any]) -> type:
    """A twin and not a subclass, so that `super()` finds the twin of its base."""
    return new_class(kind.__name__, tuple(rebind(x) for x in kind.__bases__ if x is not Generic))


def fill_twin(twin: type, kind: type, rebind: Callable[[Any], Any]) -> None:
    for name, member in vars(kind).items():
        if name in _NOT_COPIED or isinstance(member, MemberDescriptorType):
            continue
        if isinstance(member, staticmethod | classmethod):
            member = type(member)(rebind(member.__func__))
        elif isinstance(member, property):
            member = property(*map(rebind, (member.fget, member.fset, member.fdel)))
        elif isinstance(member, cached_property):
            member = cached_property(rebind(member.func))
            member.__set_name__(twin, name)
        else:
            member = rebind(member)
        setattr(twin, name, member)
    setattr(twin, _ORIGINAL, kind)


def original(kind: type) -> Any:
    """The class that this is the twin of, or else itself."""
    return vars(kind).get(_ORIGINAL, kind)


def attributes(value: object) -> dict[str, Any]:
    """What an object holds, in its slots and its `__dict__`."""
    slots = {
        name: getattr(value, name)
        for kind in type(value).__mro__
        for name, member in vars(kind).items()
        if isinstance(member, MemberDescriptorType) and name != "__dict__" and hasattr(value, name)
    }
    return slots | getattr(value, "__dict__", {})
