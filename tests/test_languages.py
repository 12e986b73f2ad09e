"""One process can change its language: no text is translated on import, or cached for another."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from floatlab.i18n import using_language
from library_texts import library_texts

ROOT = Path(__file__).parents[1]
# A `__main__` runs its program when it is imported.
MODULES = sorted(
    ".".join(path.relative_to(ROOT / "py").with_suffix("").parts).removesuffix(".__init__")
    for path in (ROOT / "py/floatlab").rglob("*.py")
    if path.stem != "__main__"
)
IMPORT_WITH_A_RECORDING_CATALOG = """
import gettext, importlib, traceback, sys

class Recording(gettext.NullTranslations):
    def gettext(self, *message):
        frame = next(f for f in traceback.extract_stack()[::-1] if f.name == "<module>")
        print(f"{frame.filename}:{frame.lineno}")
        return message[0]

    ngettext = pgettext = gettext

gettext.translation = lambda *args, **kwargs: Recording()
for name in sys.argv[1:]:
    importlib.import_module(name)
"""


def run_python(*arguments, folder=ROOT, **variables):
    paths = os.pathsep.join(map(str, (ROOT / "py", ROOT / "tests", folder)))
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": paths, "PYTHONUTF8": "1"} | variables,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("pages", [False, True], ids=["library", "pages"])
def test_nothing_is_translated_on_import(pages):
    modules = [
        name for name in MODULES if name.startswith(("floatlab.apps", "floatlab.bundle")) == pages
    ]
    assert run_python("-c", IMPORT_WITH_A_RECORDING_CATALOG, *modules) == ""


def test_a_translation_on_import_is_noticed_even_through_a_helper(tmp_path):
    module = tmp_path / "eager.py"
    module.write_text("from floatlab.i18n import listing\ndef f(names=listing('ab')): pass\n")
    found = run_python("-c", IMPORT_WITH_A_RECORDING_CATALOG, "eager", folder=tmp_path)
    assert found == f"{module}:2\n"


def test_texts_after_a_change_of_language_are_those_of_a_process_started_in_it():
    english = library_texts()
    with using_language("zh"):
        chinese = library_texts()
    assert chinese == json.loads(run_python("-m", "library_texts", FLOATLAB_LANGUAGE="zh"))
    assert [name for name in english if chinese[name] == english[name]] == []
    assert library_texts() == english
