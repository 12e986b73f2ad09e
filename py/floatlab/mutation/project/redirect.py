"""Makes imports of the project find its copy, however the project was installed.

The tests' child processes load this file too, so it imports only the standard library.
"""

import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_spec_from_file = importlib.util.spec_from_file_location


class Redirect:
    """A finder that corrects the other finders' answers, such as an editable install's."""

    def __init__(self, base: str, roots: Sequence[str], startup: str) -> None:
        self.base, self.roots = base, set(map(Path, roots))
        self.startup = startup  # the folder of the `sitecustomize` that installs this

    def move(self, name: str) -> str:
        """The copy's name for an absolute path into the project. Other text stays as it is."""
        if not name.startswith("/") or name.startswith(self.base):
            return name
        original = Path(os.path.realpath(name))
        if self.roots.isdisjoint([original, *original.parents]):
            return name
        moved = f"{self.base}{original}"
        return moved if os.path.realpath(moved).startswith(self.base) else name  # an environment

    def install(self) -> None:
        sys.path[:] = map(self.move, sys.path)
        sys.meta_path.insert(0, self)
        importlib.util.spec_from_file_location = self._spec_from_file  # type: ignore[assignment]
        sys.addaudithook(self._pass_on)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                if not spec.origin or self.move(spec.origin) == spec.origin:
                    return spec
                folders = spec.submodule_search_locations
                folders = folders and list(map(self.move, folders))
                return self._spec_from_file(name, spec.origin, submodule_search_locations=folders)
        return None

    def _spec_from_file(
        self, name: str, location: str | os.PathLike[str] | None = None, **options: Any
    ) -> ModuleSpec | None:
        return _spec_from_file(name, location and self.move(os.fspath(location)), **options)

    def _pass_on(self, event: str, arguments: tuple[Any, ...]) -> None:
        """An audit hook that also redirects a child process that has its own environment."""
        if event == "subprocess.Popen" and isinstance(environment := arguments[3], dict):
            folders = [each for each in str(environment.get("PYTHONPATH", "")).split(":") if each]
            if self.startup not in folders[:1]:
                environment["PYTHONPATH"] = ":".join([self.startup, *folders])
