"""Guards the files outside the copy, as far as Python's audit events show them.

What the unmutated tests write there is saved first, and put back after each run. A mutant may write
those same files, and make new ones, but is refused any other. The tests' child processes load this
file too, so it imports only the standard library.
"""

import hashlib
import json
import os
import shutil
import stat
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
DEVICE_FOLDERS = ("/dev", "/proc", "/sys")
# For each event: which arguments it changes, whether it follows a link, and which is `dir_fd`.
EVENTS: dict[str, tuple[tuple[int, ...], bool, int | None]] = {
    "open": ((0,), True, None),
    "os.chmod": ((0,), True, 2),
    "os.chown": ((0,), True, 3),
    "os.link": ((0, 1), False, 3),
    "os.mkdir": ((0,), False, 2),
    "os.remove": ((0,), False, 1),
    "os.rename": ((0, 1), False, 2),
    "os.rmdir": ((0,), False, 1),
    "os.symlink": ((1,), False, 2),
    "os.truncate": ((0,), True, None),
    "os.utime": ((0,), True, 3),
    "shutil.rmtree": ((0,), False, 1),
    "sqlite3.connect": ((0,), True, None),
}


class Journal:
    """A record of how each file was before a run changed it. Several processes may add to it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.records, self.allowed = folder, folder / "records", folder / "allowed"

    def restrict(self, paths: list[str] | None) -> None:
        """From now on, allow only these existing files to change. None allows no write."""
        self.allowed.write_text(json.dumps(paths))

    def permits(self, path: Path) -> bool:
        if not self.allowed.exists():
            return True
        if (allowed := json.loads(self.allowed.read_text())) is None:
            return False
        return not os.path.lexists(path) or str(path) in allowed or self._was_made(path)

    def save(self, path: Path) -> None:
        if str(path) in dict(self._read()) or self._was_made(path):
            return
        mode = path.lstat().st_mode if os.path.lexists(path) else None
        if mode and not stat.S_ISDIR(mode):
            _copy_if_changed(path, self._backup(path))
        with self.records.open("a") as file:
            print(json.dumps([str(path), mode]), file=file)

    def undo(self) -> list[str]:
        """Restore the files, and return their paths."""
        records = self._read()
        for name, mode in sorted(records):  # parents first
            with suppress(OSError):  # if we may not write there, neither could the run
                if mode is None:
                    remove(Path(name))
                elif stat.S_ISDIR(mode):
                    Path(name).mkdir(exist_ok=True)
                    Path(name).chmod(mode)
                else:
                    _copy_if_changed(self._backup(Path(name)), Path(name))
        self.records.unlink(missing_ok=True)
        return [name for name, _mode in records]

    def _was_made(self, path: Path) -> bool:
        return any(path.is_relative_to(name) for name, mode in self._read() if mode is None)

    def _read(self) -> list[tuple[str, int | None]]:
        lines = self.records.read_text().splitlines() if self.records.exists() else []
        return [tuple(json.loads(line)) for line in lines]

    def _backup(self, path: Path) -> Path:
        return self.folder / hashlib.sha256(bytes(path)).hexdigest()


def install(scratch: str, journal_folder: str, refusal: str) -> None:
    """Guard every file outside `scratch`, for the rest of this process's life."""
    journal, saving = Journal(Path(journal_folder)), threading.local()
    free = tuple(f"{folder}/" for folder in (scratch, *DEVICE_FOLDERS))

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS or getattr(saving, "now", False):
            return
        for path in changed_by(event, arguments):
            if f"{path}/".startswith(free) or (event == "os.mkdir" and path.exists()):
                continue
            whole_tree = event in ("os.rename", "shutil.rmtree") and not path.is_symlink()
            if "__pycache__" in path.parts or not journal.permits(path):
                raise PermissionError(refusal.format(path=path))
            saving.now = True  # a backup's own calls come here too
            try:
                for each in [path, *(path.rglob("*") if whole_tree else ())]:
                    journal.save(each)
            finally:
                saving.now = False

    sys.addaudithook(audit)


def changed_by(event: str, arguments: tuple[Any, ...]) -> list[Path]:
    """The files that one of `EVENTS` is about to change."""
    positions, follows, dir_fd = EVENTS[event]
    if event == "open" and not arguments[2] & WRITING:
        return []
    if dir_fd and arguments[dir_fd] not in (-1, None):  # a step of an rmtree, which was seen whole
        return []
    given = (arguments[position] for position in positions)
    names = [os.fsdecode(each) for each in given if isinstance(each, str | bytes | os.PathLike)]
    if event == "sqlite3.connect":
        names = [
            name.removeprefix("file:").split("?")[0] for name in names if "mode=ro" not in name
        ]
    paths = [Path(name).absolute() for name in names]
    return [
        Path(os.path.realpath(path))
        if follows or path.name == ".."
        else Path(os.path.realpath(path.parent), path.name)
        for path in paths
    ]


def _copy_if_changed(source: Path, goal: Path) -> None:
    def stamp(path: Path) -> tuple[int, int, int]:
        status = path.lstat()
        return status.st_mode, status.st_size, status.st_mtime_ns

    if os.path.lexists(goal):
        if stamp(source) == stamp(goal):
            return
        if (
            source.is_symlink()
            or stamp(source)[0] != stamp(goal)[0]
            or not os.access(goal, os.W_OK)
        ):
            remove(goal)  # otherwise it is written in place, and keeps its owner and hard links
    shutil.copy2(source, goal, follow_symlinks=False)


def remove(path: Path) -> None:
    """Remove a file, link or folder, even a read-only one, without following links."""
    if path.is_dir() and not path.is_symlink():
        path.chmod(stat.S_IRWXU)
        for child in path.iterdir():
            remove(child)
        path.rmdir()
    else:
        path.unlink(missing_ok=True)
