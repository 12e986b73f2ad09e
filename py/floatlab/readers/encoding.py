"""From bytes to text."""

import json
import mmap

from floatlab.errors import InputError
from floatlab.i18n import _


def decode_text(data: bytes | mmap.mmap) -> str:
    """Decode UTF-8, or the UTF-16 that PowerShell writes, with or without a byte-order mark."""
    try:
        return str(data, json.detect_encoding(data[:4]))
    except UnicodeDecodeError:
        raise InputError(_("it is not UTF-8 or UTF-16 text: save it as one of those")) from None
