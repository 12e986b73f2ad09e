"""Atomic saving of a command's output, which never overwrites a file of another kind."""

import errno
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from floatlab.errors import InputError
from floatlab.i18n import _

_HEAD_BYTES = 4096


def check_output(path: Path, replaces: bytes | None = None) -> None:
    """Raise InputError if `save` would refuse `path`. Call it before a long run."""
    with failures_named(path):
        if _standard_stream(path) is None:
            if not _is_pipe_or_device(path):
                _check_file(path, replaces)
            if path.exists():
                _check_access(path)


def save(path: Path, text: str, replaces: bytes | None = None) -> None:
    """Write `text` as UTF-8, or raise InputError and leave `path` as it was.

    An existing file is replaced only if it is empty, or if the regular expression `replaces`
    matches its start. It keeps its permissions, and a symbolic link still leads to it.
    A pipe or a device, such as /dev/stdout, is written to directly.
    """
    check_output(path, replaces)
    with failures_named(path):
        if (descriptor := _standard_stream(path)) is not None:
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(text.encode())
        elif _is_pipe_or_device(path):
            path.write_bytes(text.encode())
        else:
            target = Path(os.path.realpath(path))
            draft = target.with_name(f".floatlab-{secrets.token_hex(8)}.tmp")
            try:
                write_draft(draft, text.encode(), target)
                _check_file(path, replaces)  # another run may have ended meanwhile
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)


def write_draft(draft: Path, content: bytes, target: Path) -> None:
    """Write a new file that is ready to be renamed to `target`, whose permissions it takes."""
    with draft.open("xb") as file:
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # some file systems report a full disk only now


@contextmanager
def failures_named(path: Path) -> Iterator[None]:
    """Turn an OSError into an InputError that names `path`, and not a draft of it."""
    try:
        yield
    except OSError as error:
        message = _("cannot write {path}: {reason}")
        raise InputError(message.format(path=path, reason=error.strerror or error)) from None


def _standard_stream(path: Path) -> int | None:
    """1 or 2 if `path` is where stdout or stderr goes, which a rename would disconnect."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _is_pipe_or_device(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


def _check_file(path: Path, replaces: bytes | None) -> None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if head and replaces is None:
            raise InputError(_("{path} exists, and is never overwritten").format(path=path))
        if head and replaces is not None and not re.match(replaces, head):
            message = _("cannot write {path}: it exists, and is not what this command saves")
            raise InputError(message.format(path=path))
    _check_access(Path(os.path.realpath(path)).parent)


def _check_access(path: Path) -> None:
    path.stat()  # raises if it is missing
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
