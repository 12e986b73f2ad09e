"""Pre-renders the pages in one language, with the runtime and the libraries that readers get.

It also lists the modules that this imported, which become the first download.
"""

import importlib
import json
import logging
import os
import sys
from collections.abc import Iterable
from importlib.machinery import FrozenImporter
from importlib.util import cache_from_source
from pathlib import Path

_PACKAGES = Path("/work/site-packages")
_OUT = Path("/work", os.environ.get("FLOATLAB_LANGUAGE", ""))
# A later download, ordinary input and errors import these, and should not wait for them.
_ALSO_IMPORTED = ("gzip", "hashlib", "unicodedata", "encodings.utf_8_sig", "encodings.cp437")


class _ImportRecorder:
    """An import hook that notes each name. `sys.modules` would miss an import that fails."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def find_spec(self, name: str, *_arguments: object) -> None:
        self.names.append(name)


async def main() -> None:
    _write_json("boot.json", _without_frozen(sys.modules))
    imports = _ImportRecorder()
    sys.meta_path.insert(0, imports)
    _compile_own_modules()
    from floatlab.apps import PAGES, page_class
    from floatlab.apps.kit import assets, previews, remembered

    _write_json("figures.json", {name: await run_page(name) for name in PAGES})
    _write(f"site-packages/{remembered.shipped_file().relative_to(_PACKAGES)}", remembered.so_far())
    _write_json("previews.json", {name: previews.answers(page_class(name)) for name in PAGES})

    logging.Formatter().formatException((ValueError, ValueError(), None))
    for name in _ALSO_IMPORTED:
        importlib.import_module(name)
    _write_json("imported.json", _without_frozen(imports.names))
    _write_json("assets.json", list(assets.already_read))


async def run_page(name: str) -> dict[str, str]:
    """Pre-render a page. It also answers a message as the worker would, for what that imports."""
    from bokeh.document import Document

    from floatlab.apps import page_class
    from floatlab.apps.kit.worker import Book
    from floatlab.i18n import current_language

    page = page_class(name)()
    figures = page.prerender()
    for view in page.views.by_name:
        page.views.model(view, Document())  # raises if it needs a script that is not shipped
    book = Book(lambda message: None)
    book.open(name, current_language(), visit=0, drawn=False)
    (channel,) = book.document.roots
    request = {"type": "map", "entries": [["serial", 1], ["events", [["link", ""]]]]}
    change = {
        "kind": "ModelChanged",
        "model": {"id": channel.id},
        "attr": "request",
        "new": request,
    }
    book.receive(json.dumps({"visit": 0, "patch": {"events": [change]}}))
    book.close()
    return figures


def _compile_own_modules() -> None:
    """Pages show and patch floatlab's source, so it ships too, and keeps its docstrings."""
    bytecode = importlib.import_module("precompile").bytecode
    for path in [*_PACKAGES.glob("floatlab/**/*.py"), _PACKAGES / "on_demand.py"]:
        name = str(path.relative_to(_PACKAGES))
        _write(f"site-packages/{cache_from_source(name)}", bytecode(path.read_bytes(), name, 0))


def _without_frozen(names: Iterable[str]) -> list[str]:
    """Leave out the modules that are built into Python, and need no file."""
    return [name for name in names if not FrozenImporter.find_spec(name)]


def _write_json(name: str, content: object) -> None:
    _write(name, json.dumps(content).encode())


def _write(name: str, content: bytes) -> None:
    (_OUT / name).parent.mkdir(parents=True, exist_ok=True)
    (_OUT / name).write_bytes(content)
