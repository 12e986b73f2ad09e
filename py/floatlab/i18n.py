"""Every label and computed sentence passes through here on its way to a reader."""

import gettext
from pathlib import Path

_catalog = gettext.translation("floatlab", Path(__file__).parent / "locale", fallback=True)
_ = _catalog.gettext
ngettext = _catalog.ngettext
