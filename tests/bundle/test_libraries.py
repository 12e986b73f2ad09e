"""The third-party code that readers get is all there, and is the pinned code."""

import gzip
import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from floatlab.apps.kit import assets
from floatlab.bundle.browser import browser_files
from floatlab.bundle.libraries import compiled_libraries, write_file
from floatlab.bundle.runtime import fetch, pins, run_in_pyodide

pytestmark = pytest.mark.browser  # these need the built site

WHEELS = {pin.name: pin for pin in pins() if pin.is_wheel}


@pytest.fixture(scope="module")
def files():
    return browser_files()


@pytest.fixture(scope="module")
def results(files, tmp_path_factory):
    work, libraries = tmp_path_factory.mktemp("work"), compiled_libraries()
    for name, content in files.items():
        if re.fullmatch(r"(?!wasm|previews)[\w-]+\.bin", name):
            write_file(work / "archives" / name, gzip.decompress(content))
    for path in [*map(fetch, WHEELS.values()), libraries / "pyodide/python_stdlib.zip"]:
        write_file(work / "originals" / path.name, path.read_bytes())
    (work / "site-packages").mkdir()
    shutil.copy(Path(__file__).with_name("check_libraries.py"), work / "site-packages")
    run_in_pyodide(libraries, work, "check_libraries")
    return json.loads((work / "results.json").read_bytes())
