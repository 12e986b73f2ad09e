"""Tables and caches that outlive a change of language. They hold `for_later` messages."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import lru_cache, wraps
from typing import ParamSpec, TypeVar

from floatlab.i18n import _, current_language

_Key = TypeVar("_Key", bound=Hashable)
_Result = TypeVar("_Result")
_Parameters = ParamSpec("_Parameters")


class Translated:
    """An attribute `x` that reads the message in the field `_x`, and translates it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._field = f"_{name}"

    def __get__(self, instance: object, owner: type | None = None) -> str:
        return _(getattr(instance, self._field))


class Messages(Mapping[_Key, str]):
    """A read-only table of messages, each translated when it is looked up."""

    def __init__(self, messages: Mapping[_Key, str]) -> None:
        self._messages = messages

    def __getitem__(self, key: _Key) -> str:
        return _(self._messages[key])

    def __iter__(self) -> Iterator[_Key]:
        return iter(self._messages)

    def __len__(self) -> int:
        return len(self._messages)


def cache_per_language(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Like `functools.lru_cache`, for a function whose result holds translated text."""

    def call(language: str, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        return function(*args, **kwargs)

    cached: Callable[..., _Result] = lru_cache(maxsize=32)(call)

    @wraps(function)
    def wrapper(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        return cached(current_language(), *args, **kwargs)

    return wrapper
