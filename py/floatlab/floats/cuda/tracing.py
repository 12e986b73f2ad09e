"""Turns a formula into CUDA C: run on `Symbol`s, each of its operations writes one line.

CuPy's compiler flags flush FP32 subnormals and fuse multiply-adds. So the lines use only float64
and integers, and the `_rn` intrinsics, which CUDA promises never to fuse.
"""

import struct
from collections.abc import Callable

import numpy as np

from floatlab.floats.formats import FP64

_DOUBLE, _INTEGER, _BOOL = "double", "long long", "bool"


class Trace:
    """Collects the lines of CUDA C. It also stands in for `xp` in a formula."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def emit(self, kind: str, template: str, *operands: object) -> "Symbol":
        name = f"v{len(self.lines)}"
        self.lines.append(f"const {kind} {name} = {template.format(*map(source_of, operands))};")
        return Symbol(self, name, kind)

    def read(self, expression: str) -> "Symbol":
        return self.emit(_DOUBLE, expression)

    # A kernel's values live in registers, so `out` means nothing here.

    def add(self, a: "Symbol", b: "Symbol", out: object) -> "Symbol":
        return a + b

    def divide(self, a: "Symbol", step: "Symbol", out: object) -> "Symbol":
        """Formulas divide only by powers of two, whose reciprocal is the exponent negated."""
        negated = self.emit(_INTEGER, "{} - {}", 2 * FP64.bias << 52, step.view(np.int64))
        return a * negated.view(np.float64)

    def absolute(self, x: "Symbol", out: object) -> "Symbol":
        return abs(x)

    def true_divide(self, a: "Symbol", b: "Symbol", out: object) -> "Symbol":
        return self.emit(_DOUBLE, "__ddiv_rn({}, {})", a, b)

    def rint(self, x: "Symbol", out: object) -> "Symbol":
        return self.emit(_DOUBLE, "rint({})", x)

    def trunc(self, x: "Symbol", out: object = None) -> "Symbol":
        return self.emit(_DOUBLE, "trunc({})", x)

    def floor(self, x: "Symbol", out: object = None) -> "Symbol":
        return self.emit(_DOUBLE, "floor({})", x)

    def ceil(self, x: "Symbol", out: object = None) -> "Symbol":
        return self.emit(_DOUBLE, "ceil({})", x)

    def copysign(self, size: object, sign: "Symbol", out: object = None) -> "Symbol":
        return self.emit(_DOUBLE, "copysign({}, {})", size, sign)

    def isinf(self, x: "Symbol") -> "Symbol":
        return abs(x) > FP64.largest

    def copyto(self, target: "Symbol", source: "Symbol", where: "Symbol") -> None:
        target[where] = source

    def where(self, condition: "Symbol", yes: object, no: object) -> "Symbol":
        return self.emit(_DOUBLE, "{} ? {} : {}", condition, yes, no)


def _operation(kind: str, template: str) -> Callable[..., "Symbol"]:
    return lambda self, *others: self.trace.emit(kind, template, self, *others)


class Symbol:
    """One element of an array, with as much of an array's interface as the formulas use."""

    def __init__(self, trace: Trace, name: str, kind: str) -> None:
        self.trace, self.name, self.kind = trace, name, kind

    __add__ = _operation(_DOUBLE, "__dadd_rn({}, {})")
    __mul__ = _operation(_DOUBLE, "__dmul_rn({}, {})")
    __neg__ = _operation(_DOUBLE, "-{}")
    __abs__ = _operation(_DOUBLE, "fabs({})")
    __and__ = _operation(_INTEGER, "{} & {}")
    __or__ = _operation(_INTEGER, "{} | {}")
    __lt__ = _operation(_BOOL, "{} < {}")
    __gt__ = _operation(_BOOL, "{} > {}")
    __ne__ = _operation(_BOOL, "{} != {}")  # type: ignore[assignment]

    def clip(self, low: float, high: float, out: object) -> "Symbol":
        """NaN stays NaN, as in NumPy, which fmin and fmax would not see to."""
        return self.trace.emit(_DOUBLE, "{0} < {1} ? {1} : {0} > {2} ? {2} : {0}", self, low, high)

    def __sub__(self, other: object) -> "Symbol":
        template = "__dsub_rn({}, {})" if self.kind == _DOUBLE else "{} - {}"
        return self.trace.emit(self.kind, template, self, other)

    def view(self, dtype: type) -> "Symbol":
        if dtype is np.int64:
            return self.trace.emit(_INTEGER, "__double_as_longlong({})", self)
        return self.trace.emit(_DOUBLE, "__longlong_as_double({})", self)

    def __setitem__(self, mask: "Symbol", value: object) -> None:
        self.name = self.trace.where(mask, value, self).name

    def __bool__(self) -> bool:
        raise TypeError("a formula must not branch on its values")


def source_of(operand: object) -> str:
    """The C expression for a symbol or a constant."""
    if isinstance(operand, Symbol):
        return operand.name
    if isinstance(operand, np.ndarray):
        operand = operand.item()
    if isinstance(operand, float):  # by its bits, so that no compiler parses a decimal
        return f"__longlong_as_double({struct.unpack('q', struct.pack('d', operand))[0]:#x}LL)"
    return f"{operand:#x}LL"
