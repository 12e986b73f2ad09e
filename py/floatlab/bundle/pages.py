"""Prose, figures and the template, put together as the files of a site."""

import hashlib
from collections.abc import Mapping

import jinja2

from floatlab.apps import CONTENTS, MODEL_PAGES
from floatlab.bundle.prose import SITE, Prose
from floatlab.i18n import _

LANGUAGE = "en"


def site_files(
    figures: Mapping[str, Mapping[str, str]],
    runtime: Mapping[str, bytes],
    device: str | None = None,
) -> dict[str, bytes]:
    """By path. With a `device`, the pages connect to the local server and not to a worker."""
    own = {
        p.name: p.read_bytes()
        for p in sorted(SITE.iterdir())
        if p.suffix in (".js", ".css", ".svg")
    }
    assets = {**own, **runtime}
    # Named by content, so that no browser mixes files of two builds.
    static = f"static/{hashlib.sha256(b''.join(assets.values())).hexdigest()[:12]}/"
    files = {static + name: content for name, content in assets.items()}
    scripts = [name for name in runtime if name.startswith(("bokeh", "panel"))]

    def downloads(*names: str) -> list[tuple[str, int]] | None:
        return None if device else [(f"{name}.bin", len(runtime[f"{name}.bin"])) for name in names]

    template = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SITE), autoescape=True, trim_blocks=True, lstrip_blocks=True
    ).get_template("template.html")
    chapters = {name: Prose.of(name) for name in CONTENTS}
    parts = {part: [n for n in CONTENTS if CONTENTS[n] == part] for part in CONTENTS.values()}
    following = dict(zip(CONTENTS, list(CONTENTS)[1:], strict=False))
    for name, drawn in figures.items():
        weights = ["weights"] if name in MODEL_PAGES else []
        config = {
            "page": name,
            "scripts": scripts,
            "files": downloads("wasm", "stdlib", "packages", *weights),
            "sandbox": downloads("wasm", "sandbox-stdlib", "packages", "sandbox", *weights),
        }
        prose, root = Prose.of(name), "" if name == "home" else "../"
        files["index.html" if name == "home" else f"{name}/index.html"] = template.render(
            _=_,
            language=LANGUAGE,
            name=name,
            prose=prose,
            body=prose.with_figures(drawn),
            root=root,
            static=root + static,
            chapters=chapters,
            parts=parts,
            following=following.get(name),
            device=device,
            own_style=f"{name}.css" in own,
            config=config,
        ).encode()
    return files
