"""Long computations are generators that yield the fraction done, for progress displays."""

from collections.abc import Callable, Generator
from typing import TypeVar

_T = TypeVar("_T")
Work = Generator[float, None, _T]


def finish(work: Work[_T], watch: Callable[[float], None] = lambda done: None) -> _T:
    """Run the work to its end and return its result, calling `watch` with each fraction done."""
    while True:
        try:
            watch(next(work))
        except StopIteration as finished:
            result: _T = finished.value
            return result


def subtask(work: Work[_T], start: float, share: float) -> Work[_T]:
    """Run the work, rescaling its progress to go from `start` to `start + share`."""
    while True:
        try:
            yield start + share * next(work)
        except StopIteration as finished:
            result: _T = finished.value
            return result
