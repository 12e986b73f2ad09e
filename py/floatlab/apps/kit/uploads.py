"""A reader's binary file. Its bytes are put in a folder, and an event then names them."""

import json
from pathlib import Path

from markupsafe import Markup

from floatlab.apps.kit.markup import tag
from floatlab.errors import InputError, quoted
from floatlab.i18n import _, spaced

MOST_BYTES = 128 * 2**20
folder = Path("/uploads")  # in the worker's own file system; the native server sets another


def file_input(action: str, **attributes: object) -> Markup:
    """Takes a chosen or dropped file. The page's `do_ACTION` passes its event to `take`."""
    return tag(
        "input", type="file", name=action, data_bytes=True, data_limit=MOST_BYTES, **attributes
    )


def take(event: str, advice: str = "") -> tuple[str, bytes]:
    """The file's name and content. `advice` follows the refusal of one that is too large."""
    file = json.loads(event)
    name = str(file["name"])
    if file["size"] > MOST_BYTES:
        message = _("{name} is over the {limit} MiB that this page takes.")
        raise InputError(spaced(message.format(name=quoted(name), limit=MOST_BYTES >> 20)) + advice)
    path = folder / str(file["id"])
    if not (path.name.isdecimal() and path.parent == folder and path.exists()):
        raise InputError(_("{name} could not be read. Choose it again.").format(name=quoted(name)))
    try:
        return name, path.read_bytes()
    finally:
        path.unlink()
