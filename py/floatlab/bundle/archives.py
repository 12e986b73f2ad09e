"""The browser's Python: `stdlib` and `packages` to start, `weights` and `spare` when needed."""

import json
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from floatlab.i18n import LANGUAGES

Files = dict[str, bytes]
PACKAGES = "site-packages/"  # names are relative to Python's library folder
WEIGHTS = "floatlab/model/weights.npz"


def archives(work: Path) -> dict[str, bytes]:
    def read(folder: Path, paths: Iterable[Path]) -> Files:
        return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}

    def used(part: str) -> Files:
        folders = [work / language / part for language in LANGUAGES]
        return {name: data for f in folders for name, data in read(f, f.rglob("*")).items()}

    def unused(every: Files, shipped: Files) -> Files:
        return {
            name: data for name, data in every.items() if not {name, name + "c"} & shipped.keys()
        }

    stdlib, packages, installed = used("stdlib"), used("packages"), work / "packages"
    sources = read(work / "stdlib", (work / "stdlib").rglob("*.py"))
    # The reader's own code may use any part of NumPy, and only a QR code needs segno.
    spare = ("numpy", "param", "segno")
    modules = (path for name in spare for path in (installed / name).rglob("*.[ps][yo]"))
    useful = (p for p in modules if not {"tests", "f2py"} & set(p.relative_to(installed).parts))
    spare_stdlib, spare_packages = (
        unused(sources, stdlib),
        unused(read(installed, useful), packages),
    )
    packages["spare.txt"] = " ".join(
        sorted(map(module_name, spare_stdlib | spare_packages))
    ).encode()
    weights = {WEIGHTS: packages.pop(WEIGHTS)}
    return {
        "weights": archive({}, weights),
        "stdlib": archive(stdlib, {}),
        "packages": archive({}, packages),
        "spare": archive(spare_stdlib, spare_packages),
    }


def module_name(file: str) -> str:
    path = PurePosixPath(file)
    return ".".join([*path.parts[:-1], path.name.partition(".")[0]]).removesuffix(".__init__")


def archive(stdlib: Files, packages: Files) -> bytes:
    """One line of JSON with each file's size, then the files. Python's own unpackers are slow."""
    files = sorted((stdlib | {PACKAGES + name: data for name, data in packages.items()}).items())
    index = json.dumps([[name, len(data)] for name, data in files])
    return b"".join([index.encode(), b"\n", *(data for _name, data in files)])
