"""A chapter's Markdown, the cards that its figures sit in, and its demonstrations."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from floatlab.apps.kit.assets import SITE
from floatlab.apps.kit.markup import unbroken

FIGURE = re.compile(r"<p>\{\{ ([a-z_ ]+) \}\}</p>")
TRY_LINK = re.compile(r'(<a href="#[^"]*") title=')  # its title names the figure to scroll to


def site_template(name: str) -> jinja2.Template:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(SITE), autoescape=True, trim_blocks=True, lstrip_blocks=True
    ).get_template(name)


@dataclass(frozen=True)
class Demo:
    """One slide of the projector view: `## A question`, then lines such as `- show: `trees``."""

    question: Markup
    show: str  # figures of one card
    link: str = ""  # the state
    hide: str = ""  # a selector of what gives the answer away, besides the computed sentences
    omit: str = ""  # a selector of what the slide can do without
    cover: str = ""  # the names of the plots' layers that give it away
    press: str = ""  # a selector of the control that the reveal clicks

    @classmethod
    def read(cls, section: str) -> "Demo":
        question, *lines = filter(None, section.splitlines())
        settings = (line.removeprefix("- ").split(": ", 1) for line in lines)
        return cls(
            Markup(MarkdownIt().renderInline(question)),
            **{name: value.strip("`") for name, value in settings},
        )


def demos_of(page: str, language: str) -> list[Demo]:
    text = (SITE / language / "demos" / f"{page}.md").read_text(encoding="utf-8")
    return [Demo.read(section) for section in re.split(r"(?m)^## ", text)[1:]]


@dataclass(frozen=True)
class Prose:
    """Markdown: a title, a one-paragraph summary, then text with `{{ figure names }}` lines."""

    title: str
    summary: str
    html: str
    demos: list[Demo]

    @classmethod
    def of(cls, page: str, language: str = "en") -> "Prose":
        text = (SITE / language / f"{page}.md").read_text(encoding="utf-8")
        title, summary, *_rest = text.split("\n\n")
        html = TRY_LINK.sub(r"\1 data-shows=", unbroken(MarkdownIt().render(text)))
        plain = Markup(MarkdownIt().renderInline(summary)).striptags()
        return cls(title.removeprefix("# "), plain, html, demos_of(page, language))

    def with_figures(self, figures: Mapping[str, str]) -> Markup:
        def card(line: re.Match[str]) -> str:
            names = line[1].split()
            # A form each, so that two figures can have radio buttons for the same field.
            slots = (
                f'<form data-figure="{n}" autocomplete="off">{figures[n]}</form>' for n in names
            )
            return f'<figure id="{names[0]}">{"".join(slots)}</figure>'

        return Markup(FIGURE.sub(card, self.html))
