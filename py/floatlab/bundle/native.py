"""The same apps on a native Panel server, computing on the CPU or the GPU. Loopback only.

A page sends this server the text of fields, and nothing that it sends is run as code.
"""

import asyncio
import sys
import tempfile
from pathlib import Path
from typing import Any

from bokeh.application import Application
from bokeh.application.handlers import FunctionHandler
from bokeh.document import Document
from bokeh.util.token import generate_jwt_token, generate_session_id
from panel.io.server import get_server
from tornado.web import RedirectHandler, RequestHandler, StaticFileHandler

from floatlab.apps import CONTENTS, PAGES, page_class
from floatlab.apps.kit import assets, uploads
from floatlab.apps.kit.session import Session
from floatlab.bundle.codemirror import codemirror_script
from floatlab.bundle.compression import gzipped
from floatlab.bundle.folder import write_site
from floatlab.bundle.network import LOOPBACK
from floatlab.bundle.pages import site_files
from floatlab.bundle.static import announce, file_server
from floatlab.errors import SetupError
from floatlab.floats.arrays import Namespace
from floatlab.floats.text import MAX_CHARACTERS
from floatlab.i18n import _, current_language

CHAPTER = "|".join(CONTENTS)


class TokenHandler(RequestHandler):
    """A page asks for a token, and opens its session with it."""

    def get(self) -> None:
        request: dict[str, Any] = {"headers": {}, "cookies": {}, "arguments": {}}
        self.set_header("Cache-Control", "no-store")
        self.set_header("Content-Type", "text/plain")
        self.write(generate_jwt_token(generate_session_id(), extra_payload=request))


class UploadHandler(RequestHandler):
    """PUT, because a browser lets no other site send one here."""

    def put(self, name: str) -> None:
        (uploads.folder / name).write_bytes(self.request.body)


class CodeMirrorHandler(RequestHandler):
    """Bundles CodeMirror when a page first needs it, so the server starts without Node."""

    async def get(self) -> None:
        try:
            script = await asyncio.to_thread(codemirror_script)
        except SetupError as error:
            print(_("The editor stays a plain box: {reason}").format(reason=error), file=sys.stderr)
            self.send_error(404)
        else:
            self.set_header("Content-Type", "text/javascript")
            self.write(script)


def serve(port: int, xp: Namespace, device: str) -> None:
    with file_server(Path(), port) as probe:  # fails now if the port is taken; resolves port 0
        port = probe.server_port
    scripts = gzipped({name: assets.read(name).encode() for name in assets.SCRIPTS})

    def app(name: str) -> Application:
        def open_session(document: Document) -> None:
            page = page_class(name)(xp)
            page.scheduler.assume_prerendered()
            Session(page, document, document.add_next_tick_callback)
            document.on_session_destroyed(lambda context: page.close())

        return Application(FunctionHandler(open_session))

    class PageHandler(RequestHandler):
        """A page is rendered when it is asked for, so the server starts at once."""

        def get(self, name: str = "home") -> None:
            files = site_files(
                {current_language(): {name: page_class(name)(xp).prerender()}}, scripts, device
            )
            self.write(next(files[path] for path in files if path.endswith("index.html")))

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as inbox:
        uploads.folder = Path(inbox)
        write_site(site_files({}, scripts, device), Path(folder))
        site = {"path": folder}
        server = get_server(
            {f"live/{name}": app(name) for name in PAGES},
            port=port,
            address=LOOPBACK,
            websocket_origin=[f"{LOOPBACK}:{port}", f"localhost:{port}"],
            websocket_max_message_size=4 * MAX_CHARACTERS,
            http_server_kwargs={"max_buffer_size": uploads.MOST_BYTES + 2**16},
            location=False,
            use_index=False,
            extra_patterns=[
                ("/", PageHandler),
                (f"/({CHAPTER})/(?:index.html)?", PageHandler),
                (f"/({CHAPTER})", RedirectHandler, {"url": "/{0}/"}),
                (r"/static/\w+/codemirror\.js", CodeMirrorHandler),
                ("/token", TokenHandler),
                ("/upload/([0-9]{4,40})", UploadHandler),
                ("/(?!live/)(.*)", StaticFileHandler, site),
            ],
        )
        server.start()
        announce(port)
        server.io_loop.start()
