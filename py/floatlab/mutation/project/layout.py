"""Decides which of the user's files a copy of the project holds."""

import os
import shutil
import stat
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from floatlab.errors import InputError
from floatlab.i18n import _

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py")
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
_PACKAGE_FOLDERS = {"site-packages", "dist-packages", "node_modules"}
_SYSTEM_FOLDERS = ("/usr/bin", "/usr/lib", "/nix", "/dev", "/proc", "/sys")
_MAX_FILES = 1_000_000
_MAX_CORE_FILES, _LARGEST_CORE_FILE = 500, 2**18


@dataclass
class ProjectLayout:
    """The files to copy, by their original paths: absolute, with no link among the parents."""

    roots: set[Path] = field(default_factory=set)  # what lies under one of them is copied
    folders: dict[Path, set[str]] = field(default_factory=dict)  # with the names in each
    files: dict[Path, int] = field(default_factory=dict)  # with their sizes
    links: dict[Path, Path] = field(default_factory=dict)  # with where each leads

    def core_files(self) -> list[Path]:
        """The code and small files, which are worth copying for each process. The rest is bulk."""
        small = [path for path, size in self.files.items() if size <= _LARGEST_CORE_FILE]
        small.sort(key=lambda path: (".git" in path.parts, path.suffix != ".py", len(path.parts)))
        return small[:_MAX_CORE_FILES]

    def changed_since(self, nanoseconds: int) -> Iterator[str]:
        """The user's own files, new ones too, that have changed since that time."""
        for folder in self.folders:
            if is_under(folder, self.roots) and ".git" not in folder.parts:
                with suppress(OSError), os.scandir(folder) as entries:
                    files = (each for each in entries if each.is_file(follow_symlinks=False))
                    yield from (
                        each.path for each in files if each.stat().st_ctime_ns > nanoseconds
                    )

    def enter(self, path: Path) -> None:
        """Lists a path in its folder, and that folder in its own, up to the top."""
        if path.parent not in self.folders:
            self.folders[path.parent] = set()
            if path.parent.name:
                self.enter(path.parent)
        self.folders[path.parent].add(path.name)


def scan(module: Path, tests: Iterable[Path], no_copy: Iterable[Path]) -> ProjectLayout:
    """The projects of the module, the tests and the working folder, and all that they link to."""
    uncopied = {path.resolve(strict=True) for path in no_copy}
    given = [path.absolute() for path in [module, *tests]]
    links = (each for path in given for each in [path, *path.parents] if each.is_symlink())
    named = [module.parent.resolve() / module.name, *(path.resolve() for path in given)]
    layout = ProjectLayout(_roots(named), {Path.cwd(): set()})
    if Path.cwd().name:
        layout.enter(Path.cwd())
    on_the_way = {Path.cwd(), *(parent for path in [*named, Path.cwd()] for parent in path.parents)}
    room, size = shutil.disk_usage(tempfile.gettempdir()).free * 0.9, 0

    pending, seen = deque((root, True) for root in sorted(layout.roots)), set[Path]()
    while pending:
        path, wanted = pending.popleft()
        if path in seen or path.name in _CACHES:
            continue
        seen.add(path)
        wanted = wanted and path not in uncopied
        if path.is_symlink():
            layout.links[path] = goal = Path(os.path.realpath(path))
            if wanted and _is_users(goal, uncopied) and not is_under(goal, layout.roots):
                layout.roots.add(goal)  # or a write to the link would reach the user's file
                pending.append((goal, True))
        elif not os.access(path, os.R_OK):
            continue
        elif stat.S_ISDIR((status := path.stat()).st_mode):
            wanted = wanted and (path in layout.roots or not _is_environment(path))
            if wanted or path in on_the_way:
                layout.folders.setdefault(path, set())
                children = path.iterdir() if os.access(path, os.X_OK) else ()
                pending.extend((child, wanted or child in layout.roots) for child in children)
            else:
                layout.links[path] = path
        elif not wanted and path not in named:
            layout.links[path] = path
        elif stat.S_ISREG(status.st_mode):
            layout.files[path] = status.st_size
            size += status.st_size
        else:
            continue  # a socket or a pipe
        layout.enter(path)
        if size > room or len(seen) + len(pending) > _MAX_FILES:
            raise _too_large(layout, path, size > room)
    for link in {each.parent.resolve() / each.name for each in links} - seen:  # in the arguments
        layout.links[link] = link.resolve()
        layout.enter(link)
    return layout


def import_root(module: Path) -> Path:
    """The folder that holds the module's outermost package."""
    return next(folder for folder in module.parents if not (folder / "__init__.py").exists())


def _roots(named: list[Path]) -> set[Path]:
    installed = [path for path in named if _PACKAGE_FOLDERS & set(path.parts)]
    roots = {_top_package(path) for path in installed}
    folders = [path if path.is_dir() else import_root(path) for path in {*named} - {*installed}]
    projects = {folder: _project_of(folder) for folder in [Path.cwd(), *folders]}
    if not any(projects.values()) and not _is_broad(
        common := Path(os.path.commonpath([*projects]))
    ):
        return {common, *roots}
    for folder, project in projects.items():
        if project or not _is_broad(folder):
            roots.add(project or folder)
        else:  # a script in the home folder is no reason to copy all of that
            roots.update(_loose_files(folder))
            roots.update(_top_package(path) for path in named if import_root(path) == folder)
    return {root for root in roots if not _is_broad(root) or root in projects.values()}


def _top_package(path: Path) -> Path:
    top = import_root(path)
    return top / path.relative_to(top).parts[0]


def _loose_files(folder: Path) -> Iterator[Path]:
    return (path for path in folder.iterdir() if os.path.isfile(path))  # noqa: PTH113 (never raises)


def _project_of(folder: Path) -> Path | None:
    """The repository that holds a folder, or else the outermost project that does."""
    found = None
    for each in [folder, *folder.parents]:
        marked = any((each / name).exists() for name in _MARKERS)
        if _is_broad(each):  # in a container, the home folder may be the project
            return found or (each if marked and each == Path.home() == Path.cwd() else None)
        if (each / ".git").exists():
            return each
        found = each if marked else found
    return found


def _is_broad(path: Path) -> bool:
    """Whether it holds far more than one project, as the home folder and /tmp do."""
    places = (Path.home(), Path(tempfile.gettempdir()), Path("/tmp"))
    return path.is_dir() and any(place.resolve().is_relative_to(path) for place in places)


def _is_environment(folder: Path) -> bool:
    signs = ("pyvenv.cfg", "conda-meta")
    return folder.name in _PACKAGE_FOLDERS or any(os.path.lexists(folder / each) for each in signs)


def _is_users(path: Path, uncopied: set[Path]) -> bool:
    installed = (Path(sys.base_prefix, name) for name in ("bin", "lib"))
    if is_under(path, {*uncopied, *installed, *map(Path, _SYSTEM_FOLDERS)}) or _is_broad(path):
        return False
    return not any(map(_is_environment, [path, *path.parents]))


def is_under(path: Path, folders: set[Path]) -> bool:
    return not folders.isdisjoint([path, *path.parents])


def _too_large(layout: ProjectLayout, latest: Path, by_size: bool) -> InputError:
    weights, roots = Counter[Path](), layout.roots
    for path, size in [*layout.files.items(), (latest, 1)]:
        part = next(
            each for each in [path, *path.parents] if not roots.isdisjoint({each, each.parent})
        )
        weights[part] += size if by_size else 1
    message = (
        _("{temp} has no room for a copy of the project: pass --no-copy {path}, or set TMPDIR")
        if by_size
        else _("the project has over a million files to copy: pass --no-copy {path}")
    )
    return InputError(message.format(temp=tempfile.gettempdir(), path=weights.most_common(1)[0][0]))
