"""Splits the browser's Python into archives: a few to start with, the others on first import.

stdlib, numpy, panel   what drawing the pages imported; `panel` has Bokeh and the rest too
packages, weights      floatlab itself, and its model's weights
later-PACKAGE          the other modules of one top-level package, or of `stdlib`
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Set
from pathlib import PurePosixPath

from floatlab.bundle.libraries import SITE_PACKAGES

_WEIGHTS = SITE_PACKAGES + "floatlab/model/weights.npz"
_INDEX = SITE_PACKAGES + "on_demand.json"


def split_into_archives(
    libraries: Mapping[str, bytes], own: Mapping[str, bytes], imported: Set[str]
) -> dict[str, bytes]:
    """Return the archives by name. Files are given by their paths in Python's library folder."""
    groups: dict[str, dict[str, bytes]] = defaultdict(dict)
    index: dict[str, list[str]] = defaultdict(list)
    for path, content in libraries.items():
        package, module = _package_of(path), _module_of(path)
        # No hook sees a data file being looked for, so those come with a package's first module.
        if (module or package) in imported or (not module and not package.isidentifier()):
            groups[package if package in ("stdlib", "numpy") else "panel"][path] = content
        else:
            groups[f"later-{package}"][path] = content
            index[f"later-{package}.bin"] += [module] if module else []
    groups["packages"] = {**own, _INDEX: json.dumps(index).encode()}
    groups["weights"] = {_WEIGHTS: groups["packages"].pop(_WEIGHTS)}
    return {name: _archive(files) for name, files in groups.items()}


def _package_of(path: str) -> str:
    """Return the top-level package, or the .dist-info folder, that a file is in."""
    if not path.startswith(SITE_PACKAGES):
        return "stdlib"
    return path.split("/")[1].removesuffix(".pyc")


def _module_of(path: str) -> str | None:
    """Return the name that imports a file, or None for a data file."""
    file = PurePosixPath(path.removeprefix(SITE_PACKAGES))
    if file.suffix not in (".pyc", ".so"):
        return None
    return ".".join([*file.parts[:-1], file.name.partition(".")[0]]).removesuffix(".__init__")


def _archive(files: Mapping[str, bytes]) -> bytes:
    """One line of JSON with each file's size, then the files. Python's own unpackers are slow."""
    paths = sorted(files)
    index = json.dumps([[path, len(files[path])] for path in paths])
    return b"".join([index.encode(), b"\n", *(files[path] for path in paths)])
