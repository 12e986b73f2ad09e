"""Finds Chromium, or gets it, and serves a site under a sub-path. For tests and benchmarks."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from floatlab.bundle.folder import write_site
from floatlab.bundle.static import file_server, static_site
from fonts import pinned_fonts

NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
HOW = (
    "The browser tests need Chromium, and Playwright could not download it. Install it "
    "(apt-get install chromium, or brew install --cask chromium), or set FLOATLAB_CHROMIUM "
    "to its path."
)
# Any host but this machine fails to resolve, for pages and workers alike. NAME.test is this machine
# as a phone sees it: another origin, and not a secure one.
OFFLINE = ["--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def installed():
    return os.environ.get("FLOATLAB_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def launch():
    with sync_playwright() as playwright, pinned_fonts() as fonts:
        path = installed()
        if path is None and not Path(path := playwright.chromium.executable_path).exists():
            install = [sys.executable, "-m", "playwright", "install", "chromium"]
            if subprocess.run(install).returncode:
                raise RuntimeError(HOW)
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE, env=os.environ | fonts)


@contextmanager
def served_site():
    with tempfile.TemporaryDirectory() as folder, file_server(Path(folder), 0) as server:
        write_site(static_site(), Path(folder) / "some" / "path")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/some/path/"
        server.shutdown()
