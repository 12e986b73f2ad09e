"""Most of Python and NumPy is left out of the first download, and fetched if it is imported."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

NAMES = Path(__file__).with_suffix(".txt")  # written by the build


class Finder:
    """Asked last, when no other finder has the module."""

    def __init__(self, fetch: Callable[[], object]) -> None:
        self.fetch = fetch
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: Sequence[str] | None, *_rest: object) -> ModuleSpec | None:
        if name not in NAMES.read_text(encoding="utf-8").split():
            return None
        self.fetch()
        sys.path_importer_cache.clear()
        return PathFinder.find_spec(name, path)
