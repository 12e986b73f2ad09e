"""Drives the Firefox that is installed. Playwright can drive only a patched one of its own."""

import os
import shutil
import socket
import tempfile
from contextlib import contextmanager

from marionette_driver.marionette import Marionette

HOW = (
    "The browser tests need Firefox. Install it (apt-get install firefox-esr, or brew install "
    "--cask firefox), or set FLOATLAB_FIREFOX to its path."
)
OFFLINE = {"network.dns.disabled": True}  # the site is asked for by number


@contextmanager
def launch():
    found = (shutil.which(name) for name in ("firefox-esr", "firefox"))
    path = os.environ.get("FLOATLAB_FIREFOX") or next(filter(None, found), None)
    if path is None:
        raise RuntimeError(HOW)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        firefox = Marionette(
            bin=path,
            port=port,
            headless=True,
            prefs=OFFLINE,
            workspace=folder,
            gecko_log=folder,  # not os.devnull: Marionette deletes the file that it is given
        )
        try:
            firefox.start_session()
            yield firefox
        finally:
            firefox.cleanup()
