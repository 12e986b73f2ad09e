"""Files and pasted text, as people save them. What is ambiguous is refused, never guessed."""

import mmap
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from floatlab.errors import InputError, quoted
from floatlab.floats.text import TO_ASCII
from floatlab.i18n import _, titled
from floatlab.readers import binary, printed, tables
from floatlab.readers.hints import Hints
from floatlab.readers.tensors import Source, Tensor, label

MOST_TEXT_BYTES = 256 * 2**20
RAW_SUFFIXES = (".bin", ".raw")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json")
PLAIN = re.compile(rb"(\xef\xbb\xbf)?[\t\r\n -~]+")
PICKLE_SUFFIXES = (".pt", ".pth", ".pkl", ".pickle", ".ckpt", ".joblib")
TORCH_PICKLE = b"\x80\x02\x8a\x0a"
MOST_TITLE = 10_000  # characters before an array
JSON_OBJECT = re.compile(r"(?m)^[\s\[]{0,200}\{\s*[\"}]")
FENCE = re.compile(r"(?m)^```\w*")  # around text that was copied from Markdown


def read_path(path: str | Path, hints: Hints | None = None) -> Source:
    """A file is mapped, not loaded, so its size does not matter. "-" is standard input."""
    hints = hints or Hints()
    with sys.stdin.buffer if str(path) == "-" else Path(path).open("rb") as file:
        if not (Path(path).is_file() and Path(path).stat().st_size):  # a pipe, or empty
            data = file.read(hints.most_unpacked + 1)
            hints.check_unpacked(len(data))
            return read_bytes(str(path), data, hints)
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    source = read_bytes(str(path), mapped, hints)
    if sys.platform == "win32":
        return source

    def releasing(load: Callable[[], Tensor]) -> Callable[[], Tensor]:
        return lambda: replace(load(), release=lambda: mapped.madvise(mmap.MADV_DONTNEED))

    return replace(source, loaders={name: releasing(load) for name, load in source.loaders.items()})


def read_bytes(name: str, data: binary.Data, hints: Hints | None = None) -> Source:
    try:
        source = reader_for(name, data, hints or Hints())(data, hints or Hints())
        if not source.loaders:
            raise InputError(_("it holds no arrays"))
    except InputError as error:
        raise type(error)(titled(label(name), error)) from None
    return replace(source, name=name)


def reader_for(name: str, data: binary.Data, hints: Hints) -> Callable[..., Source]:
    """By the content where it has a signature, and otherwise by the name."""
    start, suffix = bytes(data[:10]), Path(name).suffix.lower()
    is_text = suffix in TEXT_SUFFIXES or PLAIN.fullmatch(bytes(data[:256]))
    if not start:
        raise InputError(_("the file is empty"))
    if start.startswith(binary.NPY_MAGIC) or suffix == ".npy":
        return binary.read_npy
    if start.startswith(b"PK\x03\x04") or suffix == ".npz":
        return binary.read_npz
    if start[4:] == b'\0\0\0\0{"' or suffix == ".safetensors":
        return binary.read_safetensors
    if start.startswith(TORCH_PICKLE) or suffix in PICKLE_SUFFIXES:
        raise binary.pickle_refusal()
    if suffix in RAW_SUFFIXES or (hints.dtype and not is_text):
        return binary.read_raw
    if re.match(rb"\x80[\x02-\x05]", start):  # bare values could start so, but no text does
        raise binary.pickle_refusal()
    return read_encoded


def read_encoded(data: binary.Data, hints: Hints) -> Source:
    if len(data) > MOST_TEXT_BYTES:
        message = _("text is limited to {most} MiB: save it as .npy or safetensors")
        raise InputError(message.format(most=MOST_TEXT_BYTES >> 20))
    try:
        return read_text(str(data, "utf-8-sig"), hints)
    except UnicodeDecodeError:
        message = _(
            "it is not UTF-8 text, .npy, .npz or safetensors: save it as one of those, "
            "or, if it is bare binary values, name it .bin"
        )
        raise InputError(message) from None


def read_text(text: str, hints: Hints | None = None) -> Source:
    """A table, JSON, or an array as NumPy or PyTorch prints it."""
    text = text if text.isascii() else text.translate(TO_ASCII)
    if "\0" in text:
        raise InputError(
            _("it is not UTF-8 text: save it as that, or name bare binary values .bin")
        )
    text = FENCE.sub("", text) if "```" in text else text
    top = text[:MOST_TITLE]
    if not (start := (named := JSON_OBJECT.search(top)) or printed.START.search(top)):
        return tables.read_table(text, hints or Hints())
    title, rest = text[: start.start()].strip(), text[start.start() :]
    if title and not tables.is_words(title):
        raise InputError(_("{text} stands before the array").format(text=quoted(title)))
    source = printed.read_json(rest) if named else Source.of("", {"": printed.read_printed(rest)})
    return replace(source, notes=[*tables.left_out([title] if title else []), *source.notes])
