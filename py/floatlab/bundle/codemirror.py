"""CodeMirror as one ES module, bundled from its pinned npm packages."""

import hashlib
import shutil
import tarfile
import tempfile
from pathlib import Path

from floatlab.bundle.licences import licence_text
from floatlab.bundle.runtime import cache_folder, fetch_all, find_node, run
from floatlab.i18n import _

_PINS = Path(__file__).with_suffix(".toml")
_ENTRY = Path(__file__).parent / "inside" / "codemirror.mjs"
_OPTIONS = ["--bundle", "--minify", "--format=esm", "--log-level=error"]


def codemirror_script() -> bytes:
    """Return the bundle. Node and the network are needed only if it is not in the cache."""
    recipe = _PINS.read_bytes() + _ENTRY.read_bytes() + " ".join(_OPTIONS).encode()
    cached = cache_folder() / f"codemirror-{hashlib.sha256(recipe).hexdigest()[:16]}.js"
    if not cached.exists():
        node = find_node()
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
            modules = Path(folder, "node_modules")
            for pin, download in fetch_all(_PINS).items():
                _unpack(download, modules / pin.name)
            shutil.copy(_ENTRY, folder)
            esbuild = [node, str(modules / "esbuild-wasm/bin/esbuild"), _ENTRY.name, *_OPTIONS]
            run([*esbuild, "--outfile=bundle.js"], _("packing failed"), folder)
            Path(folder, "bundle.js").replace(cached)
    return cached.read_bytes()


def codemirror_licences() -> str:
    return licence_text(fetch_all(_PINS))


def _unpack(download: Path, folder: Path) -> None:
    """Extract an npm package, whose hash has been checked."""
    with tarfile.open(download) as tar:
        for member in tar:
            if content := tar.extractfile(member):
                path = folder / member.name.removeprefix("package/")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.read())
