"""The build compresses its large files itself, so that a host does not have to."""

import gzip
import hashlib
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from floatlab.bundle.libraries import write_file
from floatlab.bundle.runtime import cache_folder, run_in_pyodide, trim_cache

_CACHED_FILES = 100  # those of a few builds


def gzipped(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return each file as NAME.bin, which site/js/download.js checks and unpacks."""
    with ThreadPoolExecutor() as pool:
        contents = pool.map(lambda content: gzip.compress(content, 6, mtime=0), files.values())
        return {f"{name}.bin": content for name, content in zip(files, contents, strict=True)}


def zstd_compressed(files: Mapping[str, bytes], libraries: Path) -> dict[str, bytes]:
    """Return each file in Zstandard, which Python unpacks faster than gzip, at 3/4 of the size.

    Compressing is slow, so the results are cached by content.
    """
    cached = {
        name: cache_folder() / f"zstd-{hashlib.sha256(content).hexdigest()[:32]}"
        for name, content in files.items()
    }
    if missing := [name for name in files if not cached[name].exists()]:
        with tempfile.TemporaryDirectory(dir=cache_folder()) as folder:
            for name in missing:
                write_file(Path(folder, "plain", cached[name].name), files[name])
            run_in_pyodide(libraries, Path(folder), "zstandard")
            for path in Path(folder, "compressed").iterdir():
                path.replace(cache_folder() / path.name)
    for path in cached.values():
        path.touch()
    trim_cache("zstd-*", _CACHED_FILES)
    return {name: path.read_bytes() for name, path in cached.items()}
