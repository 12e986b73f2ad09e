"""A reader's binary files. Their bytes are put in a folder, and one event then names them all."""

import json
from pathlib import Path
from typing import Any

from markupsafe import Markup

from floatlab.apps.kit.markup import tag
from floatlab.errors import InputError, quoted
from floatlab.i18n import _, ngettext, spaced

MOST_BYTES = 128 * 2**20  # in a file
MOST_HELD = 6 * MOST_BYTES  # in all: a browser's Python has 2 GiB or so
folder = Path("/uploads")  # in the worker's own file system; the native server sets another


def file_input(action: str, **attributes: object) -> Markup:
    """Takes chosen or dropped files. The page's `do_ACTION` passes its event to `take`."""
    limits = {"data_limit": MOST_BYTES, "data_total": MOST_HELD}
    return tag("input", type="file", name=action, multiple=True, **limits, **attributes)


def take(event: str, most: int = 1, advice: str = "") -> list[tuple[str, bytes]]:
    """Each file's name and content, in the order given. `advice` follows a refusal for size."""
    files = json.loads(event)
    try:
        check_count(len(files), most)
        for file in files:
            if file["size"] > MOST_BYTES:
                message = _("{name} is over the {limit} MiB that this page takes.")
                refusal = message.format(name=quoted(file["name"]), limit=MOST_BYTES >> 20)
                raise InputError(spaced(refusal) + advice)
        check_total(sum(file["size"] for file in files), advice)
        return [(str(file["name"]), _content(file)) for file in files]
    finally:
        for path in filter(None, map(_path, files)):
            path.unlink()


def check_count(count: int, most: int) -> None:
    if count > most:
        message = ngettext(
            "This takes {most} file at a time, and got {count}.",
            "This takes up to {most} files at a time, and got {count}.",
            most,
        )
        raise InputError(message.format(most=most, count=count))


def check_total(size: int, advice: str = "") -> None:
    if size > MOST_HELD:
        message = _("Together the files are over the {limit} MiB that this page holds.")
        raise InputError(spaced(message.format(limit=MOST_HELD >> 20)) + advice)


def _path(file: dict[str, Any]) -> Path | None:
    """Where the bytes are, if they arrived."""
    name = str(file["id"])
    return folder / name if name.isdecimal() and (folder / name).exists() else None


def _content(file: dict[str, Any]) -> bytes:
    if path := _path(file):
        return path.read_bytes()
    message = _("{name} could not be read. Choose it again.")
    raise InputError(message.format(name=quoted(file["name"])))
