"""Errors that the user can fix. Each message is one line that names the cause."""

import unicodedata
from collections.abc import Mapping
from typing import TypeVar

from floatlab.i18n import _, listing

_T = TypeVar("_T")


class InputError(ValueError):
    """A value, name or file that floatlab cannot use."""


class AmbiguousError(InputError):
    """Text that can be read in two ways. `hint` names the field of `Hints` that says which."""

    def __init__(self, message: object, hint: str = "decimal") -> None:
        super().__init__(message)
        self.hint = hint


class SetupError(RuntimeError):
    """A program, download or device that is missing or unusable."""


def quoted(text: object) -> str:
    """The repr of a user's text, shortened to fit in a one-line message."""
    whole = str(text)
    return repr(whole if len(whole) <= 40 else whole[:40] + "…")


def look_up(name: str, table: Mapping[str, _T], kind: str) -> _T:
    """Look `name` up, ignoring case and character width, or raise an error that lists the names.

    `kind` is a `for_later` message that says what the table holds, such as "format".
    """
    try:
        return table[unicodedata.normalize("NFKC", str(name)).strip().lower()]
    except KeyError:
        message = _("unknown {kind} {name}: choose from {names}")
        raise InputError(
            message.format(kind=_(kind), name=quoted(name), names=listing(table))
        ) from None
