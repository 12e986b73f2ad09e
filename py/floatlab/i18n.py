"""Every label and computed sentence passes through here on its way to a reader."""

import gettext
import os
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "中文"}


def catalog(language: str) -> gettext.NullTranslations:
    folder = Path(__file__).parent / "locale"
    return gettext.translation("floatlab", folder, [language], fallback=True)


# Not the locale's language: a script that reads our messages should get the same ones everywhere.
CHOSEN = os.environ.get("FLOATLAB_LANGUAGE", "").strip().lower()[:2]
LANGUAGE = CHOSEN if CHOSEN in LANGUAGES else "en"
_catalog = catalog(LANGUAGE)
_ = _catalog.gettext
ngettext = _catalog.ngettext


def for_later(message: str) -> str:
    """Puts a message in the catalog, for a reader whose language is not known yet."""
    return message
