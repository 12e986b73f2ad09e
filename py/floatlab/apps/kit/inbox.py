"""Receives files in pieces, for a connection whose messages are too small for a whole one."""

import tempfile
from functools import cache
from pathlib import Path

from floatlab.apps.kit import uploads


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="floatlab-")  # removed when Python ends


class Inbox:
    """One reader's files, from their first piece until `uploads.take` or `take` reads them."""

    def __init__(self) -> None:
        self._paths: set[Path] = set()

    def append(self, name: str, piece: bytes) -> None:
        uploads.folder = Path(_temporary_folder().name)
        self._paths = {path for path in self._paths if path.exists()} | {self._path(name)}
        with self._path(name).open("ab") as file:
            file.write(piece)
        if sum(path.stat().st_size for path in self._paths) > uploads.MOST_HELD:
            self.clear()  # the page then says that the files could not be read

    def take(self, name: str) -> bytes:
        content = self._path(name).read_bytes()
        self._path(name).unlink()
        return content

    def clear(self) -> None:
        for path in self._paths:
            path.unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        if not name.isdecimal():
            raise ValueError(f"a file's id must be a number, not {name!r}")
        return uploads.folder / name
