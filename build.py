"""Sets up .venv, then runs one of these:

python3 build.py serve                    serve the site on this machine
python3 build.py build DIR                write the site to a folder
python3 build.py check [pytest options]   lint, and the quick native tests
python3 build.py test [pytest options]    lint, types, and every test, in browsers too
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OXLINT = "oxlint@1.100.0"
PYTEST = [PYTHON, "-m", "pytest", "-n", "2", "--dist", "worksteal"]


def run(*command: object, folder: "Path | None" = None) -> None:
    status = subprocess.run([str(word) for word in command], cwd=folder).returncode
    if status:
        sys.exit(status)


def set_up(extras: str) -> None:
    """Installs again only when pyproject.toml has changed, or the checkout has moved."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Setting up {VENV}", flush=True)
    run(sys.executable, "-m", "venv", VENV)
    run(PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "-e", f"{ROOT}{extras}")
    stamp.write_text(wanted)


def lint() -> None:
    npx = shutil.which("npx") or sys.exit("linting the JavaScript needs Node 20.19+ and npm")
    for options in (["check"], ["format", "--check"]):
        run(PYTHON, "-m", "ruff", *options, folder=ROOT)
    run(PYTHON.with_name("lint-imports"), "--no-cache", "--no-logo", folder=ROOT)
    run(npx, "--yes", "--prefer-offline", "--ignore-scripts", OXLINT, "site", "py", folder=ROOT)


def check(options: "list[str]") -> None:
    set_up("[dev]")
    lint()
    run(*PYTEST, "-m", "not slow and not browser", *options, folder=ROOT)


def test(options: "list[str]") -> None:
    set_up("[dev]")
    lint()
    # The build is cached. Without this one, each test worker would make its own.
    with tempfile.TemporaryDirectory() as site, ThreadPoolExecutor() as pool:
        together = [["mypy"], ["floatlab", "build", site]]
        list(pool.map(lambda command: run(PYTHON, "-m", *command, folder=ROOT), together))
    run(*PYTEST, *options, folder=ROOT)


def main(words: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before anything is installed)
        sys.exit("floatlab needs Python 3.11 or newer")
    if not words or words[0] not in ("serve", "build", "check", "test"):
        print(__doc__, end="", file=sys.stderr)
        sys.exit(2)
    if words[0] == "check":
        check(words[1:])
    elif words[0] == "test":
        test(words[1:])
    else:
        set_up("")
        command = [str(PYTHON), "-m", "floatlab", *words]
        if os.name == "posix":
            os.execv(PYTHON, command)  # so that stopping this process stops the server
        run(*command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
