"""Figures as one HTML document that holds its styles and scripts, and loads nothing."""

import base64
import hashlib

from markupsafe import Markup

from floatlab.apps.kit import assets
from floatlab.apps.kit.markup import join, tag
from floatlab.apps.kit.views import Views, names_in
from floatlab.i18n import TAGS, current_language

# Only the scripts with these hashes run. Bokeh compiles a figure's formatters, which needs eval.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'unsafe-eval' "
_STYLES = ("page.css", "figures.css", "plots.css")
_START = """
document.querySelectorAll("[data-snapshot]").forEach(showSnapshot);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => restyleAll(document));
new MutationObserver(() => restyleAll(document)).observe(document.documentElement, {
  attributeFilter: ["data-theme"],
});
watchPlots(document);
"""


def standalone_html(
    title: str, content: Markup, views: Views, styles: tuple[str, ...], script: str = ""
) -> str:
    """`styles` names more of the site's sheets. BokehJS is included only if there is a plot."""
    scripts = [("module", script)] if script else []
    if names_in(content):
        scripts += [("", assets.read("bokeh.js")), ("module", assets.read("plots.js") + _START)]
    # A browser hashes a script after it has made every line end a line feed.
    scripts = [(kind, text.replace("\r\n", "\n")) for kind, text in scripts]
    head = join(
        Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        Markup('<meta http-equiv="Content-Security-Policy" content="{}">').format(
            _POLICY + " ".join(_hash_source(text) for _kind, text in scripts)
        ),
        tag("title", title),
        tag("style", Markup("".join(map(assets.read, (*_STYLES, *styles))))),
    )
    body = tag(
        "body",
        Markup(views.with_snapshots(content)),
        (tag("script", Markup(text), type=kind or None) for kind, text in scripts),
        class_="report",
    )
    root = tag("html", tag("head", head), body, lang=TAGS[current_language()])
    page = f"<!doctype html>\n{root}\n"
    return page.encode(errors="backslashreplace").decode()  # a file's name need not be Unicode


def _hash_source(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
