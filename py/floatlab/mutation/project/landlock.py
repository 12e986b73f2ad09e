"""Makes the Linux kernel refuse writes outside the copy, also from C code and child processes.

The numbers are those of <linux/landlock.h>.
"""

import ctypes
import enum
import os
import struct
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PR_SET_NO_NEW_PRIVS, _PATH_BENEATH = 38, 1
_WRITE_FILE, _REMOVE_DIR, _REMOVE_FILE, _REFER, _TRUNCATE = 1 << 1, 1 << 4, 1 << 5, 1 << 13, 1 << 14
_MAKE = sum(1 << bit for bit in range(6, 13))  # a right for each type of file
_DESTROY = _REMOVE_DIR | _REMOVE_FILE | _REFER | _TRUNCATE


class Protection(enum.Enum):
    """What a run may do outside the copy. Each level allows more than the one before."""

    STRICT = enum.auto()  # rewrite the files that the unmutated tests write
    NEW_FILES = enum.auto()  # also make files, and so write to any without truncating it
    OPEN_FOLDERS = enum.auto()  # also anything in the folders where the unmutated tests write
    NONE = enum.auto()


def protect(level: Protection, free: Iterable[str], writes: Sequence[str]) -> None:
    """Restrict this process and its children. It does nothing without Landlock 3 (Linux 6.2).

    `free` are folders that stay fully writable, and `writes` the paths that the unmutated tests
    write.
    """
    if sys.platform != "linux" or level is Protection.NONE:
        return
    libc = ctypes.CDLL(None)
    rights = _DESTROY | (_WRITE_FILE | _MAKE if level is Protection.STRICT else 0)
    ruleset = libc.syscall(_CREATE_RULESET, struct.pack("=Q", rights), ctypes.c_size_t(8), 0)
    if ruleset < 0:
        return
    if level is Protection.OPEN_FOLDERS:
        writes = [str(Path(path).parent) for path in writes]
    for path in map(Path, {*free, *writes}):
        with suppress(OSError):  # it does not exist
            descriptor = os.open(path, os.O_PATH)
            allowed = rights if path.is_dir() else rights & (_WRITE_FILE | _TRUNCATE)
            rule = struct.pack("=Qi", allowed, descriptor)
            libc.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
            os.close(descriptor)
    libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    libc.syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
