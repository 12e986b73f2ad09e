"""What stands for a dtype inside a simulated function, where NumPy may have none."""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from floatlab.floats.formats import NAMED_FORMATS, Format
from floatlab.simulation.run import Precision, current_run, unsupported

FORMAT_OF_DTYPE = {format.dtype: format for format in NAMED_FORMATS.values() if format.dtype}


class FloatType:
    """Takes the place of `float`, of `np.float32` and its like, and of a value's `.dtype`.

    `real` is the type that it passes for. Calling it casts.
    """

    kind = "f"

    def __init__(self, format: Format, real: type, cast: Callable[..., object]) -> None:
        self.format, self.real, self._cast = format, real, cast
        self.dtype = np.dtype(real)  # NumPy looks here, so a random generator takes it too
        self.name = self.__name__ = format.dtype or format.name
        self.itemsize = math.ceil(format.bits / 8)
        self.type = self

    def __call__(self, value: object = 0.0) -> object:
        return self._cast(value, self)

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.real, name)

    def __eq__(self, other: object) -> bool:
        try:
            return other is not None and self.format is format_of(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return hash(self.format)

    def __or__(self, other: object) -> object:  # in an annotation
        return self.real | real_type(other)

    __ror__ = __or__

    def __repr__(self) -> str:
        return self.name


def real_type(value: Any) -> Any:
    return value.real if isinstance(value, FloatType) else value


def format_of(dtype: Any) -> Format | None:
    """The format that a dtype names, if any. Python's `float` names the one being simulated."""
    if isinstance(dtype, FloatType):
        return dtype.format
    if dtype is float or (isinstance(dtype, str) and dtype == "float"):
        return current_run().settings.format
    return FORMAT_OF_DTYPE.get(np.dtype(dtype).name)


def precision_of(dtype: object) -> Precision | None:
    """The precision of a float dtype, or None for integers and booleans. Others are refused."""
    if format := format_of(dtype):
        return current_run().precision(format)
    if np.dtype(real_type(dtype)).kind not in "biu":
        raise unsupported(f"dtype {np.dtype(real_type(dtype))}")
    return None


def finfo(dtype: Any) -> SimpleNamespace:
    """`np.finfo`, for any format."""
    format = format_of(dtype if isinstance(dtype, FloatType | type | str) else _dtype_of(dtype))
    if format is None:
        return np.finfo(dtype)  # type: ignore[return-value]
    digits = int(-math.log10(format.epsilon))
    return SimpleNamespace(
        bits=format.bits,
        nmant=format.fraction_bits,
        nexp=format.exponent_bits,
        eps=format.epsilon,
        epsneg=format.epsilon / 2,
        max=format.largest,
        min=-format.largest,
        tiny=format.smallest_normal,
        smallest_normal=format.smallest_normal,
        smallest_subnormal=format.smallest_subnormal,
        precision=digits,
        resolution=10.0**-digits,
    )


def _dtype_of(value: object) -> object:
    return getattr(value, "dtype", value)
