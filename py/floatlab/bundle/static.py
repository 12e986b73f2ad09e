"""The static site: built, written to a folder, or served on loopback."""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from floatlab.bundle.browser import browser_files
from floatlab.bundle.pages import site_files
from floatlab.errors import InputError, SetupError
from floatlab.i18n import _

LOOPBACK = "127.0.0.1"
MANIFEST = ".floatlab-manifest.json"  # the hash of each file that the last build wrote


def static_site() -> dict[str, bytes]:
    runtime = browser_files()
    figures, licences = json.loads(runtime.pop("figures.json")), runtime.pop("licenses.txt")
    return site_files(figures, runtime) | {"licenses.txt": licences}


def write_site(files: Mapping[str, bytes], folder: Path) -> None:
    """Replaces or removes a file only if an earlier build wrote it, and it is unchanged since."""
    manifest, before = folder / MANIFEST, {}
    with suppress(FileNotFoundError, ValueError, TypeError):  # with no record, no file is ours
        before = dict(json.loads(manifest.read_bytes()))
    now = {name: digest(content) for name, content in files.items()}

    def is_ours(name: str) -> bool:
        path = folder / name
        inside = folder.resolve() in path.resolve().parents
        return (
            inside
            and path.is_file()
            and digest(path.read_bytes()) in (before.get(name), now.get(name))
        )

    for name in files:
        if os.path.lexists(folder / name) and not is_ours(name):
            message = _("{path} is not as a floatlab build wrote it: move it, or build elsewhere")
            raise InputError(message.format(path=folder / name))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for name in filter(is_ours, before.keys() - now.keys()):
        (folder / name).unlink()
        with suppress(OSError):  # it still holds other files
            (folder / name).parent.rmdir()
    manifest.write_text(json.dumps(now, indent=1), encoding="utf-8")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class QuietHandler(SimpleHTTPRequestHandler):
    # Windows can have another type for .js in its registry.
    extensions_map = {".js": "text/javascript", ".txt": "text/plain; charset=utf-8"}  # noqa: RUF012

    def handle(self) -> None:
        with suppress(ConnectionError):  # the reader left the page during a download
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass


def file_server(folder: Path, port: int) -> ThreadingHTTPServer:
    try:
        return ThreadingHTTPServer((LOOPBACK, port), partial(QuietHandler, directory=str(folder)))
    except OSError as error:
        message = _("cannot use port {port} ({reason}): choose another with --port")
        raise SetupError(message.format(port=port, reason=error.strerror)) from None


def announce(port: int) -> None:
    print(
        _("floatlab is at {address} (Ctrl-C stops it)").format(
            address=f"http://{LOOPBACK}:{port}/"
        ),
        flush=True,
    )


def serve(port: int) -> None:
    with tempfile.TemporaryDirectory() as folder, file_server(Path(folder), port) as server:
        write_site(static_site(), Path(folder))
        announce(server.server_port)
        server.serve_forever()
