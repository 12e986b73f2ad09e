"""What a browser needs: Pyodide, the packed Python, BokehJS, and the pre-rendered figures."""

import hashlib
import json
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from floatlab.apps.kit import assets
from floatlab.bundle.archives import split_into_archives
from floatlab.bundle.compression import gzipped, zstd_compressed
from floatlab.bundle.libraries import SITE_PACKAGES, compiled_libraries, read_files, write_file
from floatlab.bundle.licences import licence_text
from floatlab.bundle.runtime import (
    cache_folder,
    fetch_all,
    find_node,
    report,
    run_in_pyodide,
    trim_cache,
)
from floatlab.i18n import LANGUAGES, _

_HERE = Path(__file__).parent
_PACKAGE = _HERE.parent
_BUILDS_KEPT = 8
_FILES_READ = "files-read.json"  # in a cached build: the hash of each site file that a page read


def browser_files() -> dict[str, bytes]:
    """Return the files by name. They are cached for as long as their sources stay the same."""
    digest = hashlib.sha256()
    for path in _source_files():
        digest.update(path.relative_to(_PACKAGE).as_posix().encode() + path.read_bytes())
    cached = cache_folder() / f"build-{digest.hexdigest()[:16]}.zip"
    if not _is_current(cached):
        _build(cached)
        trim_cache("build-*.zip", _BUILDS_KEPT)
    with zipfile.ZipFile(cached) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != _FILES_READ}


def _source_files() -> list[Path]:
    suffixes = {".py", ".mjs", ".toml", ".json", ".mo", ".npz"}
    return sorted(path for path in _PACKAGE.rglob("*") if path.suffix in suffixes)


def _site_hashes() -> dict[str, str]:
    files = assets.site_paths().items()
    return {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files}


def _is_current(cached: Path) -> bool:
    if not cached.exists():
        return False
    with zipfile.ZipFile(cached) as archive:
        files_read: dict[str, str] = json.loads(archive.read(_FILES_READ))
    return files_read.items() <= _site_hashes().items()


def _build(cached: Path) -> None:
    find_node()  # before any download
    libraries = compiled_libraries()
    report(_("Running every page in Pyodide, and packing what it used"))
    with tempfile.TemporaryDirectory(dir=cached.parent) as folder, ThreadPoolExecutor() as pool:
        work = Path(folder)
        own = stage_work_folder(libraries, work)
        list(
            pool.map(lambda language: run_in_pyodide(libraries, work, "pack", language), LANGUAGES)
        )
        with zipfile.ZipFile(work / "build.zip", "w") as archive:
            for name, content in _collect(libraries, work, own).items():
                archive.writestr(name, content)
        (work / "build.zip").replace(cached)


def stage_work_folder(libraries: Path, work: Path) -> dict[str, bytes]:
    """Write what inside/pack.py needs, and return floatlab's files that readers get too."""
    own = {
        SITE_PACKAGES + path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in _source_files()
        if not {_HERE, _PACKAGE / "cli"} & set(path.parents)
    }
    own[SITE_PACKAGES + "on_demand.py"] = (_HERE / "inside" / "on_demand.py").read_bytes()
    for name, content in own.items():
        write_file(work / name, content)
    scripts = {name: libraries / "static" / name for name in assets.SCRIPTS}
    for name, path in (assets.site_paths() | scripts).items():
        write_file(work / "static" / name, path.read_bytes())
    return own


def _collect(libraries: Path, work: Path, own: dict[str, bytes]) -> dict[str, bytes]:
    """Gather the libraries, and what inside/pack.py wrote in each language."""
    pyodide, static = read_files(libraries / "pyodide"), read_files(libraries / "static")
    large = {name: static.pop(name) for name in assets.SCRIPTS}
    figures, at_boot, imported, names_read = {}, set(), set(), set()
    for language in LANGUAGES:
        written = read_files(work / language)
        figures[language] = json.loads(written.pop("figures.json"))
        at_boot.update(json.loads(written.pop("boot.json")))
        imported.update(json.loads(written.pop("imported.json")))
        names_read.update(json.loads(written.pop("assets.json")))
        for page, answers in json.loads(written.pop("previews.json")).items():
            if answers["states"]:
                large[f"previews-{language}-{page}"] = json.dumps(answers).encode()
        own = own | written
    archives = split_into_archives(read_files(libraries / "python"), own, at_boot, imported)
    large["boot"] = archives.pop("boot")  # Python cannot unpack its own first files
    large |= zstd_compressed(archives, libraries)
    lock = {"info": json.loads(pyodide["pyodide-lock.json"])["info"], "packages": {}}
    files_read = {name: digest for name, digest in _site_hashes().items() if name in names_read}
    return {
        **gzipped(large | {"wasm": pyodide["pyodide.asm.wasm"]}),
        **static,
        # Not every host knows that .mjs is JavaScript.
        "pyodide.js": pyodide["pyodide.mjs"],
        "pyodide.asm.js": pyodide["pyodide.asm.mjs"],
        "pyodide-lock.js": f"export default {json.dumps(lock)}".encode(),
        "figures.json": json.dumps(figures).encode(),
        "licenses.txt": licence_text(fetch_all()).encode(),
        _FILES_READ: json.dumps(files_read).encode(),
    }
