"""Has Linux itself refuse to change files, whatever code or program asks.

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

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PR_SET_NO_NEW_PRIVS, PATH_BENEATH = 38, 1
WRITE_FILE, REMOVE_DIR, REMOVE_FILE, REFER, TRUNCATE = 1 << 1, 1 << 4, 1 << 5, 1 << 13, 1 << 14
MAKE = sum(1 << bit for bit in range(6, 13))  # a right for each type of file
DESTROY = REMOVE_DIR | REMOVE_FILE | REFER | TRUNCATE


class Protection(enum.Enum):
    """What a run may do outside the copy. Each level allows more than the one before."""

    STRICT = enum.auto()  # rewrite the files that the unmutated tests write
    NEW_FILES = enum.auto()  # also make files, and so write to any without truncating it
    OPEN_FOLDERS = enum.auto()  # also anything in the folders where the unmutated tests write
    NONE = enum.auto()


def protect(level: Protection, free: Iterable[str], writes: Sequence[str]) -> None:
    """For this process and its children. It does nothing without Landlock 3 (Linux 6.2).

    `free` are folders where anything goes, and `writes` the paths that the unmutated tests write.
    """
    if sys.platform != "linux" or level is Protection.NONE:
        return
    libc = ctypes.CDLL(None)
    rights = DESTROY | (WRITE_FILE | MAKE if level is Protection.STRICT else 0)
    ruleset = libc.syscall(CREATE_RULESET, struct.pack("=Q", rights), ctypes.c_size_t(8), 0)
    if ruleset < 0:
        return
    if level is Protection.OPEN_FOLDERS:
        writes = [str(Path(path).parent) for path in writes]
    for path in map(Path, {*free, *writes}):
        with suppress(OSError):  # it does not exist
            descriptor = os.open(path, os.O_PATH)
            allowed = rights if path.is_dir() else rights & (WRITE_FILE | TRUNCATE)
            rule = struct.pack("=Qi", allowed, descriptor)
            libc.syscall(ADD_RULE, ruleset, PATH_BENEATH, rule, 0)
            os.close(descriptor)
    libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    libc.syscall(RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
