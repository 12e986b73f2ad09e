"""Compresses each file in /work/plain into /work/compressed. Hosts before Python 3.14 cannot."""

import importlib
from pathlib import Path


async def main() -> None:
    zstd = importlib.import_module("compression.zstd")
    Path("/work/compressed").mkdir()
    for path in Path("/work/plain").iterdir():
        Path("/work/compressed", path.name).write_bytes(zstd.compress(path.read_bytes(), level=19))
