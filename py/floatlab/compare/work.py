"""Long work is a generator that yields the fraction done, so a page or a terminal can show it."""

from collections.abc import Callable, Generator
from typing import TypeVar

_T = TypeVar("_T")
Work = Generator[float, None, _T]


def finish(work: Work[_T], watch: Callable[[float], None] = lambda done: None) -> _T:
    while True:
        try:
            watch(next(work))
        except StopIteration as finished:
            result: _T = finished.value
            return result


def subtask(work: Work[_T], start: float, share: float) -> Work[_T]:
    """The same work, as that share of a larger job."""
    while True:
        try:
            yield start + share * next(work)
        except StopIteration as finished:
            result: _T = finished.value
            return result
