"""A chapter's Markdown, and the cards that its figures sit in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup

# A wheel carries site/ inside this package; a checkout has it at the top.
HERE = Path(__file__).parent
SITE = HERE / "site" if (HERE / "site").is_dir() else HERE.parents[2] / "site"

FIGURE = re.compile(r"<p>\{\{ ([a-z_ ]+) \}\}</p>")
TRY_LINK = re.compile(r'(<a href="#[^"]*") title=')  # its title names the figure to scroll to


@dataclass(frozen=True)
class Prose:
    """Markdown: a title, a one-paragraph summary, then text with `{{ figure names }}` lines."""

    title: str
    summary: str
    html: str

    @classmethod
    def of(cls, page: str, language: str = "en") -> "Prose":
        text = (SITE / language / f"{page}.md").read_text(encoding="utf-8")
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
