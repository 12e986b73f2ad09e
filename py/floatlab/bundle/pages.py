"""Prose, figures and the template, put together as the files of a site."""

import hashlib
from collections.abc import Mapping

from floatlab.apps import CONTENTS, MODEL_PAGES
from floatlab.apps.kit.assets import SCRIPTS, SITE
from floatlab.apps.kit.prose import Prose, site_template
from floatlab.i18n import LANGUAGES, TAGS, catalog

Figures = Mapping[str, str]


def site_files(
    figures: Mapping[str, Mapping[str, Figures]],
    runtime: Mapping[str, bytes],
    device: str | None = None,
) -> dict[str, bytes]:
    """By path, from figures by language and page.

    With a `device`, the pages connect to the local server, which has one language, at its root.
    """
    paths = [*SITE.glob("js/*.js"), *SITE.glob("css/*.css"), SITE / "icon.svg"]
    own = {path.name: path.read_bytes() for path in sorted(paths)}
    assets = {**own, **runtime}
    # Named by content, so that no browser mixes files of two builds.
    static = f"static/{hashlib.sha256(b''.join(assets.values())).hexdigest()[:12]}/"
    files = {static + name: content for name, content in assets.items()}
    template = site_template("template.html")
    parts = {part: [n for n in CONTENTS if CONTENTS[n] == part] for part in CONTENTS.values()}
    following = dict(zip(CONTENTS, list(CONTENTS)[1:], strict=False))

    def folder(language: str, name: str) -> str:
        home = "" if device or language == "en" else f"{language}/"
        return home if name == "home" else f"{home}{name}/"

    for language, pages in figures.items():
        chapters = {name: Prose.of(name, language) for name in CONTENTS}
        for name, drawn in pages.items():
            top, prose = "../" * folder(language, name).count("/"), Prose.of(name, language)
            previews = f"previews-{language}-{name}.bin"
            config = {
                "page": name,
                "language": language,
                "static": static,
                "scripts": list(SCRIPTS) if device else None,
                "sizes": {
                    n: len(runtime[n]) for n in runtime if n.endswith(".bin") and "-" not in n
                },
                "archives": ["packages.bin", *["weights.bin"] * (name in MODEL_PAGES)],
                "previews": previews if previews in runtime else None,
            }
            translations = [
                {"name": LANGUAGES[other], "tag": TAGS[other], "href": top + folder(other, name)}
                for other in figures
                if other != language
            ]
            files[folder(language, name) + "index.html"] = template.render(
                _=catalog(language).gettext,
                language=language,
                language_tag=TAGS[language],
                translations=translations,
                name=name,
                prose=prose,
                body=prose.with_figures(drawn),
                top=top,
                root="" if name == "home" else "../",
                static=top + static,
                chapters=chapters,
                parts=parts,
                following=following.get(name),
                device=device,
                own_style=f"{name}.css" in own,
                config=config,
            ).encode()
    return files
