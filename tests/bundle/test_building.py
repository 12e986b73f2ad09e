import dataclasses
import hashlib
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from floatlab.bundle import runtime
from floatlab.bundle.folder import MANIFEST, write_site
from floatlab.bundle.static import file_server
from floatlab.cli import main
from floatlab.errors import InputError, SetupError


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_rebuild_removes_only_what_the_last_build_wrote(tmp_path):
    write_site(
        {"index.html": b"1", "old/a.js": b"a", "gone/b.js": b"b", "edited.js": b"c"}, tmp_path
    )
    (tmp_path / "old/notes.txt").write_text("mine")
    (tmp_path / "edited.js").write_text("mine too")
    write_site({"index.html": b"2"}, tmp_path)
    assert contents(tmp_path) == {
        "index.html": b"2",
        "old/notes.txt": b"mine",
        "edited.js": b"mine too",
    }
    assert not (tmp_path / "gone").exists()


def test_someone_elses_file_is_not_overwritten_and_nothing_is_written(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"index\.html"):
        write_site({"a.js": b"", "index.html": b"ours"}, tmp_path)
    assert contents(tmp_path) == {"index.html": b"mine"}


def test_a_manifest_cannot_reach_outside_the_folder(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "outside").write_bytes(b"x")
    (tmp_path / "site" / MANIFEST).write_text(
        json.dumps({"../outside": hashlib.sha256(b"x").hexdigest()})
    )
    write_site({}, tmp_path / "site")
    assert (tmp_path / "outside").exists()


OLD = {"static/1/a.js": b"old code", "index.html": b"static/1/a.js", "gone.html": b"static/1/a.js"}
NEW = {"index.html": b"static/2/a.js", "static/2/a.js": b"new code" * 500}
THEIRS = {"CNAME": b"example.org", ".git/HEAD": b"ref", "404.html": b"my own"}


@pytest.fixture
def published(tmp_path):
    """As the first release left it, beside its owner's files."""
    for name, content in (OLD | THEIRS).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in OLD.items()}
    (tmp_path / MANIFEST).write_text(json.dumps(hashes))
    return tmp_path


def build_in_a_process(folder, trouble):
    code = (
        "import os, pathlib, resource, sys\nfrom floatlab.bundle.folder import write_site\n"
        f"{trouble}\nwrite_site({NEW!r}, pathlib.Path(sys.argv[1]))"
    )
    source = Path(runtime.__file__).parents[2]
    return subprocess.run([sys.executable, "-c", code, folder], cwd=source, capture_output=True)


def test_a_build_that_runs_out_of_room_changes_nothing_and_a_retry_works(published):
    failed = build_in_a_process(published, "resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))")
    assert f"cannot write {published}: File too large" in failed.stderr.decode()
    assert contents(published) == OLD | THEIRS
    write_site(NEW | {"404.html": b"ours"}, published)
    assert contents(published) == NEW | THEIRS


@pytest.mark.parametrize("step", range(1, 15))
def test_a_build_killed_at_any_step_leaves_whole_pages_and_any_later_build_works(published, step):
    killer = (
        "steps = []\n"
        "def count(event, args):\n"
        "    if event in ('os.rename', 'os.remove', 'os.mkdir') or args[1:2] == ('x',):\n"
        f"        steps.append(event); len(steps) == {step} and os._exit(9)\n"
        "sys.addaudithook(count)"
    )
    assert build_in_a_process(published, killer).returncode == 9
    left = contents(published)
    for page in ["index.html", *left.keys() & {"gone.html"}]:
        script = left[page].decode()
        assert left[script] == (OLD | NEW)[script]
    later = {"index.html": b"3", "static/2/a.js": b"3"}
    write_site(later, published)
    assert contents(published) == later | THEIRS


def test_a_file_that_an_earlier_release_left_half_written_is_mended(published):
    (published / "index.html").write_bytes(NEW["index.html"][:9])
    write_site(NEW, published)
    assert contents(published) == NEW | THEIRS


@pytest.mark.parametrize("make", [Path.touch, lambda path: path.symlink_to(path.parents[1])])
def test_a_file_or_an_outward_link_where_a_folder_belongs_is_named(tmp_path, make):
    (tmp_path / "site").mkdir()
    make(tmp_path / "site/static")
    with pytest.raises(InputError, match="static is not as"):
        write_site(NEW, tmp_path / "site")
    assert not (tmp_path / "2").exists()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FLOATLAB_CACHE", str(tmp_path))
    return tmp_path


def test_a_download_is_checked_and_cached(empty_cache, monkeypatch):
    writer = [sys.executable, "-c", "open('a.tgz', 'w').write('content')"]
    monkeypatch.setattr(runtime.Pin, "command", lambda pin: writer)
    pin = runtime.Pin("a", "1", "a.tgz", hashlib.sha256(b"content").hexdigest())
    with pytest.raises(SetupError, match=r"a\.tgz does not have its pinned SHA-256"):
        runtime.fetch(dataclasses.replace(pin, sha256="0" * 64))
    assert list(empty_cache.iterdir()) == []
    runtime.fetch(pin)
    writer[-1] = "raise SystemExit('ERROR: offline')"
    assert runtime.fetch(pin).read_text() == "content"
    with pytest.raises(SetupError, match="could not download b 1: ERROR: offline"):
        runtime.fetch(runtime.Pin("b", "1", "b.tgz", ""))


def test_a_missing_node_gets_one_clear_line(empty_cache, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    assert main(["build", str(empty_cache / "site")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "needs Node 20+" in line


def test_a_port_that_is_taken_gets_one_clear_line(tmp_path, capsys):
    with file_server(tmp_path, 0) as other:
        assert main(["serve", "--port", str(other.server_port)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "choose another with --port" in line


def test_a_wheel_builds_the_site_away_from_the_checkout(tmp_path):
    root = Path(__file__).parents[2]
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, root], check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    check = (
        "import floatlab.cli as c, os; assert os.getcwd() in c.__file__; exit(c.main(['build', "
        "'out']))"
    )
    subprocess.run([sys.executable, "-c", check], cwd=tmp_path, check=True)
    built = contents(tmp_path / "out")
    assert b"the 1 was lost at step 1" in built["order/index.html"]
    for shipped in (
        "Mozilla Public License",
        "CPython",
        *(pin.name for pin in runtime.pins() if pin.is_wheel),
    ):
        assert shipped.encode() in built["licenses.txt"]
