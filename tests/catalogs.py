"""Brings each language's .po up to date with the sources, and compiles its .mo.

python tests/catalogs.py
"""

import io
from functools import cache
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).parents[1]
LOCALE = ROOT / "py/floatlab/locale"
SOURCES = {"py/floatlab": ("**.py", "python"), "site": ("*.html", "jinja2.ext:babel_extract")}
KEYWORDS = {"_": None, "for_later": None, "ngettext": (1, 2), "pgettext": ((1, "c"), 2)}


@cache
def template():
    """Every message, with the names of its files but no line numbers, which would churn."""
    catalog = Catalog()
    for folder, method in SOURCES.items():
        found = extract_from_dir(ROOT / folder, [method], {"*.html": {"silent": "no"}}, KEYWORDS)
        for file, _line, message, _comments, context in found:
            catalog.add(message, locations=[(file, None)], context=context)
    return catalog


def path_of(language):
    return LOCALE / language / "LC_MESSAGES/floatlab.po"


def read(language):
    with path_of(language).open("rb") as file:
        return read_po(file, abort_invalid=True)


def compiled(catalog):
    write_mo(mo := io.BytesIO(), catalog)
    return mo.getvalue()


def update(language):
    catalog = read(language)
    catalog.update(template(), no_fuzzy_matching=True, update_creation_date=False)
    for message in catalog:
        message.flags.discard("python-format")  # Babel's guess at "5% of"; we never use %
    with path_of(language).open("wb") as file:
        write_po(file, catalog, width=None, include_lineno=False)
    path_of(language).with_suffix(".mo").write_bytes(compiled(read(language)))
    empty = sum(not all(each.string if each.pluralizable else [each.string]) for each in catalog)
    print(f"{path_of(language)}: {empty} to translate, {len(catalog.obsolete)} obsolete")


if __name__ == "__main__":
    for path in sorted(LOCALE.glob("*/LC_MESSAGES/floatlab.po")):
        update(path.parents[1].name)
