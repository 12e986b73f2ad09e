"""Every label and computed sentence passes through here on its way to a reader."""

import gettext
import os
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "简体中文"}


def catalog(language: str) -> gettext.NullTranslations:
    folder = Path(__file__).parent / "locale"
    return gettext.translation("floatlab", folder, [language], fallback=True)


# Not the locale's language: a script that reads our messages should get the same ones everywhere.
_catalog = catalog(os.environ.get("FLOATLAB_LANGUAGE", "en"))
_ = _catalog.gettext
ngettext = _catalog.ngettext
