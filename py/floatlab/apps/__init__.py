"""One Panel app per page. `floatlab.apps.NAME.page.PAGE` goes with `site/LANGUAGE/NAME.md`."""

import importlib
from typing import TYPE_CHECKING

from floatlab.i18n import for_later

if TYPE_CHECKING:
    from floatlab.apps.kit.page import Page

CONTENTS = {
    "order": for_later("Numbers"),
    "bits": for_later("Numbers"),
    "formula": for_later("Numbers"),
    "tolerance": for_later("Numbers"),
    "hardware": for_later("Numbers"),
    "mutants": for_later("Tests"),
    "flips": for_later("Tests"),
    "oracles": for_later("Tests"),
    "sampling": for_later("Measurements"),
    "timing": for_later("Measurements"),
    "scoring": for_later("Measurements"),
    "compare": for_later("Workbench"),
}
PAGES = ("home", *CONTENTS)
MODEL_PAGES = ("mutants", "flips", "oracles")  # only these download the weights


def page_class(name: str) -> type["Page"]:
    page: type[Page] = importlib.import_module(f"floatlab.apps.{name}.page").PAGE
    return page
