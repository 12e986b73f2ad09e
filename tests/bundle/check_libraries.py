"""Runs in Pyodide for test_libraries.py, and compares the site's archives with the wheels."""

import importlib
import io
import json
import marshal
import sys
import warnings
import zipfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

ROOT = Path("/shipped")


async def main():
    shipped, originals = {}, {}
    for path in Path("/work/archives").iterdir():
        shipped |= unpacked(path.read_bytes())
    for path in Path("/work/originals").iterdir():
        folder = "site-packages/" if path.suffix == ".whl" else ""
        with zipfile.ZipFile(path) as wheel:
            originals |= {folder + name: wheel.read(name) for name in wheel.namelist()}
    results = {
        "changed": [name for name in shipped if not is_faithful(name, shipped[name], originals)],
        "missing": [name for name in originals if not {name, name + "c"} & shipped.keys()],
        "imports": import_all(shipped),
    }
    Path("/work/results.json").write_text(json.dumps(results))


def unpacked(content):
    if not content.startswith(b"["):
        content = importlib.import_module("compression.zstd").decompress(content)
    stream = io.BytesIO(content)
    return {name: stream.read(size) for name, size in json.loads(stream.readline())}


def is_faithful(name, content, originals):
    if not name.endswith(".pyc"):
        return content == originals.get(name)
    source = originals.get(name.removesuffix("c"))
    return source is not None and marshal.loads(content[16:]) == compile(
        source, name, "exec", dont_inherit=True, optimize=2
    )


def import_all(shipped):
    """Return what importing each third-party module raises, or None."""
    for name, content in shipped.items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_bytes(content)
    sys.path[:3] = [str(ROOT), str(ROOT / "site-packages")]
    warnings.simplefilter("ignore")
    outcomes = {}
    for name in sorted(shipped):
        if name.startswith("site-packages/") and name.endswith((".pyc", ".so")):
            module = ".".join(name.partition(".")[0].split("/")[1:]).removesuffix(".__init__")
            if not module.startswith(("floatlab", "__pycache__")) and not module.endswith(
                "__main__"
            ):
                outcomes[module] = import_error(module)
    return outcomes


def import_error(module):
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            importlib.import_module(module)
    except ModuleNotFoundError as error:
        return {"needs": error.name}
    except Exception as error:
        return {"error": repr(error)}
    return None
