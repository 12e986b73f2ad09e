"""Whatever is simulated means what NumPy means by it, traced or not."""

import copy
import math

import numpy as np
import pytest
import scipy.special

import oracle
from floatlab import round_to, simulate
from simulated_programs import PROGRAMS, bell

# Each is a function of x, a 3 by 4 matrix, and v, a positive vector of 4.
EXPRESSIONS = """
x + v, x - 1, 2 * x, 1 / v, -x, +x, abs(x), x**2, v**0.5, v**-1, x**3, v**1.5, 2**x, v**v
x // 0.25, x % 0.75, divmod(v, 0.5), np.fmod(x, 0.75), np.copysign(v, x), np.hypot(x, v)
np.exp(x), np.exp2(x), np.expm1(x), np.log(v), np.log2(v), np.log10(v), np.log1p(v), np.cbrt(x)
np.sin(x), np.cos(x), np.tan(x), np.arctan(x), np.arcsin(x / 4), np.arccos(x / 4), np.arctan2(v, x)
np.sinh(x), np.cosh(x), np.tanh(x), np.arcsinh(x), np.arccosh(v + 1), np.arctanh(x / 4)
np.logaddexp(x, v), np.floor(x), np.ceil(x), np.trunc(x), np.rint(x), np.sign(x), np.radians(x)
np.round(x, 1), np.ldexp(x, 3), np.heaviside(x, 0.5), np.square(x), np.reciprocal(v)
scipy.special.erf(x), scipy.special.erfc(9 * x), scipy.special.expit(x), scipy.special.ndtr(x)
np.maximum(x, 0), np.minimum(x, v), np.fmax(x, np.nan), x.clip(-1, 1), np.clip(x, None, v)
x > 0, (x > 0) & (x < 1), ~(x == v), np.isnan(x), (x > 0) * 0.1, (x > 0).sum(), (x > 0).mean()
x.sum(), x.sum(0), np.sum(x, (0, 1), keepdims=True), x.sum(1, where=x > 0), v.sum(initial=1.5)
x.mean(1), x.mean(0, where=x > -1.5), x.var(ddof=1), x.std(0), np.var(x, 1, keepdims=True)
x.prod(1), x.max(), x.min(0), np.ptp(x), np.median(x, 1), np.average(x, 1, v), x[:0].sum(0)
x.cumsum(), np.cumsum(x, 1), v.cumprod(), np.maximum.accumulate(x), np.logaddexp.reduce(v)
np.nansum(np.sqrt(x)), np.nanmean(np.sqrt(x)), np.nanmax(np.sqrt(x)), np.nan_to_num(np.sqrt(x))
np.add.reduce(x), np.subtract.outer(v, v), np.diff(x, 2), np.trapezoid(x, v), np.polyval(v, x)
x @ v, v @ v, x.T @ x, np.dot(2, v), np.dot(x, np.stack([x.T, x.T])), np.inner(x, x), np.vdot(x, x)
np.outer(v, v), np.tensordot(x, x), np.vecdot(x, v), np.trace(x), np.cross(v[1:], x[0, 1:])
np.convolve(x.ravel(), v), np.convolve(v, x.ravel(), "same"), np.convolve(v, v[:2], "valid")
np.einsum("ij,j", x, v), np.einsum("ii", x[:, :3]), np.einsum("ij->j", x), np.einsum("ba", x)
np.einsum("ij,kj,j->ki", x, x, v), np.einsum("...j,...j->...", x, x), np.einsum("i,j", v, v)
np.linalg.norm(x), np.linalg.norm(x, axis=1), np.linalg.norm(v, 1), np.linalg.norm(v, 3)
np.linalg.norm(v, np.inf), np.linalg.norm(x, 1), np.linalg.norm(x, np.inf, keepdims=True)
x[1], x[1, 2], x[::-1, 1:3], x[x > 0], x[[0, 2]], x[..., None], x[np.argsort(v)[:2] % 3], v[[]]
x.reshape(2, -1), x.reshape([6, 2]).T, x.transpose(1, 0), x.flatten(), x[None].squeeze(), x.mT
np.flip(x), np.roll(x, 1, 0), np.tile(v, 2), v.repeat(2), np.delete(v, 1), np.insert(v, 1, 0.1)
np.diag(v), np.triu(x), np.pad(x, 1), np.pad(v, 2, "reflect"), np.append(v, 0.1), x.diagonal()
np.vstack([x, v]), np.stack([v, v], axis=1), np.column_stack([v, v]), np.array_split(v, 3)
np.sort(x), np.sort(x, None), x.argmax(1), np.argsort(v), np.where(x > 0, x, 0.1), np.where(x > 0)
np.select([x > 1, x > 0], [x, v], 0.5), np.meshgrid(v, v[:2]), np.broadcast_arrays(x, v)
np.take_along_axis(x, x.argsort(1), 1), np.apply_along_axis(lambda row: row - row[0], 0, x)
sum(v), max(v), min(v[0], v[1]), sorted(v), round(v[0]), round(v[0], 2), pow(v[0], 2), int(v[0])
v.tolist(), v[0].item(), float(v[0]), len(x), x.shape, x.size, x.ndim, np.allclose(x, x), v[0] in v
math.exp(v[0]), math.log(v[0], 2), math.hypot(*v), math.fsum(v), math.prod(v), math.erf(v[0])
math.floor(v[0]), math.isnan(v[0]), math.atan2(v[0], -1), math.pow(v[0], v[1]), math.comb(5, 2)
np.arange(4) / 3, np.arange(0, 1, 0.3), np.arange(v[0], 9), np.linspace(v[0], 9, 4), np.eye(2) / 3
np.full(2, v[0]), np.full_like(v, 0.1), np.ones_like(x), np.zeros(2, int), np.hanning(4) * v
np.array([[v[0], 1], [0.1, v[1]]]), np.sum([v, v], 0), np.sqrt([2, 3]), np.fromiter(v, float)
np.vectorize(math.exp)(x), x.astype(int), np.arange(3).astype(float), np.atleast_2d(v)
isinstance(x, np.ndarray), isinstance(v[0], float), np.isscalar(v[0])
np.linalg.solve(x[:, :3], v[:3]), np.linalg.inv(x[:, 1:]), np.linalg.det(x[:, :3]), np.cov(v, v * v)
np.linalg.cholesky(x @ x.T), np.linalg.matrix_power(x[:, :3], 5), np.corrcoef(x, rowvar=False)
np.interp(x, np.sort(v), v), np.quantile(x, [0.1, 1], 1), np.percentile(v, 30), np.unique(x // 1)
np.kron(x, v), np.correlate(v, v[:3], "same"), np.correlate(v[:2], v, "same"), np.sinc(x), x.flat[5]
np.frexp(x), np.modf(x), np.bincount([0, 2, 2, 0], v), math.dist(v, x[0]), list(np.ndenumerate(v))
np.issubdtype(x.dtype, np.floating), v * [1, 2, 3, 4], v.astype(np.dtype(x.dtype))
""".strip().splitlines()
STATEMENTS = [
    "x[0] = 0.1; x[1, 1] += v[0]; x[x > 1] *= 0.3; x[2] = [v[0], 1, 2, 0.1]",
    "row = x[1]; row /= 3; x.T[0] -= 0.1; x.reshape(-1)[5] = 7; x.copy()[0] = 9",
    "np.multiply(x, v, out=x); np.add(x, 0.1, x); np.exp(x, out=x, where=x < 0)",
    "np.sum(x, axis=0, out=v); x **= 2; x @= np.eye(4) / 3; np.clip(x, 0, 0.1, out=x)",
    "np.add.at(v, [0, 0, 2], x[:, 0]); np.fill_diagonal(x, 0.1); np.copyto(x, v, where=x < 0)",
    "held = np.zeros(()); np.sum(v, out=held); v *= held; x.flat[::5] += 0.1",
    "first = v[0]; first += 1; v.sort(); x[0].fill(first); x[1, 0], x[2, 0] = x[2, 0], x[1, 0]",
]


def leaves(result):
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, list | tuple):
        return [leaf for part in result for leaf in leaves(part)]
    return [np.asarray(result)]


def check(function, inputs):
    with np.errstate(all="ignore"):
        expected = leaves(function(*copy.deepcopy(inputs)))
    before = copy.deepcopy(inputs)
    wide, narrow = simulate(function, "fp64"), simulate(function, "fp32")
    for results in (wide(*inputs), wide.trace(*inputs).exact):
        for actual, wanted in zip(leaves(results), expected, strict=True):
            assert (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype)
            np.testing.assert_allclose(actual, wanted, rtol=1e-12, atol=1e-15)
    traced = leaves(narrow.trace(*inputs).result)
    for actual, same, wanted in zip(leaves(narrow(*inputs)), traced, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-5)
        np.testing.assert_array_equal(actual, same)
        if actual.dtype == np.float64:
            oracle.assert_same_bits(actual, round_to(actual, "fp32"))
    for given, kept in zip(inputs, before, strict=True):
        np.testing.assert_array_equal(given, kept)


def function_of(body):
    names = {"np": np, "math": math, "scipy": scipy}
    exec(f"def function(x, v):\n    {body}", names)
    return names["function"], [bell(3, 4), abs(bell(4, seed=1)) + 0.1]


@pytest.mark.parametrize("expressions", EXPRESSIONS)
def test_expressions_agree_with_numpy(expressions):
    check(*function_of(f"return {expressions}"))


@pytest.mark.parametrize("statements", STATEMENTS)
def test_assignments_agree_with_numpy(statements):
    check(*function_of(f"{statements}; return x, v"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_whole_programs_agree_with_numpy(name):
    check(*PROGRAMS[name])
