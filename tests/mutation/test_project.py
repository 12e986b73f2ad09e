"""`mutate` on users' projects. The oracle writes each mutant to a file, and runs plain pytest."""

import doctest
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from floatlab.cli import main
from floatlab.errors import InputError
from floatlab.mutation.project import mutate

EXAMPLE = Path(__file__).parents[2] / "docs" / "example"


def endings(matrix):
    return {
        row.mutant.summary: [outcome.kind for outcome in row.outcomes.values()]
        for row in matrix.rows
    }


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


TANGLED = """\
from functools import lru_cache
SCALE = 3
def build():
    return [n * n for n in (2,)]
TABLE = build()
@lru_cache
def cached(x, by=4):
    return x + by
class Base:
    def size(self): return 5
class Box(Base):
    @property
    def area(self):
        return super().size() * SCALE
def unused():
    return 7
"""
TANGLED_TESTS = """\
import pytest
from core import SCALE, TABLE, Box, cached
@pytest.fixture(scope="module")
def area():
    return Box().area
def test_fills_the_cache_and_the_fixture(area):
    cached(1)
def test_reads_the_cache():
    assert cached(1) == 5
class TestInAClass:
    def test_reads_the_fixture(self, area):
        assert area == 15
@pytest.mark.parametrize("value", [SCALE, *TABLE])
def test_imported_values(value):
    assert value in (3, 4)
@pytest.mark.skip
def test_skipped():
    assert False
"""


@pytest.mark.slow
def test_the_matrix_is_what_plain_pytest_finds_for_each_mutant(project):
    project(core=TANGLED, test_core=TANGLED_TESTS)
    before, matrix = contents(), mutate("core.py")
    assert contents() == before
    assert [row.mutant.line for row in matrix.rows if not row.reached] == [16]
    for row in matrix.rows:
        project(core=row.mutant.source)
        command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider"]
        marks = subprocess.run(command, capture_output=True, text=True).stdout[:5]
        assert [outcome.failed for outcome in row.outcomes.values()] == [m != "." for m in marks]


@pytest.mark.slow
def test_the_worked_example_gives_the_figures_in_the_manual(project, capsys, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    for path in EXAMPLE.glob("*.py"):
        shutil.copy(path, ".")
    assert main(["mutate", "layers.py", "test_layers.py"]) == 1
    assert {path.name for path in Path().iterdir()} == {"layers.py", "test_layers.py"}
    printed = capsys.readouterr().out
    manual = (EXAMPLE.parent / "mutation.md").read_text(encoding="utf-8")
    shown = manual.partition("```text\n")[2].partition("```")[0]
    assert len(parts := shown.split("...\n")) > 1
    assert all(part in printed for part in parts)

    assert main(["mutate", "layers.py", "--first-kill", "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert f"Killed {result['killed']} of {len(result['mutants'])}" in printed
    assert max(len(mutant["killed_by"]) for mutant in result["mutants"]) == 1


@pytest.mark.slow
def test_it_survives_hangs_crashes_and_greed(project):
    project(
        core="import os, time\n"
        "def f():\n"
        "    while 0: pass\n"
        "    time.sleep(0.0 * 99)\n"
        "    False and os.abort()\n"
        "    return bytes(max(-1, 0) * 2**40)\n",
        test_core="from core import f\ndef test_f(): f()\ndef test_next(): f()",
    )
    by_place = {(row.mutant.line, row.mutant.summary): row for row in mutate("core.py").rows}
    for place, message in [
        ((3, "0 → 1"), "it ran out of time"),
        ((4, "0.0 → 1.0"), "it ran out of time"),
        ((5, "False → True"), "the process ended: Abort"),
        ((6, "0 → 1"), "MemoryError"),
    ]:
        messages = [
            outcome.message[: len(message)] for outcome in by_place[place].outcomes.values()
        ]
        assert messages == [message] * 2


def test_what_is_written_on_import_is_no_kill_and_a_mutants_files_are_removed(project):
    project(
        core="UNUSED = 5\nopen('run.log', 'w').close()\ndef f():\n    open(str(7), 'w').close()",
        test_core="import core\ndef test_f(): core.f()",
    )
    Path("pytest.ini").write_text(
        "[pytest]\nlog_file = t.log\naddopts = --ff --strict-config\ncache_dir = c"
    )
    assert not any(row.killers for row in mutate("core.py").rows)
    assert {path.name for path in Path().iterdir()} == {"core.py", "test_core.py", "pytest.ini"}


def test_a_constant_in_a_bare_folder_that_lengthens_a_list_of_parameters(project):
    Path("src").mkdir()
    Path("src/core.py").write_text("LEVELS = 2")
    project(
        test_core="import pytest\nfrom src import core\n"
        "@pytest.mark.parametrize('n', range(core.LEVELS))\ndef test_n(n): assert n < 2\n"
        "def test_fine(): pass\ndef test_levels(): assert core.LEVELS == 2"
    )
    assert endings(mutate("src/core.py")) == {"2 → 3": ["passed", "assertion"] * 2}


def test_tests_that_depend_on_each_other_make_no_false_kills(project):
    project(
        core="def f(): \n    return 1",
        test_core="import core\nseen = []\ndef test_a(): seen.append(1)\n"
        "def test_b():\n    assert seen\n    core.f()",
    )
    assert endings(mutate("core.py", first_kill=True)) == {"1 → 2": ["passed", "passed"]}


def test_a_package_under_src_saved_on_windows(project):
    Path("src/pack").mkdir(parents=True)
    Path("src/pack/__init__.py").write_text("from .core import LIMIT, fails")
    text = "LIMIT = 2  # é\ndef fails():\n    raise ValueError\n"
    Path("src/pack/core.py").write_text(text, encoding="utf-8-sig", newline="\r\n")
    project(
        test_core="import pack, pytest\ndef test_it():\n    assert pack.LIMIT == 2\n"
        "    with pytest.raises(ValueError): pack.fails()"
    )
    assert list(endings(mutate("src/pack/core.py", "test_core.py")).values()) == [["assertion"]] * 2


@pytest.mark.parametrize(
    ("core", "tests", "options", "cause"),
    [
        (
            "X = 1",
            "import core\ndef test_x(): assert core.X == 2",
            {},
            "test_x fails on the unmutated.*1 == 2",
        ),
        (
            "X = 1",
            "import core\ndef test_x():\n while 1: pass",
            {"timeout": 0.2},
            "test_x.*out of time",
        ),
        ("X = 1", "import missing", {}, "could not be run.*No module named 'missing'"),
        ("X = 1", "", {}, "no tests"),
        ("X = 1", "", {"tests": "absent.py"}, "not found: absent.py"),
        ("X = 1", "def test_x(): pass", {}, "no test imports"),
        ("X = (", "", {}, "not valid Python"),
        ("", "", {}, "nothing to mutate"),
        ("X = 1", "", {"processes": 0}, "from 1 to 256"),
    ],
)
def test_it_refuses_to_start_and_says_why(project, core, tests, options, cause):
    project(core=core, test_core=tests)
    with pytest.raises(InputError, match=cause):
        mutate("core.py", **options)


@pytest.mark.slow
def test_the_manuals_library_example_runs_as_shown(project):
    shutil.copytree(EXAMPLE, "docs/example")
    manual = str(EXAMPLE.parent / "mutation.md")
    results = doctest.testfile(manual, module_relative=False, encoding="utf-8")
    assert results.attempted
    assert not results.failed
