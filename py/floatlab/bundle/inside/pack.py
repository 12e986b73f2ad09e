"""Runs inside Pyodide at build time, so the runtime that readers get pre-renders the pages.

It then writes out, compiled, the modules and files that running the pages used.
"""

import asyncio
import importlib
import json
import logging
import marshal
import os
import sys
from importlib.machinery import FrozenImporter, SourceFileLoader
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path
from types import CodeType
from typing import Any

PACKAGES, STDLIB = Path("/work/packages"), Path("/work/stdlib")
OUT = Path("/work", os.environ.get("FLOATLAB_LANGUAGE", ""))

# These only carry text, whatever the reader does. What they did not run here is left out.
PRUNED = ("panel/", "bokeh/", "pyviz_comms/", "tqdm/", "jinja2/")
# NumPy's core stays as it is: a deferred module looks its builtins up more slowly.
DEFERRED = (*PRUNED, "param/", "numpy/lib/", "numpy/linalg/", "numpy/matrixlib/")
NOT_DEFERRED = ("jinja2/nodes.py",)  # its last line forbids making its own classes
# Ordinary input and errors import these, and should not have to wait for the spare modules.
ALSO_IMPORTED = [
    "spare",
    "hashlib",
    "_colorize",
    "unicodedata",
    "encodings.utf_8_sig",
    "encodings.cp437",
]

compiled: dict[str, CodeType] = {}


async def main() -> None:
    importlib.import_module("deferring")
    SourceFileLoader.source_to_code = compile_import  # type: ignore[method-assign, assignment]
    opened: set[str] = set()
    sys.addaudithook(lambda event, args: opened.add(str(args[0])) if event == "open" else None)
    from floatlab.apps import PAGES, page_class
    from floatlab.apps.kit import previews, remembered

    write("figures.json", json.dumps({name: await run_page(name) for name in PAGES}).encode())
    write(f"packages/{remembered.FILE.relative_to(PACKAGES)}", remembered.so_far())
    answers = {name: previews.answers(page_class(name)) for name in PAGES}
    write("previews.json", json.dumps(answers).encode())

    logging.Formatter().formatException((ValueError, ValueError(), None))
    for name in ALSO_IMPORTED:
        importlib.import_module(name)
    if failures := importlib.import_module("deferred").failures:
        raise ImportError(f"these cannot be deferred: {failures}")
    prune()
    write_packages(opened)
    write_stdlib()


async def run_page(name: str) -> dict[str, str]:
    """As the worker would: connect, take a message, and answer it."""
    from floatlab.apps.kit.worker import Book

    book = Book(lambda message: None)
    book.open(name, book.language, visit=0, drawn=False)
    assert book.page
    ((model, _parent),) = book.page.inbox._models.values()
    message = json.dumps({"serial": 1, "events": [["link", ""]]})
    change = {"kind": "ModelChanged", "model": {"id": model.id}, "attr": "value", "new": message}
    book.receive(json.dumps({"events": [change]}))
    async with asyncio.timeout(300):
        while book.page.serial == 0 or book.page.jobs:
            await asyncio.sleep(0.01)
    figures = book.page.render()
    book.close()
    return figures


def compile_file(path: Path, root: Path) -> CodeType:
    name = str(path.relative_to(root))
    if name.startswith(DEFERRED) and name not in NOT_DEFERRED:
        compiled[name] = sys.modules["deferring"].deferring(path, name)
    else:
        level = 0 if name.startswith("floatlab/") else 2  # 2 drops docstrings and assertions
        compiled[name] = compile(path.read_bytes(), name, "exec", dont_inherit=True, optimize=level)
    return compiled[name]


def compile_import(_loader: object, _source: bytes, path: str, **_options: Any) -> CodeType:
    return compile_file(Path(path), PACKAGES)


def prune() -> None:
    for module in list(sys.modules.values()):
        name = str(getattr(module, "__file__", "")).removeprefix(f"{PACKAGES}/")
        if name.startswith(PRUNED) and name not in NOT_DEFERRED:
            unused = vars(module)["__builtins__"].waiting.values()
            compiled[name] = sys.modules["deferring"].without(compiled[name], set(unused))


def bytecode(code: CodeType) -> bytes:
    unchecked = (1).to_bytes(4, "little") + bytes(8)  # PEP 552: never compared with a source
    return MAGIC_NUMBER + unchecked + marshal.dumps(code)


def write(name: str, content: bytes) -> None:
    (OUT / name).parent.mkdir(parents=True, exist_ok=True)
    (OUT / name).write_bytes(content)


def write_packages(opened: set[str]) -> None:
    loaded = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    paths = {Path(path) for path in opened | loaded if path.startswith(str(PACKAGES))}
    # Panel checks that its themes exist, without opening them.
    paths |= {*PACKAGES.glob("floatlab/**/*"), *PACKAGES.glob("panel/theme/css/*")}
    for path in filter(Path.is_file, paths):
        name, content = str(path.relative_to(PACKAGES)), path.read_bytes()
        ours = name.startswith("floatlab/")  # pages show and patch their source, so it stays
        if ours or path.suffix != ".py":
            write(f"packages/{name}", content)
        if name in compiled:
            write(
                f"packages/{cache_from_source(name) if ours else name + 'c'}",
                bytecode(compiled[name]),
            )


def write_stdlib() -> None:
    zipped = next(path for path in sys.path if path.endswith(".zip"))
    for module in list(sys.modules.values()):
        file = str(getattr(module, "__file__", ""))
        if file.startswith(zipped) and not FrozenImporter.find_spec(module.__name__):
            path = STDLIB / file.removeprefix(f"{zipped}/")
            write(f"stdlib/{path.relative_to(STDLIB)}c", bytecode(compile_file(path, STDLIB)))
