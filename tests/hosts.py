"""Real `panel serve` and JupyterLab processes, on loopback, for the tests of `floatlab.app`."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Puts the stand-in for CuPy in place, in the process that shows the app.
STAND_IN = """
import sys, pathlib, tempfile
if "strict_cupy" not in sys.modules:
    import cupy, strict_cupy
    kernels = pathlib.Path(tempfile.mkdtemp(prefix="kernels", dir="."))
    sys.modules["cupy"] = strict_cupy.build(cupy, kernels.resolve())
"""


@contextmanager
def running(folder, *arguments, **variables):
    """Runs a server's module in `folder`, and gives its address. "{port}" is filled in."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    paths = os.pathsep.join(map(str, (ROOT / "py", ROOT / "tests")))
    command = [sys.executable, "-m", *(word.format(port=port) for word in arguments)]
    with (folder / "log").open("w") as log:
        environment = os.environ | {"PYTHONPATH": paths} | variables
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 180
        while not _is_listening(port):
            assert process.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/"
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()


def _is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def panel_serve(folder, scripts):
    for name, code in scripts.items():
        (folder / f"{name}.py").write_text(code, encoding="utf-8")
    options = ["--address=127.0.0.1", "--port={port}", "--allow-websocket-origin=127.0.0.1:{port}"]
    return running(folder, "panel", "serve", *(f"{name}.py" for name in scripts), *options)


@contextmanager
def jupyter_lab(folder, cells):
    """Gives the server's address, and the path that opens a notebook of these cells."""
    empty = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "cells": [empty | {"source": cell} for cell in cells],
    }
    (folder / "lab.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    token = secrets.token_hex(16)
    own_folders = {
        name: str(folder / name.lower())
        for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    }
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port={port}"),
        "--expose-app-in-browser",
        # Otherwise the server would ask the internet for news, updates and extensions.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with running(folder, "jupyterlab", *options, JUPYTER_TOKEN=token, **own_folders) as address:
        yield address, f"lab/tree/lab.ipynb?token={token}"
