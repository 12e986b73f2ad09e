"""A page's answers to its presets, worked out by the build, for use until Python arrives."""

from html.parser import HTMLParser
from typing import Any

from floatlab.apps.kit.page import Page


def answers(page_class: type[Page]) -> dict[str, Any]:
    """By link: the figures that presets change, as places in `markup`, and where a click leads."""

    def opened(link: str, *events: tuple[str, str]) -> Page:
        page = page_class()
        page.receive([("link", link), *events])
        return page

    if not page_class.previewed:
        return {"markup": [], "states": {}}
    default = opened("").prerender()
    clicks, links = radio_buttons("".join(default.values())), [""]
    for name in page_class.previewed:
        links += [
            opened(link, click).state.link for link in links for click in clicks if click[0] == name
        ]
    drawn = {link: opened(link).prerender() for link in dict.fromkeys(links)}
    changing = [name for name in default if any(default[name] != f[name] for f in drawn.values())]
    markup = list(dict.fromkeys(figures[name] for name in changing for figures in drawn.values()))

    def state(link: str) -> dict[str, Any]:
        leads = {
            "=".join(c): opened(link, c).state.link for c in clicks if c[0] in page_class.previewed
        }
        return {
            "figures": {name: markup.index(drawn[link][name]) for name in changing},
            "clicks": {click: target for click, target in leads.items() if target in drawn},
        }

    return {"markup": markup, "states": {link: state(link) for link in drawn}}


def radio_buttons(markup: str) -> list[tuple[str, str]]:
    found = []

    class Finder(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, Any]]) -> None:
            if ("type", "radio") in attrs:
                found.append((dict(attrs)["name"], dict(attrs)["value"]))

    Finder().feed(markup)
    return list(dict.fromkeys(found))
