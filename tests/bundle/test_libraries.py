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


def test_every_shipped_file_is_the_pinned_one_or_its_bytecode(results):
    """The others are floatlab's own."""
    own = re.compile(r"site-packages/(floatlab/|(__pycache__/)?on_demand\.)")
    assert [name for name in results["changed"] if not own.match(name)] == []
    assert "site-packages/floatlab/errors.py" in results["changed"]  # so the comparison can fail


def test_no_module_is_left_out_but_tests_and_samples(results):
    modules = [
        name for name in results["missing"] if name.endswith((".py", "wasm32-emscripten.so"))
    ]
    assert modules  # NumPy's tests
    assert [name for name in modules if not re.search("/(tests|_examples|sampledata)/", name)] == []


def test_a_module_fails_to_import_only_for_want_of_a_package_that_is_not_shipped(results):
    imports = results["imports"]
    assert sum(outcome is None for outcome in imports.values()) > 1000
    needed = {outcome["needs"] for outcome in imports.values() if outcome and "needs" in outcome}
    packages = {module.partition(".")[0] for module in imports}
    assert {name for name in needed if name and name.partition(".")[0] in packages} == {
        "yaml._yaml"  # its optional C extension
    }
    assert {name for name, outcome in imports.items() if "error" in (outcome or {})} == {
        "panel.io.admin",  # wants pandas
        "tqdm.contrib.slack",  # wants Slack's library
        "tqdm._utils",  # a deprecated alias, which is broken in the wheel too
    }


@pytest.mark.parametrize(("name", "path"), assets.SCRIPTS.items())
def test_the_scripts_of_bokeh_and_panel_are_those_in_their_wheels(files, name, path):
    with zipfile.ZipFile(fetch(WHEELS[path.partition("/")[0]])) as wheel:
        assert gzip.decompress(files[f"{name}.bin"]) == wheel.read(path)
