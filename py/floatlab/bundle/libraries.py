"""Pyodide and the pinned wheels, unpacked and compiled once for all builds. Nothing is edited.

pyodide/   the files of Pyodide's npm package
python/    Python's library folder, with site-packages/ in it
static/    the files that the site serves for Bokeh and Panel, under the names that it uses
"""

import hashlib
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from floatlab.apps.kit.assets import PANEL_STYLES, SCRIPTS
from floatlab.bundle.runtime import (
    PINS_FILE,
    Pin,
    cache_folder,
    fetch_all,
    report,
    run_in_pyodide,
    trim_cache,
)
from floatlab.i18n import _

SITE_PACKAGES = "site-packages/"
_LEFT_OUT = re.compile(
    r"""
    (^|/)(tests|_examples)/ | ^bokeh/sampledata/                       # tests and samples
    | ^(panel/dist|bokeh/server/static|pyviz_comms/labextension/static)/  # JavaScript
    | ^panel/package-lock\.json$ | \.(ts|less)$                        # what that is built from
    | \.(pyi|pxd|h|c|a)$ | ^typings/ | linux-gnu                       # for other tools or machines
    | ^[^/]+\.data/ | ^[^/]+\.dist-info/(?!METADATA$|entry_points\.txt$)  # for installers
    """,
    re.VERBOSE,
)


def compiled_libraries() -> Path:
    """Return the folder, from the cache if the pins and this recipe are unchanged."""
    recipe = PINS_FILE, Path(__file__), Path(__file__).parent / "inside" / "precompile.py"
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in recipe))
    digest.update(repr((SCRIPTS, PANEL_STYLES)).encode())
    cached = cache_folder() / f"libraries-{digest.hexdigest()[:16]}"
    if not cached.exists():
        downloads = fetch_all()
        report(_("Compiling the libraries in Pyodide"))
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
            work, libraries = Path(folder), Path(folder, "libraries")
            _unpack(downloads, libraries, work / "sources")
            run_in_pyodide(libraries, work, "precompile")
            with suppress(OSError):  # another build finished first
                libraries.rename(cached)
        trim_cache("libraries-*", kept=3)
    return cached


def write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def read_files(folder: Path) -> dict[str, bytes]:
    """Return every file under a folder, by its relative path."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _unpack(downloads: Mapping[Pin, Path], libraries: Path, sources: Path) -> None:
    def add_to_python(name: str, content: bytes) -> None:
        write_file((sources if name.endswith(".py") else libraries / "python") / name, content)

    script_names = {path: name for name, path in SCRIPTS.items()}
    for pin, download in downloads.items():
        if pin.name == "pyodide":
            for name, content in _tar_members(download):
                write_file(libraries / "pyodide" / PurePosixPath(name).name, content)
            for name, content in _zip_members(libraries / "pyodide" / "python_stdlib.zip"):
                if not name.startswith(SITE_PACKAGES):
                    add_to_python(name, content)
        for name, content in _zip_members(download) if pin.is_wheel else ():
            if name in script_names:
                write_file(libraries / "static" / script_names[name], content)
            if is_style := PANEL_STYLES.match(name):
                address = name.replace("panel/", f"panel/{pin.version}/", 1)  # as on the CDN
                write_file(libraries / "static" / address, content)
            if is_style or not _LEFT_OUT.search(name):
                add_to_python(SITE_PACKAGES + name, content)


def _tar_members(path: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path) as tar:
        for member in tar:
            if file := tar.extractfile(member):
                yield member.name, file.read()


def _zip_members(path: Path) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                yield member.filename, archive.read(member)
