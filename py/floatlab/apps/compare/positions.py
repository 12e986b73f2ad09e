"""An element's index and the map's zoom, as the text that a link carries."""

import re

from floatlab.compare.measure.windows import Window
from floatlab.errors import InputError, quoted
from floatlab.floats.text import plain_text
from floatlab.i18n import _
from floatlab.readers.tensors import Layout

_NUMBER = "[0-9]{1,18}"


def parse_index(text: str) -> tuple[int, ...]:
    """Read "3, 45" or "[3, 45]"."""
    parts = plain_text(text).strip().strip("[]()").replace(",", " ").split()
    if not all(re.fullmatch(f"-?{_NUMBER}", part) for part in parts):
        message = _("{text} is not an index: give a whole number for each axis")
        raise InputError(message.format(text=quoted(text)))
    return tuple(map(int, parts))


def index_text(layout: Layout, place: int) -> str:
    return ",".join(map(str, layout.index(place))) or "[]"


def parse_zoom(text: str) -> tuple[range, range]:
    """Read rows and columns that are written as two slices."""
    if not (found := re.fullmatch(f"({_NUMBER}):({_NUMBER}),({_NUMBER}):({_NUMBER})", text)):
        message = _("{text} is not a range of rows and columns, such as 0:24,40:48")
        raise InputError(message.format(text=quoted(text)))
    top, bottom, left, right = map(int, found.groups())
    return range(top, bottom), range(left, right)


def zoom_text(window: Window) -> str:
    spans = (f"{span.start}:{span.stop}" for span in (window.rows, window.columns))
    return "" if window.is_whole else ",".join(spans)
