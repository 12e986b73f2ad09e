"""Has Linux itself refuse to truncate, replace or remove files, whatever code or program asks.

The numbers are those of <linux/landlock.h>.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PR_SET_NO_NEW_PRIVS, PATH_BENEATH = 38, 1
REMOVE_DIR, REMOVE_FILE, REFER, TRUNCATE = 1 << 4, 1 << 5, 1 << 13, 1 << 14
RIGHTS = REMOVE_DIR | REMOVE_FILE | REFER | TRUNCATE


def protect_all_but(folders: Iterable[str]) -> None:
    """For this process and its children. It does nothing without Landlock 3 (Linux 6.2)."""
    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None)
    ruleset = libc.syscall(CREATE_RULESET, struct.pack("=Q", RIGHTS), ctypes.c_size_t(8), 0)
    if ruleset < 0:
        return
    for path in filter(Path.is_dir, map(Path, folders)):
        folder = os.open(path, os.O_PATH)
        libc.syscall(ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", RIGHTS, folder), 0)
        os.close(folder)
    libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    libc.syscall(RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
