"""A mutant's fate is what plain pytest says when the file is really edited. That is the oracle."""

import re
import shutil
import subprocess
import sys

import pytest

from floatlab.mutation.project import mutate

PROJECTS = {}

PROJECTS["skips and xfails"] = (
    """\
ENABLED = False
def before_a_skip(): return 1
def in_a_subtest(): return 2
def strictly(): return 3
def loosely(): return 4
def wanted(): return True
""",
    """\
import unittest, pytest, core
def test_asserts_and_then_skips():
    assert core.before_a_skip() == 1
    pytest.skip("no CUDA")
class TestDevices(unittest.TestCase):
    def test_each(self):
        for device in ("cpu", "cuda"):
            with self.subTest(device):
                if device == "cuda": self.skipTest("no CUDA")
                self.assertEqual(core.in_a_subtest(), 2)
@pytest.mark.xfail(strict=True)
def test_strict(): assert core.strictly() == 4
@pytest.mark.xfail
def test_loose(): assert core.loosely() == 5
def test_skipped_by_the_mutant():
    if not core.wanted(): pytest.skip()
@pytest.mark.skipif(not core.ENABLED, reason="off")
def test_enabled_by_the_mutant(): assert False
""",
)

PROJECTS["caches"] = (
    """\
from functools import lru_cache
from pathlib import Path
@lru_cache
def in_memory(by=4):
    return by
def on_disk():
    file = Path(__file__).with_name("cache.txt")
    file.exists() or file.write_text(str(5))
    return file.read_text()
class Base:
    def __init__(self): self.__size = 6
class Box(Base):
    def __init__(self):
        super().__init__()
""",
    """\
import pytest, core
@pytest.fixture(scope="module")
def box(): return core.Box()
def test_fills_them(box): core.in_memory(), core.on_disk()
def test_memory(): assert core.in_memory() == 4
def test_disk(): assert core.on_disk() == "5"
def test_fixture(box): assert box._Base__size == 6
""",
)

PROJECTS["state from the import"] = (
    """\
import os
os.environ["N"] = os.environ.get("N", "") + "x" * 1
def build(): return 2
TABLE = [build()]
def count(): yield 3
WAITING = count()
""",
    """\
import os, core
def test_imported_once(): assert os.environ["N"] == "x"
def test_table(): assert core.TABLE == [2]
def test_generator(): assert next(core.WAITING) == 3
""",
)

PROJECTS["files and threads from the import"] = (
    """\
import concurrent.futures, sqlite3
POOL = concurrent.futures.ThreadPoolExecutor()
POOL.submit(int).result()
DATABASE = sqlite3.connect("rows.db")
DATABASE.execute("create table t (n)")
def add():
    DATABASE.execute("insert into t values (?)", [1])
    DATABASE.commit()
def in_a_thread(): return 2
""",
    """\
import core
def test_rows():
    core.add()
    assert len(core.DATABASE.execute("select * from t").fetchall()) == 1
def test_thread(): assert core.POOL.submit(core.in_a_thread).result() == 2
""",
)

PROJECTS["state that one test leaves to another"] = (
    """\
MODE = {}
def briefly():
    MODE["on"] = None
    MODE.clear()
def harmless(): return 1
def needs_setup(): return MODE["set"] + 2
def save(): open("out.txt", "w").write(str(3))
""",
    """\
import pathlib, core
def test_reads_the_file_first(): assert not pathlib.Path("out.txt").exists()
def test_uses(): core.briefly(), core.harmless(), core.save()
def test_runs_none_of_it(): assert not core.MODE
def test_sets_up(): core.MODE["set"] = 0
def test_depends_on_that(): core.needs_setup()
""",
)

PROJECTS["mutants that would cancel out"] = (
    """\
def stored(): return 1
def stored_too(): return 1
def shared(): return 2
def shared_too(): return 2
""",
    """\
import pytest, core
SEEN = set()
@pytest.fixture(scope="module")
def pair(): return core.shared(), core.shared_too()
def test_stores(): SEEN.add(core.stored())
def test_stores_too(): SEEN.add(core.stored_too())
def test_stored_agree(): assert len(SEEN) == 1
def test_length(pair): assert len(pair) == 2
def test_shared_agree(pair): assert pair[0] == pair[1]
""",
)

PROJECTS["source and other processes"] = (
    """\
def shortened():
    print(
        "three lines"
    )
def quoted():
    return 1
def in_a_child(): return 2
def in_a_pool(): return 3
""",
    """\
import inspect, multiprocessing, subprocess, sys, core
def test_source():
    scope = {}
    exec(inspect.getsource(core.quoted), scope)
    assert scope["quoted"]() == 1
def test_child():
    subprocess.run([sys.executable, "-c", "import core; assert core.in_a_child() == 2"], check=True)
def test_pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(core.in_a_pool) == 3
""",
)

PROJECTS["slower, but not hung"] = (
    "def steps():\n    for _ in range(False and LONG or len('')): pass\nLONG = int('200000')",
    "import core\ndef test_steps(): core.steps()",
)

PROJECTS["TorchScript"] = (
    """\
import torch
def helper(x): return -x
@torch.jit.script
def scripted(x, y): return helper(x) + y
""",
    """\
import torch, core
def test_it(): assert core.scripted(torch.tensor(1), torch.tensor(5)) == 4
""",
)


def failing_by_hand(source, folder, tests):
    shutil.copytree(".", folder)
    (folder / "core.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-rfE"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode == pytest.ExitCode.INTERRUPTED:  # the import failed
        return set(tests)
    failing = set(re.findall(r"^(?:\w*FAILED|ERROR).*?(test_core.py::\S+)", done.stdout, re.M))
    assert done.returncode == bool(failing), done.stdout
    return failing


@pytest.mark.slow
@pytest.mark.parametrize("name", PROJECTS)
def test_each_mutant_is_killed_by_the_tests_that_fail_under_plain_pytest(project, tmp_path, name):
    core, tests = PROJECTS[name]
    project(core=core, test_core=tests)
    matrix = mutate("core.py", processes=2)
    rows = matrix.rows
    expected = [
        failing_by_hand(row.mutant.source, tmp_path / row.mutant.name, matrix.tests) for row in rows
    ]
    assert rows
    assert [set(row.killers) for row in rows] == expected
    if name != "TorchScript":  # once is slow enough
        quick = mutate("core.py", first_kill=True).rows
        assert [len(row.killers) for row in quick] == list(map(bool, expected))


def test_bytecode_of_the_original_never_stands_in_for_a_mutant(project):
    project(core="A = 1\nB = 2", test_core="import core\ndef test_a(): assert core.A == 1")
    command = [sys.executable, "-m", "compileall", "--invalidation-mode=unchecked-hash", "."]
    subprocess.run(command, check=True, capture_output=True)
    assert [row.killers for row in mutate("core.py").rows] == [["test_core.py::test_a"], []]


def test_a_module_that_only_a_child_process_imports(project):
    project(
        core="print(1)",
        test_core="import subprocess, sys\ndef test_it():\n"
        "    assert subprocess.check_output([sys.executable, 'core.py']) == b'1\\n'",
    )
    assert [len(row.killers) for row in mutate("core.py").rows] == [1, 1]


@pytest.mark.slow
def test_no_accumulator_mutant_is_killed_by_a_crash(project):
    project(
        core="import numpy as np, torch\n"
        "def tensors(x: torch.Tensor): return (x @ x).sum(dim=0) @ x\n"
        "def arrays(x: np.ndarray): return x @ x\n"
        "def either(x): return x.mean()\n"
        "def counts(x): return torch.sum(x > 0)\n",
        test_core="import numpy as np, torch, core\ndef test_all():\n"
        "    x = torch.eye(2)\n"
        "    torch.testing.assert_close(core.tensors(x), torch.ones(2))\n"
        "    torch.testing.assert_close(core.counts(x), torch.tensor(2))\n"
        "    core.arrays(np.eye(2)), core.either(np.eye(2))",
    )
    rows = [row for row in mutate("core.py").rows if row.mutant.kind == "accumulator"]
    assert [row.mutant.line for row in rows] == [2, 2, 2, 3, 3, 5]
    assert not any(row.killers for row in rows)


def test_no_mutant_of_a_function_pays_for_a_new_import(project):
    """An import costs as much as the module is long, so one for each mutant would be quadratic."""
    project(
        core="".join(f"def f{n}(x, by=1): return x + by\n" for n in range(20)),
        test_core="import os, core\nIMPORTED_BY = os.getpid()\ndef test_all():\n"
        "    assert all(getattr(core, f'f{n}')(1) == 2 for n in range(20)), IMPORTED_BY",
    )
    rows = mutate("core.py", processes=1).rows
    importers = [row.outcomes["test_core.py::test_all"].message.split()[0] for row in rows]
    assert (len(importers), len(set(importers))) == (40, 1)
