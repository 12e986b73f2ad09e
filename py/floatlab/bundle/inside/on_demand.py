"""Fetches the archive of a module that is not in the first download, when it is first imported."""

import json
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path

_INDEX = Path(__file__).with_suffix(".json")  # from the build: the module names in each archive


class ArchiveFinder:
    """An import hook that only puts files in place, where Python's own finders then see them."""

    def __init__(self, install: Callable[[str], object]) -> None:
        index: dict[str, list[str]] = json.loads(_INDEX.read_bytes())
        self._archives = {module: name for name, modules in index.items() for module in modules}
        self._install = install
        self._installed: set[str] = set()

    def find_spec(self, module: str, *_arguments: object) -> None:
        archive = self._archives.get(module)
        if archive and archive not in self._installed:
            self._install(archive)
            self._installed.add(archive)


def enable(install: Callable[[str], object]) -> None:
    """`install` takes an archive's name, and returns once Python can find its files."""
    # Frozen modules need no file. Ahead of the path finder, which takes a bare folder as a package.
    sys.meta_path.insert(sys.meta_path.index(PathFinder), ArchiveFinder(install))
