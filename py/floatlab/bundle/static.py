"""The static site: built, written to a folder, or served."""

import errno
import json
import os
import socket
import tempfile
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler
from io import BytesIO
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import BinaryIO

from floatlab.apps.kit.assets import SITE
from floatlab.bundle.browser import browser_files
from floatlab.bundle.codemirror import codemirror_licences, codemirror_script
from floatlab.bundle.folder import write_site
from floatlab.bundle.network import LOOPBACK, addresses
from floatlab.bundle.offline import with_service_worker
from floatlab.bundle.pages import site_files
from floatlab.errors import SetupError
from floatlab.i18n import _


def static_site() -> dict[str, bytes]:
    runtime = browser_files()
    figures, licences = json.loads(runtime.pop("figures.json")), runtime.pop("licenses.txt")
    runtime["codemirror.js"] = codemirror_script()
    licences += b"\n" + codemirror_licences().encode()
    book = with_service_worker(site_files(figures, runtime) | {"licenses.txt": licences})
    return book | {"404.html": (SITE / "root/404.html").read_bytes()}  # no part of the offline copy


class QuietHandler(SimpleHTTPRequestHandler):
    # Windows can have another type for .js in its registry.
    extensions_map = {".js": "text/javascript", ".txt": "text/plain; charset=utf-8"}  # noqa: RUF012
    timeout = 120  # seconds, so that a phone that has left the room gives its thread back

    def handle(self) -> None:
        with suppress(ConnectionError):  # the reader left the page during a download
            super().handle()

    def send_head(self) -> BytesIO | BinaryIO | None:
        """Only files and pages: no listing of a folder, and not the manifest."""
        path = Path(self.translate_path(self.path))
        exists = any(map(os.path.isfile, (path, path / "index.html")))
        if not exists or path.name.startswith("."):
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
        return super().send_head()

    def send_response(self, code: int, message: str | None = None) -> None:
        super().send_response(code, message)
        named_by_content = code == HTTPStatus.OK and "/static/" in self.path
        self.send_header("Cache-Control", "max-age=31536000" if named_by_content else "no-cache")

    def log_message(self, format: str, *args: object) -> None:
        pass


class FileServer(ThreadingTCPServer):
    """Not an `HTTPServer`, which asks the network for its own name before it starts."""

    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # on Windows it would take a port that is in use
    request_queue_size = 512  # a class opens the link at once, with six connections each

    def __init__(self, folder: Path, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), partial(QuietHandler, directory=str(folder)))
        self.host, self.server_port = self.socket.getsockname()[:2]


def file_server(folder: Path, port: int, host: str = LOOPBACK) -> FileServer:
    try:
        return FileServer(folder, host, port)
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, errno.EACCES):
            message = _("cannot use port {port} ({reason}): choose another with --port")
        else:
            message = _("cannot serve on {host} ({reason}): --host alone uses every address")
        raise SetupError(message.format(host=host, port=port, reason=error.strerror)) from None


def announce(port: int, host: str = LOOPBACK) -> None:
    first, *others = addresses(host, port)
    lines = [_("floatlab is at {address} (Ctrl-C stops it)").format(address=first)]
    lines += [_("and at {address}").format(address=address) for address in others]
    print(*lines, sep="\n", flush=True)


def serve(port: int, host: str = LOOPBACK) -> None:
    with tempfile.TemporaryDirectory() as folder, file_server(Path(folder), port, host) as server:
        write_site(static_site(), Path(folder))
        announce(server.server_port, server.host)
        server.serve_forever()
