""".npy, .npz, safetensors and bare values. A header is checked before its data is touched."""

import ast
import io
import math
import mmap
import re
import zipfile
import zlib
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import AS_BITS, MX_SCALES, Array
from floatlab.i18n import _
from floatlab.jsontext import load_json, without_repeats
from floatlab.readers.hints import (
    DTYPES,
    MAX_AXES,
    MAX_TENSOR_BYTES,
    MAX_TENSORS,
    Hints,
    UntypedError,
)
from floatlab.readers.tensors import (
    Source,
    Tensor,
    check_not_empty,
    checked_patterns,
    known_dtype,
    unpacked_fp4,
)

Data: TypeAlias = bytes | mmap.mmap

NPY_MAGIC = b"\x93NUMPY"
_MAX_NPY_HEADER = 10_000  # NumPy's own limit
_MAX_SAFETENSORS_HEADER = 100_000_000  # the format's own limit
_MAX_INFLATION = 32  # a whole archive may unpack to this many times the limit for one member
_SAFETENSORS_DTYPES = {
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    "BOOL": "bool",
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": MX_SCALES,
    "C64": "complex64",
}
# What NumPy writes for the types that it does not have.
_LOST_TYPES = {
    "V2": ["bf16"],
    "V1": [name for name, dtype in DTYPES.items() if AS_BITS.get(dtype) == "uint8"],
    "f1": ["e5m2"],
}
_DAMAGED = (ValueError, TypeError, KeyError, SyntaxError, RecursionError, MemoryError)


def pickle_error() -> InputError:
    return InputError(
        _(
            "it is a pickle, which could run code, so it is never loaded: save the tensors with "
            "safetensors.torch.save_file, or numpy.save"
        )
    )


def _storage_for(dtype: str) -> np.dtype[np.generic]:
    return np.dtype(AS_BITS.get(dtype, dtype)).newbyteorder("<")


def _checked_shape(shape: object) -> tuple[int, ...]:
    if not (
        isinstance(shape, list | tuple)
        and len(shape) <= MAX_AXES
        and all(type(length) is int and 0 <= length <= MAX_TENSOR_BYTES for length in shape)
    ):
        raise InputError(
            _("its header claims the impossible shape {shape}").format(shape=quoted(shape))
        )
    return tuple(shape)


def _check_extent(end: int, data: Data) -> None:
    """Raise unless the data is at least `end` bytes long, as its header claims."""
    if end > MAX_TENSOR_BYTES:
        raise InputError(_("its header claims more than the limit of 1 TiB"))
    if end > len(data):
        message = _("the file is truncated: it has {size:,} of the {claimed:,} bytes it should")
        raise InputError(message.format(size=len(data), claimed=end))


def _view(
    data: Data,
    start: int,
    storage: np.dtype[np.generic],
    shape: tuple[int, ...],
    order: Literal["C", "F"] = "C",
) -> Array:
    check_not_empty(shape)
    return np.frombuffer(data, storage, math.prod(shape), start).reshape(shape, order=order)


def read_npy(data: Data, hints: Hints) -> Source:
    return Source.of("", {"": _npy_tensor(data, hints)})


def _npy_tensor(data: Data, hints: Hints) -> Tensor:
    if data[:1] == b"\x80":
        raise pickle_error()
    if not NPY_MAGIC.startswith(data[:6]):
        raise InputError(_("it is not a .npy file: the signature is missing"))
    _check_extent(12, data)
    opening = 10 if data[6] == 1 else 12
    start = opening + int.from_bytes(data[8:opening], "little")
    if start > _MAX_NPY_HEADER:
        raise InputError(
            _("its header claims more than {most:,} bytes").format(most=_MAX_NPY_HEADER)
        )
    _check_extent(start, data)
    try:
        written = re.sub(r"(?<=\d)L\b", "", data[opening:start].decode())  # Python 2 wrote (2L,)
        header = ast.literal_eval(written)
        code, shape, fortran = header["descr"], header["shape"], header["fortran_order"]
    except _DAMAGED:
        raise InputError(_("its header is damaged")) from None
    shape, (storage, dtype) = _checked_shape(shape), _npy_types(code, hints)
    _check_extent(end := start + math.prod(shape) * storage.itemsize, data)
    if end < len(data):
        message = _("{count:,} bytes follow the array: save one array a file, or use numpy.savez")
        raise InputError(message.format(count=len(data) - end))
    stored = _view(data, start, storage, shape, "F" if fortran else "C")
    return Tensor(checked_patterns(stored, dtype), dtype)


def _npy_types(code: object, hints: Hints) -> tuple[np.dtype[np.generic], str]:
    """The NumPy dtype to read the bytes as, and the name of the dtype that they stand for."""
    if code == "|O":
        raise pickle_error()
    if isinstance(code, str) and code[1:] in _LOST_TYPES:
        names = _LOST_TYPES[code[1:]]
        if hints.dtype not in [DTYPES[name] for name in names]:
            message = _("NumPy saved it without its type: give the type, which may be {names}")
            raise UntypedError(message.format(names=" / ".join(names)))
        return _storage_for(str(hints.dtype)), str(hints.dtype)
    if not (isinstance(code, str) and re.fullmatch(r"[<>|=](b1|[iu][1248]|f[248]|c8|c16)", code)):
        raise InputError(_("the type {dtype} is not supported").format(dtype=quoted(code)))
    storage = np.dtype(code)
    return storage, known_dtype(storage.name)


def read_npz(data: Data, hints: Hints) -> Source:
    try:
        file: Any = io.BytesIO(data) if isinstance(data, bytes) else _Seekable(data)
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(_("the archive is truncated or damaged")) from None
    members = [member for member in archive.infolist() if not member.is_dir()]
    if any(member.filename.endswith(".pkl") for member in members):
        raise pickle_error()
    if other := next((each for each in members if not each.filename.endswith(".npy")), None):
        message = _("it is an archive, but not an .npz: it holds {name}")
        raise InputError(message.format(name=quoted(other.filename)))
    check_count(len(members))
    sizes = [member.file_size for member in members]
    hints.check_unpacked(max([*sizes, sum(sizes) // _MAX_INFLATION]))

    def load(member: zipfile.ZipInfo) -> Tensor:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(_("it is compressed in a way that NumPy does not use"))
        try:
            with archive.open(member) as file:  # asking for no more than was claimed bounds it
                content = file.read(member.file_size)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
            raise InputError(_("the archive is truncated or damaged")) from None
        return _npy_tensor(content, hints)

    named = [(member.filename.removesuffix(".npy"), partial(load, member)) for member in members]
    return Source("", without_repeats(named), keeps_order=True)


class _Seekable:
    """A file-like mmap for zipfile, which needs `seekable`. mmap lacks it before Python 3.13."""

    def __init__(self, mapped: mmap.mmap) -> None:
        self.read, self.seek, self.tell = mapped.read, mapped.seek, mapped.tell

    def seekable(self) -> bool:
        return True


def check_count(count: int) -> None:
    if count > MAX_TENSORS:
        raise InputError(_("it holds more than {most:,} tensors").format(most=MAX_TENSORS))


def read_safetensors(data: Data, hints: Hints) -> Source:
    _check_extent(10, data)
    start = 8 + int.from_bytes(data[:8], "little")
    if data[8:9] != b"{":
        raise InputError(_("it is not a safetensors file: the header is missing"))
    if start > _MAX_SAFETENSORS_HEADER:
        message = _("its header claims more than {most:,} bytes")
        raise InputError(message.format(most=_MAX_SAFETENSORS_HEADER))
    _check_extent(start, data)
    try:
        header = load_json(data[8:start].decode())
        header.pop("__metadata__", None)
        entries: dict[str, Any] = {
            name: (str(entry["dtype"]), entry["shape"], *map(int, entry["data_offsets"][:2]))
            for name, entry in header.items()
        }
        end = max((last for _code, _shape, _first, last in entries.values()), default=0)
    except (*_DAMAGED, OverflowError):
        raise InputError(_("its header is damaged")) from None
    check_count(len(entries))
    _check_extent(start + end, data)

    def load(code: str, claimed: object, first: int, last: int) -> Tensor:
        is_packed = code == "F4"  # two values in a byte
        dtype = "uint8" if is_packed else known_dtype(_SAFETENSORS_DTYPES.get(code, code))
        shape, storage = _checked_shape(claimed), _storage_for(dtype)
        if first < 0 or (last - first) << is_packed != math.prod(shape) * storage.itemsize:
            raise InputError(_("its header claims a shape that does not fit its bytes"))
        if is_packed:
            check_not_empty(shape)
            hints.check_unpacked(math.prod(shape))
            return unpacked_fp4(_view(data, start + first, storage, (last - first,)), shape)
        return Tensor(_view(data, start + first, storage, shape), dtype)

    return Source("", {name: partial(load, *entry) for name, entry in entries.items()})


def read_raw(data: Data, hints: Hints) -> Source:
    """Read little-endian values with no header."""
    if hints.dtype is None:
        raise UntypedError(_("bare values do not say their type: give it, such as fp32"))
    storage = _storage_for(hints.dtype)
    count, spare = divmod(len(data), storage.itemsize)
    if spare:
        message = _("{size:,} bytes are no whole number of {dtype}: truncated, or another type?")
        raise InputError(message.format(size=len(data), dtype=hints.dtype))
    try:
        values = np.frombuffer(data, storage).reshape(hints.shape or -1)
    except ValueError:
        message = _("its {count:,} values do not fill the shape {shape}")
        raise InputError(message.format(count=count, shape=hints.shape)) from None
    stored = checked_patterns(values, hints.dtype)
    return Source.of("", {"": Tensor(stored, hints.dtype, shapeless=hints.shape is None)})
