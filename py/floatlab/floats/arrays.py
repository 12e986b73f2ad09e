"""Array types, devices and conversions. Arithmetic is written against `xp`: NumPy or CuPy."""

import importlib
import sys
from types import EllipsisType, ModuleType
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from floatlab.errors import InputError, SetupError
from floatlab.floats.formats import FORMAT_OF_DTYPE, FP32
from floatlab.i18n import _

# CuPy has no type stubs, and mirrors NumPy, so its arrays are checked as NumPy's.
Array: TypeAlias = NDArray[Any]
Namespace: TypeAlias = ModuleType  # numpy or cupy
Index: TypeAlias = EllipsisType | slice | Array | tuple[int | slice | Array, ...]
FloatOrArray = TypeVar("FloatOrArray", float, Array)

DEVICES = ("cpu", "gpu")
MX_SCALES, PACKED_FP4 = "float8_e8m0fnu", "float4_e2m1fn_x2"
# The dtypes that NumPy lacks, and the integers that hold their bit patterns.
AS_BITS = {"bfloat16": "uint16", MX_SCALES: "uint8"} | {
    dtype: "uint8" for dtype, format in FORMAT_OF_DTYPE.items() if format.bits <= 8
}


def namespace_for(device: str) -> Namespace:
    """NumPy for "cpu", and CuPy for "gpu". Raises SetupError if there is no usable GPU."""
    if device == "cpu":
        return np
    try:
        cupy = importlib.import_module("cupy")
    except ImportError:
        raise SetupError(
            _("the GPU needs CuPy: install floatlab's 'gpu' extra, or CuPy for your CUDA version")
        ) from None
    try:
        cupy.cuda.runtime.getDeviceCount()  # raises if there is no driver or no card
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        raise SetupError(_("CuPy found no usable GPU: {reason}").format(reason=reason)) from None
    return cupy


def namespace_of(*values: object) -> Namespace:
    """CuPy if any of the values is on the GPU, and otherwise NumPy."""
    cupy = sys.modules.get("cupy")
    if cupy is not None and any(isinstance(value, cupy.ndarray) for value in values):
        return cupy
    return np


def to_host(values: ArrayLike) -> Array:
    """The values as a NumPy array, copied from the GPU if they are on it."""
    xp = namespace_of(values)
    return np.asarray(values) if xp is np else xp.asnumpy(values)


def is_torch(values: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(values, torch.Tensor)


def dtype_name(array: Any) -> str:
    """The name of a NumPy, CuPy or PyTorch array's dtype, such as "float32"."""
    return str(array.dtype).removeprefix("torch.") if is_torch(array) else str(array.dtype.name)


def from_torch(tensor: Any, as_bits: bool = False) -> Array:
    """Convert to NumPy. A dtype that NumPy lacks becomes float32, or its bit patterns."""
    torch, dtype = sys.modules["torch"], dtype_name(tensor)
    if tensor.device.type != "cpu" or tensor.layout != torch.strided:
        raise InputError(_("a PyTorch tensor must be dense and on the CPU: try .to_dense().cpu()"))
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if dtype in AS_BITS:
        tensor = tensor.view(getattr(torch, AS_BITS[dtype])) if as_bits else tensor.float()
    elif dtype == PACKED_FP4 and as_bits:
        tensor = tensor.view(torch.uint8)
    try:
        return tensor.numpy()
    except TypeError:
        raise InputError(_("the type {dtype} is not supported").format(dtype=dtype)) from None


def as_numbers(values: object, or_complex: bool = False) -> Array:
    """Convert to an array of real numbers, keeping the dtype and the device."""
    if type(values) is np.ndarray and values.dtype.kind == "f":
        return values
    if is_torch(values):
        values = from_torch(values)
    try:
        array = cast(Array, values) if namespace_of(values) is not np else np.asarray(values)
        if array.dtype == object:  # integers beyond 64 bits, fractions, decimals
            array = np.vectorize(float, otypes=[np.float64])(array)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(_("not an array of real numbers: {reason}").format(reason=error)) from None
    except RuntimeError:  # PyTorch's, for a tensor that requires grad
        raise InputError(_("a list of tensors is not one array: try torch.stack")) from None
    is_real = np.can_cast(array.dtype, np.float64, "same_kind")
    if not (is_real or (or_complex and array.dtype.kind == "c")):
        raise InputError(_("expected real numbers, got {dtype}").format(dtype=array.dtype))
    if "numpy.ma" in sys.modules and np.ma.is_masked(values):
        raise InputError(_("a masked array hides values: fill or drop them first"))
    return array


def as_float64(values: object, xp: Namespace | None = None) -> Array:
    """The same numbers as float64, on the device of `xp` (by default, where they are)."""
    array = as_numbers(values)
    source = namespace_of(array)
    if source is not np and array.dtype.name == "bfloat16":  # the top half of a float32
        array = (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    with np.errstate(invalid="ignore"):  # a signalling NaN
        wide = array.astype(np.float64, copy=False)
    if source is not np and array.dtype == np.float32:
        # CuPy's cast flushes subnormals to zero, so read those from their bits.
        bits = array.view(np.int32)
        subnormal = (bits & 0x7FFFFF).astype(np.float64) * FP32.smallest_subnormal
        signed = source.where(bits < 0, -subnormal, subnormal)
        wide = source.where((bits & 0x7F800000) == 0, signed, wide)
    return wide if xp is None or xp is source else xp.asarray(wide)


def same_bits(a: Array, b: Array) -> Array:
    """Elementwise identity of float64 values: 0 is not -0, and any NaN matches any NaN."""
    return (a.view(np.int64) == b.view(np.int64)) | ((a != a) & (b != b))
