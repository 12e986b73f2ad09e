"""One process's disposable copy of the project.

The copy of `/home/me/project` is `BASE/home/me/project`, so relative paths work as they did. Core
files are private, and are checked after every run. Bulk files are copied once, are hard-linked
among the workspaces (never to the user's files), and are checked after every batch of runs.
"""

import glob
import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from floatlab.mutation.guard import remove
from floatlab.mutation.project.layout import ProjectLayout, is_under

Stamp = tuple[int, ...] | None


class Workspace:
    def __init__(self, layout: ProjectLayout, base: Path, module: Path) -> None:
        self.layout, self.base, self.module = layout, base, module
        self.core: dict[Path, Path] = {}  # each original's place in the copy
        self.stamps: dict[Path, Stamp] = {}
        self.bytecode_folders: dict[Path, Stamp] = {}
        self.donor: Path | None = None
        self._add_to_core([module, Path.cwd(), *layout.core_files()])

    def place(self, original: Path) -> Path:
        return Path(f"{self.base}{original}")

    def fill(self, donor: Path | None) -> None:
        """Make the copy. Bulk files are hard-linked to those under `donor`, another's base."""
        self.donor = donor
        self._repair(Path("/"), ())
        self.donor = None

    def write_module(self, content: bytes) -> None:
        place = self.place(self.module)
        mode = place.stat().st_mode
        place.chmod(mode | stat.S_IWUSR)
        with place.open("r+b") as file:  # ext4 would wait for the disk if it were emptied first
            file.write(content)
            file.truncate()
        place.chmod(mode)
        _forget_bytecode(place)
        self.stamps[self.module] = stamp_of(place)

    def restore_core(self) -> bool:
        """Undoes what a run did to the core files. True if it did anything."""
        for folder, stamp in self.bytecode_folders.items():
            if stamp_of(folder) != stamp:
                self._sweep_bytecode(folder)
        stale = {path for path, place in self.core.items() if stamp_of(place) != self.stamps[path]}
        return self._restore(stale)

    def restore_bulk(self) -> bool:
        """Restore the bulk files that a run changed, and make them core files. True if any."""
        stale = {
            path
            for path, stamp in self.stamps.items()
            if path not in self.core and stamp_of(f"{self.base}{path}", shared=True) != stamp
        }
        self._add_to_core(stale)
        return self._restore(stale)

    def _add_to_core(self, paths: Collection[Path]) -> None:
        with_parents = {each for path in paths for each in [path, *path.parents]}
        for path in with_parents - self.core.keys():
            self.core[path] = self.place(path)
            if path in self.stamps:
                self._note(path)

    def _note(self, path: Path) -> None:
        self.stamps[path] = stamp_of(self.place(path), shared=path not in self.core)

    def _restore(self, stale: set[Path]) -> bool:
        files = defaultdict[Path, set[str]](set)  # by folder
        for path in stale - self.layout.folders.keys():
            files[path.parent].add(path.name)
        folders = {*files, *(stale & self.layout.folders.keys())}
        # Parents first, so that nothing is ever removed through a link that a run has made.
        changes = [self._repair(folder, files[folder]) for folder in sorted(folders)]
        return any(changes)

    def _repair(self, folder: Path, stale_files: Collection[str]) -> bool:
        place, expected = self.place(folder), self.layout.folders[folder]
        if place.is_symlink() or not place.is_dir():
            remove(place)
            place.mkdir()
        place.chmod(stat.S_IRWXU)
        present = {path.name for path in place.iterdir()}
        if "__pycache__" in present:
            present.remove("__pycache__")
            self._sweep_bytecode(place / "__pycache__")
        wrong = (present ^ expected).union(stale_files)
        for name in wrong:
            if name in present:
                remove(place / name)
            _forget_bytecode(place / name)
            if name in expected:
                self._make(folder / name)
        with suppress(OSError):  # an old time, so that the next change is sure to show
            shutil.copystat(folder, place)
        self._note(folder)
        return bool(wrong)

    def _make(self, path: Path) -> None:
        place = self.place(path)
        if path in self.layout.folders:
            self._repair(path, ())
            return
        if goal := self.layout.links.get(path):
            copied = goal != path and (
                goal in self.layout.folders or is_under(goal, self.layout.roots)
            )
            place.symlink_to(os.path.relpath(goal, path.parent) if copied else goal)
        else:
            try:
                if self.donor and path not in self.core:
                    place.hardlink_to(f"{self.donor}{path}")
                else:
                    shutil.copy2(path, place)
            except FileNotFoundError:  # such as an editor's swap file, gone since the scan
                self.layout.folders[path.parent].remove(path.name)
        self._note(path)

    def _sweep_bytecode(self, folder: Path) -> None:
        """Remove all but .pyc files, which stay between runs since compiling the tests is slow."""
        if folder.resolve() == folder and folder.is_dir():
            for path in folder.iterdir():
                if path.suffix != ".pyc":
                    remove(path)
            os.utime(folder, (0, 0))
        self.bytecode_folders[folder] = stamp_of(folder)


def stamp_of(path: Path | str, shared: bool = False) -> Stamp:
    """Metadata that changes with the file, but for a shared file's ctime, which links change."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    changed = 0 if shared else status.st_ctime_ns
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, changed


def _forget_bytecode(source: Path) -> None:
    """Delete its .pyc, which Python would reuse after an edit of equal size within a second."""
    if source.suffix == ".py":
        for path in source.with_name("__pycache__").glob(f"{glob.escape(source.stem)}.*.pyc"):
            path.unlink()
