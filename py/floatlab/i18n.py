"""Every label and computed sentence passes through here on its way to a reader."""

import gettext
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "中文"}
TAGS = {"en": "en", "zh": "zh-Hans"}  # for <html lang>
FULL_WIDTH_STOPS = tuple("。！？：；，）")  # each has its space built in


# Not the locale's language: a script that reads our messages should get the same ones everywhere.
_CHOSEN = os.environ.get("FLOATLAB_LANGUAGE", "").strip().lower()[:2]
_language = ContextVar("language", default=_CHOSEN if _CHOSEN in LANGUAGES else "en")


def current_language() -> str:
    return _language.get()


@contextmanager
def using_language(language: str) -> Iterator[None]:
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


@cache
def catalog(language: str) -> gettext.NullTranslations:
    folder = Path(__file__).parent / "locale"
    return gettext.translation("floatlab", folder, [language], fallback=True)


def _(message: str) -> str:
    return message and catalog(_language.get()).gettext(message)  # "" is the catalog's header


def ngettext(singular: str, plural: str, count: int) -> str:
    return catalog(_language.get()).ngettext(singular, plural, count)


def pgettext(context: str, message: str) -> str:
    return catalog(_language.get()).pgettext(context, message)


def for_later(message: str) -> str:
    """Marks a message that is defined on import. Pass it to `_` where it is shown."""
    return message


def retold(saved: str, *templates: str) -> str:
    """English text from a file, translated if it is a message, or one of `templates` filled in."""
    for template in templates:
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.{1,400})", re.escape(template))
        if found := re.fullmatch(pattern, saved):
            return _(template).format(**{k: retold(v) for k, v in found.groupdict().items()})
    return _(saved)


def listing(names: Iterable[str]) -> str:
    return pgettext("between names", ", ").join(names)


def clauses(parts: Iterable[str]) -> str:
    return pgettext("between clauses", "; ").join(parts)


def titled(title: object, text: object) -> str:
    return _("{title}: {text}").format(title=title, text=text)


def stopped(clause: object) -> str:
    """A clause, such as an error's message, as a sentence."""
    return _("{clause}.").format(clause=clause)


def spaced(sentence: str) -> str:
    """Ready for the next sentence to follow. It may end in closing tags."""
    text = re.sub(r"(</\w+>)+$", "", sentence[-100:])
    return sentence if text.endswith((*FULL_WIDTH_STOPS, " ")) else sentence + " "


def width(text: str) -> int:
    """In a terminal, where a Chinese character takes two columns."""
    return len(text) + sum(unicodedata.east_asian_width(c) in "WF" for c in text)


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))
