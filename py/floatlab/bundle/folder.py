"""Writes a site into a folder that may hold an earlier build, and other people's files.

Every new file is first written in full under another name, and only then renamed into place, in an
order that keeps each page working. So a build that fails or is killed leaves a whole site.
"""

import hashlib
import json
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.saving import failures_named, write_draft

# By file, the hash of what the last build wrote. While a build renames, a list of old and new ones.
MANIFEST = ".floatlab-manifest.json"
_OPTIONAL = ("404.html",)  # a site's owner may have their own, which then stays
_DRAFT = ".floatlab-draft-"


def write_site(files: Mapping[str, bytes], folder: Path) -> None:
    """Replace or remove a file only if an earlier build wrote it, and it is unchanged since."""
    with failures_named(folder):
        known = _read_manifest(folder)
        ours = {name for name in (*known, *files) if _is_ours(folder, name, known, files)}
        in_the_way = {name: path for name in files if (path := _obstacle(folder, name, ours))}
        for name, path in in_the_way.items():
            if name not in _OPTIONAL:
                message = _(
                    "{path} is not as a floatlab build wrote it: move it, or build elsewhere"
                )
                raise InputError(message.format(path=path))

        wanted = {name: files[name] for name in files if name not in in_the_way}
        hashes = {name: _digest(content) for name, content in wanted.items()}
        meanwhile = known | {name: [*known.get(name, []), hashes[name]] for name in hashes}
        folder.mkdir(parents=True, exist_ok=True)
        _replace(folder, {MANIFEST: _json(meanwhile)} | wanted)
        for name in sorted(ours - wanted.keys(), key=_turn, reverse=True):
            (folder / name).unlink()
            with suppress(OSError):  # a folder still holds other files
                for parent in Path(name).parents[:-1]:
                    (folder / parent).rmdir()
        _replace(folder, {MANIFEST: _json(hashes)})


def _replace(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write all the drafts, and then rename them."""
    drafts = {name: folder / (_DRAFT + secrets.token_hex(8)) for name in sorted(files, key=_turn)}
    _remove_drafts(folder)  # those of a build that was killed
    try:
        for name, draft in drafts.items():
            write_draft(draft, files[name], folder / name)
        for name in drafts:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        _remove_drafts(folder)


def _turn(name: str) -> tuple[bool, bool, bool]:
    """The manifest comes before the files that it lists, and each file before any that names it."""
    return name != MANIFEST, not name.startswith("static/"), name == "service-worker.js"


def _remove_drafts(folder: Path) -> None:
    for draft in folder.glob(_DRAFT + "[0-9a-f]" * 16):
        draft.unlink()


def _read_manifest(folder: Path) -> dict[str, list[str]]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        listed = dict(json.loads((folder / MANIFEST).read_bytes()))
        return {name: each if isinstance(each, list) else [each] for name, each in listed.items()}
    return {}  # with no record, no file is ours


def _is_ours(
    folder: Path, name: str, known: Mapping[str, list[str]], files: Mapping[str, bytes]
) -> bool:
    """Listed in the manifest, or no more than the start of what will be written there."""
    path = folder / name
    if path.is_symlink() or not (path.is_file() and _is_inside(folder, path)):
        return False
    content = path.read_bytes()
    is_listed = _digest(content) in known.get(name, [])
    return is_listed or (name in files and files[name].startswith(content))


def _obstacle(folder: Path, name: str, ours: set[str]) -> Path | None:
    """Someone else's file or link, at that name or where one of its folders belongs."""
    for parent in (folder / each for each in Path(name).parents[:-1]):
        if os.path.lexists(parent) and not (parent.is_dir() and _is_inside(folder, parent)):
            return parent
    return folder / name if os.path.lexists(folder / name) and name not in ours else None


def _is_inside(folder: Path, path: Path) -> bool:
    return folder.resolve() in path.resolve().parents


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _json(manifest: object) -> bytes:
    return json.dumps(manifest, indent=1).encode()
