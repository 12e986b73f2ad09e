"""Prose, figures and the template, put together as the files of a site."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from floatlab.apps import CONTENTS, MODEL_PAGES
from floatlab.i18n import _

# A wheel carries site/ inside this package; a checkout has it at the top.
HERE = Path(__file__).parent
SITE = HERE / "site" if (HERE / "site").is_dir() else HERE.parents[2] / "site"
LANGUAGE = "en"

FIGURE = re.compile(r"<p>\{\{ ([a-z_ ]+) \}\}</p>")
TRY_LINK = re.compile(r'(<a href="#[^"]*") title=')  # its title names the figure to scroll to


@dataclass(frozen=True)
class Prose:
    """Markdown: a title, a one-paragraph summary, then text with `{{ figure names }}` lines."""

    title: str
    summary: str
    html: str

    @classmethod
    def of(cls, page: str) -> "Prose":
        text = (SITE / LANGUAGE / f"{page}.md").read_text(encoding="utf-8")
        title, summary, *_rest = text.split("\n\n")
        html = TRY_LINK.sub(r"\1 data-shows=", MarkdownIt().render(text))
        plain = Markup(MarkdownIt().renderInline(summary)).striptags()
        return cls(title.removeprefix("# "), plain, html)

    def with_figures(self, figures: Mapping[str, str]) -> Markup:
        def card(line: re.Match[str]) -> str:
            names = line[1].split()
            # A form each, so that two figures can have radio buttons for the same field.
            slots = (
                f'<form data-figure="{n}" autocomplete="off">{figures[n]}</form>' for n in names
            )
            return f'<figure id="{names[0]}">{"".join(slots)}</figure>'

        return Markup(FIGURE.sub(card, self.html))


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

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((SITE / "template.html").read_text(encoding="utf-8"))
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
