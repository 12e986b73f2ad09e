"""One Panel app per page. `floatlab.apps.NAME.PAGE` goes with `site/LANGUAGE/NAME.md`."""

import importlib
from typing import TYPE_CHECKING

from floatlab.i18n import _

if TYPE_CHECKING:
    from floatlab.apps.kit.page import Page

CONTENTS = {
    "order": _("Numbers"),
    "bits": _("Numbers"),
    "tolerance": _("Numbers"),
    "hardware": _("Numbers"),
    "mutants": _("Tests"),
    "flips": _("Tests"),
    "oracles": _("Tests"),
    "sampling": _("Measurements"),
    "timing": _("Measurements"),
    "scoring": _("Measurements"),
    "compare": _("Workbench"),
}
PAGES = ("home", *CONTENTS)
MODEL_PAGES = ("mutants", "flips", "oracles")  # only these download the weights


def page_class(name: str) -> type["Page"]:
    page: type[Page] = importlib.import_module(f"floatlab.apps.{name}").PAGE
    return page
