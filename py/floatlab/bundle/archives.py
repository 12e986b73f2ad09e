"""Splits the browser's Python into archives: a few to start with, the others on first import.

boot                          what Pyodide imports as it starts
stdlib, numpy, bokeh, panel   what drawing the pages imports; `bokeh` has the small packages too
packages, weights             floatlab itself, and its model's weights
later-PACKAGE                 the other modules of one top-level package, or of `stdlib`
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Set
from pathlib import PurePosixPath

from floatlab.bundle.libraries import SITE_PACKAGES

_FIRST_ARCHIVES = {"stdlib": "stdlib", "numpy": "numpy", "panel": "panel", "param": "panel"}
_WEIGHTS = SITE_PACKAGES + "floatlab/model/weights.npz"
_INDEX = SITE_PACKAGES + "on_demand.json"


def split_into_archives(
    libraries: Mapping[str, bytes], own: Mapping[str, bytes], at_boot: Set[str], imported: Set[str]
) -> dict[str, bytes]:
    """Return the archives by name. Files are given by their paths in Python's library folder."""
    groups: dict[str, dict[str, bytes]] = defaultdict(dict)
    index: dict[str, list[str]] = defaultdict(list)
    for path, content in libraries.items():
        package, module = _package_of(path), _module_of(path)
        if module in at_boot:
            name = "boot"
        # No hook sees a data file being looked for, so those come with a package's first module.
        elif (module or package) in imported or package.endswith(".dist-info"):
            name = _FIRST_ARCHIVES.get(package, "bokeh")
        else:
            name = f"later-{package}"
            index[f"{name}.bin"] += [module] if module else []
        groups[name][path] = content
    groups["packages"] = {**own, _INDEX: json.dumps(index).encode()}
    groups["weights"] = {_WEIGHTS: groups["packages"].pop(_WEIGHTS)}
    return {name: archive(files) for name, files in groups.items()}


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


def archive(files: Mapping[str, bytes]) -> bytes:
    """One line of JSON with each file's size, then the files. Python's own unpackers are slow."""
    paths = sorted(files)
    index = json.dumps([[path, len(files[path])] for path in paths])
    return b"".join([index.encode(), b"\n", *(files[path] for path in paths)])
