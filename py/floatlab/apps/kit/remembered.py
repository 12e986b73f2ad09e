"""Results of slow work. The build ships those of the default pages, so they open at once."""

import json
from collections.abc import Generator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from floatlab.i18n import current_language

Progress = TypeVar("Progress")
Result = TypeVar("Result")

MOST_KEPT = 256

recent: dict[tuple[str, str], Any] = {}  # by language and key


def shipped_file() -> Path:
    """Only a built site has it."""
    return Path(__file__).with_suffix(f".{current_language()}.json")


@cache
def _read(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes()) if file.exists() else {}


def remembered(
    key: str, work: Generator[Progress, None, Result]
) -> Generator[Progress, None, Result]:
    """`key` names all that the result depends on. The result must be what JSON gives back."""
    shipped, place = _read(shipped_file()), (current_language(), key)
    if key not in shipped and place not in recent:
        recent[place] = yield from work
        if len(recent) > MOST_KEPT:
            del recent[next(iter(recent))]
    result: Result = shipped[key] if key in shipped else recent[place]
    return result


def so_far() -> bytes:
    """The content for `shipped_file`."""
    language = current_language()
    return json.dumps({key: x for (each, key), x in recent.items() if each == language}).encode()
