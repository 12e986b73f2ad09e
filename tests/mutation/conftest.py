import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes files into a new working folder. A keyword names a module."""
    for name in ("project", "temp"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # they only slow these down

    def write(files=(), **modules):
        for name, text in (dict(files) | {f"{k}.py": v for k, v in modules.items()}).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")

    yield write
    assert not list((tmp_path / "temp").glob("floatlab-*"))
