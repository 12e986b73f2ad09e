"""Compiles the third-party modules with the Python that readers get, which only it can do."""

import marshal
from importlib.util import MAGIC_NUMBER
from pathlib import Path

_SOURCES, _COMPILED = Path("/work/sources"), Path("/libraries/python")


async def main() -> None:
    for path in _SOURCES.rglob("*.py"):
        name = str(path.relative_to(_SOURCES))
        compiled = bytecode(path.read_bytes(), name.removeprefix("site-packages/"), optimize=2)
        (_COMPILED / name).parent.mkdir(parents=True, exist_ok=True)
        (_COMPILED / f"{name}c").write_bytes(compiled)


def bytecode(source: bytes, filename: str, optimize: int) -> bytes:
    """Return the content of a .pyc file. `optimize=2` drops docstrings, as `python -OO` does."""
    code = compile(source, filename, "exec", dont_inherit=True, optimize=optimize)
    unchecked = (1).to_bytes(4, "little") + bytes(8)  # PEP 552: never compared with a source
    return MAGIC_NUMBER + unchecked + marshal.dumps(code)
