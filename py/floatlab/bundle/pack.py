"""Runs inside Pyodide at build time, so the runtime that readers get pre-renders the pages.

It then packs, compiled, only the modules and files that running the pages used.
"""

import asyncio
import importlib
import json
import logging
import marshal
import sys
import zipfile
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path

WORK = Path("/work")
PACKAGES = WORK / "packages"
WEIGHTS = "floatlab/model/weights.npz"

# Imported only by some input or some error.
ALSO_IMPORTED = ["traceback", "_colorize", "unicodedata", "encodings.utf_8_sig", "encodings.cp437"]


async def main() -> None:
    sys.dont_write_bytecode = True
    sys.path.append(str(PACKAGES))
    opened: set[str] = set()
    sys.addaudithook(lambda event, args: opened.add(str(args[0])) if event == "open" else None)
    figures = await run_every_page()
    for name in ALSO_IMPORTED:
        importlib.import_module(name)
    importlib.import_module("floatlab.apps.kit.remembered").save()
    loaded = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    (WORK / "figures.json").write_text(json.dumps(figures))
    pack_packages(loaded | opened)
    pack_stdlib(loaded)


async def run_every_page() -> dict[str, dict[str, str]]:
    """As the worker would: connect, take a message, and answer it."""
    from floatlab.apps import PAGES, page_class
    from floatlab.apps.kit.worker import connect_page

    figures = {}
    for name in PAGES:
        page = page_class(name)()
        receive = connect_page(page, lambda message: None)
        ((model, _parent),) = page.inbox._models.values()
        message = json.dumps({"serial": 1, "events": [["link", ""]]})
        change = {
            "kind": "ModelChanged",
            "model": {"id": model.id},
            "attr": "value",
            "new": message,
        }
        receive(json.dumps({"events": [change]}))
        async with asyncio.timeout(120):
            while page.serial == 0 or page.jobs:
                await asyncio.sleep(0.01)
        figures[name] = page.render()
        for module in page.also_imports:
            importlib.import_module(module)
    logging.Formatter().formatException((ValueError, ValueError(), None))
    return figures


def compiled(source: bytes, name: str) -> bytes:
    unchecked = (1).to_bytes(4, "little") + bytes(8)  # PEP 552: never compared with a source
    return (
        MAGIC_NUMBER + unchecked + marshal.dumps(compile(source, name, "exec", dont_inherit=True))
    )


def pack_packages(used: set[str]) -> None:
    paths = {Path(path) for path in used if path.startswith(str(PACKAGES))}
    # Panel checks that its themes exist, without opening them.
    paths |= {*PACKAGES.glob("floatlab/**/*"), *PACKAGES.glob("panel/theme/css/*")}
    files = {}
    for path in sorted(filter(Path.is_file, paths)):
        name, content = str(path.relative_to(PACKAGES)), path.read_bytes()
        if path.suffix != ".py":
            files[name] = content
        elif name.startswith("floatlab/"):  # pages show and patch their source, so it stays
            files |= {name: content, cache_from_source(name): compiled(content, name)}
        else:
            files[name + "c"] = compiled(content, name)
    write_archive("weights.bin", {WEIGHTS: files.pop(WEIGHTS)})  # not every page needs them
    write_archive("packages.bin", files)
    # The reader's own code may use any part of NumPy.
    spare = {*PACKAGES.glob("numpy/**/*.py"), *PACKAGES.glob("numpy/**/*.so")} - paths
    names = (path.relative_to(PACKAGES) for path in sorted(spare))
    useful = (name for name in names if not {"tests", "f2py"} & set(name.parts))
    write_archive("sandbox.bin", {str(name): (PACKAGES / name).read_bytes() for name in useful})


def write_archive(archive: str, files: dict[str, bytes]) -> None:
    """One line of JSON with each file's size, then the files. Python's own unpackers are slow."""
    index = json.dumps([[name, len(content)] for name, content in files.items()])
    (WORK / archive).write_bytes(b"".join([index.encode(), b"\n", *files.values()]))


def pack_stdlib(used: set[str]) -> None:
    """The sandbox has the unused modules too, as source."""
    whole = next(path for path in sys.path if path.endswith(".zip"))
    with (
        zipfile.ZipFile(whole) as source,
        zipfile.ZipFile(WORK / "stdlib.zip", "w") as trimmed,
        zipfile.ZipFile(WORK / "sandbox-stdlib.zip", "w") as full,
    ):
        for name in (name for name in source.namelist() if name.endswith(".py")):
            if f"{whole}/{name}" in used or name.startswith(("pyodide/", "_pyodide/")):
                code = compiled(source.read(name), name)
                for archive in (trimmed, full):
                    archive.writestr(zipfile.ZipInfo(name + "c"), code)
            else:
                full.writestr(zipfile.ZipInfo(name), source.read(name))
