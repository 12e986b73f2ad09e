"""The site's scripts and style sheets, for Python: from disk, or in the browser from the site."""

import importlib
import re
import sys
from importlib.util import find_spec
from pathlib import Path

# A wheel carries site/ inside the package; a checkout has it at the top.
_PACKAGE = Path(__file__).parents[2]
_IN_WHEEL = _PACKAGE / "bundle" / "site"
SITE = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parents[1] / "site"

# Bokeh's and Panel's JavaScript, in loading order, by their paths in the two wheels.
SCRIPTS = {
    "bokeh.js": "bokeh/server/static/js/bokeh.min.js",
    "bokeh-widgets.js": "bokeh/server/static/js/bokeh-widgets.min.js",
    "bokeh-tables.js": "bokeh/server/static/js/bokeh-tables.min.js",
    "panel.js": "panel/dist/panel.min.js",
}
# What Panel's components ask its CDN for, without a third party's files. The site has these too.
PANEL_STYLES = re.compile(r"panel/([\d.]+/)?(dist/)?(css|assets|bundled/theme)/")

already_read: dict[str, str] = {}  # in the browser; a build is out of date once one of them changes


def read(name: str) -> str:
    """Return the text of one of `SCRIPTS`, or of a file in site/js or site/css, by name."""
    if sys.platform != "emscripten":
        path = _installed_path(SCRIPTS[name]) if name in SCRIPTS else site_paths()[name]
        return path.read_bytes().decode()
    if name not in already_read:
        # site/js/worker.js provides this module, and bundle/inside/run.mjs does in the build.
        content = importlib.import_module("static_files").read(name, name in SCRIPTS)
        already_read[name] = content.to_bytes().decode()
    return already_read[name]


def site_paths() -> dict[str, Path]:
    """Return the site's own scripts and style sheets, by name."""
    return {path.name: path for path in sorted([*SITE.glob("js/*.js"), *SITE.glob("css/*.css")])}


def _installed_path(path: str) -> Path:
    package, _slash, rest = path.partition("/")
    spec = find_spec(package)  # without importing it
    assert spec
    assert spec.origin
    return Path(spec.origin).parent / rest
