"""The model's operators as their formulas, in float64, one token and one head at a time.

The lower rungs' oracle. It shares the weights with the engine, and no code, not even a constant.
Arrays have the tokens first.
"""

import numpy as np

from floatlab.floats.arrays import Array
from floatlab.model.weights import Weights


def logistic(x: Array) -> Array:
    return (1 + np.tanh(x / 2)) / 2


def softmax(scores: Array) -> Array:
    return np.exp(scores - np.logaddexp.reduce(scores))


def rms_norm(x: Array) -> Array:
    return x / np.sqrt(np.mean(x**2, axis=-1, keepdims=True) + 2**-14)


def turned(head: Array, position: int) -> Array:
    """Rotary embedding, with a head's four numbers as two complex numbers."""
    points = (head[:2] + 1j * head[2:]) * np.exp(1j * position * np.array([1, 0.1]))
    return np.concatenate([points.real, points.imag])


def ngram_vectors(w: Weights, tokens: list[int]) -> Array:
    digits = [0, 0, *(token + 1 for token in tokens)]
    triples = zip(digits, digits[1:], digits[2:], strict=False)
    return w["ngram"][[(96 * 96 * a + 96 * b + c) % 8191 for a, b, c in triples]]


def embedding(w: Weights, tokens: list[int]) -> Array:
    return w["embedding"][tokens] + ngram_vectors(w, tokens)


def delta_rule(matrix: Array, x: Array) -> Array:
    """Gives (tokens, heads, head size)."""
    memory, out = np.zeros((4, 4, 4)), np.zeros((len(x), 4, 4))
    for t, projected in enumerate(x @ matrix):
        rows = projected.reshape(10, 4)  # 2 queries, 2 keys, 4 values, the decays and the rates
        unit = rows[:4] / np.sqrt(np.sum(rows[:4] ** 2, axis=1, keepdims=True) + 2**-14)
        for head, key_head in enumerate([0, 0, 1, 1]):
            query, key, value = unit[key_head], unit[2 + key_head], rows[4 + head]
            decay, rate = logistic(rows[8:, head])
            memory[head] *= decay
            memory[head] += rate * np.outer(value - memory[head] @ key, key)
            out[t, head] = memory[head] @ query
    return out


def attention(matrix: Array, x: Array) -> Array:
    """Gives (tokens, heads, head size)."""
    queries, keys, values = (x @ matrix).reshape(-1, 3, 4, 4).swapaxes(0, 1)
    out = np.zeros((len(x), 4, 4))
    for t, head in np.ndindex(len(x), 4):
        query = turned(queries[t, head], t)
        scores = np.array([query @ turned(keys[s, head], s) / 2 for s in range(t + 1)])
        out[t, head] = softmax(scores) @ values[: t + 1, head]
    return out


def expert(w: Weights, layer: int, number: int, x: Array) -> Array:
    inner = x @ w["expert_in"][layer, number]
    return (inner * logistic(inner)) @ w["expert_out"][layer, number]


def first_layer(w: Weights, tokens: list[int]) -> Array:
    x = embedding(w, tokens)
    x = x + delta_rule(w["recurrent_in"][0], rms_norm(x)).reshape(-1, 16) @ w["mixer_out"][0]
    for t, normed in enumerate(rms_norm(x)):
        scores = normed @ w["router"][0]
        best = np.argsort(scores)[-2:]
        x[t] += softmax(scores[best]) @ np.array([expert(w, 0, number, normed) for number in best])
    return x
