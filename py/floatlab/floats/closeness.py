"""Closeness rules of math, NumPy, PyTorch and pytest."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from floatlab.errors import InputError, look_up, quoted
from floatlab.floats.arrays import (
    Array,
    FloatOrArray,
    as_float64,
    as_numbers,
    dtype_name,
    is_torch,
    namespace_of,
    to_host,
)
from floatlab.floats.formats import FORMAT_OF_DTYPE, FP64, Format, format_named
from floatlab.floats.spacing import check_broadcastable
from floatlab.i18n import _, for_later

Tolerances = tuple[float, float]  # rtol, atol


@dataclass(frozen=True)
class Judgement:
    """The result of one rule on one pair of numbers, with the intermediate values."""

    rtol: float
    atol: float
    size: float  # what rtol multiplies
    gap: float
    allowed: float
    passed: bool

    @property
    def decided_by(self) -> str:
        """The tolerance that gives nine tenths of what is allowed, or "both"."""
        shares = {"rtol": self.rtol * self.size, "atol": self.atol}
        return next((name for name, share in shares.items() if share >= 0.9 * self.allowed), "both")


@dataclass(frozen=True)
class Rule:
    """Passes when |actual - expected| is at most `allowed`."""

    name: str
    function: str  # the library function that it models
    allowed: Callable[..., Array]  # of xp, |a|, |b|, rtol and atol
    formula: str  # `allowed`, as it is displayed
    assertion: str
    defaults: Tolerances
    defaults_by_format: Mapping[str, Tolerances] = field(default_factory=dict)
    lone_atol_turns_rtol_off: bool = False
    equal_nan: bool = False  # whether NaN matches NaN by default

    def tolerances(self, rtol: float | None, atol: float | None, format: Format) -> Tolerances:
        """The (rtol, atol) in force: the given ones, or else the rule's defaults for the format."""
        default_rtol, default_atol = self.defaults_by_format.get(format.name, self.defaults)
        if self.lone_atol_turns_rtol_off and atol is not None:
            default_rtol = 0.0
        return (
            default_rtol if rtol is None else checked_tolerance(rtol, "rtol"),
            default_atol if atol is None else checked_tolerance(atol, "atol"),
        )

    def judge(
        self, actual: float, expected: float, rtol: float | None, atol: float | None, format: Format
    ) -> Judgement:
        """Apply the rule to one pair of numbers."""
        rtol, atol = self.tolerances(rtol, atol, format)
        size = float(self.allowance(actual, expected, rtol=1.0, atol=0.0))
        allowed = float(self.allowance(actual, expected, rtol, atol))
        passed = bool(isclose(actual, expected, rtol=rtol, atol=atol, rule=self.name))
        return Judgement(rtol, atol, size, abs(actual - expected), allowed, passed)

    def allowance(
        self, actual: FloatOrArray, expected: FloatOrArray, rtol: float, atol: float
    ) -> FloatOrArray:
        """The largest |actual - expected| that passes."""
        with np.errstate(all="ignore"):
            xp = namespace_of(expected)
            bound: object = self.allowed(xp, abs(actual), abs(expected), rtol, atol)
        return cast(FloatOrArray, bound)

    @property
    def adds(self) -> bool:
        """Whether the two tolerances add up. If not, the larger one counts."""
        return bool(self.allowance(1.0, 1.0, rtol=1.0, atol=1.0) == 2)

    @property
    def symmetric(self) -> bool:
        """Whether rtol scales with the actual value too."""
        return bool(self.allowance(1.0, 0.0, rtol=1.0, atol=0.0))


# NumPy and PyTorch build the same bound, and differ only in their defaults.
_BOTH_ADDED = (lambda xp, a, b, rtol, atol: atol + rtol * b), "{atol} + {rtol} × {b}"

RULES = {
    rule.name: rule
    for rule in (
        Rule(
            "math",
            "math.isclose",
            lambda xp, a, b, rtol, atol: xp.fmax(rtol * xp.maximum(a, b), atol),
            "max({rtol} × max({a}, {b}), {atol})",
            "assert math.isclose(actual, expected, rel_tol={rtol}, abs_tol={atol})",
            (1e-9, 0.0),
        ),
        Rule(
            "numpy",
            "numpy.isclose",
            *_BOTH_ADDED,
            "assert numpy.allclose(actual, expected, rtol={rtol}, atol={atol})",
            (1e-5, 1e-8),
        ),
        Rule(
            "assert_allclose",
            "numpy.testing.assert_allclose",
            *_BOTH_ADDED,
            "numpy.testing.assert_allclose(actual, expected, rtol={rtol}, atol={atol})",
            (1e-7, 0.0),
            equal_nan=True,
        ),
        Rule(
            "torch",
            "torch.testing.assert_close",
            *_BOTH_ADDED,
            "torch.testing.assert_close(actual, expected, rtol={rtol}, atol={atol})",
            (0.0, 0.0),  # for the 8-bit formats, and those that PyTorch lacks
            {
                "fp64": (1e-7, 1e-7),
                "fp32": (1.3e-6, 1e-5),
                "tf32": (1.3e-6, 1e-5),  # PyTorch keeps TF32 in float32 tensors
                "fp16": (1e-3, 1e-5),
                "bf16": (1.6e-2, 1e-5),
            },
        ),
        Rule(
            "pytest",
            "pytest.approx",
            lambda xp, a, b, rtol, atol: xp.fmax(rtol * b, atol),
            "max({rtol} × {b}, {atol})",
            "assert actual == pytest.approx(expected, rel={rtol}, abs={atol})",
            (1e-6, 1e-12),
            lone_atol_turns_rtol_off=True,
        ),
    )
}


def isclose(
    actual: object,
    expected: object,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    rule: str = "math",
    format: str | Format | None = None,
) -> Array:
    """Elementwise, whether `actual` is close to `expected` under a library's rule.

    A tolerance of None is the rule's default, for `format` or else the narrower dtype. The values
    are not rounded, and the inequality is worked out in float64 whatever their dtype.
    An infinity is close only to itself. NaN is close to nothing, except that the rule
    `assert_allclose` passes NaN against NaN.
    """
    judge, xp = look_up(rule, RULES, for_later("rule")), namespace_of(actual, expected)
    arrays = as_numbers(actual), as_numbers(expected)
    check_broadcastable(*arrays)
    # A PyTorch tensor's own dtype may be one that NumPy lacks.
    typed = [
        x if is_torch(x) else array for x, array in zip((actual, expected), arrays, strict=True)
    ]
    rtol, atol = judge.tolerances(rtol, atol, format_named(format or narrower_format(*typed)))
    a, b = (as_float64(array, xp) for array in arrays)
    with np.errstate(all="ignore"):
        within = abs(a - b) <= judge.allowance(a, b, rtol, atol)
    equal = (a == b) | (xp.isnan(a) & xp.isnan(b)) if judge.equal_nan else a == b
    return equal | (within & xp.isfinite(a) & xp.isfinite(b))


def least_atol(actual: Array, expected: Array, rtol: float) -> float:
    """The smallest atol at which every element passes the `math` rule; inf if there is none."""
    failing = ~isclose(actual, expected, rtol=rtol, atol=0.0)
    with np.errstate(all="ignore"):
        gap = float(np.max(abs(actual - expected), where=failing, initial=0.0))
    return np.inf if np.isnan(gap) else gap


def narrower_format(*arrays: object) -> Format:
    """The format of the narrowest floating-point dtype among the arrays, or FP64."""
    formats = filter(None, (FORMAT_OF_DTYPE.get(dtype_name(array)) for array in arrays))
    return min(formats, key=lambda format: format.fraction_bits, default=FP64)


def checked_tolerance(value: object, name: str) -> float:
    """Convert to a non-negative float, or raise an InputError that names the argument."""
    with suppress(InputError):
        number = to_host(as_float64(value))
        if number.ndim == 0 and number >= 0:
            return abs(float(number))
    message = _("{name} must be a number, 0 or more, not {value}")
    raise InputError(message.format(name=name, value=quoted(value)))
