"""Errors that the user can fix. Each message is one line that names the cause."""

import unicodedata
from collections.abc import Iterable, Mapping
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


def plain_name(name: object) -> str:
    """A user's name for something, without its case, character width and surrounding spaces."""
    return unicodedata.normalize("NFKC", str(name)).strip().lower()


def look_up(name: str, table: Mapping[str, _T], kind: str) -> _T:
    """Look `name` up, ignoring case and character width, or raise an error that lists the names.

    `kind` is a `for_later` message that says what the table holds, such as "format".
    """
    try:
        return table[plain_name(name)]
    except KeyError:
        raise unknown_name(name, table, kind) from None


def unknown_name(name: object, names: Iterable[str], kind: str) -> InputError:
    message = _("unknown {kind} {name}: choose from {names}")
    return InputError(message.format(kind=_(kind), name=quoted(name), names=listing(names)))
