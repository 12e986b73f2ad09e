"""Fetches the pinned browser runtime into a cache, and checks every file's hash."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from floatlab.errors import SetupError
from floatlab.i18n import _, titled

PINS_FILE = Path(__file__).parent / "runtime.toml"
OLDEST_NODE = 20
PIP_OPTIONS = ["--no-deps", "--only-binary=:all:", "--python-version=3.14", "--implementation=cp"]


@dataclass(frozen=True)
class Pin:
    name: str
    version: str
    file: str
    sha256: str

    @property
    def is_wheel(self) -> bool:
        return self.file.endswith(".whl")

    def command(self) -> list[str]:
        if not self.is_wheel:
            return [find_program("npm"), "pack", "--ignore-scripts", f"{self.name}@{self.version}"]
        platform = self.file.removesuffix(".whl").rpartition("-")[2].split(".")[-1]
        options = [*PIP_OPTIONS, f"--platform={platform}", "--disable-pip-version-check"]
        return [sys.executable, "-m", "pip", "download", *options, f"{self.name}=={self.version}"]


def pins(file: Path = PINS_FILE) -> list[Pin]:
    table = tomllib.loads(file.read_text(encoding="utf-8"))
    return [Pin(name, **entry) for name, entry in table.items()]


def cache_folder() -> Path:
    folder = Path(os.environ.get("FLOATLAB_CACHE") or user_cache_path("floatlab")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def trim_cache(pattern: str, kept: int) -> None:
    """Delete all but the newest of the cache's files or folders that match a pattern."""
    with suppress(FileNotFoundError):  # another build is doing the same
        paths = sorted(cache_folder().glob(pattern), key=lambda path: path.stat().st_mtime)
        for path in paths[:-kept]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def find_program(name: str) -> str:
    if found := shutil.which(name):
        return found
    message = _("building the site needs Node {version}+ and npm, and '{name}' is not on the PATH")
    raise SetupError(message.format(version=OLDEST_NODE, name=name))


def find_node() -> str:
    node = find_program("node")
    version = run([node, "--version"], _("node did not start")).strip()
    if int(version.lstrip("v").partition(".")[0]) < OLDEST_NODE:
        message = _("building the site needs Node {version}+, and this is {found}")
        raise SetupError(message.format(version=OLDEST_NODE, found=version))
    return node


def run(command: list[str], failure: str, folder: str | None = None, shown: bool = False) -> str:
    """Return a command's output, or raise SetupError with the line that says why it failed."""
    output = None if shown else subprocess.PIPE
    done = subprocess.run(
        command,
        cwd=folder,
        stdout=output,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [_("exit status {n}").format(n=done.returncode)]
        is_python = "Traceback (most recent call last):" in lines  # its last line is the cause
        errors = [line for line in lines if "error" in line.lower()]
        cause = errors[0] if errors and not is_python else lines[-1]
        raise SetupError(titled(failure, cause[:300]))
    return done.stdout


def run_in_pyodide(libraries: Path, work: Path, module: str, language: str = "en") -> None:
    """Run a module of inside/, or of the work folder, under Node. See inside/run.mjs."""
    script = Path(__file__).parent / "inside" / "run.mjs"
    run([find_node(), *map(str, (script, libraries, work)), module, language], _("packing failed"))


def fetch_all(file: Path = PINS_FILE) -> dict[Pin, Path]:
    wanted = pins(file)
    return {pin: fetch(pin, f"[{n}/{len(wanted)}]") for n, pin in enumerate(wanted, start=1)}


def fetch(pin: Pin, position: str = "") -> Path:
    cached = cache_folder() / pin.file
    if not cached.exists():
        report(_("{position} Downloading {name} {version}").format(position=position, **vars(pin)))
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
            failure = _("could not download {name} {version}").format(**vars(pin))
            run(pin.command(), failure, folder, shown=pin.is_wheel and sys.stdout.isatty())
            next(Path(folder).iterdir()).replace(cached)
    if hashlib.sha256(cached.read_bytes()).hexdigest() != pin.sha256:
        cached.unlink()
        message = _("{file} does not have its pinned SHA-256 hash; it was discarded, so run again")
        raise SetupError(message.format(file=pin.file))
    return cached
