"""Tensors in their stored dtype, which are converted a block at a time, and sources of them."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arrays import (
    AS_BITS,
    MX_SCALES,
    PACKED_FP4,
    Array,
    Index,
    Namespace,
    as_float64,
    as_numbers,
    dtype_name,
    from_torch,
    is_torch,
    namespace_of,
    to_host,
)
from floatlab.floats.formats import E2M1, FORMAT_OF_DTYPE, FP32, FP64, Format
from floatlab.floats.spacing import from_bits
from floatlab.i18n import _
from floatlab.jsontext import without_repeats
from floatlab.readers.labels import Labels
from floatlab.readers.objects import frame_parts, is_pandas, members_of

COMPLEX = {"complex64": FP32, "complex128": FP64}  # the format of each part
# MX's scales are powers of two. They have no sign or zero, but they step as this format does.
_FORMATS = FORMAT_OF_DTYPE | COMPLEX | {MX_SCALES: Format("e8m0", 8, 0, MX_SCALES)}
_SHORT_INTEGERS = {f"{sign}int{bits}": f"{sign}int8" for sign in ("", "u") for bits in (1, 2, 4)}
INTEGERS = ("bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))


class ShapeError(InputError):
    """The shapes of two tensors differ."""


class LabelError(ShapeError):
    """The labels, titles or text members of two tensors differ."""


class EmptyError(InputError):
    """A tensor has no values, so no comparison of it could fail."""


def check_not_empty(shape: tuple[int, ...]) -> None:
    if 0 in shape:
        raise EmptyError(_("the array is empty, with shape {shape}").format(shape=shape))


def quoted_name(name: str) -> str:
    """The repr of a file's or tensor's name for a message. A long one keeps its end."""
    return repr(name if len(name) <= 80 else "…" + name[-80:])


@dataclass(frozen=True)
class Printing:
    """The precision of printed numbers: the most decimals, and the most significant digits."""

    decimals: int
    digits: int

    def printing_error(self, sizes: Array) -> Array:
        """The largest printing error of numbers of these sizes: half a unit of the last digit."""
        xp = namespace_of(sizes)
        with np.errstate(all="ignore"):
            place = xp.maximum(xp.floor(xp.log10(sizes)) + (1 - self.digits), -self.decimals)
            error: Array = 0.5 * xp.power(10.0, place)
        return error


@dataclass(frozen=True)
class Layout:
    """A shape, seen as a matrix. A row runs along the last axis that is longer than 1."""

    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def width(self) -> int:
        return next((length for length in self.shape[::-1] if length > 1), 1)

    @property
    def height(self) -> int:
        return self.size // self.width

    @property
    def leading_shape(self) -> tuple[int, ...]:
        """The axes before the one that rows run along."""
        axis = max((axis for axis, length in enumerate(self.shape) if length > 1), default=0)
        return self.shape[:axis]

    def index(self, place: int) -> list[int]:
        """The index of a flat position."""
        inner = (math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape)))
        return [place // step % length for step, length in zip(inner, self.shape, strict=True)]

    def place(self, index: Sequence[int]) -> int | None:
        """The inverse of `index`, or None if there is no such element. -1 is an axis's last."""
        if len(index) != len(self.shape):
            return None
        place = 0
        for at, length in zip(index, self.shape, strict=True):
            if not -length <= at < length:
                return None
            place = place * length + at % length
        return place


@dataclass(frozen=True)
class Tensor:
    """An array as it is stored, with what its file says about it."""

    stored: Array  # for the dtypes in AS_BITS, bit patterns; text is held as float64
    dtype: str  # as array libraries name it
    printing: Printing | None = None
    untyped_text: bool = False  # it is float64 only because nothing said otherwise
    # Whether such text is written as integers: all, or each column.
    integers: Array | np.bool_ = np.False_
    nans_are_empty: bool = False  # it has NaN, and only where a cell was empty
    shapeless: bool = False  # a plain run of values, whose file could not record a shape
    labels: Labels = field(default_factory=Labels)
    is_partial: bool = False  # these are only the values that a printout with ... showed
    gaps: tuple[int | None, ...] = ()  # of such a one: on each axis, how many come before the ...
    full_shape: tuple[int, ...] | None = None  # and the shape of the whole, if it says that
    other_readings: tuple[Callable[[], "Tensor"], ...] = ()  # of a text that leaves them open
    release: Callable[[], object] = lambda: None  # lets the system drop the pages read so far

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.stored.shape)

    @property
    def layout(self) -> Layout:
        return Layout(self.shape)

    @property
    def format(self) -> Format | None:
        """The floating-point format, or None for integers and booleans."""
        return _FORMATS.get(self.dtype)

    def native(self, index: Index, xp: Namespace = np) -> Array:
        """The values at `index`, flat and on that device, in a dtype that NumPy computes with."""
        values = self.stored[index].ravel()
        if namespace_of(values) is not np:
            return values if xp is not np else to_host(_widened(values))
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        if self.dtype == "bfloat16" and values.dtype == np.uint16:  # the top half of a float32
            values = np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        elif self.dtype in AS_BITS and values.dtype == np.uint8:
            values = _every_value(self.dtype).take(values)
        on_device: Array = xp.asarray(values)
        return on_device

    def at(self, places: Array) -> Array:
        """The float64 or complex128 values at these flat positions, on the host."""
        return _widened(self.native_at(places))

    def native_at(self, places: Array) -> Array:
        """As `at`, in the dtype that `native` gives."""
        xp, pieces = namespace_of(self.stored), []
        # Each touch of a mapped file can bring in megabytes, so a large one is let go of often.
        for some in np.array_split(places.ravel(), min(self.layout.size // 2**24 + 1, 32)):
            index = np.unravel_index(some, self.shape) if self.shape else ()
            pieces.append(self.native(tuple(map(xp.asarray, index)) or ...))
            self.release()
        return np.concatenate(pieces).reshape(places.shape)


@dataclass(frozen=True)
class Source:
    """One side of a comparison: tensors by name, loaded lazily. An unnamed one is called ""."""

    name: str
    loaders: Mapping[str, Callable[[], Tensor]]
    notes: list[str] = field(default_factory=list)  # what the reader left out or assumed
    keeps_order: bool = False  # the loaders are in the order in which the tensors were written
    texts: frozenset[str] = frozenset()  # the names of the members that are no numbers
    doubts: frozenset[str] = frozenset()  # the fields of `Hints` that a text leaves open

    @property
    def arrays(self) -> list[str]:
        """The names of the members that are not texts."""
        return [name for name in self.loaders if name not in self.texts]

    @classmethod
    def from_object(cls, name: str, values: object, *others: object) -> "Source":
        """Wrap an array of any library, or a mapping of them.

        `others` are what it will be compared with. Where they all have a tuple of arrays, its
        members are compared one by one; against an array, it is that array's rows.
        """
        if not (members := without_repeats(members_of(values, others))):
            raise InputError(_("{name} holds no arrays").format(name=name))
        tensors = {
            key: text_tensor(member) if key and isinstance(member, str) else tensor_of(member)
            for key, member in members.items()
        }
        texts = frozenset(key for key, each in tensors.items() if each.labels.text is not None)
        return replace(cls.of(name, tensors), texts=texts)

    @classmethod
    def of(cls, name: str, tensors: Mapping[str, Tensor]) -> "Source":
        def loader(tensor: Tensor) -> Callable[[], Tensor]:
            return lambda: tensor

        return cls(name, {key: loader(each) for key, each in tensors.items()}, keeps_order=True)


def _widened(values: Array) -> Array:
    return values.astype(np.complex128) if values.dtype.kind == "c" else as_float64(values)


@cache
def _every_value(dtype: str) -> Array:
    """The values of a one-byte dtype, by bit pattern."""
    if dtype == MX_SCALES:
        return np.append(np.ldexp(1.0, np.arange(-127, 128)), np.nan)
    format = _FORMATS[dtype]
    return np.array([from_bits(pattern, format) for pattern in range(1 << format.bits)])


def checked_patterns(stored: Array, dtype: str) -> Array:
    """The stored values. Raises InputError if a byte of FP4 or FP6 has more bits than one value."""
    format = FORMAT_OF_DTYPE.get(dtype)
    if format and format.bits < 8 and stored.max(initial=0) >> format.bits:
        message = _("its bytes are not one {format} value each: unpack them, or save safetensors")
        raise InputError(message.format(format=format.label))
    return stored


def unpacked_fp4(pairs: Array, shape: tuple[int, ...]) -> Tensor:
    """A tensor from bytes that hold two FP4 values each, the first in the low half."""
    return Tensor(np.stack([pairs & 15, pairs >> 4], axis=-1).reshape(shape), str(E2M1.dtype))


def text_tensor(text: str) -> Tensor:
    """A tensor for a text member: one placeholder value, with the text as its label."""
    return Tensor(np.ones((), bool), "bool", labels=Labels(text=text))


def tensor_of(values: object) -> Tensor:
    """Wrap a NumPy, CuPy, pandas or CPU PyTorch array, or plain numbers, copying no array."""
    if is_torch(values):
        if dtype_name(values) == PACKED_FP4:
            pairs = np.atleast_1d(from_torch(values, as_bits=True))
            return unpacked_fp4(pairs, (*pairs.shape[:-1], 2 * pairs.shape[-1]))
        dtype = known_dtype(dtype_name(values))
        return Tensor(from_torch(values, as_bits=True), dtype)
    if is_pandas(values):
        array, labels = frame_parts(values)
        return replace(tensor_of(array), labels=labels)
    array = as_numbers(values, or_complex=True)
    if isinstance(values, int | list | tuple):
        array = _with_exact_integers(array, values)
    if (dtype := dtype_name(array)) in AS_BITS and namespace_of(array) is np:
        return Tensor(checked_patterns(array.view(AS_BITS[dtype]), dtype), dtype)
    if dtype in _SHORT_INTEGERS:
        return tensor_of(array.astype(_SHORT_INTEGERS[dtype]))
    return Tensor(array, known_dtype(dtype))


def _with_exact_integers(array: Array, values: object) -> Array:
    """Keep integers beyond int64 exact. NumPy makes them floats, which could compare equal."""
    if array.dtype == np.float64 and (abs(array) >= 2.0**63).any():
        numbers = np.array(values, object)
        if all(isinstance(number, int) for number in numbers.flat):
            return integer_array(numbers.ravel().tolist()).reshape(array.shape)
    return array


def integer_array(numbers: list[int]) -> Array:
    """The integers as int64, or else as uint64. Raises InputError if neither holds them."""
    for dtype in (np.int64, np.uint64):
        with suppress(OverflowError):
            return np.array(numbers, dtype)
    raise InputError(_("the integers do not fit 64 bits: write them as floats if they may round"))


def known_dtype(dtype: str) -> str:
    if dtype in _FORMATS or dtype in INTEGERS:
        return dtype
    raise InputError(_("the type {dtype} is not supported").format(dtype=dtype[:40]))


def blocks(shape: tuple[int, ...], most: int) -> Iterator[tuple[int, Index]]:
    """Each block's first flat position and its index. One holds whole rows, or part of one."""
    axis = next(axis for axis in range(len(shape) + 1) if math.prod(shape[axis + 1 :]) <= most)
    if not shape:
        yield 0, ...
        return
    inner = math.prod(shape[axis + 1 :])
    for count, outer in enumerate(np.ndindex(shape[:axis])):
        for first in range(0, shape[axis], step := most // inner):
            yield (count * shape[axis] + first) * inner, (*outer, slice(first, first + step))
