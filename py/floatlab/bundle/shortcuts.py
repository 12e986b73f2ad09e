"""Work that the pinned packages do at every start, and that a page has no use for."""

import re
from pathlib import Path

from floatlab.bundle.runtime import pins

BOKEH = next(pin.version for pin in pins() if pin.name == "bokeh")

# A file, a pattern in it, and what takes its place.
SHORTCUTS = [
    # Reading its own version would import a parser of e-mail.
    ("bokeh/__init__.py", r'importlib_metadata\.version\("bokeh"\)', repr(BOKEH)),
    ("bokeh/__init__.py", r"^(import importlib\.metadata as|del) importlib_metadata$", ""),
    # These compile templates for saving HTML files.
    ("bokeh/document/document.py", r"self\._template = FILE$", "self._template = None"),
    ("panel/io/resources.py", r"^(_env\.|mimetypes\.add_type).*", ""),
    # These are for notebooks.
    (
        "panel/config.py",
        r"panel_extension\.add_\w*delete_action\(\w+\)|hasattr\(panel_extension, .*\)",
        "0",
    ),
    # These only attach docstrings.
    ("numpy/_core/__init__.py", r"^    _add_newdocs(_scalars)?,$", ""),
]


def take_shortcuts(packages: Path) -> None:
    for name, pattern, replacement in SHORTCUTS:
        source = (packages / name).read_text(encoding="utf-8")
        shorter, count = re.subn(pattern, replacement, source, flags=re.MULTILINE)
        if not count:
            raise LookupError(f"{name} no longer has {pattern}: revise {__name__}")
        (packages / name).write_text(shorter, encoding="utf-8")
