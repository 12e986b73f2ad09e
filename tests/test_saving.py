import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import floatlab
from floatlab.errors import InputError
from floatlab.gpu.record import SIGNATURE, committed_record
from floatlab.saving import check_output, save

REPORT = rb"report \d"


def run_python(code, **options):
    prelude = "from pathlib import Path; from floatlab.saving import save; "
    environment = os.environ | {"PYTHONPATH": str(Path(floatlab.__file__).parents[1])}
    return subprocess.run([sys.executable, "-c", prelude + code], env=environment, **options)


@pytest.mark.parametrize("earlier", [None, "", "report 1"])
def test_a_new_file_an_empty_one_and_one_of_the_same_kind_are_written(tmp_path, earlier):
    path = tmp_path / "out"
    if earlier is not None:
        path.write_text(earlier)
    save(path, "report 2 ×", REPORT)
    assert path.read_bytes() == b"report 2 \xc3\x97"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("action", [check_output, lambda path, kind: save(path, "new", kind)])
@pytest.mark.parametrize(("earlier", "kind"), [("my report 1", REPORT), ("report 1", None)])
def test_any_other_file_is_refused_also_behind_a_link(tmp_path, action, earlier, kind):
    (tmp_path / "mine").write_text(earlier)
    (tmp_path / "link").symlink_to("mine")
    for name in ("mine", "link"):
        with pytest.raises(InputError, match=f"{name}.* exists"):
            action(tmp_path / name, kind)
    assert (tmp_path / "mine").read_text() == earlier


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        (".", "Is a directory"),
        ("missing/out", "No such file"),
        ("file/out", "Not a directory"),
        ("loop", "symbolic links"),
        ("x" * 300, "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_a_path_that_cannot_be_written_is_refused_before_the_run(tmp_path, name, reason):
    (tmp_path / "file").write_text("mine")
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match=f"cannot write .*{reason}"):
        check_output(tmp_path / name, REPORT)


def test_a_read_only_file_is_kept_though_its_folder_allows_a_rename(tmp_path, monkeypatch):
    path = tmp_path / "out"
    path.write_text("report 1")
    monkeypatch.setattr(os, "access", lambda asked, mode: asked != path)  # root may write anything
    with pytest.raises(InputError, match="Permission denied"):
        save(path, "report 2", REPORT)
    assert path.read_text() == "report 1"


def test_a_link_and_the_permissions_outlast_a_replacement(tmp_path):
    (tmp_path / "link").symlink_to("out")
    (tmp_path / "plain").touch()
    save(tmp_path / "link", "report 1", REPORT)
    assert (tmp_path / "out").stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "out").chmod(0o600)
    save(tmp_path / "link", "report 2", REPORT)
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "out").read_text() == "report 2"
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o600


def test_a_write_that_fails_midway_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (tmp_path / "out").write_text("report 1")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); "
    code = limit + "save(Path('out'), 'x' * 5000, b'report')"
    failed = run_python(code, cwd=tmp_path, capture_output=True, text=True)
    assert "InputError: cannot write out: File too large" in failed.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "report 1"}


def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    check_output(pipe)  # with no reader yet, opening it would block
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(pipe.read_text)
        save(pipe, "report 1")
        assert reading.result() == "report 1"
    assert pipe.is_fifo()


def test_standard_output_keeps_its_order_in_a_pipe_and_in_a_file(tmp_path):
    code = "print('a'); save(Path('/dev/stdout'), 'b'); print('c')"
    assert run_python(code, capture_output=True).stdout == b"a\nbc\n"
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        run_python(code, stdout=log)
    assert (tmp_path / "log").read_text() == "earlier\na\nbc\n"


def test_a_gpu_record_replaces_a_gpu_record_and_no_other_json(tmp_path):
    record, path = committed_record().to_json(), tmp_path / "out.json"
    save(path, record, SIGNATURE)
    save(path, record, SIGNATURE)
    path.write_text('{"floatlab_timing_record": 1}')
    with pytest.raises(InputError, match="not what this command saves"):
        save(path, record, SIGNATURE)
