"""The reader's code, and the form that it takes in a link."""

import base64
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass

from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.mutation.own import EXAMPLE_TESTS
from floatlab.mutation.versions import ENGINE
from floatlab.sandbox.usercode import LONGEST_CODE

_VERSION = "1."


@dataclass(frozen=True)
class Draft:
    engine: str = ENGINE
    tests: str = EXAMPLE_TESTS

    @property
    def first_new_line(self) -> str:
        """The first line that the files did not start with, or "" if there is none."""
        original = {"", *map(str.strip, (ENGINE + EXAMPLE_TESTS).split("\n"))}
        lines = map(str.strip, f"{self.engine}\n{self.tests}".split("\n"))
        return next((line for line in lines if line not in original), "")

    def packed(self) -> str:
        """Each changed file's name and text, set apart by NULs, compressed.

        A file goes whole, not as a patch, so that it opens whatever the engine becomes.
        """
        changed = [item for item in asdict(self).items() if item[1] != getattr(Draft, item[0])]
        text = "\0".join(part.replace("\0", "\ufffd") for item in changed for part in item)
        compressed = base64.urlsafe_b64encode(zlib.compress(text.encode(errors="replace"), 9))
        return _VERSION + compressed.decode().rstrip("=") if changed else ""


def unpack(text: str) -> Draft:
    if not text:
        return Draft()
    with suppress(ValueError, TypeError, zlib.error):
        compressed, inflater = (
            base64.urlsafe_b64decode(text[len(_VERSION) :] + "=="),
            zlib.decompressobj(),
        )
        parts = inflater.decompress(compressed, 100 * LONGEST_CODE).decode().split("\0")
        if text.startswith(_VERSION) and inflater.eof:
            return Draft(**dict(zip(parts[::2], parts[1::2], strict=True)))
    raise InputError(_("the code in it is damaged, or was cut short"))
