"""HTML from Python. Whatever is not already `Markup` is escaped, so users' text stays text."""

import base64
import html
import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from os.path import commonprefix

from markupsafe import Markup

from floatlab.floats.text import brief, compact, in_full, show
from floatlab.i18n import _, spaced

VOID = {"input", "br", "img"}
RUNNING_TEXT = {"p", "li", "dd", "td"}
# Not inside a tag, nor in an element that takes only plain text.
NEGATIVE_EXPONENT = re.compile(r"(?<!<nobr>)\de-\d+(?![^<]*(>|</(text|textarea|option|title)>))")


def join(*children: object) -> Markup:
    """Children may be nested in lists and generators; None and False stand for nothing."""
    return Markup(flatten(children))


def flatten(child: object) -> str:
    if isinstance(child, str):
        return child if isinstance(child, Markup) else html.escape(child)
    if isinstance(child, Iterable):
        return "".join(map(flatten, child))
    return "" if child is None or child is False else html.escape(str(child))


def tag(element: str, /, *children: object, **attributes: object) -> Markup:
    """`class_="x"` gives class="x", and `aria_label` gives aria-label."""
    opening = element + "".join(
        f' {name.rstrip("_").replace("_", "-")}="{"" if value is True else flatten(str(value))}"'
        for name, value in attributes.items()
        if value is not None and value is not False
    )
    content = unbroken(flatten(children)) if element in RUNNING_TEXT else flatten(children)
    return Markup(f"<{opening}>" if element in VOID else f"<{opening}>{content}</{element}>")


def unbroken(markup: str) -> str:
    """A browser takes the minus in 1e-7 for a hyphen, and would break the line after it."""
    return NEGATIVE_EXPONENT.sub(r"<nobr>\g<0></nobr>", markup)


def say(template: str, **parts: object) -> Markup:
    """A translated sentence, whose parts may be markup."""
    return Markup.escape(template).format(**parts)


def in_a_row(*parts: object) -> Markup:
    return Markup("".join(spaced(flatten(part)) for part in parts if part))


def sentence(*parts: object) -> Markup:
    """What happened, and why. `site/js/announce.js` reads it out when it changes."""
    return tag("p", in_a_row(*parts), class_="says")


def unseen(lines: Iterable[object]) -> Markup:
    """What a picture shows, for a screen reader."""
    items = [tag("li", line) for line in lines]
    return join(items and tag("ul", items, class_="unseen"))


def code_block(code: object, kind: str | None = None) -> Markup:
    """It may scroll, so the keyboard can reach it."""
    return tag("pre", tag("code", code), class_=kind, tabindex=0)


def note(*parts: object) -> Markup:
    return tag("p", in_a_row(*parts), class_="note")


def tinted(text: object, colour: str, series: str | None = None) -> Markup:
    """The pointer on it lights up `series` in the plots of its card."""
    return tag("b", text, class_=f"tint {colour}", data_series=series)


def badge(good: bool, text: str) -> Markup:
    return tag("span", "✓ " if good else "✗ ", text, class_=f"badge {'good' if good else 'bad'}")


def number(value: float | Fraction, against: float | None = None) -> Markup:
    """In full, with the digits that differ from `against` marked."""
    text = exactly(value) if isinstance(value, Fraction) else grouped(value)
    if against is not None and text != grouped(against):
        same = len(commonprefix([text, grouped(against)]))  # noqa: RUF071
        return tag("span", text[:same], text[same:] and tag("mark", text[same:]), class_="number")
    return tag("span", text, class_="number")


def grouped(value: float) -> str:
    return minus(
        f"{float(value):,}".removesuffix(".0") if 1e4 <= abs(value) < 1e16 else show(value)
    )


def exactly(value: Fraction) -> str:
    """All the digits if they are few; if not, as many as float64 has."""
    if abs(value) < 1e300 and float(value) == value:
        return grouped(float(value))
    text = in_full(value)
    is_whole = len(text) <= 20 and Fraction(text) == value  # the digits of 1/3 never end
    return minus(text) if is_whole else about(value, 18)


def about(value: float | Fraction, digits: int = 3) -> str:
    """A short form, marked with ≈ unless it is exact."""
    if isinstance(value, float) and not math.isfinite(value):
        return minus(show(value))
    if abs(value) < 10 ** min(max(digits + 2, 5), 15) and value == int(value):
        return grouped(int(value))
    text = brief(value, digits)
    return (
        minus(text) if Fraction(text) == value else ("≈\u202f" if value < 0 else "≈") + minus(text)
    )


def minus(text: str) -> str:
    return "−" + text[1:] if text.startswith("-") else text


def table(
    head: Sequence[object],
    rows: Iterable[Sequence[object]],
    kind: str = "",
    names: Sequence[str] = (),
) -> Markup:
    """Each row starts with its heading. On a phone, cells show their column's name."""
    names = names or [Markup(flatten(name)).striptags() for name in head]
    body = (
        tag(
            "tr",
            tag("th", row[0], scope="row"),
            (
                tag("td", cell, data_column=name)
                for name, cell in zip(names[1:], row[1:], strict=True)
            ),
        )
        for row in rows
    )
    heading = tag("thead", tag("tr", (tag("th", name, scope="col") for name in head)))
    return tag("table", heading, tag("tbody", body), class_=kind)


def fold(summary: object, *children: object, kind: str = "more") -> Markup:
    return tag("details", tag("summary", summary), tag("div", children), class_=kind)


def copyable(code: str, kind: str = "", scrolls: bool = False) -> Markup:
    button = tag("button", _("Copy"), type="button", data_copy=_("Copied"))
    block = code_block(code, kind) if scrolls else tag("pre", tag("code", code), class_=kind)
    return tag("div", block, button, class_="copyable")


def download(label: str, filename: str, content: str | bytes) -> Markup:
    """A button that saves the content as a file."""
    data = content.encode() if isinstance(content, str) else content
    address = f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"
    return tag("a", label, href=address, download=filename, class_="as-button")


def snippet(*lines: str) -> Markup:
    """The library code behind a figure, which has one at most. `snippets.py` makes it run."""
    return fold(_("The code"), copyable("\n".join(lines), "python"), kind="code")


def literal(value: float) -> str:
    """A float as Python source."""
    if not math.isfinite(value):
        return f'float("{value}")'
    return "-0.0" if show(value) == "-0" else compact(value)
