"""What a browser needs: Pyodide, the packed Python, and the pre-rendered figures."""

import gzip
import hashlib
import json
import shutil
import tarfile
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from floatlab.bundle.archives import archives
from floatlab.bundle.licences import licence_text
from floatlab.bundle.runtime import Pin, cache_folder, fetch_all, find_node, report, run
from floatlab.bundle.shortcuts import take_shortcuts
from floatlab.i18n import LANGUAGES, _

HERE = Path(__file__).parent
PACKAGE = HERE.parent
BUILDS_KEPT = 3


def browser_files() -> dict[str, bytes]:
    """Packing takes a while, so it is cached for as long as the source stays the same."""
    digest = hashlib.sha256()
    for path in source_files():
        digest.update(path.relative_to(PACKAGE).as_posix().encode() + path.read_bytes())
    cached = cache_folder() / f"build-{digest.hexdigest()[:16]}.zip"
    if not cached.exists():
        node, downloads = find_node(), fetch_all()
        report(_("Running every page in Pyodide, and packing what it used"))
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder, ThreadPoolExecutor() as pool:
            work, command = Path(folder), [node, str(HERE / "inside" / "pack.mjs"), folder]
            unpack(downloads, work)
            list(
                pool.map(lambda language: run([*command, language], _("packing failed")), LANGUAGES)
            )
            with zipfile.ZipFile(work / "build.zip", "w") as archive:
                for name, content in collect(downloads, work).items():
                    archive.writestr(name, content)
            (work / "build.zip").replace(cached)
        builds = sorted(cached.parent.glob("build-*.zip"), key=lambda path: path.stat().st_mtime)
        for old in builds[:-BUILDS_KEPT]:
            old.unlink(missing_ok=True)
    with zipfile.ZipFile(cached) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def source_files() -> list[Path]:
    suffixes = {".py", ".mjs", ".toml", ".json", ".mo", ".npz"}
    return sorted(path for path in PACKAGE.rglob("*") if path.suffix in suffixes)


def unpack(downloads: dict[Pin, Path], work: Path) -> None:
    for pin, path in downloads.items():
        if pin.name == "pyodide":
            (work / "package").mkdir()
            with tarfile.open(path) as tar:
                for member in tar:
                    if content := tar.extractfile(member):
                        (work / "package" / Path(member.name).name).write_bytes(content.read())
        elif pin.is_wheel:
            with zipfile.ZipFile(path) as wheel:
                unused = tuple(
                    f"panel/{f}/" for f in ("tests", "dist/bundled", "dist/lib", "dist/dts")
                )
                names = [
                    n for n in wheel.namelist() if "linux-gnu" not in n and not n.startswith(unused)
                ]
                wheel.extractall(work / "packages", names)
    take_shortcuts(work / "packages")
    shutil.unpack_archive(work / "package" / "python_stdlib.zip", work / "stdlib")
    for path in source_files():
        if HERE not in path.parents and PACKAGE / "cli" not in path.parents:
            copy = work / "packages" / path.relative_to(PACKAGE.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    for path in (HERE / "inside").glob("[a-z]*.py"):
        shutil.copy(path, work / "packages")


def collect(downloads: dict[Pin, Path], work: Path) -> dict[str, bytes]:
    def read(path: str) -> bytes:
        return (work / path).read_bytes()

    lock = {"info": json.loads(read("package/pyodide-lock.json"))["info"], "packages": {}}
    packed = {"wasm": read("package/pyodide.asm.wasm"), **archives(work)}
    for language in LANGUAGES:
        for page, answers in json.loads(read(f"{language}/previews.json")).items():
            if answers["states"]:
                packed[f"previews-{language}-{page}"] = json.dumps(answers).encode()
    figures = {language: json.loads(read(f"{language}/figures.json")) for language in LANGUAGES}
    return {
        **{f"{name}.bin": gzip.compress(content, 6, mtime=0) for name, content in packed.items()},
        # Not every host knows that .mjs is JavaScript.
        "pyodide.js": read("package/pyodide.mjs"),
        "pyodide.asm.js": read("package/pyodide.asm.mjs"),
        "pyodide-lock.js": f"export default {json.dumps(lock)}".encode(),
        "figures.json": json.dumps(figures).encode(),
        "licenses.txt": licence_text(downloads).encode(),
    }
