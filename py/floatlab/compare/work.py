"""Long work is a generator that yields the fraction done, so a page or a terminal can show it."""

from collections.abc import Callable, Generator
from typing import TypeVar

T = TypeVar("T")
Work = Generator[float, None, T]


def finish(work: Work[T], watch: Callable[[float], None] = lambda done: None) -> T:
    while True:
        try:
            watch(next(work))
        except StopIteration as finished:
            result: T = finished.value
            return result


def subtask(work: Work[T], start: float, share: float) -> Work[T]:
    """The same work, as that share of a larger job."""
    while True:
        try:
            yield start + share * next(work)
        except StopIteration as finished:
            result: T = finished.value
            return result
