"""Results of slow work. The build ships those of the default pages, so they open at once."""

import json
from collections.abc import Generator
from pathlib import Path
from typing import Any, TypeVar

from floatlab.i18n import current_language

Progress = TypeVar("Progress")
Result = TypeVar("Result")

FILE = Path(__file__).with_suffix(f".{current_language()}.json")  # only a built site has it
MOST_KEPT = 256

shipped: dict[str, Any] = json.loads(FILE.read_bytes()) if FILE.exists() else {}
recent: dict[str, Any] = {}


def remembered(
    key: str, work: Generator[Progress, None, Result]
) -> Generator[Progress, None, Result]:
    """`key` names all that the result depends on. The result must be what JSON gives back."""
    known = shipped if key in shipped else recent
    if key not in known:
        recent[key] = yield from work
        if len(recent) > MOST_KEPT:
            del recent[next(iter(recent))]
    result: Result = known[key]
    return result


def so_far() -> bytes:
    return json.dumps(recent).encode()
