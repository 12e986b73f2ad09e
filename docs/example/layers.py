"""A few layers of a network, and a solver: something to mutate."""

import numpy as np

EPSILON = 1e-5


def softmax(x):
    odds = np.exp(x - x.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def layer_norm(x):
    centred = x - x.mean(axis=-1, keepdims=True)
    variance = (centred * centred).mean(axis=-1, keepdims=True)
    return centred / np.sqrt(variance + EPSILON)


def attention(query, key, value):
    scores = query @ key.T / np.sqrt(key.shape[1])
    future = np.arange(len(key)) > np.arange(len(query))[:, None]
    return softmax(np.where(future, -np.inf, scores)) @ value


def moving_average(x, window):
    totals = np.concatenate([[0.0], np.cumsum(x)])
    return (totals[window:] - totals[:-window]) / window


def descend(gradient, position, rate, momentum, steps):
    velocity = np.zeros_like(position)
    for _ in range(steps):
        velocity = momentum * velocity - rate * gradient(position)
        position = position + velocity
    return position


def square_root(x):
    guess = np.maximum(x, 1.0)
    while np.any(abs(guess * guess - x) > 1e-12 * x):
        guess = (guess + x / guess) / 2
    return guess
