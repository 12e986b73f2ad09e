"""`mutate` leaves the user's files as they were, and nothing of its own behind."""

import ctypes
import json
import os
import shutil
import signal
import site
import socket
import sqlite3
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import floatlab
from floatlab.errors import InputError
from floatlab.mutation.project import mutate

LARGE = "precious" * 100_000


def snapshot(folder):
    return {
        path: (path.is_file() and path.read_bytes(), path.lstat().st_mode)
        for path in folder.rglob("*")
    }


def kills(matrix):
    return {f"{row.mutant.line}: {row.mutant.summary}": len(row.killers) for row in matrix.rows}


def command(*arguments, python=sys.executable, call="sys.exit(floatlab.cli.main())"):
    return [python, "-c", f"import sys, floatlab.cli; {call}", *arguments]


@pytest.fixture(autouse=True)
def _floatlab_is_importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(floatlab.__file__).parents[1]))


def test_a_file_that_one_test_writes_and_an_earlier_one_reads(project, tmp_path):
    project(
        {"out.txt": "1"},
        core="def save():\n    with open('out.txt', 'w') as f:\n        f.write('1')\n"
        "def other(): return 2\nUNUSED = 3",
        test_core="import core\ndef test_reads(): assert open('out.txt').read() == '1'\n"
        "def test_writes(): core.save(), core.other()",
    )
    before = snapshot(tmp_path)
    assert list(kills(mutate("core.py", processes=1)).values()) == [0, 0, 0]
    assert snapshot(tmp_path) == before


@pytest.mark.slow
def test_what_python_cannot_see_being_written_never_reaches_the_user(project, tmp_path):
    writes = [
        "torch.save(torch.ones(1), 'model.pt')",
        "torch.save(torch.ones(1), 'linked_out.pt')",
        "torch.save(torch.ones(1), 'linked_in.pt')",
        "safetensors.torch.save_file({'a': torch.ones(1)}, 'store/big.pt')",
        "sqlite3.connect('rows.db').executescript('drop table t')",
        "os.chmod('model.pt', 0)",
        "os.system('echo > model.pt; chmod 0 store/big.pt; rm -r store/ $DATA/small')",
    ]
    project(
        {"model.pt": LARGE, "../store/big.pt": LARGE, "data/small": "kept", "../out.pt": "kept"},
        core="import os, sqlite3, safetensors.torch, torch\ndef run(save):\n"
        + "".join(f"    if save:\n        {write}  # pragma: no mutate\n" for write in writes),
        test_core="import core, os\ndef test_it():\n"
        "    for name in ('model.pt', 'store/big.pt', 'linked_in.pt'):\n"
        f"        assert os.path.getsize(name) == {len(LARGE)} and os.stat(name).st_mode & 0o400\n"
        "    assert open('linked_out.pt').read() == open('data/small').read() == 'kept'\n"
        "    core.run(False)",
    )
    Path("store").symlink_to("../store")
    Path("linked_out.pt").symlink_to(tmp_path / "out.pt")
    Path("linked_in.pt").symlink_to(Path("model.pt").resolve())
    with closing(sqlite3.connect("rows.db")) as database:
        database.executescript("create table t (n)")
    before = snapshot(tmp_path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DATA", str(Path("data").resolve()))
        assert list(kills(mutate("core.py", processes=2)).values()) == [0] * len(writes)
    assert snapshot(tmp_path) == before


def test_large_data_is_copied_once_and_environments_not_at_all(project):
    project(
        {"data.bin": LARGE, "env/pyvenv.cfg": "", "huge/part": ""},
        core="def f(): return 1, 2, 3",
        test_core="import core, os\ndef test_it():\n    core.f()\n"
        "    assert os.stat('data.bin').st_nlink == 3\n"
        f"    assert os.stat('{Path.cwd()}/data.bin').st_nlink == 1\n"
        "    assert os.path.islink('env') and os.path.islink('huge')",
    )
    assert len(mutate("core.py", processes=3, no_copy="huge").survivors) == 3


def test_data_with_no_room_for_a_copy_is_named(project, monkeypatch):
    project({"runs/a/weights": LARGE}, core="X = 1")
    usage = shutil.disk_usage(".")._replace(free=len(LARGE))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(InputError, match=r"no room.*--no-copy \S*/project/runs,"):
        mutate("core.py")


def test_a_script_in_the_home_folder_does_not_copy_all_of_it(project, monkeypatch):
    project(
        {"Videos/film": "", "input.txt": ""},
        core="X = 1",
        test_core="import core, os\n"
        "def test_it(): assert os.path.exists('input.txt') and not os.path.exists('Videos')",
    )
    monkeypatch.setenv("HOME", str(Path.cwd()))
    assert kills(mutate("core.py")) == {"1: 1 → 2": 0}


def test_a_mutant_is_refused_absolute_paths_that_the_tests_leave_alone(project, tmp_path):
    inside, outside = Path("data.txt").resolve(), tmp_path / "elsewhere" / "data.txt"
    writes = [
        f"open('{inside}', 'w')",
        f"os.remove('{outside}')",
        f"os.chmod('{outside}', 0)",
        f"shutil.rmtree('{outside.parent}')",
        f"sqlite3.connect('{outside}').executescript('create table t (n)')",
        f"""subprocess.check_call([sys.executable, '-c', "open('{inside}', 'w')"])""",
        f"open('{outside}.new', 'w').close()",
    ]
    project(
        {inside: "kept", outside: ""},
        core="import os, shutil, sqlite3, subprocess, sys\ndef run(save):\n"
        + "".join(f"    if save:\n        {write}  # pragma: no mutate\n" for write in writes),
        test_core="import core\ndef test_it(): core.run(False)",
    )
    before = snapshot(tmp_path)
    assert list(kills(mutate("core.py")).values()) == [1, 1, 1, 1, 1, 1, 0]
    assert snapshot(tmp_path) == before


def test_what_the_tests_write_outside_is_put_back_after_every_run(project, tmp_path):
    project(
        {"../log.txt": "kept"},
        core=f"from pathlib import Path\nOUT = Path('{tmp_path}')\ndef cached():\n"
        "    (OUT.joinpath('log.txt')).write_text('')  # pragma: no mutate\n"
        "    if not (file := OUT.joinpath('cache')).exists():  # pragma: no mutate\n"
        "        file.write_text(str(5))\n"
        "    return file.read_text(), 6",
        test_core="import core\ndef test_it():\n"
        "    assert (core.OUT / 'log.txt').read_text() == 'kept'\n"
        "    assert core.cached()[0] == '5'",
    )
    before = snapshot(tmp_path)
    assert list(kills(mutate("core.py", processes=2)).values()) == [1, 1, 0]
    assert snapshot(tmp_path) == before


def has_landlock_3():
    return sys.platform == "linux" and ctypes.CDLL(None).syscall(444, None, 0, 1) >= 3


@pytest.mark.slow
@pytest.mark.skipif(not has_landlock_3(), reason="the kernel has no Landlock 3")
@pytest.mark.parametrize(
    ("by_the_tests", "by_a_mutant"),
    [
        ("pass", "echo >> {model}; echo 1<> {model}; touch {model}.new; mkdir {model}.d"),
        ("open('{last}', 'w').close()", "echo >> {model}"),
        ("open('{last}.new', 'w').close()", ":"),
        ("assert os.system('printf kept > {last}') == 0", "echo > {last}; echo >> {model}"),
    ],
)
def test_the_kernel_guards_absolute_paths_from_other_programs(
    project, tmp_path, by_the_tests, by_a_mutant
):
    paths = {"model": Path("model.pt").resolve(), "last": Path("last.pt").resolve()}
    script = f"{by_a_mutant}; echo > {{model}}; rm {{model}}".format(**paths)
    project(
        dict.fromkeys(paths.values(), "kept"),
        core=f"import os\ndef run(save):\n    if save: os.system('{script}')",
        test_core=f"import core, os\ndef test_it():\n    {by_the_tests.format(**paths)}\n"
        "    core.run(False)",
    )
    before = snapshot(tmp_path)
    assert len(mutate("core.py").survivors) == 2
    assert snapshot(tmp_path) == before


def test_tests_whose_programs_write_outside_anyway_can_still_be_run(project, tmp_path):
    project(
        core="def f(): return 1, 2",
        test_core="import core, os\ndef test_it():\n"
        f"    assert os.system('echo > {tmp_path}/log') == 0 and core.f()[0] == 1",
    )
    assert list(kills(mutate("core.py")).values()) == [1, 0]


FINDER = """\
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "pack":
            return importlib.util.spec_from_file_location(name, "{src}/pack/__init__.py")
sys.meta_path.append(Finder)
"""


@pytest.mark.slow
@pytest.mark.parametrize("how", ["pth", "finder", "PYTHONPATH", "conftest", "link"])
def test_imports_lead_into_the_copy_in_child_processes_too(project, monkeypatch, how):
    src = Path("src").resolve()
    venv.create(".venv")
    packages = next(Path(".venv").glob("lib/*/site-packages"))
    setup = f"import sys; sys.path.insert(0, '{src}')\n" * (how == "conftest")
    project(
        {
            "pyproject.toml": "",
            "src/pack/__init__.py": "",
            "src/pack/core.py": "def here(): return 1\ndef in_a_child(): return 2",
            packages / "base.pth": "\n".join(site.getsitepackages()),
            "tests/conftest.py": setup,
            "tests/test_core.py": "import os, subprocess, sys\nfrom pack import core\n"
            "def test_here():\n"
            "    assert core.__file__.startswith(os.path.dirname(os.getcwd()))\n"
            "    assert core.here() == 1\n"
            "def test_child():\n"
            f"    code = {setup!r} + 'from pack import core; assert core.in_a_child() == 2'\n"
            f"    env = {'{}' if how in ('pth', 'finder') else None}\n"
            "    subprocess.run([sys.executable, '-c', code], check=True, cwd='/', env=env)",
        }
    )
    if how == "link":
        Path("build").mkdir()
        Path("build/pack").symlink_to(src / "pack")
    if how in ("pth", "link"):
        project({packages / "pack.pth": str(src if how == "pth" else Path("build").resolve())})
    elif how == "finder":
        project(
            {packages / "finder.py": FINDER.format(src=src), packages / "z.pth": "import finder"}
        )
    elif how == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(src), prepend=":")
    run = command("mutate", "../src/pack/core.py", python=Path(".venv/bin/python").absolute())
    done = subprocess.run(run, cwd="tests", capture_output=True, text=True)
    assert done.stdout.endswith("Killed 2 of 2 mutants.\n"), done.stderr
    assert not list(src.rglob("*.pyc"))


@pytest.mark.slow
def test_floatlab_can_mutate_its_own_source(project):
    shutil.copytree(Path(floatlab.__file__).parent, "floatlab")
    source = Path("floatlab/__init__.py").read_text()
    project(
        {"floatlab/__init__.py": f"{source}\nFIRST = 1\ndef second(): return 2\n"},
        test_it="import floatlab\ndef test_it(): assert floatlab.FIRST + floatlab.second() == 3",
    )
    run = command("mutate", "floatlab/__init__.py", "--json")
    done = subprocess.run(
        run, capture_output=True, env=os.environ | {"PYTHONPATH": str(Path.cwd())}
    )
    assert [len(each["killed_by"]) for each in json.loads(done.stdout)["mutants"][-2:]] == [1, 1]


def test_a_project_that_is_named_through_a_link(project, monkeypatch):
    project(core="X = 1", test_core="import core\ndef test_x(): assert core.X == 1")
    Path("../home").mkdir()
    monkeypatch.chdir("../home")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    Path("link").symlink_to("../project")
    assert kills(mutate("link/core.py", "link/test_core.py")) == {"1: 1 → 2": 1}


STRAYS = """\
import os, socket, subprocess, sys, time, core
def test_it():
    stray = [sys.executable, "-c", "import time; time.sleep(600)"]
    started = subprocess.Popen(stray, start_new_session=True)
    open("made.txt", "w").close()
    with socket.socket(socket.AF_UNIX) as line:
        line.connect({address!r})
        line.sendall(b"%d %d %d" % (started.pid, os.getpid(), os.getppid()))
    if core.f() != 1:
        time.sleep(600 * {waits})
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ending", "call"),
    [
        (None, None),
        (signal.SIGINT, None),
        (signal.SIGTERM, None),
        (signal.SIGKILL, None),
        (signal.SIGTERM, "from floatlab.mutation.project import mutate; mutate('core.py')"),
    ],
)
def test_nothing_stays_however_it_ends(project, tmp_path, monkeypatch, ending, call):
    address = f"\0floatlab-test-{os.getpid()}"
    project(core="def f(): return 1", test_core=STRAYS.format(address=address, waits=bool(ending)))
    before, started = snapshot(tmp_path), []
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(address)
        server.listen()
        server.settimeout(120)
        call = call or "sys.exit(floatlab.cli.main())"
        handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        with subprocess.Popen(command("mutate", "core.py", call=handler + call)) as program:
            for _run in ("unmutated", "mutated"):
                with server.accept()[0] as line:
                    started += map(int, line.recv(100).split())
            if ending:
                workers = psutil.Process(program.pid).children()
                program.send_signal(ending)
    if ending == signal.SIGKILL or "import mutate" in call:  # the caller could not wait for them
        psutil.wait_procs(workers, timeout=120)
    assert not [pid for pid in started if psutil.pid_exists(pid)]
    assert snapshot(tmp_path) == before
