"""A stand-in for CuPy, for machines without a card. It is stricter than the real one.

- Data moves between host and "device" only through `asarray` and `asnumpy`.
- Every call must exist in the installed CuPy, and fit its signature there.
- FP32 subnormals are flushed, as CuPy's compiler flags do, and there is no `cumsum`.
- An ElementwiseKernel's own source is compiled, by the C compiler, and run.
"""

import ast
import ctypes
import inspect
import operator
import re
import subprocess
from functools import cache
from types import ModuleType, SimpleNamespace

import ml_dtypes
import numpy as np

C_TYPES = {"float64": "double", "float32": "float", "int64": "long long"}
INTRINSICS = """
#include <math.h>
#include <stdbool.h>
typedef union { double real; long long bits; } Pun;
#define __dadd_rn(a, b) ((a) + (b))
#define __dsub_rn(a, b) ((a) - (b))
#define __dmul_rn(a, b) ((a) * (b))
#define __ddiv_rn(a, b) ((a) / (b))
#define __double_as_longlong(x) ((Pun){.real = (x)}.bits)
#define __longlong_as_double(x) ((Pun){.bits = (x)}.real)
"""
FLUSHED_TYPES = {np.float32, ml_dtypes.bfloat16}
HOST_TYPES = (np.ndarray, np.generic)
COPIES = {"view", "reshape", "ravel", "copy", "transpose", "swapaxes"}  # no arithmetic, so no flush
OPERATORS = "add sub mul truediv floordiv mod and or xor lshift rshift matmul".split()  # noqa: SIM905


class HostTransferError(TypeError):
    pass


def flushed(value):
    if isinstance(value, HOST_TYPES) and value.dtype.type in FLUSHED_TYPES:
        return np.where(abs(value) < 2.0**-126, value * value.dtype.type(0), value)
    return value


def inward(value):
    if isinstance(value, Array):
        return value.held
    if isinstance(value, np.ndarray):
        raise HostTransferError("a NumPy array was passed to a device operation")
    return type(value)(map(inward, value)) if isinstance(value, (list, tuple)) else value


def outward(value):
    if type(value) is tuple:
        return tuple(map(outward, value))
    return Array(np.asarray(value)) if isinstance(value, HOST_TYPES) else value


@np.errstate(all="ignore")
def compute(function, *args, **kwargs):
    kwargs = {name: inward(value) for name, value in kwargs.items()}
    return outward(flushed(function(*map(flushed, inward(args)), **kwargs)))


class Array:
    __array_ufunc__ = None
    real_type = None

    def __init__(self, held):
        self.held = held

    def refuse(self, *args, **kwargs):
        raise HostTransferError("a device array was read on the host without asnumpy")

    __array__ = __bool__ = __float__ = __int__ = __index__ = tolist = item = get = refuse

    def __len__(self):
        return len(self.held)

    def __iter__(self):
        return map(outward, self.held)

    def __getitem__(self, index):
        return outward(self.held[inward(index)])

    def __setitem__(self, index, value):
        self.held[inward(index)] = inward(value)

    def __deepcopy__(self, memo):
        return Array(self.held.copy())

    def __getattr__(self, name):
        if name.startswith("_") or name == "cumsum":
            raise AttributeError(name)
        real, ours = getattr(self.real_type, name), getattr(self.held, name)
        if not callable(ours):
            return outward(ours)

        def method(*args, **kwargs):
            check_call(real, 1 + len(args), tuple(kwargs))
            if name in COPIES:
                return outward(ours(*args, **kwargs))
            return compute(getattr(np.ndarray, name), self, *args, **kwargs)

        return method


def define_operator(name, function):
    setattr(Array, f"__{name}__", lambda *operands: compute(function, *operands))


for name in [*OPERATORS, "neg", "abs", "invert", "lt", "le", "gt", "ge", "eq", "ne"]:
    define_operator(name, getattr(operator, f"__{name}__"))
for name in OPERATORS:
    define_operator(f"i{name}", getattr(operator, f"__i{name}__"))
    define_operator(f"r{name}", lambda a, b, name=name: getattr(operator, f"__{name}__")(b, a))


@cache
def check_call(real, count, keywords):
    """Raises TypeError if the real function would not take such arguments."""
    if hasattr(real, "nin"):
        if not real.nin <= count <= real.nin + real.nout or set(keywords) - {"out", "dtype"}:
            raise TypeError(f"CuPy's {real.name} does not take these arguments")
    elif inspect.isfunction(real):
        inspect.signature(real).bind(*range(count), **dict.fromkeys(keywords))
    else:  # Cython writes the signature as the first line of the docstring
        written = real.__doc__.splitlines()[0].partition("(")[2].rpartition(")")[0]
        untyped = re.sub(r"\w+ (?=\w)", "", written)
        declared = ast.parse(f"def f({untyped}): pass").body[0].args
        names = [each.arg for each in declared.args + declared.kwonlyargs]
        if set(keywords) - set(names) or (count > len(declared.args) and not declared.vararg):
            raise TypeError(f"CuPy's {real.__name__} does not take these arguments")


def kernel_class(real_cupy, folder):
    class ElementwiseKernel:
        made = []  # noqa: RUF012

        def __init__(self, *definition):
            self.real = real_cupy.ElementwiseKernel(*definition)  # it parses without a card
            self.inputs, self.outputs = self.real.in_params, self.real.out_params
            parameters, locals_ = [], []
            for each in (*self.inputs, *self.outputs):
                kind = C_TYPES[each.dtype.name]
                parameters.append(f"{kind} *{each.name if each.raw else 'all_' + each.name}")
                if not each.raw:
                    locals_.append(f"{kind} {each.name} = all_{each.name}[i];")
            stores = [f"all_{each.name}[i] = {each.name};" for each in self.outputs]
            body = "\n".join([*locals_, self.real.operation, *stores])
            source = (
                f"{INTRINSICS}void run(long long size, {', '.join(parameters)}) "
                f"{{ for (long long i = 0; i < size; i++) {{ {body} }} }}"
            )
            path = folder / f"kernel{len(self.made)}.so"
            options = ["-xc", "-", "-shared", "-fPIC", "-ffp-contract=off", "-o", path, "-lm"]
            subprocess.run(["cc", *options], input=source, text=True, check=True)
            self.run = ctypes.CDLL(str(path)).run
            self.made.append(self)

        def __call__(self, *args):
            given = list(zip(self.inputs, inward(args), strict=True))
            shape = np.broadcast_shapes(*(np.shape(arg) for each, arg in given if not each.raw))
            arrays = []
            for each, arg in given:
                if isinstance(arg, np.ndarray) and arg.dtype != each.dtype:
                    raise TypeError(f"{each.name} is {arg.dtype}, not {each.dtype}")
                fits = each.raw or np.shape(arg) == shape
                full = arg if fits else np.broadcast_to(arg, shape)
                arrays.append(np.array(full, each.dtype, order="C"))
            results = [np.zeros(shape, each.dtype) for each in self.outputs]
            pointers = (ctypes.c_void_p(array.ctypes.data) for array in arrays + results)
            self.run(ctypes.c_longlong(results[0].size), *pointers)
            return Array(results[0]) if len(results) == 1 else tuple(map(Array, results))

    return ElementwiseKernel


def build(real_cupy, folder):
    def function(name):
        if name.startswith("_") or name == "cumsum":
            raise AttributeError(name)
        real, ours = getattr(real_cupy, name), getattr(np, name)

        def call(*args, **kwargs):
            check_call(real, len(args), tuple(kwargs))
            if name not in ("zeros", "empty", "stack", "concatenate") and any(
                isinstance(arg, list) for arg in args
            ):
                raise HostTransferError(f"a list was passed to {name}")
            return compute(ours, *args, **kwargs)

        call.at = lambda *args: (real.at, ours.at(*inward(args)))
        setattr(cupy, name, call)
        return call

    def same_names(real, **members):
        assert all(hasattr(real, name) for name in members)
        return SimpleNamespace(**members)

    Array.real_type = real_cupy.ndarray
    cupy = ModuleType("cupy")
    cupy.__getattr__, cupy.__version__, cupy.ndarray = function, "stand-in", Array
    cupy.ElementwiseKernel = kernel_class(real_cupy, folder)
    cupy.asarray = lambda values: values if isinstance(values, Array) else Array(np.array(values))
    cupy.asnumpy = lambda array: array.held.copy()
    device = same_names(real_cupy.cuda.Device, id=0, synchronize=lambda: None)
    runtime = same_names(
        real_cupy.cuda.runtime,
        getDeviceCount=lambda: 1,
        getDeviceProperties=lambda device: {
            "name": b"no GPU: the strict stand-in",
            "major": 0,
            "minor": 0,
        },
        runtimeGetVersion=lambda: 0,
        driverGetVersion=lambda: 0,
    )
    cupy.cuda = same_names(real_cupy.cuda, Device=lambda: device, runtime=runtime)
    return cupy
