"""Readers for users' files and pasted text. Ambiguous input raises an error, and is not guessed."""

import mmap
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from floatlab.errors import InputError
from floatlab.i18n import _, titled
from floatlab.jsontext import without_repeats
from floatlab.readers import binary
from floatlab.readers.encoding import decode_text
from floatlab.readers.files import read_all
from floatlab.readers.hints import Hints
from floatlab.readers.members import ShardIndexError
from floatlab.readers.tensors import Source, Tensor, quoted_name
from floatlab.readers.texts import read_text

__all__ = ["RAW_SUFFIXES", "read_bytes", "read_path", "read_text"]

_MAX_TEXT_BYTES = 256 * 2**20
RAW_SUFFIXES = (".bin", ".raw")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json")
_PLAIN = re.compile(rb"(\xef\xbb\xbf)?[\t\r\n -~]+|\xff\xfe([\t\r\n -~]\0)+")
_PICKLE_SUFFIXES = (".pt", ".pth", ".pkl", ".pickle", ".ckpt", ".joblib")
_TORCH_PICKLE = b"\x80\x02\x8a\x0a"


def read_path(path: str | Path, hints: Hints | None = None) -> Source:
    """Read a file by mapping it, so that its size does not matter. "-" is standard input."""
    hints = hints or Hints()
    try:
        return _read_file(path, hints)
    except ShardIndexError as index:
        if str(path) == "-":
            raise
        return _read_shards(Path(path), index.weight_map, hints)


def _read_shards(index: Path, weight_map: Mapping[str, str], hints: Hints) -> Source:
    """All the tensors of the files that a model's index names."""
    shards = {}
    for name in dict.fromkeys(weight_map.values()):
        # By name alone, since in Hugging Face's cache each shard is a link to another folder.
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            message = _("the shard {name} is outside the folder of its index")
            raise InputError(
                titled(quoted_name(str(index)), message.format(name=quoted_name(name)))
            )
        if "\0" in name or not (index.parent / name).is_file():
            message = _("the shard {name} is missing").format(name=quoted_name(name))
            raise InputError(titled(quoted_name(str(index)), message))
        shards[name] = _read_file(index.parent / name, hints)
    for tensor, name in weight_map.items():
        if tensor not in shards[name].loaders:
            message = _("no tensor is named {name}").format(name=quoted_name(tensor))
            raise InputError(titled(quoted_name(shards[name].name), message))
    loaders = without_repeats(each for shard in shards.values() for each in shard.loaders.items())
    return Source(str(index), loaders)


def _read_file(path: str | Path, hints: Hints) -> Source:
    if str(path) == "-" or not (Path(path).is_file() and Path(path).stat().st_size):  # a pipe
        data = read_all(path, hints.most_unpacked)
        hints.check_unpacked(len(data))
        return read_bytes(str(path), data, hints)
    with Path(path).open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    source = read_bytes(str(path), mapped, hints)
    if sys.platform == "win32":
        return source

    def releasing(load: Callable[[], Tensor]) -> Callable[[], Tensor]:
        return lambda: replace(load(), release=lambda: mapped.madvise(mmap.MADV_DONTNEED))

    return replace(source, loaders={name: releasing(load) for name, load in source.loaders.items()})


def read_bytes(name: str, data: binary.Data, hints: Hints | None = None) -> Source:
    """Read a file's content. `name` gives its suffix, and starts any error message."""
    try:
        source = _reader_for(name, data, hints or Hints())(data, hints or Hints())
        if not source.loaders:
            raise InputError(_("it holds no arrays"))
    except InputError as error:
        error.args = (titled(quoted_name(name), error),)
        raise
    return replace(source, name=name)


def _reader_for(name: str, data: binary.Data, hints: Hints) -> Callable[..., Source]:
    """Pick the reader by the content's signature, or else by the file's suffix."""
    start, suffix = bytes(data[:10]), Path(name).suffix.lower()
    is_text = suffix in _TEXT_SUFFIXES or _PLAIN.fullmatch(bytes(data[:256]))
    if not start:
        raise InputError(_("the file is empty"))
    if start.startswith(binary.NPY_MAGIC) or suffix == ".npy":
        return binary.read_npy
    if start.startswith(b"PK\x03\x04") or suffix == ".npz":
        return binary.read_npz
    if start[4:] == b'\0\0\0\0{"' or suffix == ".safetensors":
        return binary.read_safetensors
    if start.startswith(_TORCH_PICKLE) or suffix in _PICKLE_SUFFIXES:
        raise binary.pickle_error()
    if suffix in RAW_SUFFIXES or (hints.dtype and not is_text):
        return binary.read_raw
    if re.match(rb"\x80[\x02-\x05]", start):  # bare values could start so, but no text does
        raise binary.pickle_error()
    return _read_encoded


def _read_encoded(data: binary.Data, hints: Hints) -> Source:
    if len(data) > _MAX_TEXT_BYTES:
        message = _("text is limited to {most} MiB: save it as .npy or safetensors")
        raise InputError(message.format(most=_MAX_TEXT_BYTES >> 20))
    try:
        text = decode_text(data)
    except InputError:
        message = _(
            "it is not UTF-8 or UTF-16 text, .npy, .npz or safetensors: save it as one of those, "
            "or, if it is bare binary values, name it .bin"
        )
        raise InputError(message) from None
    return read_text(text, hints)
