"""`np.linalg` and covariances, by the textbook's algorithms. LAPACK's own steps are not known."""

import functools
import operator

import numpy as np

from floatlab.i18n import _
from floatlab.simulation.operands import floats
from floatlab.simulation.run import unsupported
from floatlab.simulation.values import Operand, Simulated, call, handles


def _square(a: Operand) -> Simulated:
    matrix = floats(a)
    if matrix.ndim > 2:
        raise unsupported(_("numpy.linalg on a stack of matrices"))
    if matrix.ndim < 2 or matrix.shape[0] != matrix.shape[1]:
        raise np.linalg.LinAlgError(_("the matrix must be square"))
    return matrix


def _eliminate(rows: Simulated) -> int:
    """Gaussian elimination with partial pivoting, in place. Returns the sign of the row swaps."""
    sign = 1
    for i in range(len(rows) - 1):
        if (pivot := i + abs(rows[i:, i]).argmax()) != i:
            rows[[i, pivot]], sign = rows[[pivot, i]], -sign
        if rows[i, i] != 0:
            rows[i + 1 :, i + 1 :] -= (rows[i + 1 :, i, None] / rows[i, i]) * rows[i, i + 1 :]
    return sign


@handles(np.linalg.solve)
def _solve(a: Operand, b: Operand) -> Operand:
    a, b = _square(a), floats(b)
    if b.ndim > 2:
        raise unsupported(_("numpy.linalg on a stack of matrices"))
    rows, size = call(np.column_stack, [a, b]), len(a)
    _eliminate(rows)
    if (rows.diagonal() == 0).any():
        raise np.linalg.LinAlgError(_("the matrix is singular in this format"))
    x = rows[:, size:]
    for i in reversed(range(size)):
        x[i] = (x[i] - rows[i, i + 1 : size] @ x[i + 1 :]) / rows[i, i]
    return x.reshape(b.shape).copy()


@handles(np.linalg.inv)
def _inv(a: Operand) -> Operand:
    a = _square(a)
    return _solve(a, call(np.eye, len(a), dtype=a.dtype))


@handles(np.linalg.det)
def _det(a: Operand) -> Operand:
    rows = _square(a).copy()
    return _eliminate(rows) * rows.diagonal().prod()


@handles(np.linalg.cholesky)
def _cholesky(a: Operand) -> Operand:
    a = _square(a)
    lower = call(np.zeros_like, a)
    for j in range(len(a)):
        column = a[j:, j] - lower[j:, :j] @ lower[j, :j]
        if not column[0] > 0:
            raise np.linalg.LinAlgError(_("the matrix is not positive definite in this format"))
        lower[j, j] = column[0] ** 0.5
        lower[j + 1 :, j] = column[1:] / lower[j, j]
    return lower


@handles(np.linalg.matrix_power)
def _matrix_power(a: Operand, n: int) -> Operand:
    a = _inv(a) if n < 0 else _square(a)
    if abs(n) < 2:
        return a.copy() if n else call(np.eye, len(a), dtype=a.dtype)
    half = _matrix_power(a, abs(n) // 2)
    return half @ half @ a if n % 2 else half @ half


@handles(np.linalg.multi_dot)
def _multi_dot(arrays: Operand) -> Operand:
    return functools.reduce(operator.matmul, map(floats, arrays))


@handles(np.cov)
def _cov(
    m: Operand, y: Operand = None, rowvar: bool = True, bias: bool = False, ddof: Operand = None
) -> Operand:
    parts = [floats(x) if rowvar else floats(x).T for x in (m, y) if x is not None]
    rows = call(np.vstack, parts)
    rows = rows - rows.mean(1, keepdims=True)
    return (rows @ rows.T * (1 / (rows.shape[1] - (not bias if ddof is None else ddof)))).squeeze()


@handles(np.corrcoef)
def _corrcoef(x: Operand, y: Operand = None, rowvar: bool = True) -> Operand:
    covariance = _cov(x, y, rowvar)
    if not covariance.ndim:
        return covariance / covariance
    deviations = covariance.diagonal() ** 0.5
    return (covariance / deviations[:, None] / deviations).clip(-1, 1)
