"""Ordinary NumPy functions, with inputs, for the tests of `simulate`."""

import math
from dataclasses import dataclass
from math import exp

import numpy as np

from floatlab.floats import seeded


def bell(*shape, seed=0):
    return seeded.bell(math.prod(shape), seed).reshape(shape)


WEIGHTS = bell(4, 3, seed=9)


def one_pass_variance(x):
    mean = np.mean(x)
    mean_square = np.mean(x * x)
    return mean_square - mean * mean


def welford(x):
    mean = 0.0
    squares = 0.0
    for count, value in enumerate(x, 1):
        delta = value - mean
        mean += delta / count
        squares += delta * (value - mean)
    return squares / len(x)


def quadratic(a, b, c):
    root = math.sqrt(b * b - 4 * a * c)
    small = (-b + root) / (2 * a)
    large = (-b - root) / (2 * a)
    return np.array([small, large])


def layer_norm(x, eps=1e-5):
    x = np.asarray(x, dtype=float)
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + eps)


def softmax(x):
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    e /= e.sum(axis=-1, keepdims=True)
    return e


def attention(q, k, v):
    scores = np.einsum("...id,...jd->...ij", q, k) / math.sqrt(q.shape[-1])
    mask = np.tril(np.ones(scores.shape[-2:], dtype=bool))
    return softmax(np.where(mask, scores, -np.inf)) @ v


def log_sum_exp(x):
    top = max(x)
    return top + math.log(sum(exp(value - top) for value in x))


def horner(coefficients, x):
    total = np.zeros_like(x)
    for coefficient in reversed(coefficients):
        total *= x
        total += coefficient
    return total


def newton(a):
    x = float(a)
    for _ in range(20):
        step = (x**2 - a) / (2 * x)
        x -= step
        if abs(step) < 1e-12:
            break
    return x


def adam(w, gradients, rate=1e-2, betas=(0.9, 0.999)):
    m, v = np.zeros(w.shape), np.zeros(w.shape)
    for t, g in enumerate(gradients, start=1):
        m = betas[0] * m + (1 - betas[0]) * g
        v = betas[1] * v + (1 - betas[1]) * g**2
        w -= rate * (m / (1 - betas[0] ** t)) / (np.sqrt(v / (1 - betas[1] ** t)) + 1e-8)
    return {"w": w, "moments": (m, v)}


def cholesky(b):
    a = b @ b.T + np.eye(len(b))
    lower = np.zeros((len(a), len(a)))
    for j in range(len(a)):
        lower[j, j] = np.sqrt(a[j, j] - lower[j, :j] @ lower[j, :j])
        lower[j + 1 :, j] = (a[j + 1 :, j] - lower[j + 1 :, :j].dot(lower[j, :j])) / lower[j, j]
    return lower


def runge_kutta(y, step):
    def slope(y):
        return np.array([y[1], -np.sin(y[0])])

    path = [y]
    for _t in np.linspace(0, 1, 4):
        k1 = slope(y)
        k2 = slope(y + step / 2 * k1)
        y = y + step * k2
        path.append(y)
    return np.array(path)


def elimination(a, b):
    a = np.hstack([a, b[:, None]])
    for i in range(len(b)):
        pivot = i + np.argmax(np.abs(a[i:, i]))
        a[[i, pivot]] = a[[pivot, i]]
        a[i + 1 :] -= np.outer(a[i + 1 :, i] / a[i, i], a[i])
    x = np.empty(len(b))
    for i in range(len(b))[::-1]:
        x[i] = (a[i, -1] - np.dot(a[i, i + 1 : -1], x[i + 1 :])) / a[i, i]
    return x


def cross_entropy(x, labels):
    logits = np.maximum(x @ WEIGHTS, 0)
    return -np.log(softmax(logits)[np.arange(len(labels)), labels]).mean()


def rotary(x):
    angles = np.arange(len(x))[:, None] / 100 ** (np.arange(0, 4, 2) / 4)
    first, second = np.split(x, 2, axis=-1)
    cos, sin = np.cos(angles), np.sin(angles)
    return np.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1)


@dataclass
class Layer:
    weights: np.ndarray

    def gelu(self, x):
        return 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))

    def __call__(self, x):
        out = np.zeros((len(x), 3))
        out += x @ self.weights
        return self.gelu(out)


PROGRAMS = {
    "one-pass variance": (one_pass_variance, [bell(20)]),
    "welford": (welford, [bell(20)]),
    "quadratic": (quadratic, [1.0, 5.0, 2.0]),
    "layer norm": (layer_norm, [bell(3, 8)]),
    "attention": (attention, [bell(2, 3, 4, seed=seed) for seed in range(3)]),
    "log-sum-exp": (log_sum_exp, [bell(6).tolist()]),
    "horner": (horner, [[1.0, 0.5, 0.25], bell(5)]),
    "newton": (newton, [2.0]),
    "adam": (adam, [bell(4), bell(3, 4, seed=1)]),
    "cholesky": (cholesky, [bell(4, 4)]),
    "runge-kutta": (runge_kutta, [bell(2), 0.25]),
    "elimination": (elimination, [bell(3, 3), bell(3, seed=1)]),
    "cross entropy": (cross_entropy, [bell(2, 4), np.array([2, 0])]),
    "rotary": (rotary, [bell(3, 4)]),
    "layer": (Layer(WEIGHTS), [bell(2, 4)]),
}
