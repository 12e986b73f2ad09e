"""An array as it is stored, which is read as float64 a block at a time."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arrays import Array, Namespace, as_float64, as_numbers, namespace_of, to_host
from floatlab.floats.formats import FORMATS, Format
from floatlab.floats.spacing import decode
from floatlab.i18n import _
from floatlab.jsontext import without_repeats

FORMAT_OF_DTYPE = {format.dtype: format for format in FORMATS.values() if format.dtype}
AS_BITS = {"bfloat16": "uint16", "float8_e4m3fn": "uint8", "float8_e5m2": "uint8"}  # NumPy has none
INTEGERS = ("bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))
MOST_NESTING = 100
MOST_OUTPUTS = 256  # a longer list is the rows of one array


class ShapeError(InputError):
    """The shapes of two tensors differ."""


class EmptyError(InputError):
    """A tensor has no values, so no comparison of it could fail."""


def check_not_empty(shape: tuple[int, ...]) -> None:
    if 0 in shape:
        raise EmptyError(_("the array is empty, with shape {shape}").format(shape=shape))


def label(name: str) -> str:
    """A file's or a tensor's name, as plain text in a message. Of a long one, the end says most."""
    return repr(name if len(name) <= 80 else "…" + name[-80:])


@dataclass(frozen=True)
class Printing:
    """The digits that a text kept: at most so many decimals, and so many significant digits."""

    decimals: int
    digits: int

    def blur(self, sizes: Array) -> Array:
        """How far printing can have moved numbers of these sizes: half the last place."""
        xp = namespace_of(sizes)
        with np.errstate(all="ignore"):
            place = xp.maximum(xp.floor(xp.log10(sizes)) + (1 - self.digits), -self.decimals)
            return 0.5 * xp.power(10.0, place)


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

    def index(self, place: int) -> list[int]:
        """Of a flat position."""
        inner = (math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape)))
        return [place // step % length for step, length in zip(inner, self.shape, strict=True)]


@dataclass(frozen=True)
class Tensor:
    stored: Array  # for the dtypes in AS_BITS, bit patterns; text is held as float64
    dtype: str  # as array libraries name it
    printing: Printing | None = None
    untyped_text: bool = False  # it is float64 only because nothing said otherwise
    shapeless: bool = False  # a plain run of values, whose file could not record a shape
    columns: tuple[str, ...] = ()  # the headings of a table
    is_partial: bool = False  # these are only the values that a printout with ... showed
    release: Callable[[], object] = lambda: None  # lets the system drop the pages read so far

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.stored.shape)

    @property
    def layout(self) -> Layout:
        return Layout(self.shape)

    @property
    def format(self) -> Format | None:
        """None for integers and booleans."""
        return FORMAT_OF_DTYPE.get(self.dtype)

    def native(self, index: Any, xp: Namespace = np) -> Array:
        """Those values, flat and on that device, in a dtype that NumPy can compute with."""
        values = self.stored[index].ravel()
        if namespace_of(values) is not np:
            return values if xp is not np else to_host(as_float64(values))
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        if self.dtype == "bfloat16" and values.dtype == np.uint16:  # the top half of a float32
            values = np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        elif self.dtype in AS_BITS and values.dtype == np.uint8:
            values = every_value(FORMAT_OF_DTYPE[self.dtype]).take(values)
        return xp.asarray(values)

    def at(self, places: Array) -> Array:
        """The float64 values at these flat positions, on the host."""
        xp, pieces = namespace_of(self.stored), []
        # Each touch of a mapped file can bring in megabytes, so a large one is let go of often.
        for some in np.array_split(places.ravel(), min(self.layout.size // 2**24 + 1, 32)):
            index = np.unravel_index(some, self.shape) if self.shape else ()
            pieces.append(self.native(tuple(map(xp.asarray, index)) or ...))
            self.release()
        return as_float64(np.concatenate(pieces)).reshape(places.shape)


@dataclass(frozen=True)
class Source:
    """One side of a comparison. A tensor is loaded when its turn comes; "" names a lone one."""

    name: str
    loaders: Mapping[str, Callable[[], Tensor]]
    notes: list[str] = field(default_factory=list)  # what the reader left out or assumed
    keeps_order: bool = False  # the loaders are in the order in which the tensors were written

    @classmethod
    def holding(cls, name: str, values: object, nested: bool = False) -> "Source":
        """An array of any library, or a mapping of them; if `nested`, a tuple of them too."""
        is_one = not (nested or isinstance(values, Mapping))
        if not (named := {"": values} if is_one else without_repeats(arrays_in(values, ""))):
            raise InputError(_("{name} holds no arrays").format(name=name))
        return cls.of(name, {key: tensor_of(array) for key, array in named.items()})

    @classmethod
    def of(cls, name: str, tensors: Mapping[str, Tensor]) -> "Source":
        def loader(tensor: Tensor) -> Callable[[], Tensor]:
            return lambda: tensor

        return cls(name, {key: loader(tensor) for key, tensor in tensors.items()})


def arrays_in(node: object, name: str) -> Iterator[tuple[str, object]]:
    """Nested names are joined by dots. Lists of plain numbers are one array."""
    if isinstance(node, list | tuple) and holds_arrays(node):
        node = dict(enumerate(node))
    if not isinstance(node, Mapping):
        yield name, node
    elif name.count(".") > MOST_NESTING:
        raise InputError(_("the names nest more than {most} deep").format(most=MOST_NESTING))
    else:
        for key, child in node.items():
            if child is not None:  # an output that was not asked for
                yield from arrays_in(child, f"{name}.{key}" if name else str(key))


def holds_arrays(node: object) -> bool:
    """As a model's outputs do, whose shapes and dtypes need not agree."""
    if not isinstance(node, list | tuple):
        return isinstance(node, Mapping)
    return len(node) <= MOST_OUTPUTS and any(
        getattr(each, "ndim", 0) or (not isinstance(each, list) and holds_arrays(each))
        for each in node
    )


@cache
def every_value(format: Format) -> Array:
    return np.array([decode(pattern, format) for pattern in range(1 << format.bits)])


def tensor_of(values: object) -> Tensor:
    """A NumPy, CuPy or CPU PyTorch array, or plain numbers. Nothing is copied."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(values, torch.Tensor):
        return from_torch(torch, values)
    array = from_python(values) if isinstance(values, int | list | tuple) else as_numbers(values)
    dtype = array.dtype.name
    if dtype in AS_BITS and namespace_of(array) is np:
        return Tensor(array.view(AS_BITS[dtype]), dtype)
    return Tensor(array, known_dtype(dtype))


def from_python(values: Any) -> Array:
    """NumPy makes floats of integers that no dtype holds, and unequal ones would then pass."""
    try:
        array = as_numbers(values)
    except RuntimeError:  # PyTorch's, for a tensor that requires grad
        raise InputError(_("a list of tensors is not one array: try torch.stack")) from None
    if array.dtype == np.float64 and (abs(array) >= 2.0**63).any():
        numbers = np.array(values, object)
        if all(isinstance(number, int) for number in numbers.flat):
            return whole_array(numbers.ravel().tolist()).reshape(array.shape)
    return array


def whole_array(numbers: list[int]) -> Array:
    """Exactly these, as int64 or else uint64."""
    for dtype in (np.int64, np.uint64):
        with suppress(OverflowError):
            return np.array(numbers, dtype)
    raise InputError(_("the integers do not fit 64 bits: write them as floats if they may round"))


def from_torch(torch: Any, tensor: Any) -> Tensor:
    dtype = known_dtype(str(tensor.dtype).removeprefix("torch."))
    if tensor.device.type != "cpu" or tensor.layout != torch.strided:
        raise InputError(_("a PyTorch tensor must be dense and on the CPU: try .to_dense().cpu()"))
    bits = tensor.detach().resolve_neg().view(getattr(torch, AS_BITS.get(dtype, dtype)))
    return Tensor(bits.numpy(), dtype)


def known_dtype(dtype: str) -> str:
    if dtype in FORMAT_OF_DTYPE or dtype in INTEGERS:
        return dtype
    if dtype.lower().startswith("c"):
        raise InputError(_("complex numbers are not compared: give their real and imaginary parts"))
    raise InputError(_("the type {dtype} is not supported").format(dtype=dtype[:40]))


def blocks(shape: tuple[int, ...], most: int) -> Iterator[tuple[int, Any]]:
    """Each block's first flat position and its index. One holds whole rows, or part of one."""
    axis = next(axis for axis in range(len(shape) + 1) if math.prod(shape[axis + 1 :]) <= most)
    if not shape:
        yield 0, ...
        return
    inner = math.prod(shape[axis + 1 :])
    for count, outer in enumerate(np.ndindex(shape[:axis])):
        for first in range(0, shape[axis], step := most // inner):
            yield (count * shape[axis] + first) * inner, (*outer, slice(first, first + step))
